// Kahan's sum, which is accurate only if the compiler keeps every operation as it is written.
__kernel void compensated_sum(__global const float *x, int count, __global float *total) {
  float sum = 0, lost = 0;
  for (int i = 0; i < count; i++) {
    float term = x[i] - lost;
    float next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  *total = sum;
}
