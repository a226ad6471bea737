// Arithmetic in the compiler's own 16-bit types. One that has none rounds by hand instead.
#if defined(GPU_HIP) || defined(__x86_64__) || defined(__aarch64__) || defined(__INTEL_LLVM_COMPILER)
#define HALVES_CLANG __clang_major__
#else
#define HALVES_CLANG 0
#endif

#if HALVES_CLANG >= 15
#define F16_SUM(a, c) (float)((_Float16)(a) * (_Float16)(a) + (_Float16)(c))
#else
#define F16_SUM(a, c) narrow(narrow((a) * (a)) + (c))
#endif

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
