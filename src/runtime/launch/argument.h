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

// The types that a parameter has last been found to take, or SCALAR_NONE. All zeroes is none yet.
typedef struct {
  ScalarType number, scalar, buffer;
} Fit;

// For an argument that has passed argument_bind.
void argument_note_fit(const Argument *argument, const Destination *to, Fit *fit);

// Does what argument_bind would, if `fit` shows that the argument passes. Most loops repeat types.
static inline bool argument_bind_again(const Fit *fit, const Context *context,
                                       const Argument *argument, Arg *arg, Element *bits) {
  if (argument->kind == ARGUMENT_BUFFER) {
    const Buffer *buffer = argument->buffer;
    *arg = (Arg){.kind = ARG_MEMORY};
    return fit->buffer != SCALAR_NONE && buffer->layout.type == fit->buffer &&
           buffer->context == context && buffer->offset == 0;
  }
  if (argument->kind == ARGUMENT_VALUE) {
    const Value *value = argument->value;
    *arg = (Arg){.kind = ARG_VALUE, .size = value->size, .value = value->bytes};
    return value->kind == VALUE_SCALAR && value->type == fit->scalar;
  }
  *arg = (Arg){.kind = ARG_VALUE, .size = scalar_size(fit->number), .value = bits};
  return argument->kind == ARGUMENT_NUMBER && fit->number != SCALAR_NONE &&
         element_encode(fit->number, argument->number, bits);
}

// Appends such as "argument 2 (float* x) of kernel saxpy".
void destination_describe(const Destination *to, Text *out);
