// The exact sum, or with gpulua_b the exact dot product. Each work-item adds its terms to a column of
// bins in local memory, which spans every exponent, so no finite value takes a slower path. Then
// the group adds up each row, and adds that to the one sum in `words`.

#define GPULUA_DIGIT_MASK (((gpu_u64)1 << GPULUA_DIGIT) - 1)

// The bin of row k counts units of 2^(k GPULUA_DIGIT).
GPU_FUNCTION void add_to_bins(GPU_LOCAL gpu_i64 *column, gpulua_term term) {
  // This divides exactly up to 2^14. NVIDIA's compiler makes slow 16-bit code of a plain division.
  const unsigned row = term.position * (((1 << 20) + GPULUA_DIGIT - 1) / GPULUA_DIGIT) >> 20;
  const unsigned shift = term.position - row * GPULUA_DIGIT;
  GPU_LOCAL gpu_i64 *bin = column + row * GPULUA_GROUP;
#if GPULUA_DIGIT == 16
  // A shifted f32 fits one bin, and this is one multiply-add.
  *bin += (gpu_i64)(int)term.size * (int)((unsigned)(term.sign | 1) << shift);
#else
  const gpu_i64 value = gpulua_term_value(term);
  bin[0] += (gpu_i64)((gpu_u64)value << shift & GPULUA_DIGIT_MASK);
  bin[GPULUA_GROUP] += value >> (GPULUA_DIGIT - shift);
#endif
}

GPU_FUNCTION unsigned larger(unsigned a, unsigned b) {
  return a > b ? a : b;
}

// A term is made of x and y, and a sum has no use for y.
#ifndef gpulua_b
#define GPULUA_SECOND a
#define add_term(column, x, y) add_to_bins(column, x)
#define highest_position(x, y) ((void)y, x.position)
#define sign_of_term(x, y) x.sign
#define flags_of_term(x, y) ((void)y, x.position == GPULUA_TOP ? gpulua_term_flags(x) : 0)
#else
#define GPULUA_SECOND b
#define highest_position(x, y) larger(x.position, y.position)
#define sign_of_term(x, y) (x.sign ^ y.sign)

GPU_FUNCTION void add_term(GPU_LOCAL gpu_i64 *column, gpulua_term x, gpulua_term y) {
  gpulua_term part = {x.size * y.size, x.position + y.position, sign_of_term(x, y)};
#if GPULUA_PRECISION == 53
  const gpu_u64 scaled = x.size << (64 - GPULUA_DIGIT);
#ifdef GPU_OPENCL
  const gpu_u64 high = mul_hi(scaled, y.size);
#elif defined(GPU_CUDA)
  const gpu_u64 high = __umul64hi(scaled, y.size);
#else
  const gpu_u64 high = (gpu_u64)((unsigned __int128)scaled * y.size >> 64);
#endif
  const gpulua_term upper = {high, part.position + GPULUA_DIGIT, part.sign};
  add_to_bins(column, upper);
  part.size &= GPULUA_DIGIT_MASK;
#endif
  add_to_bins(column, part);
}

// An infinity times zero is NaN.
GPU_FUNCTION unsigned flags_of_factor(gpulua_term factor, gpulua_term other) {
  factor.sign ^= other.sign;
  return factor.position != GPULUA_TOP ? 0
         : other.size == 0             ? (unsigned)GPULUA_SUM_NAN
                                       : gpulua_term_flags(factor);
}
#define flags_of_term(x, y) (flags_of_factor(x, y) | flags_of_factor(y, x))
#endif

