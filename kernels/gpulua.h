// One spelling of a kernel for OpenCL, HIP and CUDA.
#ifndef GPULUA_H
#define GPULUA_H

// Types are macros because OpenCL reports a typedef's name, which hides a parameter's type.
#define gpu_f32 float
#define gpu_f64 double
#define gpu_i16 short
#define gpu_i32 int
#define gpu_u8 unsigned char
#define gpu_u16 unsigned short
#define gpu_u32 unsigned int

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#define GPU_OPENCL 1
#define gpu_i8 char
#define gpu_i64 long
#define gpu_u64 ulong
#define GPU_KERNEL __kernel
#define GPU_FUNCTION static inline
#define GPU_GLOBAL __global
#define GPU_LOCAL __local
#define GPU_SHARED __local
#define GPU_RESTRICT restrict
#define gpu_global_id(d) get_global_id(d)
#define gpu_global_size(d) get_global_size(d)
#define gpu_local_id(d) get_local_id(d)
#define gpu_local_size(d) get_local_size(d)
#define gpu_group_id(d) get_group_id(d)
#define gpu_group_count(d) get_num_groups(d)
#define gpu_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#else
#if defined(__HIP__) || defined(__HIPCC_RTC__)
#define GPU_HIP 1
#else
#define GPU_CUDA 1
#endif
#define gpu_i8 signed char
#define gpu_i64 long long
#define gpu_u64 unsigned long long
#define GPU_KERNEL __global__
#define GPU_FUNCTION static __device__ inline
#define GPU_GLOBAL
#define GPU_LOCAL
#define GPU_SHARED __shared__
#define GPU_RESTRICT __restrict__
#define GPULUA_AXIS(v, d) ((d) == 0 ? (size_t)v.x : (d) == 1 ? (size_t)v.y : (size_t)v.z)
#define gpu_global_id(d) (gpu_group_id(d) * gpu_local_size(d) + gpu_local_id(d))
#define gpu_global_size(d) (gpu_group_count(d) * gpu_local_size(d))
#define gpu_local_id(d) GPULUA_AXIS(threadIdx, d)
#define gpu_local_size(d) GPULUA_AXIS(blockDim, d)
#define gpu_group_id(d) GPULUA_AXIS(blockIdx, d)
#define gpu_group_count(d) GPULUA_AXIS(gridDim, d)
#define gpu_barrier() __syncthreads()
#endif

#endif
