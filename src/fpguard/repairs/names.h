// What a program's files say of its names, without regard to scope. A name holds integers only if
// every declaration of it says so.
#pragma once

#include "fpguard/repairs/tokens.h"

// All zeroes is empty. It borrows the tokens.
typedef struct {
  void *tree;
  bool changed, knows_calls;
  bool pastes_other; // ## makes the name of something that is no integer, so it may be any name.
  bool has_counter;  // __COUNTER__ is somewhere.
} Names;

void names_read(Names *names, const SourceTokens *files, size_t count);
void names_free(Names *names);

// Whether the expression from `first` up to `end` is plainly an integer, or a pointer to them.
bool names_prove_integer(const Names *names, const SourceToken *first, const SourceToken *end);
bool name_is_variable(const Names *names, const SourceToken *name);
// Whether it is a function, and never a variable.
bool name_is_function(const Names *names, const SourceToken *name);
// Whether a call of it may reach a macro, an object, or a function that takes references.
bool name_is_shadowed(const Names *names, const SourceToken *name);
// Whether it is a macro that may make a string of an argument.
bool name_stringifies(const Names *names, const SourceToken *name);
// Whether it is a macro whose expansion may become a string.
bool name_is_quoted(const Names *names, const SourceToken *name);
// Whether its name says that it only checks its argument, whose value then goes nowhere.
bool name_is_assertion(const SourceToken *name);
// Whether #if may expand it.
bool name_is_in_condition(const Names *names, const SourceToken *name);
// Whether anything but #if may expand it.
bool name_is_in_code(const Names *names, const SourceToken *name);
// False if a second copy of the token would advance __COUNTER__, or if it is a parameter of a macro
// that is nested so deeply that copies would multiply.
bool name_can_be_copied(const Names *names, const SourceToken *name);
