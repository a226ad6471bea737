// The map of map.h with fewer, wider loads. In a whole tile of aligned chunks, each work-item takes
// a chunk in one load and one store. Otherwise it takes one element at a time.

#define GPULUA_CHUNK(type)                                                                         \
  struct __attribute__((aligned(GPULUA_WIDTH * sizeof(type) < 16 ? GPULUA_WIDTH * sizeof(type) : 16))) { \
    type at[GPULUA_WIDTH];                                                                         \
  }
typedef GPULUA_CHUNK(gpulua_out) gpulua_out_chunk;
typedef GPULUA_CHUNK(gpulua_a) gpulua_a_chunk;
#ifdef gpulua_b
typedef GPULUA_CHUNK(gpulua_b) gpulua_b_chunk;
#define GPULUA_MAP(x, y) gpulua_map(x, y)
#define GPULUA_SECOND b
#else
#define GPULUA_MAP(x, y) gpulua_map(x)
#define GPULUA_SECOND a
#endif

GPU_KERNEL void map_elements(GPU_GLOBAL gpulua_out *output, gpu_u64 count,
                             GPU_GLOBAL const gpulua_a *a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *b
#endif
) {
  const unsigned tile = 256 * GPULUA_WIDTH;
  const size_t start = gpu_group_id(0) * tile;
  const unsigned size = count - start < tile ? (unsigned)(count - start) : tile;
  if (size < tile ||
      ((size_t)output | (size_t)a | (size_t)GPULUA_SECOND) % 16 != 0) {
#pragma unroll 1
    for (size_t i = start + gpu_local_id(0); i < start + size; i += 256)
      output[i] = GPULUA_MAP(a[i], b[i]);
    return;
  }

  const size_t i = gpu_global_id(0);
  const gpulua_a_chunk x = ((GPU_GLOBAL const gpulua_a_chunk *)a)[i];
#ifdef gpulua_b
  const gpulua_b_chunk y = ((GPU_GLOBAL const gpulua_b_chunk *)b)[i];
#endif
  gpulua_out_chunk results;
#pragma unroll
  for (unsigned n = 0; n < GPULUA_WIDTH; n++)
    results.at[n] = GPULUA_MAP(x.at[n], y.at[n]);
  ((GPU_GLOBAL gpulua_out_chunk *)output)[i] = results;
}
