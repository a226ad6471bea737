// A listing of PTX, or of AMD machine code, taken apart into functions. The text is untrusted.
#pragma once

#include "base/text.h"

typedef enum {
  LISTING_UNKNOWN,
  LISTING_PTX,
  LISTING_AMDGCN,
} ListingFormat;

// Everything is owned.
typedef struct {
  char *name;
  bool is_kernel;
  Strings params; // The words of PTX's declarations, such as ".param .f32 k_param_0 ".
  // Each instruction or directive: its first word, to its other words with a space after each.
  Pairs statements;
  LIST(bool) is_inline; // For each statement of PTX: whether inline assembly put it there.
} ListedFunction;

// All zeroes is empty. Everything is owned.
typedef struct {
  ListingFormat format;
  char *arch; // PTX's target, or NULL.
  LIST(ListedFunction) functions;
} Listing;

// Takes what it can understand, and never fails.
void listing_parse(const char *text, Listing *out);
// NULL if it has no function of that name.
const ListedFunction *listing_find(const Listing *listing, const char *name);
void listing_free(Listing *listing);

// A statement's result and its first two operands. Those that it lacks are empty.
typedef struct {
  char result[32], a[32], b[32];
} Words;

// False unless the statement has a result and an operand.
bool listing_read_words(const Pair *statement, Words *words);
// Whether the statement's first operand is the register `name`.
bool listing_writes(const Pair *statement, const char *name);
// Whether the text is a listing, and none of its statements is `unwanted`.
bool listing_lacks(const char *text, bool (*unwanted)(const Pair *statement));
