// Each side appends a definition of number(), to make as many different kernels as it needs.
__device__ int number();

extern "C" __global__ void numbered(const float *x, float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] = number() * x[i] + y[i];
}
