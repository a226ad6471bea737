// A file that is being loaded, and the arrays that are still in it.
#pragma once

#include "data/files/files.h"

#include <sys/stat.h>

// Reference-counted, since each deferred array keeps it open.
typedef struct {
  size_t references, size;
  int descriptor;
  char *path;
  struct timespec changed;
  // What a format keeps for it, or NULL.
  void *state;
  void (*release_state)(void *state);
} InputFile;

// Only a regular file.
InputFile *input_open(const char *path, Error *error);
// Accepts NULL.
void input_release(InputFile *file);

// The bytes of a file, or of one member of an archive.
typedef struct {
  bool (*read)(void *from, size_t offset, void *to, size_t size, Error *error);
  void *from;
  size_t size;
  bool is_sequential; // Each read must start where the last one ended.
} ByteSource;

// `file` is an InputFile. Fails if the bytes are not all there.
bool input_read(void *file, size_t offset, void *to, size_t size, Error *error);

// `place` says where the array is, in the format's own terms.
typedef bool MemberReader(InputFile *file, size_t place, Array *into, Error *error);
// Reading it fails if the file has been written to since it was opened.
Array *input_defer(InputFile *file, const char *name, const Layout *layout, MemberReader *read,
                   size_t place);
