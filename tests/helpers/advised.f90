! Runs the Fortran of a piece of advice in a loop, and prints whether all is well.
program advised
  use products
  implicit none
  integer, parameter :: n = 2200
  real(wp) :: a(n, 1), b(1, n)
  real(wp), allocatable :: c(:, :)
  integer :: round, status
  logical :: correct = .true.
  b = 3
  do round = 1, 12
    a = round
    call multiply(a, b, c, status)
    correct = correct .and. status == 0 .and. all(c == 3 * round)
  end do
  call multiply(a, a, c, status)
  correct = correct .and. status /= 0
  call multiply(a(:5, :), b, c, status)
  if (correct .and. size(c, 1) == 5) print '(a)', 'correct'
end program
