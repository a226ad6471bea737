// What a program's files say of its names, without regard to scope. A name holds integers only if
// every declaration of it says so.
#pragma once

#include "fpguard/repairs/tokens.h"

// All zeroes is empty. It borrows the tokens.
typedef struct {
  void *tree;
  bool changed, knows_calls;
  bool pastes_other; // ## makes the name of something that is no integer, so it may be any name.
} Names;

void names_read(Names *names, const SourceTokens *files, size_t count);
void names_free(Names *names);

// Whether the expression from `first` up to `end` is plainly an integer, or a pointer to them.
bool names_prove_integer(const Names *names, const SourceToken *first, const SourceToken *end);
bool name_is_variable(const Names *names, const SourceToken *name);
// Whether it is a macro that may make a string of an argument.
bool name_stringifies(const Names *names, const SourceToken *name);
// Whether #if may expand it.
bool name_is_in_condition(const Names *names, const SourceToken *name);
