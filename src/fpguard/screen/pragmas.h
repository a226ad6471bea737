// The pragmas that bear on floating-point results.
#pragma once

#include "fpguard/rules.h"
#include "fpguard/screen/lexer.h"

typedef struct {
  RuleSet relaxes;
  // If not empty, the pragma changes nothing in a build that enforces all of these.
  RuleSet restates;
} PragmaEffect;

// Reads the words that follow `#pragma`, of which `first` has been taken. For a pragma that it
// knows, it steps past them and returns true. Words that are not `certain` to be a pragma, such as
// a macro's argument, must be well formed.
bool pragma_read(const Token *first, Lexer *lexer, bool certain, PragmaEffect *effect);

// Whether `word` starts an option that relaxes a loop, such as vectorize(enable).
bool pragma_is_loop_option(const Token *word, Lexer lexer);

// Appends the line that makes Clang reject the words of pragmas that could relax `enforced`.
void pragma_poison(RuleSet enforced, Text *out);
// All the rules that some pragma relaxes.
RuleSet pragma_rules(void);
