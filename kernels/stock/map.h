// A work-item loads up to GPULUA_BATCH elements of its group's tile before it stores any. That keeps
// enough loads in flight although the output may be an input.
GPU_KERNEL void map_elements(GPU_GLOBAL gpulua_out *output, gpu_u64 count, gpu_u32 tile,
                             GPU_GLOBAL const gpulua_a *a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *b
#endif
) {
  const size_t start = gpu_group_id(0) * tile;
  const unsigned item = (unsigned)gpu_local_id(0);
  const unsigned size = count - start < tile ? (unsigned)(count - start) : tile;
  gpulua_a x[GPULUA_BATCH];
#ifdef gpulua_b
  gpulua_b y[GPULUA_BATCH];
#endif
#pragma unroll
  for (unsigned k = 0; k < GPULUA_BATCH; k++)
    if (item + 256 * k < size) {
      x[k] = (a + start + item)[256 * k];
#ifdef gpulua_b
      y[k] = (b + start + item)[256 * k];
#endif
    }
#pragma unroll
  for (unsigned k = 0; k < GPULUA_BATCH; k++)
    if (item + 256 * k < size)
#ifdef gpulua_b
      (output + start + item)[256 * k] = gpulua_map(x[k], y[k]);
#else
      (output + start + item)[256 * k] = gpulua_map(x[k]);
#endif
}
