program regions
    use gemmfault
    implicit none
    real(8), allocatable :: work(:)
    character(20) :: name = 'solve'
    integer :: i
    real(8) :: total = 0

    do i = 1, 6
        call gemmfault_region_begin(name)
        allocate (work(5*2**20))
        call random_number(work(::512))
        total = total + work(1)
        deallocate (work)
        call gemmfault_region_end()
    end do
    print *, total >= 0
end program
