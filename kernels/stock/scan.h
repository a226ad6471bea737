// Places count from 1, and place 0 holds what comes before the tile. The gaps spread strides of a
// power of two over the banks of local memory.
#define GPULUA_AT(n) tile[(n) + (n) / 32]
#define GPULUA_TILE GPU_SHARED gpulua_type tile[2048 + 2048 / 32 + 1]

// Leaves at each place the tree that ends there.
#define GPULUA_SWEEP_UP(size)                                                                      \
  for (unsigned n = item + 1; n <= size; n += 256)                                                 \
    GPULUA_AT(n) = input[group * 2048 + n - 1];                                                    \
  for (unsigned step = 1; step < 2048; step *= 2) {                                                \
    gpu_barrier();                                                                                 \
    for (unsigned n = 2 * step * (item + 1); n <= size; n += 2 * step * 256)                       \
      GPULUA_AT(n) = gpulua_scan(GPULUA_AT(n - step), GPULUA_AT(n));                               \
  }

// For whole tiles only.
GPU_KERNEL void total_tiles(GPU_GLOBAL gpulua_type *totals, GPU_GLOBAL const gpulua_type *input) {
  GPULUA_TILE;
  const unsigned item = (unsigned)gpu_local_id(0);
  const size_t group = gpu_group_id(0);
  GPULUA_SWEEP_UP(2048)
  if (item == 0)
    totals[group] = GPULUA_AT(2048);
}

// `ends` has the result at the end of each whole tile. It is not read if there is just one tile.
GPU_KERNEL void scan_tiles(GPU_GLOBAL gpulua_type *output, GPU_GLOBAL const gpulua_type *input,
                           GPU_GLOBAL const gpulua_type *ends, gpu_u64 count, gpu_u32 shift,
                           gpulua_type initial) {
  GPULUA_TILE;
  const unsigned item = (unsigned)gpu_local_id(0);
  const size_t group = gpu_group_id(0);
  const unsigned size = count - group * 2048 < 2048 ? (unsigned)(count - group * 2048) : 2048;
  GPULUA_SWEEP_UP(size)
  if (item == 0) {
    GPULUA_AT(0) = group > 0 ? ends[group - 1] : initial;
    if (group > 0 && size == 2048)
      GPULUA_AT(2048) = ends[group];
  }
  for (unsigned step = 1024; step > 0; step /= 2) {
    gpu_barrier();
    for (unsigned n = step * (2 * item + 1); n <= size; n += 2 * step * 256)
      if (n > step || group > 0)
        GPULUA_AT(n) = gpulua_scan(GPULUA_AT(n - step), GPULUA_AT(n));
  }
  gpu_barrier();
  for (unsigned n = item + 1; n <= size; n += 256)
    output[group * 2048 + n - 1] = GPULUA_AT(n - shift);
}
