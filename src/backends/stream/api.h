// The calls that CUDA's driver API and HIP's module API share. gpulua declares them itself, so that
// it builds without either vendor's headers; spec/fixtures/vendor_abi.cpp checks it against both.
#pragma once

#include <stddef.h>

// A context, stream, event, module, function or graph; or an address on the device.
typedef void *Handle;

// CUDA's CUlaunchAttribute and CUlaunchConfig.
typedef struct {
  int id;
  union {
    unsigned value[16];
    void *alignment;
  };
} LaunchAttribute;

typedef struct {
  unsigned grid[3], block[3], shared_bytes;
  Handle stream;
  const LaunchAttribute *attributes;
  unsigned attribute_count;
} LaunchConfig;

// Each row has our name, CUDA's, HIP's, and the parameters. Every call returns a status.
#define STREAM_FUNCTIONS(X)                                                                        \
  X(init, cuInit, hipInit, (unsigned))                                                             \
  X(driver_version, cuDriverGetVersion, hipDriverGetVersion, (int *))                              \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                                    \
  X(device_get, cuDeviceGet, hipDeviceGet, (int *, int))                                           \
  X(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int, int))                            \
  X(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int))                        \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int, int))              \
  X(context_retain, cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain, (Handle *, int))          \
  X(context_get, cuCtxGetCurrent, hipCtxGetCurrent, (Handle *))                                    \
  X(context_set, cuCtxSetCurrent, hipCtxSetCurrent, (Handle))                                      \
  X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, (Handle *, unsigned))                 \
  X(stream_query, cuStreamQuery, hipStreamQuery, (Handle))                                         \
  X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, (Handle))                              \
  X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, (Handle))                                \
  X(event_create, cuEventCreate, hipEventCreateWithFlags, (Handle *, unsigned))                    \
  X(event_record, cuEventRecord, hipEventRecord, (Handle, Handle))                                 \
  X(event_query, cuEventQuery, hipEventQuery, (Handle))                                            \
  X(event_wait, cuEventSynchronize, hipEventSynchronize, (Handle))                                 \
  X(event_milliseconds, cuEventElapsedTime, hipEventElapsedTime, (float *, Handle, Handle))        \
  X(event_destroy, cuEventDestroy_v2, hipEventDestroy, (Handle))                                   \
  X(module_load, cuModuleLoadData, hipModuleLoadData, (Handle *, const void *))                    \
  X(module_unload, cuModuleUnload, hipModuleUnload, (Handle))                                      \
  X(function_get, cuModuleGetFunction, hipModuleGetFunction, (Handle *, Handle, const char *))     \
  X(variable_get, cuModuleGetGlobal_v2, hipModuleGetGlobal,                                        \
    (Handle *, size_t *, Handle, const char *))                                                    \
  X(groups_per_unit, cuOccupancyMaxActiveBlocksPerMultiprocessor,                                  \
    hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int *, Handle, int, size_t))              \
  X(function_attribute, cuFuncGetAttribute, hipFuncGetAttribute, (int *, int, Handle))             \
  X(function_set_attribute, cuFuncSetAttribute, hipFuncSetAttribute, (Handle, int, int))           \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel,                                                 \
    (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,         \
     void **, void **))                                                                            \
  X(memory_allocate, cuMemAlloc_v2, hipMalloc, (Handle *, size_t))                                 \
  X(memory_free, cuMemFree_v2, hipFree, (Handle))                                                  \
  X(pinned_allocate, cuMemHostAlloc, hipHostMalloc, (void **, size_t, unsigned))                   \
  X(pinned_free, cuMemFreeHost, hipHostFree, (void *))                                             \
  X(copy_in, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, (Handle, const void *, size_t, Handle))     \
  X(copy_out, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, (void *, Handle, size_t, Handle))          \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, (Handle, Handle, size_t, Handle))              \
  X(fill8, cuMemsetD8Async, hipMemsetD8Async, (Handle, unsigned char, size_t, Handle))             \
  X(fill16, cuMemsetD16Async, hipMemsetD16Async, (Handle, unsigned short, size_t, Handle))         \
  X(fill32, cuMemsetD32Async, hipMemsetD32Async, (Handle, unsigned, size_t, Handle))               \
  X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, (Handle, int))                  \
  X(capture_end, cuStreamEndCapture, hipStreamEndCapture, (Handle, Handle *))                      \
  X(graph_destroy, cuGraphDestroy, hipGraphDestroy, (Handle))                                      \
  X(replay_create, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags,                      \
    (Handle *, Handle, unsigned long long))                                                        \
  X(replay_launch, cuGraphLaunch, hipGraphLaunch, (Handle, Handle))                                \
  X(replay_destroy, cuGraphExecDestroy, hipGraphExecDestroy, (Handle))

// The same, for calls that older drivers lack, and which are then NULL.
#define STREAM_LATER_FUNCTIONS(X)                                                                  \
  X(launch_cooperative, cuLaunchCooperativeKernel, hipModuleLaunchCooperativeKernel,               \
    (Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,         \
     void **))
