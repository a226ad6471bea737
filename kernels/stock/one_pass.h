// A scan in the order of scan.h that reads its input once. A tile stays in registers while its group
// waits for those before it.
//
// No platform has to let one group wait for another. A group that has waited too long gives up
// before it writes any result, and finish_tiles then scans its tile.

// A work-item loads GPULUA_CHUNKS chunks, a group apart.
typedef struct __attribute__((aligned(GPULUA_WIDTH * sizeof(gpulua_type)))) {
  gpulua_type at[GPULUA_WIDTH];
} gpulua_chunk;

// Local memory has a place for each chunk, as scan.h has for each element. There, a work-item looks
// after a run of GPULUA_CHUNKS neighbours.
#define GPULUA_PLACES (GPULUA_GROUP * GPULUA_CHUNKS)
#define GPULUA_TILE (GPULUA_PLACES * GPULUA_WIDTH)
typedef struct {
  gpulua_type places[GPULUA_PLACES + GPULUA_PLACES / 32 + 1];
  gpulua_notes notes;
} gpulua_shared;
#define GPULUA_AT(n) shared->places[(n) + (n) / 32]
// Place n + more, where the two make no carry into a 32. A constant `more` then costs no register.
#define GPULUA_PAST(n, more) (&GPULUA_AT(n))[(more) + (more) / 32]
// Whether the tile has `count` elements. For a whole tile, the compiler knows.
#define GPULUA_HAS(count) (size == GPULUA_TILE || (count) <= size)

// Leaves at each place the tree that ends there.
GPULUA_INLINE void gpulua_sweep_up(GPU_LOCAL gpulua_shared *shared, unsigned size) {
  const unsigned item = (unsigned)gpu_local_id(0), start = item * GPULUA_CHUNKS;
  gpulua_type run[GPULUA_CHUNKS];
  gpu_barrier();
#pragma unroll
  for (unsigned n = 1; n <= GPULUA_CHUNKS; n++)
    if (GPULUA_HAS((start + n) * GPULUA_WIDTH)) {
      GPU_LOCAL gpulua_type *place =
          n < GPULUA_CHUNKS ? &GPULUA_PAST(start, n) : &GPULUA_AT(start + n);
      run[n - 1] = *place;
#pragma unroll
      for (unsigned step = 1; step < GPULUA_CHUNKS; step *= 2)
        if (n % (2 * step) == 0)
          run[n - 1] = gpulua_scan(run[n - 1 - step], run[n - 1]);
      if (n % 2 == 0)
        *place = run[n - 1];
    }
#pragma unroll
  for (unsigned step = GPULUA_CHUNKS; step < GPULUA_PLACES; step *= 2) {
    const unsigned n = 2 * step * (item + 1);
    gpu_barrier();
    if (n <= size / GPULUA_WIDTH)
      GPULUA_AT(n) = gpulua_scan(GPULUA_AT(n - step), GPULUA_AT(n));
  }
}

// Turns those trees into results. Place 0 counts only after the first tile.
GPULUA_INLINE void gpulua_sweep_down(GPU_LOCAL gpulua_shared *shared, unsigned size,
                                     bool has_before) {
  const unsigned start = (unsigned)gpu_local_id(0) * GPULUA_CHUNKS;
  gpulua_type run[GPULUA_CHUNKS];
  gpu_barrier();
  run[0] = GPULUA_AT(0);
#pragma unroll
  for (unsigned step = GPULUA_PLACES / 2; step >= GPULUA_CHUNKS; step /= 2)
    if (start & step && GPULUA_HAS(start * GPULUA_WIDTH)) {
      const gpulua_type tree = GPULUA_AT(start & ~(step - 1));
      run[0] = has_before ? gpulua_scan(run[0], tree) : tree;
      has_before = true;
    }
  gpu_barrier();
#pragma unroll
  for (unsigned n = 0; n < GPULUA_CHUNKS; n++)
    if (GPULUA_HAS((start + n) * GPULUA_WIDTH)) {
      if (n > 0) {
        const gpulua_type tree = GPULUA_PAST(start, n);
        run[n] = has_before || n & (n - 1) ? gpulua_scan(run[n & (n - 1)], tree) : tree;
      }
      GPULUA_PAST(start, n) = run[n];
    }
  gpu_barrier();
}

// Where the size is not known, these stay loops, which is much quicker to compile.
#define GPULUA_EACH_CHUNK                                                                          \
  _Pragma("unroll") for (unsigned k = 0; k * GPULUA_GROUP * GPULUA_WIDTH < size; k++)
#define GPULUA_EACH_ELEMENT                                                                        \
  _Pragma("unroll") for (unsigned n = 0; n < GPULUA_WIDTH; n++)                                    \
    if (GPULUA_HAS((item + k * GPULUA_GROUP) * GPULUA_WIDTH + n + 1))
#define GPULUA_ELEMENT (k * GPULUA_GROUP * GPULUA_WIDTH + n)

