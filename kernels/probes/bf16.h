// Arithmetic in the compiler's own bf16. One that has none rounds by hand instead.
#if HALVES_CLANG >= 17
#define BF16(x) ((__bf16)(x))
#define BF16_SUM(a, c) (float)(BF16(a) * BF16(a) + BF16(c))
#else
GPU_FUNCTION float BF16(float x) {
  union {
    float number;
    unsigned bits;
  } value = {x};
  value.bits = (value.bits + 0x7fff + (value.bits >> 16 & 1)) & 0xffff0000;
  return value.number;
}
#define BF16_SUM(a, c) BF16(BF16((a) * (a)) + (c))
#endif
