// gpulua-check.so is a plug-in of Oclgrind, the OpenCL simulator, and a Lua module that gives its
// findings. These are the events that oclgrind.cc passes on. They come from one thread at a time.
#pragma once

#include <llvm-c/Types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The lanes of a value, each of `size` bytes, in the simulator's memory.
typedef struct {
  unsigned size, count;
  unsigned char *data;
} Actual;

// What is running. It is borrowed for one event.
typedef struct Running Running;
struct Running {
  const void *item; // NULL while a group acts as a whole, as in an asynchronous copy.
  size_t local[3];
  LLVMValueRef instruction; // May be NULL without an item.
  Actual (*operand)(const Running *, LLVMValueRef);
  // The width and height of an image.
  void (*image_size)(Actual image, size_t size[2]);
  // A pointer that is kept for a value of the program until the next check. It starts as NULL.
  void **(*note)(LLVMValueRef);
};

typedef enum {
  SPACE_PRIVATE,
  SPACE_GLOBAL,
  SPACE_CONSTANT,
  SPACE_LOCAL
} Space;

typedef struct {
  Space space;
  size_t buffer, capacity; // A capacity of 0 means that there is no such buffer.
  int64_t offset;
  size_t size;
  const unsigned char *bytes; // What is there before the access, or NULL if it is out of bounds.
} Place;

typedef struct {
  Place place;
  bool is_write, is_atomic;
  const unsigned char *written; // NULL for a read or an atomic.
} Access;

#ifdef __cplusplus
extern "C" {
#endif

void on_attach(void);
// Says whether the notes of an earlier check must be dropped.
bool on_launch(const size_t group_size[3], const size_t offset[3]);
void on_group(const size_t group[3]);
void on_barrier(bool fences_local, bool fences_global);
void on_item_begin(const Running *running);
void on_item_end(const Running *running);
// Comes after the instruction's accesses. Returns false once the time is up.
bool on_instruction(const Running *running, Actual result);
// `running` is NULL for the host.
void on_access(const Running *running, const Access *access);
// `source` holds the first contents, if they come from another private variable.
void on_variable(const Running *running, const Place *place, const Place *source,
                 bool has_contents);
void on_release(size_t global_buffer);
// One of Oclgrind's own errors.
void on_error(const Running *running, const char *message);

#ifdef __cplusplus
}
#endif
