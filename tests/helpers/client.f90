! Three products and a rank-k update, called the Fortran way, with hidden string lengths.
program client
  implicit none
  integer, parameter :: n = 600, k = 3
  double precision, allocatable :: a(:, :), c(:, :)
  integer :: i
  allocate (a(n, k), c(n, n))
  a = reshape([(1d0 / i, i = 1, n * k)], [n, k])
  do i = 1, 3
    call dgemm('No transpose', 'Transpose', n, n, k, 1d0, a, n, a, n, 0d0, c, n)
  end do
  call dsyrk('Upper', 'No transpose', n, k, 2d0, a, n, 1d0, c, n)
  print '(z16)', transfer(sum(c), 0_8)
end program client
