// One multiply and one add, to explore in the REPL. It builds as CUDA and as HIP.
__global__ void axpy(float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a * x[i] + y[i];
}
