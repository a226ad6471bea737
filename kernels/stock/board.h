// How the groups of one_pass.h learn what comes before their tiles. Each posts its tile's total on a
// board in global memory. Level k of the board has the trees of GPULUA_RADIX^k tiles, so no group
// waits on a long chain of others. A tile's number has a digit for each level.

#define GPULUA_RADIX (1u << GPULUA_DIGIT)
#define GPULUA_LEVELS (30 / GPULUA_DIGIT + 1)
#define GPULUA_INLINE GPU_FUNCTION __attribute__((always_inline))

// A word of a post has 32 bits of the value and a state, so that posts need no fence.
#define GPULUA_WORDS ((sizeof(gpulua_type) + 3) / 4)
enum { GPULUA_ABSENT, GPULUA_POSTED, GPULUA_GIVEN_UP };

#if defined(GPU_CUDA) || defined(__NV_CL_C_VERSION)
#define GPULUA_READ(word) (*(volatile GPU_GLOBAL gpu_u64 *)(word))
#define GPULUA_WRITE(word, value) (*(volatile GPU_GLOBAL gpu_u64 *)(word) = (value))
#else
// Only PTX makes a volatile word atomic, and gpu.check runs this source on a simulator.
#define GPULUA_READ(word) atom_add(word, (gpu_u64)0)
#define GPULUA_WRITE(word, value) atom_xchg(word, (gpu_u64)(value))
#endif
#ifdef GPU_OPENCL
#define GPULUA_ONES popcount
#else
#define GPULUA_ONES __popc
#endif

typedef union {
  gpu_u32 parts[GPULUA_WORDS];
  gpulua_type value;
} gpulua_post;

// The first word says whether any group has given up. `tiles` counts the whole ones.
typedef struct {
  GPU_GLOBAL gpu_u64 *words;
  unsigned tiles;
} gpulua_board;

// What a group has read of the board.
typedef struct {
  gpulua_type posts[GPULUA_LEVELS * GPULUA_RADIX];
  gpulua_type trees[32]; // One for each 1 in the tile's number, from the highest.
  int gives_up;
} gpulua_notes;

GPULUA_INLINE GPU_GLOBAL gpu_u64 *gpulua_find_post(gpulua_board board, unsigned level,
                                                   unsigned index) {
  const gpu_u64 posts = 2 * (gpu_u64)board.tiles;
  return board.words + GPULUA_HEADER + (posts - (posts >> level) + index) * GPULUA_WORDS;
}

GPULUA_INLINE void gpulua_write_post(GPU_GLOBAL gpu_u64 *words, gpulua_type value) {
  gpulua_post post = {{0}};
  post.value = value;
#pragma unroll
  for (unsigned k = 0; k < GPULUA_WORDS; k++)
    GPULUA_WRITE(words + k, (gpu_u64)GPULUA_POSTED << 32 | post.parts[k]);
}

// The tile's total stays on the board.
GPULUA_INLINE void gpulua_give_up(gpulua_board board, unsigned tile) {
  GPU_GLOBAL gpu_u64 *post = gpulua_find_post(board, 0, tile);
  GPULUA_WRITE(post, (gpu_u64)GPULUA_GIVEN_UP << 32 | (gpu_u32)GPULUA_READ(post));
  GPULUA_WRITE(board.words, 1);
}

GPULUA_INLINE bool gpulua_await_post(gpulua_board board, GPU_GLOBAL gpu_u64 *words,
                                     GPU_LOCAL gpulua_type *value) {
  for (unsigned polls = 1;; polls++) {
    gpulua_post post;
    bool is_whole = true;
#pragma unroll
    for (unsigned k = 0; k < GPULUA_WORDS; k++) {
      const gpu_u64 word = GPULUA_READ(words + k);
      post.parts[k] = (gpu_u32)word;
      is_whole &= word >> 32 != GPULUA_ABSENT;
    }
    if (is_whole) {
      *value = post.value;
      return true;
    }
    if (polls >= GPULUA_PATIENCE || (polls % 64 == 0 && GPULUA_READ(board.words)))
      return false;
  }
}

