// Usage: cub SIZE...
// The peer of bench/stock.lua. For 2^SIZE elements it prints lines of "WORK TYPE DATA
// SIZE=SECONDS".
#include "../kernels/values.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cub/cub.cuh>

static void check(cudaError_t status) {
  if (status == cudaSuccess)
    return;
  fprintf(stderr, "cub: %s\n", cudaGetErrorString(status));
  exit(1);
}

// As bench/harness/queued.lua times it.
template <class Call> static double seconds_of(Call call) {
  const int calls = 30;
  check(call());
  check(cudaDeviceSynchronize());
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < calls; i++)
    check(call());
  check(cudaDeviceSynchronize());
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

template <class Real> static void measure(const char *type, void (*fill)(Real *, int), int size) {
  const int count = 1 << size;
  Real *input, *output;
  void *space;
  size_t sum_bytes, scan_bytes;
  check(cudaMalloc(&input, count * sizeof(Real)));
  check(cudaMalloc(&output, count * sizeof(Real)));
  check(cub::DeviceReduce::Sum(nullptr, sum_bytes, input, output, count));
  check(cub::DeviceScan::InclusiveSum(nullptr, scan_bytes, input, output, count));
  check(cudaMalloc(&space, std::max(sum_bytes, scan_bytes)));
  for (int spread = 0; spread < 2; spread++) {
    auto report = [&](const char *work, auto call) {
      printf("%s %s %s %d=%g\n", work, type, spread ? "spread" : "normal", size, seconds_of(call));
    };
    fill<<<count / 256, 256>>>(input, spread);
    check(cudaGetLastError());
    report("sum", [&] { return cub::DeviceReduce::Sum(space, sum_bytes, input, output, count); });
    report("scan",
           [&] { return cub::DeviceScan::InclusiveSum(space, scan_bytes, input, output, count); });
    report("copy", [&] {
      return cudaMemcpyAsync(output, input, count * sizeof(Real), cudaMemcpyDeviceToDevice);
    });
#if CUB_VERSION >= 300100
    report("gpu_to_gpu", [&] {
      auto mode = cuda::execution::require(cuda::execution::determinism::gpu_to_gpu);
      return cub::DeviceReduce::Reduce(input, output, count, cuda::std::plus<>{}, Real{}, mode);
    });
#endif
  }
  check(cudaFree(space));
  check(cudaFree(output));
  check(cudaFree(input));
}

int main(int argc, char **argv) {
  // gpu_to_gpu allocates in each call, which is quick only while the pool keeps its memory.
  cudaMemPool_t pool;
  unsigned long long kept = ~0ull;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
  for (int i = 1; i < argc; i++) {
    measure("f32", fill_f32, atoi(argv[i]));
    measure("f64", fill_f64, atoi(argv[i]));
  }
}
