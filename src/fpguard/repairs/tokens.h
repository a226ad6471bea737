// A file of C or C++ as a list of tokens, for a repair that must look both ways from an operator.
// No macro is expanded.
#pragma once

#include "base/text.h"

typedef enum {
  PLACE_CODE,
  PLACE_MACRO_NAME,
  PLACE_MACRO_BODY,
  PLACE_CONDITION, // Of #if or #elif.
} Place;

// It points into the text. One with no size marks each end of the file and of a directive.
typedef struct SourceToken {
  const char *start;
  size_t size;
  uint32_t line;
  Place place;
  bool is_word;
  bool is_parameter;           // Of the macro whose body it is in.
  bool is_angle;               // It opens or closes a template's arguments, once that is decided.
  struct SourceToken *partner; // The other ( ) [ or ], or NULL.
} SourceToken;

// A #define is a mark, its name, another mark, its body and a mark. #if and #elif are their
// condition between marks, and any other directive is just a mark. Free `items` to release it.
typedef LIST(SourceToken) SourceTokens;

void tokens_read(const char *text, bool is_cpp, SourceTokens *out);
// Whether the token is one of `spellings`, which spaces separate.
bool token_among(const SourceToken *token, const char *spellings);
bool tokens_equal(const SourceToken *a, const SourceToken *b);
// Whether nothing lies between this token and the next.
bool token_touches_next(const SourceToken *token);
bool token_is_number(const SourceToken *token);
