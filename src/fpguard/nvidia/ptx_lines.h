// Walks PTX as NVIDIA's compiler writes it, with one statement a line. Every pointer is borrowed,
// and is at the start of a line or at the text's end.
#pragma once

#include <stdbool.h>

const char *ptx_next_line(const char *line);
// The next line that starts a function, in which registers' names mean something new.
const char *ptx_next_function(const char *line);
bool ptx_line_has(const char *line, const char *part);
