#include "compile/source/source.h"

#include "base/file.h"
#include "base/limits.h"
#include "compile/source/define.h"

#include <string.h>

#define IDENTIFIER_START "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define IDENTIFIER_REST IDENTIFIER_START "0123456789"

bool source_check_text(const char *label, const char **text, size_t *size, Error *error) {
  if (*size > LIMIT_SOURCE_BYTES)
    return FAIL(error, ERROR_LIMIT, "%s is larger than the limit of %zu MiB", label,
                LIMIT_SOURCE_BYTES >> 20);
  if (memchr(*text, '\0', *size)) {
    error_format(error, ERROR_USAGE,
                 "%s holds NUL bytes, so it is not text or is saved as UTF-16; save it as UTF-8",
                 label);
    error->file = mem_string(label);
    return false;
  }
  if (*size >= 3 && memcmp(*text, "\xEF\xBB\xBF", 3) == 0) {
    *text += 3;
    *size -= 3;
  }
  return true;
}

static char *checked_copy(const char *label, const char *text, size_t size, Error *error) {
  return source_check_text(label, &text, &size, error) ? mem_substring(text, size) : NULL;
}

static char *read_part(const char *label, const char *path, Error *error) {
  Text raw = {0};
  char *text = file_read(path, LIMIT_SOURCE_BYTES, &raw, NULL, error)
                   ? checked_copy(label, text_string(&raw), raw.size, error)
                   : NULL;
  text_free(&raw);
  return text;
}

// Counts `text` against the limit for the whole program.
static bool make_room(Source *source, const char *text, Error *error) {
  source->bytes += strlen(text);
  return source->bytes <= LIMIT_SOURCE_BYTES ||
         FAIL(error, ERROR_LIMIT, "the program's text is larger than the limit of %zu MiB",
              LIMIT_SOURCE_BYTES >> 20);
}

bool source_add_text(Source *source, const char *label, const char *text, size_t size,
                     Error *error) {
  char *copy = checked_copy(label, text, size, error);
  if (!copy)
    return false;
  *LIST_ADD(&source->parts) = (SourcePart){.label = mem_string(label), .text = copy};
  return make_room(source, copy, error);
}

bool source_add_file(Source *source, const char *path, Error *error) {
  char *text = read_part(path, path, error);
  if (!text)
    return false;
  *LIST_ADD(&source->parts) =
      (SourcePart){mem_string(path), file_absolute_path(path), .text = text};
  return make_room(source, text, error);
}

static bool is_macro_name(const char *name) {
  if (strspn(name, IDENTIFIER_START) == 0)
    return false;
  const char *rest = name + strspn(name, IDENTIFIER_REST);
  return *rest == '\0' ||
         (*rest == '(' && strcmp(rest + 1 + strspn(rest + 1, IDENTIFIER_REST " ,."), ")") == 0);
}

bool source_add_define(Source *source, const char *name, const char *value, Error *error) {
  if (!is_macro_name(name))
    return FAIL(error, ERROR_USAGE, "'%s' cannot be the name of a define", name);
  const char *fault = define_fault(value);
  if (fault)
    return FAIL(error, ERROR_USAGE, "the value of define %s cannot be used: %s", name, fault);
  if (!make_room(source, value, error))
    return false;
  pairs_set(&source->defines, name, value);
  return true;
}

static bool is_header_name(const char *name) {
  char *framed = mem_format("/%s/", name);
  bool plain = !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../");
  free(framed);
  return plain && !strpbrk(name, "\"\r\n");
}

bool source_add_header(Source *source, const char *name, const char *text, size_t size,
                       Error *error) {
  if (!is_header_name(name))
    return FAIL(error, ERROR_USAGE,
                "'%s' cannot be the name of a header; use a relative path without . or ..", name);
  char *copy = checked_copy(name, text, size, error);
  bool ok = copy && make_room(source, copy, error);
  if (ok)
    pairs_set(&source->headers, name, copy);
  free(copy);
  return ok;
}

void source_add_include_dir(Source *source, const char *directory) {
  *LIST_ADD(&source->include_dirs) = (Pair){mem_string(directory), file_absolute_path(directory)};
}

bool source_refresh(Source *source, Error *error) {
  for (size_t i = 0; i < source->parts.count; i++) {
    SourcePart *part = &source->parts.items[i];
    if (!part->path || part->is_unsaved)
      continue;
    char *text = read_part(part->label, part->path, error);
    if (!text)
      return false;
    source->bytes -= strlen(part->text);
    free(part->text);
    part->text = text;
    if (!make_room(source, text, error))
      return false;
  }
  return true;
}

char *source_joined(const Source *source) {
  Text joined = {0};
  for (size_t i = 0; i < source->parts.count; i++) {
    if (joined.size > 0 && joined.data[joined.size - 1] != '\n')
      text_add(&joined, "\n");
    text_add(&joined, source->parts.items[i].text);
  }
  return text_take(&joined);
}

void source_free(Source *source) {
  for (size_t i = 0; i < source->parts.count; i++) {
    free(source->parts.items[i].label);
    free(source->parts.items[i].path);
    free(source->parts.items[i].text);
  }
  free(source->parts.items);
  free(source->name);
  free(source->compiler);
  pairs_free(&source->defines);
  pairs_free(&source->headers);
  pairs_free(&source->include_dirs);
  *source = (Source){0};
}
