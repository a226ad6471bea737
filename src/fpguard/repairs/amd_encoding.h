// Finds a few instructions in an AMD code object with no disassembler, for where comgr cannot be
// loaded. It tries every word of the code, so a constant may pass for an instruction, but no
// instruction is missed. The bytes are untrusted.
#pragma once

#include "base/text.h"

// It stands for the constant, or the instruction, with which LLVM rounds to bf16.
#define AMD_BF16_ROUNDING "bf16"
// It stands for every instruction that narrows an f32 to f16.
#define AMD_F16_NARROWING "f16"

// Whether the bytes begin as an AMD code object does.
bool amd_is_code_object(const Text *binary);
// Whether it names this compiler, as each does its own with words such as "clang version 17.".
bool amd_is_from(const Text *binary, const char *compiler);
// Adds, once each, those opcodes of its table that the code may have. Returns false for anything
// but a whole code object of a generation that the table covers.
bool amd_find_opcodes(const Text *binary, Strings *opcodes);
