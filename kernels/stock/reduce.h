#if defined(gpulua_b)
#define GPULUA_LOAD(i) gpulua_map(a[i], b[i])
#elif defined(gpulua_a)
#define GPULUA_LOAD(i) gpulua_map(a[i])
#else
#define gpulua_a gpulua_type
#define GPULUA_LOAD(i) a[i]
#endif

// The first five folds of a whole tile, for one work-item. As one expression they have no branch,
// so all 32 coalesced loads can be in flight together.
#define GPULUA_2(i) gpulua_reduce(GPULUA_LOAD(i), GPULUA_LOAD(i + 4096))
#define GPULUA_4(i) gpulua_reduce(GPULUA_2(i), GPULUA_2(i + 2048))
#define GPULUA_8(i) gpulua_reduce(GPULUA_4(i), GPULUA_4(i + 1024))
#define GPULUA_16(i) gpulua_reduce(GPULUA_8(i), GPULUA_8(i + 512))
#define GPULUA_32(i) gpulua_reduce(GPULUA_16(i), GPULUA_16(i + 256))

GPU_KERNEL void reduce_tiles(GPU_GLOBAL gpulua_type *output, gpu_u64 count,
                             GPU_GLOBAL const gpulua_a *GPU_RESTRICT a
#ifdef gpulua_b
                             , GPU_GLOBAL const gpulua_b *GPU_RESTRICT b
#endif
) {
  GPU_SHARED gpulua_type columns[256];
  const unsigned item = (unsigned)gpu_local_id(0);
  const size_t start = gpu_group_id(0) * 8192;
  const size_t first = start + item;
  const unsigned size = count - start < 8192 ? (unsigned)(count - start) : 8192;

  if (size == 8192) {
    columns[item] = GPULUA_32(first);
  } else if (item < size) {
    gpulua_type rows[32];
    const unsigned height = (size - item + 255) / 256;
    for (unsigned row = 0; row < height; row++)
      rows[row] = GPULUA_LOAD(first + row * 256);
    for (unsigned step = 16; step > 0; step /= 2)
      for (unsigned row = 0; row < step && row + step < height; row++)
        rows[row] = gpulua_reduce(rows[row], rows[row + step]);
    columns[item] = rows[0];
  }

  for (unsigned step = 128; step > 0; step /= 2) {
    gpu_barrier();
    if (item < step && item + step < size)
      columns[item] = gpulua_reduce(columns[item], columns[item + step]);
  }
  if (item == 0)
    output[gpu_group_id(0)] = columns[0];
}
