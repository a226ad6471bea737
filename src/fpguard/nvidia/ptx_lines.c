#include "fpguard/nvidia/ptx_lines.h"

#include <string.h>

const char *ptx_next_line(const char *line) {
  line = strchrnul(line, '\n');
  return line + (*line != '\0');
}

const char *ptx_next_function(const char *line) {
  do
    line = ptx_next_line(line);
  while (*line &&
         !(*line == '.' && (ptx_line_has(line, ".entry ") || ptx_line_has(line, ".func "))));
  return line;
}

bool ptx_line_has(const char *line, const char *part) {
  return memmem(line, strcspn(line, "\n"), part, strlen(part));
}
