// What the bindings of data and launches know of each other.
//
// Pushing an object can run a script's finalizer, which may close anything. So a function makes its
// handle or scope first, and only then takes pointers from its arguments.
#pragma once

#include "bind/types.h"
#include "runtime/launch/kernel.h"

extern const BindType array_type, buffer_type, image_type, sampler_type, value_type, kernel_type,
    event_type, record_type;

// bind_new, above exactly `arguments` stack slots.
static inline void **bind_result(lua_State *L, int arguments, const BindType *type) {
  lua_settop(L, arguments);
  return bind_new(L, type);
}

// Ends a method that gives its own object, or raises the error.
static inline int bind_self_or_raise(lua_State *L, bool ok, Error *error) {
  if (!ok)
    bind_raise(L, error);
  lua_pushvalue(L, 1);
  return 1;
}

// --- bind/data/record.c

ScalarType bind_check_scalar_type(lua_State *L, int index, const char *what);
// The name of a scalar type, or a record, as a layout of rank 0 that borrows from the value.
Layout bind_check_type(lua_State *L, int index, const char *what);
// Pushes the same.
void bind_push_type(lua_State *L, const Layout *layout);
// Gives a layout the lengths in the list at the absolute `index`, and measures it.
void bind_check_shape(lua_State *L, int index, Layout *layout);
void bind_push_shape(lua_State *L, const Layout *layout);

// --- bind/data/elements.c

// The type of its elements. For a record it raises that `what` cannot be done.
ScalarType bind_check_scalars(lua_State *L, const Layout *layout, const char *what);
// The unsigned type that holds the bit patterns of its elements.
ScalarType bind_check_bits_type(lua_State *L, const Layout *layout);
// The value at `index` is a number.
Number bind_to_number(lua_State *L, int index);
// The bits of a number or typed scalar, as an element of that type.
Element bind_check_element(lua_State *L, int index, ScalarType type, const char *what);
// The same, but false where that would raise.
bool bind_test_element(lua_State *L, int index, ScalarType type, Element *bits);
// The bits for buffer_fill, which takes only 0 for records.
Element bind_check_fill(lua_State *L, int index, const Layout *layout);

// Reads `first` and `last` from `index` on. Gives the slice's layout, and its offset in bytes.
Layout bind_check_slice(lua_State *L, int index, const Layout *layout, size_t *offset);
// The layout as the type at `index`.
Layout bind_check_retype(lua_State *L, int index, const Layout *layout);
// Takes a copy, since pushing could close its owner.
// Serves the fields `type` and `shape`.
int bind_layout_field(lua_State *L, Layout layout);

// --- bind/data/access.c

// Adds the lengths of the nested lists at `index` to a layout of rank 0, and measures it.
void bind_measure_lists(lua_State *L, int index, Layout *layout);
// Fills an array of zeros from the lists that gave its layout: with values, or with bit patterns.
void bind_read_lists(lua_State *L, int index, Array *array, bool as_bits);
// Pushes a scope, and gives the bytes in it of the record at `index`.
const char *bind_check_record(lua_State *L, int index, Record *record, const char *what);
// The field whose name is at `index`.
const RecordField *bind_check_field(lua_State *L, int index, const Record *record);
// Raises where layout_match fails.
void bind_check_match(lua_State *L, const Layout *wanted, const Layout *given, const char *what);
// Pushes one of the elements in `data`, with a plain table for a record.
void bind_push_copy(lua_State *L, const Layout *layout, const char *data, size_t index);

// --- bind/data/array.c

// The layout of a count, of nested lists, or of an array, for the elements of `type`.
Layout bind_check_layout(lua_State *L, int index, const Layout *type, const char *what);
// A scope, above exactly `arguments` stack slots, that releases the array put into it.
Array **bind_array_scope(lua_State *L, int arguments);
// Puts into `*held` an array of `type`: the one at `index`, or a new one from the lists there.
const Array *bind_check_data(lua_State *L, int index, const Layout *type, const char *what,
                             Array **held);
// The same, for data that must have the type and count of `layout`.
const Array *bind_check_contents(lua_State *L, int index, const Layout *layout, Array **held);
// The same, for the record at `index` in every element.
const Array *bind_repeat_record(lua_State *L, int index, const Layout *layout, Array **held);
// The method `read([into])` of a type whose objects have elements on a device.
int bind_read_method(lua_State *L, const Layout *(*layout_of_self)(lua_State *L),
                     bool (*read_self)(lua_State *L, void *host, Error *error));

// --- bind/data/value.c

// The typed value or gpu.null at `index`, or NULL.
Value *bind_test_value(lua_State *L, int index);
// Pushes a number; or, for a complex type, a typed scalar, which can run a finalizer.
void bind_push_element(lua_State *L, ScalarType type, Element bits);

// --- bind/launch/call.c

// Sets `range_keys` in "gpulua.core".
void bind_publish_range_keys(lua_State *L);
// Readies a new kernel's own call for bind_read_call.
void bind_note_range_keys(lua_State *L, Call *call);
// Gives the value's handle, or NULL if it is none.
const void *bind_read_argument(lua_State *L, int index, Argument *argument);
// Reads the range at `index`, and the arguments after it up to `last`, into the kernel's own call.
// `top` is that of the stack.
Call *bind_read_call(lua_State *L, Kernel *kernel, int index, int last, int top);

// --- bind/launch/results.c

// Finds out, once, whether bind_result_is_used can tell.
void bind_probe_results(lua_State *L);
// False only if the caller of the running C function is known to drop what it returns.
bool bind_result_is_used(lua_State *L);
