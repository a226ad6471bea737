// Finishes what `FP_CONTRACT OFF` starts on NVIDIA's OpenCL, whose binary is PTX text.
//
// The pragma protects only the f32 and f64 products that the source writes with `*`, and the driver
// has no option for the rest:
// - An f16 product, or one inside a function such as ldexp, has no rounding mode, which leaves the
//   assembler free to fuse it. Giving every sum and product one forbids that.
// - `x / 4 + c` is fused, after the division has become a product. That differs where the quotient
//   overflows or is subnormal. Such an fma has a power of two as an immediate factor, whereas an
//   explicit one has all its operands in registers, so it can be split again.
// - Some sums of constants are fused; see ptx_constants.h.
#pragma once

#include "fpguard/verdict.h"

bool ptx_is_text(const Text *binary);
// Moves the math library's tables, and makes the repairs that the policy calls for. Then it reads
// the result with the audit's parser, and adds a caveat for each rule that the code can still
// break.
void ptx_repair(const Policy *policy, Text *ptx, Caveats *caveats);
// Whether an earlier repair left something that can fuse, or the text cannot be read.
bool ptx_may_contract(const char *ptx);
// Whether a function that was not inlined takes or returns an f16, which this driver never stores.
bool ptx_loses_halves(const char *ptx);
