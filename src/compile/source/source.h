// A program's text, as the script gave it.
#pragma once

#include "base/error.h"
#include "data/scalar.h"

typedef struct {
  char *label;     // The name in diagnostics: the path as the script wrote it, or a given name.
  char *path;      // Absolute, or NULL for text that came from no file.
  char *text;      // Without a byte-order mark.
  bool is_unsaved; // `path` only says where its quoted includes start, and need not exist.
} SourcePart;

// All zeroes is empty. Everything is owned.
typedef struct {
  char *name;
  char *compiler;         // Such as "nvcc", or NULL to have one chosen.
  LIST(SourcePart) parts; // Joined in order.
  Pairs defines;          // Macro name, perhaps with parameters, to its text.
  Pairs headers;          // Include name to text.
  Pairs include_dirs;     // As the script wrote it, to its absolute path.
  size_t bytes;           // Of all the text above, which has a limit.
} Source;

bool source_add_text(Source *source, const char *label, const char *text, size_t size,
                     Error *error);
bool source_add_file(Source *source, const char *path, Error *error);
// A later value for a name replaces an earlier one.
bool source_add_define(Source *source, const char *name, const char *value, Error *error);
bool source_add_header(Source *source, const char *name, const char *text, size_t size,
                       Error *error);
void source_add_include_dir(Source *source, const char *directory);

// Reads the parts that came from files again, so that a build never compiles yesterday's text.
bool source_refresh(Source *source, Error *error);
// The parts as one string, which the caller frees.
char *source_joined(const Source *source);
void source_free(Source *source);

// The one check of text on its way to a compiler. It refuses text that is too large or holds a
// NUL, as UTF-16 does, and otherwise steps `*text` and `*size` past a byte-order mark.
bool source_check_text(const char *label, const char **text, size_t *size, Error *error);

// `bits` points to a value of `type`. A narrow float becomes the `float` of the same value, and a
// complex number its two parts with a comma between. Integers stay usable in #if.
void literal_write(Text *out, ScalarType type, const void *bits);
// An integer of whichever type C gives it.
void literal_write_integer(Text *out, int64_t value);
