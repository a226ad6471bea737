// Finds the 16-bit floats in LLVM bitcode, which the binaries of PoCL and of Intel's CPU runtime
// hold. The bytes are untrusted.
#pragma once

#include "base/text.h"

typedef enum {
  BITCODE_HAS_BF16 = 1,
  BITCODE_NARROWS = 2, // From a wider float to f16 or bf16.
  BITCODE_INTEGER_TO_BF16 = 4,
  BITCODE_UNREADABLE = 8,
  BITCODE_MIXES_HALVES = 16, // It has both types, and narrows to f16 or takes a remainder.
} BitcodeFact;

// Which of the `wanted` facts hold of the first module inside `binary`. All do if it is unreadable.
unsigned bitcode_facts(const Text *binary, unsigned wanted);
