// Finds the comparisons by order in a file, and their operands.
#pragma once

#include "fpguard/repairs/names.h"

// The operands are the tokens from `first` to the operator, and from there up to `end`. One is
// empty if it is not all there, as in `#define LESS <`, has braces, or is very long.
typedef struct {
  const SourceToken *first, *operator_token, *end;
} Comparison;

// Sets `is_angle` on the brackets of C++ templates. That is a guess, but code in which a bracket
// was taken for an operator will not compile once it is repaired.
void operands_mark_templates(const Names *names, SourceTokens *file);
// False unless `token` is one of the operators < > <= and >=.
bool operands_of_operator(const SourceToken *token, Comparison *out);
// False unless `name` starts a call of a built-in function with two arguments. The comma stands for
// the operator.
bool operands_of_call(const Names *names, const SourceToken *name, Comparison *out);
// Whether the call of the macro `name` is surely host code: it has no block, and its function is
// main, launches a kernel or manages the device's memory.
bool operands_are_for_host(const SourceTokens *file, const SourceToken *name);
