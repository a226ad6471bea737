// Refuses the 16-bit types on a PoCL that has lost the options against their excess precision.
#if __clang_major__ >= 16 && !defined(GPULUA_ROUNDS_HALVES)
#define GPULUA_UNROUNDED                                                                           \
  _Pragma("GCC error \"this PoCL computes _Float16 and __bf16 in f32; waive the rule precision\"")
#define _Float16 GPULUA_UNROUNDED _Float16
#define __bf16 GPULUA_UNROUNDED __bf16
#endif
