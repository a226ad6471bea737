// Reading compilers' logs, which come in Clang's form, PoCL's and NVRTC's.
#pragma once

#include "base/text.h"

// One error or warning. It borrows from the log.
typedef struct {
  bool is_error;
  const char *file, *message; // `file` is NULL if it names no place.
  int file_size, message_size;
  int line;
  const char *start, *end; // All of it, with its excerpts and notes.
} Diagnostic;

// Steps `*log` past the next one. Returns false if there is none.
bool log_next(const char **log, Diagnostic *diagnostic);
// Finds the first error that has `text` anywhere in it.
bool log_find_error(const char *log, const char *text, Diagnostic *diagnostic);
bool diagnostic_mentions(const Diagnostic *diagnostic, const char *text);

// The name of the worker's own text, which includes the program's parts, as logs have it.
#define LOG_MAIN_FILE "gpulua-main"

// What the worker put around the source.
typedef struct {
  bool located;          // Each file began with a #line, which some compilers count as a line.
  const char *options;   // The worker's own, as one string.
  const char *last_file; // Where the source ends.
  uint32_t last_line;
  const char *work_directory, *compiler_directory;
} Wrapping;

// Names every file plainly, and removes what tells of the worker and not of the source.
void log_tidy(Text *log, const Wrapping *wrapping);
// Removes each occurrence of `unwanted`.
void erase_all(char *string, const char *unwanted);
