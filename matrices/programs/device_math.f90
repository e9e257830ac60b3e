! A device routine that calls the math library, so that the device link needs ROCm's libraries.
module m_state
  implicit none
contains
  subroutine s_sound_speed(rho, c)
    !$acc routine seq
    !$omp declare target
    real(8), intent(in) :: rho
    real(8), intent(out) :: c
    c = sqrt(1.4d0*exp(0.4d0*log(rho)))
  end subroutine
end module
program device_math
  use m_state
  implicit none
  integer, parameter :: n = 1000
  real(8) :: rho(n), c(n)
  integer :: i
  rho = [(1 + 0.001d0*i, i = 1, n)]
  !$acc parallel loop copyin(rho) copyout(c)
  !$omp target teams distribute parallel do map(to:rho) map(from:c)
  do i = 1, n
    call s_sound_speed(rho(i), c(i))
  end do
  print '(a,f10.3)', 'checksum ', sum(c)
  if (any(abs(c - sqrt(1.4d0*rho**0.4d0)) > 1d-10)) error stop 'wrong answer'
end program
