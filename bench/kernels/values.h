// The inputs of bench/stock.lua and its peer.
#include "random.h"

// Box and Muller's way to a normal distribution.
GPU_FUNCTION double normal_value(gpu_u64 position) {
  const double radius = (double)((random_bits(2 * position) >> 11) + 1) / 9007199254740992.0;
  const double turn = (double)(random_bits(2 * position + 1) >> 11) / 4503599627370496.0;
  return sqrt(-2 * log(radius)) * cospi(turn);
}

// With `spread`, every finite bit pattern is as likely as any other.
#define FILL(name, Real, Bits, infinity)                                                           \
  GPU_KERNEL void name(GPU_GLOBAL Real *values, int spread) {                                      \
    const size_t i = gpu_global_id(0);                                                             \
    const Bits sign = (Bits)(random_bits(~i) << (8 * sizeof(Bits) - 1));                           \
    if (spread)                                                                                    \
      ((GPU_GLOBAL Bits *)values)[i] = sign | (Bits)(random_bits(i) % infinity);                   \
    else                                                                                           \
      values[i] = (Real)normal_value(i);                                                           \
  }
FILL(fill_f32, float, gpu_u32, 0x7f800000u)
FILL(fill_f64, double, gpu_u64, 0x7ff0000000000000u)
