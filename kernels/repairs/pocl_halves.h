// Refuses the 16-bit types on a PoCL that has lost the options against their excess precision.
#if __clang_major__ >= 16 && !defined(GPULUA_ROUNDS_HALVES)
#define GPULUA_UNROUNDED                                                                           \
  _Pragma("GCC error \"this PoCL computes _Float16 and __bf16 in f32; waive the rule precision\"")
#define _Float16 GPULUA_UNROUNDED _Float16
#define __bf16 GPULUA_UNROUNDED __bf16
#endif

// LLVM computes an f16 fma in f32, and so rounds twice. In f64 the sum is exact, or else too far
// from a tie to matter. It is then rounded to odd at the width of an f32, so that the result is the
// same whether or not the compiler narrows through f32.
#define __builtin_fmaf16(x, y, z)                                                                  \
  ({                                                                                               \
    unsigned long __gpulua_sum = as_ulong((double)(_Float16)(x) * (_Float16)(y) + (_Float16)(z));          \
    unsigned long __gpulua_sticky = (__gpulua_sum & 0x1fffffff) + 0x1fffffff;                              \
    (_Float16)as_double((__gpulua_sum | __gpulua_sticky) & ~0x1fffffffUL);                         \
  })
