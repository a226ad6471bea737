// A preprocessor's output, cut at its line markers into pieces that each come from one file.
#pragma once

#include "base/text.h"

typedef struct {
  const char *marker, *start, *end; // In the output. The piece follows its marker's line.
  const char *file;                 // Borrowed from the whole.
  uint32_t line;
  bool system; // The file is the toolchain's, or the C or C++ library's.
  // A copy to read. In the user's files it has no markers, so expressions are whole.
  Text text;
  Text edited; // What the compiler gets, unless it is empty.
} Piece;

typedef struct {
  char *name;
  bool system;
} PreprocessedFile;

// All zeroes is empty. Everything is owned.
typedef struct {
  Text whole;
  LIST(Piece) pieces;
  LIST(PreprocessedFile) files; // The source comes first.
  char *toolkit;                // The real directory of the vendor's headers, or NULL.
} Preprocessed;

// Cuts `whole`. `user_dirs` are real paths.
void preprocessed_cut(Preprocessed *source, const Strings *user_dirs);
// Appends the output again, with `prelude` near its start, and with the edits if those are wanted.
void preprocessed_join(const Preprocessed *source, const char *prelude, bool with_edits, Text *out);
void preprocessed_free(Preprocessed *source);
