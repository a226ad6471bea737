// One scatter-add in three ways. REAL is float or double, BITS an integer of its size, and SUMS its
// type of accumulators.
#include "random.h"

typedef struct {
  unsigned index;
  int significand, exponent;
} Term;

// The exponents are from 0 to 31, so a 64-bit integer can hold a sum too.
GPU_FUNCTION Term my_term(unsigned sums) {
  const gpu_u64 bits = random_bits(gpu_global_id(0));
  const Term term = {(unsigned)((bits >> 32) * sums >> 32), (int)bits >> 8, (int)bits & 31};
  return term;
}

// A third fills the significand of a double.
GPU_FUNCTION REAL value_of(Term term) {
  const REAL value = (REAL)term.significand * (REAL)(1u << term.exponent);
  return sizeof(REAL) == 8 ? value * ((REAL)1 / 3) : value;
}

GPU_KERNEL void scatter_exact(GPU_GLOBAL SUMS *sums, unsigned count) {
  const Term term = my_term(count);
  gpu_accumulate(sums, term.index, value_of(term));
}

GPU_KERNEL void scatter_integers(GPU_GLOBAL gpu_i64 *sums, unsigned count) {
  const Term term = my_term(count);
  const gpu_i64 value = term.significand * ((gpu_i64)1 << term.exponent);
#ifdef GPU_OPENCL
  atom_add(sums + term.index, value);
#else
  atomicAdd((gpu_u64 *)sums + term.index, (gpu_u64)value);
#endif
}

GPU_KERNEL void scatter_floats(GPU_GLOBAL REAL *sums, unsigned count) {
  const Term term = my_term(count);
  GPU_GLOBAL REAL *sum = sums + term.index;
#ifndef GPU_OPENCL
  atomicAdd(sum, value_of(term));
#elif defined(cl_nv_pragma_unroll) || defined(__NV_CL_C_VERSION)
  // NVIDIA's OpenCL has no name for this instruction, and a loop would be an unfair peer.
  if (sizeof(REAL) == 4)
    __asm__ volatile("red.global.add.f32 [%0], %1;" ::"l"(sum), "f"((float)value_of(term))
                     : "memory");
  else
    __asm__ volatile("red.global.add.f64 [%0], %1;" ::"l"(sum), "d"((double)value_of(term))
                     : "memory");
#else
  union {
    REAL real;
    BITS bits;
  } seen, next;
  do {
    seen.real = *(volatile GPU_GLOBAL REAL *)sum;
    next.real = seen.real + value_of(term);
  } while (atom_cmpxchg((GPU_GLOBAL BITS *)sum, seen.bits, next.bits) != seen.bits);
#endif
}
