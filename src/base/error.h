// How every layer reports failure: a function returns false or NULL and fills the caller's Error,
// which starts as all zeroes. The caller then owns it and passes it on or calls error_free.
#pragma once

#include "base/wire.h"

typedef enum {
  ERROR_NONE,
  ERROR_USAGE,
  ERROR_FP_POLICY,
  ERROR_COMPILE,
  ERROR_DRIVER,
  ERROR_UNAVAILABLE,
  ERROR_TIMEOUT,
  ERROR_CRASH,
  ERROR_LIMIT,
  ERROR_CLOSED,
  ERROR_INTERRUPTED,
  ERROR_KIND_COUNT,
} ErrorKind;

// Every string is owned. All but `message` may be NULL, and `line` is 0 when unknown.
typedef struct Error {
  ErrorKind kind;
  char *message;
  char *rule, *option, *file, *log;
  char *code; // The vendor's name for the failure, such as CL_INVALID_BINARY.
  int line;
  uint32_t waivers; // The RuleSet that the message says how to waive.
  // What else is wrong with the same input. These have no `others` of their own.
  LIST(struct Error) others;
} Error;

// Replaces whatever `error` held, which the arguments may refer to.
void error_format(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
// The same, as an expression that is false: `return FAIL(error, ERROR_USAGE, "...")`.
#define FAIL(...) (error_format(__VA_ARGS__), error_result())
static inline bool error_result(void) {
  return false;
}

// Puts text before the message and keeps the other fields.
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);
void error_copy(Error *to, const Error *from);
void error_move(Error *to, Error *from);
// Moves `more` and its others to the end of those of `error`, or into `error` if that is empty.
// What it has already is dropped.
void error_add(Error *error, Error *more);
// The error itself for 0, and its others from 1 to their count.
Error *error_at(Error *error, size_t index);
void error_free(Error *error);
// The name that scripts see, such as "fp_policy".
const char *error_kind_name(ErrorKind kind);

void error_encode(Text *out, const Error *error);
void error_decode(Reader *in, Error *error);
