// What a script passes to a kernel, and whether it fits a parameter.
#pragma once

#include "runtime/buffer.h"
#include "runtime/image.h"
#include "runtime/launch/value.h"

typedef enum {
  ARGUMENT_NUMBER,
  ARGUMENT_BOOLEAN, // `number` is 0 or 1.
  ARGUMENT_VALUE,
  ARGUMENT_BUFFER,
  ARGUMENT_IMAGE,
  ARGUMENT_SAMPLER,
  ARGUMENT_OTHER, // Fits nothing. `type_name` is for the error.
} ArgumentKind;

// Borrows its object, unless argument_retain was called.
typedef struct {
  ArgumentKind kind;
  union {
    Number number;
    Value *value;
    Buffer *buffer;
    Image *image;
    Sampler *sampler;
    const char *type_name;
  };
} Argument;

void argument_retain(const Argument *argument);
void argument_release(const Argument *argument);
bool argument_equal(const Argument *a, const Argument *b);

// The parameter that an argument is meant for.
typedef struct {
  const Context *context;
  const Lane *lane;
  const Symbol *symbol;
  size_t position; // From 0.
} Destination;

// Checks the argument and fills `arg`, all but the handle of a buffer, image or sampler. A number
// is converted into `bits`, to which `arg` then points.
bool argument_bind(const Destination *to, const Argument *argument, Arg *arg, Element *bits,
                   Error *error);
// Appends such as "argument 2 (float* x) of kernel saxpy".
void destination_describe(const Destination *to, Text *out);
