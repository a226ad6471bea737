// Follows <gpulua.h> in the second compile that a launch with an offset needs on HIP and CUDA.
#ifndef GPULUA_OFFSET_H
#define GPULUA_OFFSET_H

__constant__ unsigned long long gpulua_offset[3];

#undef gpu_global_id
#define gpu_global_id(d) \
  ((size_t)gpulua_offset[(d) == 0 ? 0 : (d) == 1 ? 1 : 2] + gpu_group_id(d) * gpu_local_size(d) + \
   gpu_local_id(d))

#endif
