! Lines that refault, and what trace advises in their place. Usage: edits [CASE [edited]]
program edits
    implicit none
    integer, parameter :: n = 5000000
    real(8), allocatable :: a(:), c(:), kept(:)
    character(16) :: name
    integer(8) :: start, finish, rate
    integer :: i
    logical :: edited

    call get_command_argument(1, name)
    edited = command_argument_count() > 1
    if (name == '') then
        print '(a)', 'work shift'
        stop
    end if
    allocate (a(n), c(n), kept(n), source=1d0)
    call system_clock(start, rate)
    do i = 1, 20
        if (name == 'work' .and. edited) then
            call smooth(kept)
        else if (name == 'work') then
            call smooth_in_new_work()
        else if (edited) then
            c(2:) = c(2:) + a(:n - 1)
            c(1) = c(1) + a(n)
        else
            c = c + cshift(a, -1)
        end if
    end do
    call system_clock(finish)
    print *, real(finish - start)/rate, sum(c)
contains
    subroutine smooth(work)
        real(8), intent(out) :: work(n)
        work = a + c
        c(2:) = 0.25d0*(work(2:) + work(:n - 1))
    end subroutine

    subroutine smooth_in_new_work()
        real(8), allocatable :: work(:)
        allocate (work(n))
        call smooth(work)
    end subroutine
end program
