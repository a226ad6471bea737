// Finds the kernel templates in C++ source, by reading its text.
#pragma once

#include "base/text.h"

typedef struct {
  char *name;  // Without its namespace.
  size_t file; // An index into the files.
  uint32_t line;
  bool in_macro;          // Then nothing may use it, and its name may be a parameter.
  bool is_specialisation; // An explicit one, which is compiled like any function.
} KernelTemplate;

typedef LIST(KernelTemplate) KernelTemplates;

// `files` gives each name its text, and holds all that define macros. A template counts unless it
// is under `#if 0`, or under `#ifdef` of a name that nothing defines.
void templates_find(const Pairs *files, KernelTemplates *out);
void templates_free(KernelTemplates *templates);
