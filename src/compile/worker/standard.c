#include "compile/worker/standard.h"

#include "base/embedded.h"
#include "fpguard/screen/log.h"

#include <string.h>

#define MATH_FUNCTIONS "c/functions.h"

static const char *const folders[] = {"", "c", "cpp", "hiprtc", "nvrtc"};
// Each is both <NAME.h> and <cNAME>.
static const char *const of_c[] = {"assert", "float", "limits", "math",  "stddef",
                                   "stdint", "stdio", "stdlib", "string"};
static const char *const with_constants[] = {"c/constants.h", "c/float.h", "c/limits.h"};

bool standard_is_searched(const Standard *standard) {
  return standard->target->kind & (TOOLCHAIN_HIPRTC | TOOLCHAIN_NVRTC);
}

bool standard_is_directory(const char *path) {
  for (size_t i = 0; i < COUNT_OF(folders); i++)
    if (strcmp(path, folders[i]) == 0)
      return true;
  return false;
}

bool standard_is_of_c(const char *name) {
  return starts_with(name, STANDARD_DIRECTORY "/c/");
}

static const char *embedded_text(const char *path) {
  char *whole = mem_format("std/%s", path);
  const EmbeddedFile *file = embedded_find(embedded_kernels, whole);
  free(whole);
  return file ? file->bytes : NULL;
}

// The path of the file that a standard name stands for, or NULL. The caller frees it.
static char *file_of(const Standard *standard, const char *name) {
  for (size_t i = 0; i < COUNT_OF(of_c); i++)
    if ((name[0] == 'c' && strcmp(name + 1, of_c[i]) == 0) ||
        (starts_with(name, of_c[i]) && strcmp(name + strlen(of_c[i]), ".h") == 0))
      return mem_format("c/%s.h", of_c[i]);
  const char *places[] = {"cpp", standard->target->kind == TOOLCHAIN_NVRTC ? "nvrtc" : "hiprtc"};
  for (size_t i = 0; i < COUNT_OF(places); i++) {
    char *path = mem_format("%s/%s.h", places[i], name);
    if (embedded_text(path))
      return path;
    free(path);
  }
  return NULL;
}

char *standard_text(Standard *standard, const char *path) {
  char *file = file_of(standard, path), *text = NULL;
  standard->was_asked |= file != NULL;
  standard->uses_math |= standard->has_headers && strcmp(path, MATH_FUNCTIONS) == 0;
  // These replace a macro of the program's without a warning, as a system's headers do. The warning
  // stays off on NVRTC, since libcu++ defines INFINITY and NAN again.
  if (standard->has_headers && file && standard->target->kind == TOOLCHAIN_NVRTC)
    text = mem_format("#pragma nv_diag_suppress 47\n#include \"%s\"\n", file);
  else if (standard->has_headers && file)
    text = mem_format("#pragma clang system_header\n#include \"%s\"\n", file);
  else if (standard->has_headers)
    text = mem_string(embedded_text(path));
  free(file);
  return text;
}

static bool add_constant(Standard *standard, const char *name) {
  char *start = mem_format("#define %.*s ", (int)strcspn(name, "'\"\n"), name);
  bool is_new = !strstr(text_string(&standard->constants), start);
  const char *line = NULL;
  for (size_t i = 0; is_new && !line && i < COUNT_OF(with_constants); i++)
    line = strstr(embedded_text(with_constants[i]), start);
  if (line)
    text_add_bytes(&standard->constants, line, strcspn(line, "\n") + 1);
  free(start);
  return line != NULL;
}

bool standard_note_log(Standard *standard, const char *log) {
  static const char *const of_a_lack[] = {"use of undeclared identifier '", "identifier \""};
  bool changed = false;
  Diagnostic diagnostic;
  while (log_next(&log, &diagnostic))
    for (size_t i = 0; diagnostic.is_error && i < COUNT_OF(of_a_lack); i++)
      if (starts_with(diagnostic.message, of_a_lack[i]))
        changed |= add_constant(standard, diagnostic.message + strlen(of_a_lack[i]));
  return changed;
}

void standard_prelude(const Standard *standard, bool takes_names, Text *out) {
  text_add(out, text_string(&standard->constants));
  if (takes_names && standard->uses_math)
    text_add(out, "#include \"" STANDARD_DIRECTORY "/" MATH_FUNCTIONS "\"\n");
}

bool standard_is_used(const Standard *standard) {
  return standard->constants.size > 0 || (standard->has_headers && standard->was_asked);
}
