#include "compile/launcher/preprocessed.h"

#include <ctype.h>
#include <string.h>

// A longer gap between two lines of a file starts a piece.
#define LONGEST_GAP 1000

// Such as `# 12 "a.h" 1 3`.
typedef struct {
  uint32_t line;
  Text name;
  bool changes_file, is_system;
} Marker;

// Compilers write odd bytes as three octal digits.
static const char *read_name(const char *at, Text *name) {
  for (; *at && *at != '"' && *at != '\n'; at++) {
    char byte = *at;
    if (byte == '\\' && strspn(at + 1, "01234567") >= 3) {
      byte = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
      at += 3;
    } else if (byte == '\\' && at[1]) {
      byte = *++at;
    }
    text_add_bytes(name, &byte, 1);
  }
  return at;
}

static bool read_marker(const char *line, Marker *marker) {
  if (line[0] != '#' || line[1] != ' ' || !isdigit((unsigned char)line[2]))
    return false;
  char *rest = NULL;
  marker->line = (uint32_t)strtoul(line + 2, &rest, 10);
  if (!starts_with(rest, " \""))
    return false;
  text_truncate(&marker->name, 0);
  const char *flags = read_name(rest + 2, &marker->name);
  size_t size = strcspn(flags, "\n");
  marker->changes_file = memchr(flags, '1', size) || memchr(flags, '2', size);
  marker->is_system = memchr(flags, '3', size);
  return true;
}

static bool is_below(const char *path, const char *directory) {
  return directory && starts_with(path, directory) && path[strlen(directory)] == '/';
}

// nvcc does not mark its own headers as the system's, and -isystem marks the user's so.
static bool is_system(Preprocessed *source, const Marker *marker, const Strings *user_dirs) {
  const char *name = text_string(&marker->name);
  char *real = realpath(name, NULL);
  if (!real)
    return name[0] == '<' && strcmp(name, "<stdin>") != 0; // As <built-in> is.
  if (!source->toolkit && (ends_with(real, "/cuda_runtime.h") || ends_with(real, "/hip_runtime.h")))
    source->toolkit = mem_substring(real, (size_t)(strrchr(real, '/') - real));
  bool system = marker->is_system;
  for (size_t i = 0; i < user_dirs->count; i++)
    system &= !is_below(real, user_dirs->items[i]);
  system |= is_below(real, source->toolkit);
  free(real);
  return system;
}

// A file's first marker counts, since later ones also tell of the system's macros within it.
static const PreprocessedFile *find_file(Preprocessed *source, const Marker *marker,
                                         const Strings *user_dirs) {
  for (size_t i = source->files.count; i-- > 0;)
    if (strcmp(source->files.items[i].name, text_string(&marker->name)) == 0)
      return &source->files.items[i];
  bool system = is_system(source, marker, user_dirs);
  PreprocessedFile *file = LIST_ADD(&source->files);
  *file = (PreprocessedFile){mem_string(text_string(&marker->name)), system};
  return file;
}

static bool is_directive(const char *line) {
  return line[strspn(line, " \t")] == '#';
}

// Takes the marker into the piece, whose next line would be `line`, if white space can stand for
// it. GCC breaks a line around each macro of the system's.
static bool absorb(Piece *piece, const Marker *marker, uint32_t line, bool can_join) {
  if (piece->system || marker->changes_file || strcmp(piece->file, text_string(&marker->name)) != 0)
    return false;
  if (marker->line + 1 == line && can_join && piece->text.size > 0) {
    piece->text.data[piece->text.size - 1] = ' ';
    return true;
  }
  if (marker->line < line || marker->line - line > LONGEST_GAP)
    return false;
  memset(text_extend(&piece->text, marker->line - line), '\n', marker->line - line);
  return true;
}

void preprocessed_cut(Preprocessed *source, const Strings *user_dirs) {
  const char *at = text_string(&source->whole), *end = at + source->whole.size;
  Piece *piece = LIST_ADD(&source->pieces);
  *piece = (Piece){at, at, at, .file = "", .line = 1};
  Marker marker = {0};
  bool after_code = false;
  for (uint32_t line = 1; at < end; piece->end = at) {
    const char *next = memchr(at, '\n', (size_t)(end - at));
    next = next ? next + 1 : end;
    if (!read_marker(at, &marker)) {
      text_add_bytes(&piece->text, at, (size_t)(next - at));
      after_code = !is_directive(at);
      line++;
    } else {
      if (!absorb(piece, &marker, line, after_code && !is_directive(next))) {
        const PreprocessedFile *file = find_file(source, &marker, user_dirs);
        piece = LIST_ADD(&source->pieces);
        *piece = (Piece){at, next, .file = file->name, .line = marker.line, .system = file->system};
      }
      after_code = false;
      line = marker.line;
    }
    at = next;
  }
  text_free(&marker.name);
}

// The first marker names the source, so it stays first. The next one ends the prelude's lines.
void preprocessed_join(const Preprocessed *source, const char *prelude, bool with_edits,
                       Text *out) {
  for (size_t i = 0; i < source->pieces.count; i++) {
    const Piece *piece = &source->pieces.items[i];
    if (i == 2 && *prelude)
      text_format(out, "# 1 \"<gpulua>\" 3\n%s\n", prelude);
    bool is_edited = with_edits && piece->edited.size > 0;
    text_add_bytes(out, piece->marker,
                   (size_t)((is_edited ? piece->start : piece->end) - piece->marker));
    if (is_edited)
      text_format(out, "%s%s", piece->edited.data, ends_with(piece->edited.data, "\n") ? "" : "\n");
  }
}

void preprocessed_free(Preprocessed *source) {
  for (size_t i = 0; i < source->pieces.count; i++) {
    text_free(&source->pieces.items[i].text);
    text_free(&source->pieces.items[i].edited);
  }
  for (size_t i = 0; i < source->files.count; i++)
    free(source->files.items[i].name);
  free(source->pieces.items);
  free(source->files.items);
  free(source->toolkit);
  text_free(&source->whole);
  *source = (Preprocessed){0};
}
