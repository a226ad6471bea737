#if defined(GPU_CUDA)
#include <cuda_fp16.h>
#define gpu_f16 __half
#elif defined(GPU_HIP)
#define gpu_f16 _Float16
#else
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#define gpu_f16 half
#endif
