// Finds where the instructions of x86-64 code begin.
#pragma once

#include <stddef.h>

// The size of the instruction that the bytes begin with. It is 0 if that is unknown or cut short,
// or has another prefix before VEX or EVEX. The bytes are untrusted.
size_t x86_instruction_size(const unsigned char *bytes, size_t left);
