/* Healthy control for a device link. */
__attribute__((visibility("default"))) void axpy(double a, const double *x, double *y) { *y += a * *x; }
