// Clears and rounds the sums of kernels/sum/words.h. A program gets that file by naming its types.
typedef gpu_accumulators_f32 gpulua_brings_words;

#if GPULUA_PRECISION == 24
#define GPULUA_COUNT GPULUA_SUM_COUNT_F32
#define GPULUA_TOP GPULUA_SUM_TOP_F32
#define GPULUA_SIGN_BIT 0x80000000u
#else
#define GPULUA_COUNT GPULUA_SUM_COUNT_F64
#define GPULUA_TOP GPULUA_SUM_TOP_F64
#define GPULUA_SIGN_BIT ((gpu_u64)1 << 63)
#endif
#define GPULUA_INFINITE_BITS ((gpu_u64)(GPULUA_TOP + 1) << (GPULUA_PRECISION - 1))
#define GPULUA_NAN_BITS (GPULUA_INFINITE_BITS | (gpu_u64)1 << (GPULUA_PRECISION - 2))

GPU_KERNEL void clear_words(GPU_GLOBAL gpu_u64 *words, gpu_u64 size, gpu_u64 count) {
  const size_t i = gpu_global_id(0);
  if (i < size)
    words[i] = i == GPULUA_COUNT ? count : 0;
}

// The next byte of a sum times `sign`, from the lowest up. A word may be too full to take a carry.
GPU_FUNCTION gpu_u64 next_byte(gpu_i64 word, gpu_i64 sign, gpu_i64 *carry) {
  const gpu_i64 low = sign * (word & 255) + *carry;
  *carry = sign * (word >> 8) + (low >> 8);
  return (gpu_u64)(low & 255);
}

// The bits of the float nearest to head 2^position least subnormals. The head has at least 56 bits,
// and the lowest is set if any below it was lost.
GPU_FUNCTION gpu_u64 nearest(gpu_u64 head, int position) {
  for (; head >> 63 == 0; position--)
    head <<= 1;
  const int dropped = -position > 64 - GPULUA_PRECISION ? -position : 64 - GPULUA_PRECISION;
  if (dropped > 64)
    return 0;
  const gpu_u64 kept = head >> 1 >> (dropped - 1), rest = head << (64 - dropped);
  const gpu_u64 bits = ((gpu_u64)(position + dropped) << (GPULUA_PRECISION - 1)) + kept +
                       ((rest | (kept & 1)) > (gpu_u64)1 << 63);
  return bits < GPULUA_INFINITE_BITS ? bits : GPULUA_INFINITE_BITS;
}

GPU_FUNCTION gpu_u64 round_finite(GPU_GLOBAL const gpu_u64 *sum, gpu_u64 count, int rows,
                                  int lowest, gpu_u64 zero) {
  // The loads of a batch do not wait for each other, and most rows are empty.
  int first = rows, last = -1;
  for (int batch = 0; batch < rows; batch += 32) {
    gpu_u64 loaded[32], any = 0;
#pragma unroll
    for (int k = 0; k < 32; k++)
      any |= loaded[k] = batch + k < rows ? sum[(batch + k) * count] : 0;
    if (any == 0)
      continue;
#pragma unroll
    for (int k = 0; k < 32; k++)
      if (loaded[k] != 0) {
        first = batch + k < first ? batch + k : first;
        last = batch + k;
      }
  }

  gpu_i64 carry = 0;
  for (int row = first; row <= last; row++)
    next_byte((gpu_i64)sum[row * count], 1, &carry);
  const gpu_i64 sign = carry < 0 ? -1 : 1;

  gpu_u64 window = 0, lost = 0, head = 0;
  int position = 0;
  carry = 0;
  for (int row = first; row <= last || carry > 0; row++) {
    const gpu_u64 byte = next_byte(row <= last ? (gpu_i64)sum[row * count] : 0, sign, &carry);
    lost |= window & 255;
    // With all 64 bits, this would become a funnel shift, which Oclgrind cannot run.
    window = window >> 8 | byte << 55;
    if (byte != 0) {
      head = window | (lost != 0);
      position = lowest + 8 * row - 55;
    }
  }
  return head == 0 ? zero : nearest(head, position) | (sign < 0 ? GPULUA_SIGN_BIT : 0);
}

// The first of the `rows` counts units of 2^lowest least subnormals.
GPU_KERNEL void round_words(GPU_GLOBAL gpulua_type *output, GPU_GLOBAL const gpu_u64 *words,
                            gpu_u64 count, int rows, int lowest) {
  const size_t i = gpu_global_id(0);
  if (i >= count)
    return;
  GPU_GLOBAL const gpu_u64 *sum = words + GPULUA_SUM_HEADER + i;
  const gpu_u64 flags = *sum, infinities = flags & GPULUA_SUM_NAN;
  gpu_u64 bits;
  if (infinities == GPULUA_SUM_NAN || words[GPULUA_SUM_FAULTS] != 0)
    bits = GPULUA_NAN_BITS;
  else if (infinities != 0)
    bits = GPULUA_INFINITE_BITS | (infinities == GPULUA_SUM_MINUS_INFINITY ? GPULUA_SIGN_BIT : 0);
  else
    bits = round_finite(sum + count, count, rows, lowest,
                        flags == GPULUA_SUM_HAS_TERMS ? GPULUA_SIGN_BIT : 0);
  ((GPU_GLOBAL gpulua_bits_type *)output)[i] = (gpulua_bits_type)bits;
}