// Makes the trees for the levels from `low` to below `high`, or sets `gives_up`. A work-item reads
// one post, and then makes the tree for one bit.
GPULUA_INLINE void gpulua_gather_trees(GPU_LOCAL gpulua_notes *notes, gpulua_board board,
                                       unsigned tile, unsigned low, unsigned high) {
  const unsigned item = (unsigned)gpu_local_id(0);
  unsigned level = item / GPULUA_RADIX;
  if (level >= low && level < high) {
    const unsigned index = tile >> level * GPULUA_DIGIT, digit = index % GPULUA_RADIX;
    GPU_GLOBAL gpu_u64 *post = gpulua_find_post(board, level, index - digit + item % GPULUA_RADIX);
    if (item % GPULUA_RADIX < digit && !gpulua_await_post(board, post, notes->posts + item))
      notes->gives_up = 1;
  }
  gpu_barrier();
  level = item / GPULUA_DIGIT;
  if (level >= low && level < high && item < 31 && tile >> item & 1 && !notes->gives_up) {
    const unsigned size = 1u << item % GPULUA_DIGIT;
    const unsigned first = (tile >> level * GPULUA_DIGIT) % GPULUA_RADIX & ~(2 * size - 1);
    gpulua_type held[GPULUA_RADIX / 2];
#pragma unroll
    for (unsigned n = 0; n < GPULUA_RADIX / 2; n++)
      if (n < size)
        held[n] = notes->posts[level * GPULUA_RADIX + first + n];
#pragma unroll
    for (unsigned step = 1; step < GPULUA_RADIX / 2; step *= 2)
#pragma unroll
      for (unsigned n = 0; n < GPULUA_RADIX / 2; n += 2 * step)
        if (n + step < size)
          held[n] = gpulua_scan(held[n], held[n + step]);
    notes->trees[GPULUA_ONES(tile >> item) - 1] = held[0];
  }
  gpu_barrier();
}

GPULUA_INLINE gpulua_type gpulua_join_trees(GPU_LOCAL const gpulua_type *trees, unsigned count) {
  gpulua_type result = trees[0];
#pragma unroll 1
  for (unsigned k = 1; k < count; k++)
    result = gpulua_scan(result, trees[k]);
  return result;
}

// The whole group calls this, and its first work-item sets `before` to the result before the tile,
// unless that is the first. A whole tile's `end` has its total, and gets the result at its end.
GPULUA_INLINE bool gpulua_look_back(GPU_LOCAL gpulua_notes *notes, gpulua_board board, unsigned tile,
                                    GPU_LOCAL gpulua_type *before, GPU_LOCAL gpulua_type *end) {
  const bool posts = gpu_local_id(0) == 0 && tile < board.tiles;
  const unsigned trees = GPULUA_ONES(tile);
  unsigned joined = 0;
  if (posts)
    gpulua_write_post(gpulua_find_post(board, 0, tile), *end);
  // The last tile of a tree posts it before it waits for anything outside that tree.
  bool ends_tree = true;
  for (unsigned level = 0; ends_tree; level++) {
    ends_tree = (tile >> level * GPULUA_DIGIT) % GPULUA_RADIX == GPULUA_RADIX - 1;
    gpulua_gather_trees(notes, board, tile, level, ends_tree ? level + 1 : GPULUA_LEVELS);
    if (posts && !notes->gives_up) {
#pragma unroll 1
      for (; tile >> joined & 1 && joined < (level + 1) * GPULUA_DIGIT; joined++)
        *end = gpulua_scan(notes->trees[trees - 1 - joined], *end);
      if (ends_tree)
        gpulua_write_post(gpulua_find_post(board, level + 1, tile >> joined), *end);
    }
    if (ends_tree)
      gpu_barrier();
  }
  if (gpu_local_id(0) == 0 && tile > 0 && !notes->gives_up) {
    *before = gpulua_join_trees(notes->trees, trees);
    if (posts && joined < trees)
      *end = gpulua_scan(gpulua_join_trees(notes->trees, trees - joined), *end);
  }
  return !notes->gives_up;
}

GPU_KERNEL void clear_board(GPU_GLOBAL gpu_u64 *words, gpu_u64 count) {
  if (gpu_global_id(0) < count)
    words[gpu_global_id(0)] = GPULUA_ABSENT;
}
