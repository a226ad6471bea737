#include "fpguard/math/library.h"

#include "base/embedded.h"

#define INCLUDE "#include \""

// Each function has a file of its name, in the folder of its family. Two other folders have
// namesakes.
static const EmbeddedFile *file_of(const char *function) {
  char *wanted = mem_format("/%.*s.h", (int)strcspn(function, " "), function);
  const EmbeddedFile *file = embedded_kernels;
  while (file->path &&
         !(starts_with(file->path, "math/") && ends_with(file->path, wanted) &&
           !starts_with(file->path, "math/wide/") && !starts_with(file->path, "math/tables/")))
    file++;
  free(wanted);
  return file->path ? file : NULL;
}

static const char *next_function(const char *function) {
  function += strcspn(function, " ");
  return function + strspn(function, " ");
}

bool math_library_has(const char *functions) {
  for (; *functions; functions = next_function(functions))
    if (!file_of(functions))
      return false;
  return true;
}

void math_library_paste(const char *functions, Strings *pasted, Text *out) {
  for (; *functions; functions = next_function(functions)) {
    const EmbeddedFile *file = file_of(functions);
    if (file)
      math_library_paste_file(file->path, pasted, out);
  }
}

static const char *next_include(const char *text) {
  if (starts_with(text, INCLUDE))
    return text;
  const char *line_end = strstr(text, "\n" INCLUDE);
  return line_end ? line_end + 1 : NULL;
}

// An #include names a file from the first folder of the includer's path.
// NOLINTNEXTLINE(misc-no-recursion)
void math_library_paste_file(const char *path, Strings *pasted, Text *out) {
  const EmbeddedFile *file = embedded_find(embedded_kernels, path);
  if (!file)
    text_format(out, "#error gpulua has no kernels/%s\n", path);
  if (!file || strings_contain(pasted, path))
    return;
  strings_add(pasted, path);
  const char *rest = file->bytes;
  for (const char *line; (line = next_include(rest));) {
    text_add_bytes(out, rest, (size_t)(line - rest));
    const char *name = line + strlen(INCLUDE);
    char *included =
        mem_format("%.*s/%.*s", (int)strcspn(path, "/"), path, (int)strcspn(name, "\""), name);
    math_library_paste_file(included, pasted, out);
    free(included);
    rest = strchrnul(name, '\n');
  }
  text_add(out, rest);
}
