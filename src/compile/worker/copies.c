#include "compile/worker/copies.h"

#include "base/file.h"
#include "base/limits.h"
#include "compile/worker/scratch.h"
#include "compile/worker/standard.h"
#include "fpguard/math/takeover.h"

#include <errno.h>
#include <string.h>

bool copies_cannot_write(Error *error) {
  return FAIL(error, ERROR_UNAVAILABLE,
              "cannot write the compiler's files in %s: %s; make room there, or set TMPDIR",
              scratch.top, strerror(errno));
}

void copies_add_line_directive(const Copies *copies, const char *name, uint32_t line, Text *out) {
  char *shown = copies->located ? unit_translate(copies->unit, name) : mem_string(name);
  text_format(out, "#line %u \"", line);
  for (const unsigned char *c = (const unsigned char *)shown; *c; c++)
    text_format(out, *c < ' ' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
  text_add(out, "\"\n");
  free(shown);
}

// NVIDIA's OpenCL compiler goes on after nesting too deeply, which in a cycle that branches takes
// for ever. From then on, this keeps each file that ends from being read again.
static const char cycle_breaker[] = "\n\n#if __INCLUDE_LEVEL__ > 197 || defined(GPULUA_TOO_DEEP)\n"
                                    "#define GPULUA_TOO_DEEP\n"
                                    "#pragma once\n"
                                    "#error #include nested too deeply\n"
                                    "#endif\n";

static const char *edited_text(const Copies *copies, const Copy *copy) {
  return copies->edited ? pairs_get(copies->edited, copy->name) : NULL;
}

static bool write_copy(const Copies *copies, const Copy *copy, Error *error) {
  Text whole = {0};
  if (copies->located)
    copies_add_line_directive(copies, copy->name, 1, &whole);
  const char *edited = edited_text(copies, copy);
  text_add(&whole, edited ? edited : text_string(&copy->text));
  // To NVRTC a lone CR ends no line, so a comment would hide the rest of the file.
  for (char *cr = whole.data; (cr = strchr(cr, '\r')); cr++)
    *cr = cr[1] == '\n' ? '\r' : '\n';
  if (copies->screen->front_end->loops_on_cycles && !strstr(copy->name, UNIT_PART_PREFIX) &&
      strstr(text_string(&copy->text), "include"))
    text_add(&whole, cycle_breaker);
  bool ok = file_write(copy->path, whole.data, whole.size) || copies_cannot_write(error);
  text_free(&whole);
  return ok;
}

static Copy *add_copy(Copies *copies, const char *name, bool system, const char *text, size_t size,
                      Error *error) {
  Copy *copy = mem_zeroed(sizeof *copy);
  copy->name = mem_string(name);
  copy->system = system;
  copy->path = mem_format("%s/file-%zu", scratch.served, copies->all.count);
  *LIST_ADD(&copies->all) = copy;
  bool ok = source_check_text(name, &text, &size, error) &&
            source_screen(copies->screen, name, system, text, size, &copy->text, error);
  if (ok && system && copies->renames_limits)
    takeover_rename_limits(name, &copy->text);
  return ok && write_copy(copies, copy, error) ? copy : NULL;
}

const Copy *copies_of_text(Copies *copies, const char *name, const char *text, Error *error) {
  for (size_t i = 0; i < copies->all.count; i++)
    if (strcmp(copies->all.items[i]->name, name) == 0)
      return copies->all.items[i];
  return add_copy(copies, name, standard_is_of_c(name), text, strlen(text), error);
}

static bool within_limits(const Copies *copies, const char *name, Error *error) {
  if (copies->all.count >= LIMIT_INCLUDED_FILES + copies->unit->parts.count)
    return FAIL(error, ERROR_LIMIT, "%s: the source includes more than %zu files", name,
                LIMIT_INCLUDED_FILES);
  return copies->bytes_read <= LIMIT_INCLUDED_BYTES ||
         FAIL(error, ERROR_LIMIT, "%s: the source includes more than %zu MiB of text", name,
              LIMIT_INCLUDED_BYTES >> 20);
}

// The copy of this very file, or NULL.
static const Copy *find_copy(const Copies *copies, const Reading *file, bool *is_repeat) {
  for (size_t i = 0; i < copies->all.count; i++) {
    const Reading *known = &copies->all.items[i]->origin;
    if (!known->is_read || !digest_equal(&known->digest, &file->digest))
      continue;
    *is_repeat = true;
    if (known->inode == file->inode && known->device == file->device &&
        paths_are_one_file(known->path, file->path))
      return copies->all.items[i];
  }
  return NULL;
}

const Copy *copies_of_file(Copies *copies, const char *name, const char *path, uint32_t number,
                           bool system, Error *error) {
  Text bytes = {0};
  Reading file = {.path = mem_string(path)};
  bool is_repeat = false;
  bool ok = reading_take(&file, &bytes, error);
  const Copy *known = ok ? find_copy(copies, &file, &is_repeat) : NULL;
  copies->bytes_read += known ? 0 : bytes.size;
  Copy *added = ok && !known && within_limits(copies, name, error)
                    ? add_copy(copies, name, system, text_string(&bytes), bytes.size, error)
                    : NULL;
  if (added) {
    added->origin = file;
    added->quick_digest = digest_quick(text_string(&bytes), bytes.size);
    added->number = number;
    added->is_repeat = is_repeat;
  } else {
    free(file.path);
  }
  text_free(&bytes);
  return known ? known : added;
}

bool copies_edit(Copies *copies, const Pairs *edited, Error *error) {
  const Copies before = *copies;
  copies->edited = edited;
  for (size_t i = 0; i < copies->all.count; i++) {
    const Copy *copy = copies->all.items[i];
    if (edited_text(&before, copy) != edited_text(copies, copy) && !write_copy(copies, copy, error))
      return false;
  }
  return true;
}

bool copies_locate(Copies *copies, Error *error) {
  copies->located = true;
  for (size_t i = 0; i < copies->all.count; i++)
    if (!write_copy(copies, copies->all.items[i], error))
      return false;
  return true;
}

void copies_free(Copies *copies) {
  for (size_t i = 0; i < copies->all.count; i++) {
    Copy *copy = copies->all.items[i];
    free(copy->name);
    free(copy->path);
    free(copy->origin.path);
    text_free(&copy->text);
    free(copy);
  }
  free((void *)copies->all.items);
  *copies = (Copies){0};
}
