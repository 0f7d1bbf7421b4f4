! Names a part of a program, to which `gemmfault trace` then gives its own verdict and sites. Compile
! this file with the program; outside a trace it does nothing. See gemmfault-regions(3).
!
! SPDX-License-Identifier: MIT
module gemmfault
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: gemmfault_region_begin, gemmfault_region_end

    abstract interface
        integer(c_int) function begin_in_trace(name, length) bind(c)
            import
            character(kind=c_char), intent(in) :: name(*)
            integer(c_size_t), value :: length
        end function
        subroutine end_in_trace(number, bytes) bind(c)
            import
            integer(c_int), value :: number
            type(c_ptr), value :: bytes
        end subroutine
    end interface

    interface
        type(c_funptr) function dlsym(handle, name) bind(c)
            import
            type(c_ptr), value :: handle
            character(kind=c_char), intent(in) :: name(*)
        end function
    end interface

    ! The library that trace preloads defines these. Threads that race here store the same values.
    logical, volatile :: is_looked_up = .false.
    type(c_funptr), volatile :: begin_address = c_null_funptr, end_address = c_null_funptr

contains

    subroutine gemmfault_region_begin(name)
        character(*), intent(in) :: name
        procedure(begin_in_trace), pointer :: observe
        integer(c_int) :: unused

        if (.not. is_looked_up) then
            end_address = dlsym(c_null_ptr, 'gemmfault_observe_end'//c_null_char)
            begin_address = dlsym(c_null_ptr, 'gemmfault_observe_begin'//c_null_char)
            is_looked_up = .true.
        end if
        if (.not. c_associated(begin_address)) return
        call c_f_procpointer(begin_address, observe)
        unused = observe(name, len_trim(name, c_size_t))
    end subroutine

    ! Ends the region that this thread began last.
    subroutine gemmfault_region_end()
        procedure(end_in_trace), pointer :: observe

        if (.not. c_associated(end_address)) return
        call c_f_procpointer(end_address, observe)
        call observe(0_c_int, c_null_ptr)
    end subroutine
end module