// Returns false if the group gave up.
GPULUA_INLINE bool gpulua_scan_tile(GPU_LOCAL gpulua_shared *shared, gpulua_board board,
                                    unsigned tile, unsigned size, GPU_GLOBAL gpulua_type *output,
                                    GPU_GLOBAL const gpulua_type *input, gpu_u32 shift,
                                    gpulua_type initial) {
  const unsigned item = (unsigned)gpu_local_id(0);
#ifdef GPU_OPENCL
  // It takes no unaligned slice, and a test would make NVIDIA's compiler load elements one by one.
  const bool in_chunks = size == GPULUA_TILE;
#else
  const bool in_chunks =
      size == GPULUA_TILE && ((size_t)input | (size_t)output) % sizeof(gpulua_chunk) == 0;
#endif
  input += (size_t)tile * GPULUA_TILE + item * GPULUA_WIDTH;
  output += (size_t)tile * GPULUA_TILE + item * GPULUA_WIDTH;

  gpulua_chunk chunks[GPULUA_CHUNKS];
  if (in_chunks)
    GPULUA_EACH_CHUNK chunks[k] = ((GPU_GLOBAL const gpulua_chunk *)input)[k * GPULUA_GROUP];
  else
    GPULUA_EACH_CHUNK GPULUA_EACH_ELEMENT chunks[k].at[n] = input[GPULUA_ELEMENT];
  GPULUA_EACH_CHUNK GPULUA_EACH_ELEMENT {
#pragma unroll
    for (unsigned step = 1; step < GPULUA_WIDTH; step *= 2)
      if ((n + 1) % (2 * step) == 0)
        chunks[k].at[n] = gpulua_scan(chunks[k].at[n - step], chunks[k].at[n]);
    if (n == GPULUA_WIDTH - 1)
      GPULUA_PAST(item + 1, k * GPULUA_GROUP) = chunks[k].at[n];
  }
  if (item == 0) {
    GPULUA_AT(0) = initial;
    shared->notes.gives_up = 0;
  }

  gpulua_sweep_up(shared, size);
  if (!gpulua_look_back(&shared->notes, board, tile, &GPULUA_AT(0), &GPULUA_AT(GPULUA_PLACES)))
    return false;
  gpulua_sweep_down(shared, size, tile > 0);

  GPULUA_EACH_CHUNK {
    gpulua_type results[GPULUA_WIDTH + 1];
    GPULUA_EACH_ELEMENT {
      const unsigned before = (n + 1) & n;
      if (n == 0)
        results[0] = GPULUA_PAST(item, k * GPULUA_GROUP);
      if (n == GPULUA_WIDTH - 1)
        results[n + 1] = GPULUA_PAST(item + 1, k * GPULUA_GROUP);
      else if (before > 0 || k > 0 || item > 0 || tile > 0)
        results[n + 1] = gpulua_scan(results[before], chunks[k].at[n]);
      else
        results[n + 1] = chunks[k].at[n];
      chunks[k].at[n] = shift ? results[n] : results[n + 1];
    }
    if (in_chunks)
      ((GPU_GLOBAL gpulua_chunk *)output)[k * GPULUA_GROUP] = chunks[k];
    else
      GPULUA_EACH_ELEMENT output[GPULUA_ELEMENT] = chunks[k].at[n];
  }
  return true;
}

// For whole tiles only.
GPU_KERNEL void scan_tiles(GPU_GLOBAL gpulua_type *output, GPU_GLOBAL const gpulua_type *input,
                           GPU_GLOBAL gpu_u64 *words, gpu_u32 tiles, gpu_u32 shift,
                           gpulua_type initial) {
  GPU_SHARED gpulua_shared shared;
  const gpulua_board board = {words, tiles};
  const unsigned tile = (unsigned)gpu_group_id(0);
  if (!gpulua_scan_tile(&shared, board, tile, GPULUA_TILE, output, input, shift, initial) &&
      gpu_local_id(0) == 0)
    gpulua_give_up(board, tile);
}

// One group scans the tiles that were given up, and the `rest` of the elements. It takes them in order,
// so it never waits.
GPU_KERNEL void finish_tiles(GPU_GLOBAL gpulua_type *output, GPU_GLOBAL const gpulua_type *input,
                             GPU_GLOBAL gpu_u64 *words, gpu_u32 tiles, gpu_u32 shift,
                             gpulua_type initial, gpu_u32 rest) {
  GPU_SHARED gpulua_shared shared;
  const gpulua_board board = {words, tiles};
  for (unsigned tile = tiles && words[0] ? 0 : tiles; tile <= tiles; tile++) {
    unsigned size = rest;
    if (tile < tiles)
      size = *gpulua_find_post(board, 0, tile) >> 32 == GPULUA_GIVEN_UP ? GPULUA_TILE : 0;
    gpu_barrier();
    if (size > 0)
      gpulua_scan_tile(&shared, board, tile, size, output, input, shift, initial);
  }
}