// Adds `terms` elements that are a group apart, and gives their flags. An infinity or a NaN leaves
// a number in the bins, which the flags overrule.
GPU_FUNCTION unsigned fill_column(GPU_LOCAL gpu_i64 *column, unsigned terms,
                                  GPU_GLOBAL const gpulua_type *a, GPU_GLOBAL const gpulua_type *b) {
  unsigned flags = GPULUA_SUM_HAS_TERMS;
  int common_sign = -1;
  for (; terms >= GPULUA_BATCH; terms -= GPULUA_BATCH) {
    gpulua_term x[GPULUA_BATCH], y[GPULUA_BATCH];
    unsigned highest = 0;
#pragma unroll
    for (int k = 0; k < GPULUA_BATCH; k++) {
      x[k] = gpulua_term_of(a[k * GPULUA_GROUP]);
      y[k] = gpulua_term_of(b[k * GPULUA_GROUP]);
      highest = larger(highest, highest_position(x[k], y[k]));
    }
    // This branch also keeps NVIDIA's assembler from putting off loads to save registers.
    if (highest == GPULUA_TOP)
      break;
#pragma unroll
    for (int k = 0; k < GPULUA_BATCH; k++) {
      common_sign &= sign_of_term(x[k], y[k]);
      add_term(column, x[k], y[k]);
    }
    a += GPULUA_BATCH * GPULUA_GROUP;
    b += GPULUA_BATCH * GPULUA_GROUP;
  }
  for (unsigned k = 0; k < terms; k++) {
    const gpulua_term x = gpulua_term_of(a[k * GPULUA_GROUP]);
    const gpulua_term y = gpulua_term_of(b[k * GPULUA_GROUP]);
    flags |= flags_of_term(x, y);
    common_sign &= sign_of_term(x, y);
    add_term(column, x, y);
  }
  return flags | (common_sign ? 0 : GPULUA_SUM_HAS_PLUS_SIGN);
}

// A bin may be nearly full, so its halves are added apart.
GPU_FUNCTION void add_row(GPU_GLOBAL gpu_u64 *sum, GPU_LOCAL const gpu_i64 *bins, unsigned row) {
  gpu_i64 low = 0, high = 0;
#pragma unroll 8
  for (unsigned k = 0; k < GPULUA_GROUP; k++) {
    // Each row starts at another column, and so in another bank.
    const gpu_i64 bin = bins[row * GPULUA_GROUP + (row + k) % GPULUA_GROUP];
    low += bin & 0xffffffffu;
    high += bin >> 32;
  }
  gpulua_sum_add(sum, 1, low, row * GPULUA_DIGIT);
  gpulua_sum_add(sum, 1, high, row * GPULUA_DIGIT + 32);
}

// A work-item takes at most `most_terms`. More than 512 could overflow a bin.
GPU_KERNEL void sum_tiles(GPU_GLOBAL gpu_u64 *words, gpu_u64 count, unsigned most_terms,
                          GPU_GLOBAL const gpulua_type *GPU_RESTRICT a
#ifdef gpulua_b
                          , GPU_GLOBAL const gpulua_b *GPU_RESTRICT b
#endif
) {
  GPU_SHARED gpu_i64 bins[GPULUA_ROWS * GPULUA_GROUP];
  GPU_SHARED gpu_u8 flags[GPULUA_GROUP];
  const unsigned item = (unsigned)gpu_local_id(0);
  const gpu_u64 first = (gpu_u64)gpu_group_id(0) * GPULUA_GROUP * most_terms + item;

  for (unsigned row = 0; row < GPULUA_ROWS; row++)
    bins[row * GPULUA_GROUP + item] = 0;
  flags[item] = 0;
  if (first < count) {
    const gpu_u64 left = (count - first + GPULUA_GROUP - 1) / GPULUA_GROUP;
    flags[item] = (gpu_u8)fill_column(bins + item, left < most_terms ? (unsigned)left : most_terms,
                                      a + first, GPULUA_SECOND + first);
  }
  gpu_barrier();

  for (unsigned row = item; row < GPULUA_ROWS; row += GPULUA_GROUP)
    add_row(words + GPULUA_SUM_HEADER, bins, row);
  if (item == GPULUA_GROUP - 1) {
    unsigned all = 0;
#pragma unroll 8
    for (unsigned k = 0; k < GPULUA_GROUP; k++)
      all |= flags[k];
    gpulua_sum_atomic_or(words + GPULUA_SUM_HEADER, (gpu_u64)all);
  }
}