#define STREAM_CLUSTER_FUNCTIONS(X)                                                                \
  X(launch_configured, cuLaunchKernelEx, , (const LaunchConfig *, Handle, void **, void **))       \
  X(clusters_at_once, cuOccupancyMaxActiveClusters, , (int *, Handle, const LaunchConfig *))

// Each row has our name, the value, and CUDA's and HIP's names for it.
#define STREAM_CONSTANTS(X)                                                                        \
  X(STREAM_OK, 0, CUDA_SUCCESS, hipSuccess)                                                        \
  X(STREAM_INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue)                       \
  X(STREAM_OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory)                        \
  X(STREAM_NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady)                                 \
  X(STREAM_ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress)               \
  X(STREAM_ASSERT, 710, CUDA_ERROR_ASSERT, hipErrorAssert)                                         \
  X(STREAM_LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure)                    \
  X(STREAM_NON_BLOCKING, 1, CU_STREAM_NON_BLOCKING, hipStreamNonBlocking)                          \
  X(STREAM_EVENT_TIMED, 0, CU_EVENT_DEFAULT, hipEventDefault)                                      \
  X(STREAM_PINNED_PORTABLE, 1, CU_MEMHOSTALLOC_PORTABLE, hipHostMallocPortable)                    \
  X(STREAM_CAPTURE_RELAXED, 2, CU_STREAM_CAPTURE_MODE_RELAXED, hipStreamCaptureModeRelaxed)        \
  X(STREAM_FUNCTION_MAX_GROUP, 0, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,                         \
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)                                                      \
  X(STREAM_FUNCTION_STATIC_SHARED, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,                         \
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)                                                          \
  X(STREAM_FUNCTION_DYNAMIC_SHARED, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,            \
    hipFuncAttributeMaxDynamicSharedMemorySize)

// The vendors number these differently. Each row has our name, then CUDA's value and name, then
// HIP's. The three dimensions of a limit follow each other.
#define STREAM_ATTRIBUTES(X)                                                                       \
  X(ATTRIBUTE_GROUP, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 56,                             \
    hipDeviceAttributeMaxThreadsPerBlock)                                                          \
  X(ATTRIBUTE_GROUP_X, 2, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 26, hipDeviceAttributeMaxBlockDimX) \
  X(ATTRIBUTE_GROUP_Y, 3, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 27, hipDeviceAttributeMaxBlockDimY) \
  X(ATTRIBUTE_GROUP_Z, 4, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 28, hipDeviceAttributeMaxBlockDimZ) \
  X(ATTRIBUTE_GRID_X, 5, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, 29, hipDeviceAttributeMaxGridDimX)    \
  X(ATTRIBUTE_GRID_Y, 6, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, 30, hipDeviceAttributeMaxGridDimY)    \
  X(ATTRIBUTE_GRID_Z, 7, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, 31, hipDeviceAttributeMaxGridDimZ)    \
  X(ATTRIBUTE_SHARED, 8, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 74,                      \
    hipDeviceAttributeMaxSharedMemoryPerBlock)                                                     \
  X(ATTRIBUTE_SHARED_ON_REQUEST, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 74,    \
    hipDeviceAttributeMaxSharedMemoryPerBlock)                                                     \
  X(ATTRIBUTE_UNITS, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 63,                             \
    hipDeviceAttributeMultiprocessorCount)                                                         \
  X(ATTRIBUTE_COOPERATIVE, 95, CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 10,                         \
    hipDeviceAttributeCooperativeLaunch)

// What the two do not share.
#define STREAM_CUDA_CAPABILITY_MAJOR 75
#define STREAM_CUDA_CAPABILITY_MINOR 76
#define STREAM_CUDA_HAS_CLUSTERS 120
#define STREAM_CUDA_LAUNCH_COOPERATIVE 2
#define STREAM_CUDA_LAUNCH_CLUSTER 4
#define STREAM_CUDA_FUNCTION_LARGE_CLUSTERS 14
#define STREAM_CUDA_INVALID_CLUSTER 912
// HIP 6 changed hipDeviceProp_t, and kept the old layout for callers of the unversioned function.
typedef struct {
  char before[396];
  char arch[256];
  size_t after[512];
} HipProperties;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define STREAM_MEMBER(name, cuda, hip, parameters) int(*name) parameters;
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
  STREAM_FUNCTIONS(STREAM_MEMBER)
  STREAM_LATER_FUNCTIONS(STREAM_MEMBER)
  STREAM_CLUSTER_FUNCTIONS(STREAM_MEMBER)
  int (*cuda_error_name)(int, const char **);
  const char *(*hip_error_name)(int);
  int (*hip_properties)(HipProperties *, int);
} StreamApi;

#define STREAM_CONSTANT(name, value, cuda, hip) name = (value),
enum {
  STREAM_CONSTANTS(STREAM_CONSTANT)
};

#define STREAM_ATTRIBUTE(name, ...) name,
enum {
  STREAM_ATTRIBUTES(STREAM_ATTRIBUTE) ATTRIBUTE_COUNT
};
