GPU_KERNEL void map_elements(GPU_GLOBAL gpulua_out *output, gpu_u64 count,
                             GPU_GLOBAL const gpulua_a *a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *b
#endif
) {
  const size_t i = gpu_global_id(0);
  if (i < count) {
#ifdef gpulua_b
    output[i] = gpulua_map(a[i], b[i]);
#else
    output[i] = gpulua_map(a[i]);
#endif
  }
}
