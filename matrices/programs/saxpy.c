/* Healthy control: the same loop under OpenACC and OpenMP target. */
#include <stdio.h>
int main(void) {
  enum { N = 1000 };
  double x[N], y[N], sum = 0;
  for (int i = 0; i < N; i++)
    x[i] = 1, y[i] = 2;
#ifdef _OPENACC
#pragma acc parallel loop copyin(x) copy(y)
#else
#pragma omp target teams distribute parallel for map(to : x) map(tofrom : y)
#endif
  for (int i = 0; i < N; i++)
    y[i] += 2 * x[i];
  for (int i = 0; i < N; i++)
    sum += y[i];
  printf("checksum %g\n", sum);
  return sum != 4 * N;
}
