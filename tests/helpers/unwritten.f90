! Adds to arrays that it never cleared: one large one, and then many of a size that fits the heap.
! The plain run gets away with the first, and with all but the first few of the others.
program unwritten
  implicit none
  type column
    real(8), allocatable :: depth(:)
  end type
  type(column) :: columns(40)
  real(8), allocatable :: field(:)
  integer :: pass, i
  do pass = 1, 6
    allocate(field(5000000))
    field = field + pass
    do i = 1, size(columns)
      allocate(columns(i)%depth(100000))
      columns(i)%depth = columns(i)%depth + i
    end do
    print *, sum(field) / size(field), sum(columns(30)%depth) / 100000
    do i = 1, size(columns)
      deallocate(columns(i)%depth)
    end do
    deallocate(field)
  end do
end program
