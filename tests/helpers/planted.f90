! An array that a contained procedure of a module allocates anew for each step.
module solver
contains
  subroutine solve(total)
    real(8) :: total
    integer :: i
    do i = 1, 6
      call step(i)
    end do
  contains
    subroutine step(i)
      integer :: i
      real(8), allocatable :: work(:)
      allocate (work(5 * 1024 * 1024)) ! site: work
      call random_number(work(1:2))
      work(3:) = i
      total = total + sum(work(3:))
    end subroutine
  end subroutine
end module

program planted
  use solver
  real(8) :: total = 0
  call solve(total)
  print *, total
end program
