// Joins the sources of a link into one. Two definitions of a name then fail to compile, which the
// caller sees. The preprocessor could change a meaning in silence, so each source's macros are
// put back as they were, and sources whose macros cannot all be seen are not joined.
#include "intercept/opencl/layer.h"

#include <string.h>

#define BLANKS " \t"
#define NAME_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

static bool includes_a_header_of(const Piece *piece, const char *operand) {
  if (*operand != '"' && *operand != '<')
    return false;
  char *name = mem_substring(operand + 1, strcspn(operand + 1, "\">\n"));
  bool is_given = pairs_get(&piece->headers, name) != NULL;
  free(name);
  return is_given;
}

// Adds the macros that the text may change. It takes every # for a directive, to miss none.
static bool find_macros(const Piece *piece, const char *text, Strings *macros) {
  if (strstr(text, "%:") || strstr(text, "?\?=") || strstr(text, "_Pragma"))
    return false;
  for (const char *at = text; (at = strchr(at, '#'));) {
    const char *word = at + 1 + strspn(at + 1, BLANKS), *end = word + strspn(word, NAME_BYTES);
    at = end + strspn(end, BLANKS);
    size_t size = strspn(at, NAME_BYTES);
    bool changes = starts_with(word, "define") || starts_with(word, "undef");
    if (*end == '\\' || starts_with(word, "/*") || (changes && (!size || at[size] == '\\')) ||
        (starts_with(word, "pragma") && !starts_with(at, "OPENCL") && !starts_with(at, "unroll")) ||
        ((starts_with(word, "include") || starts_with(word, "import")) &&
         !includes_a_header_of(piece, at)))
      return false;
    if (changes)
      strings_adopt(macros, mem_substring(at, size));
  }
  return true;
}

static bool add_piece(const Piece *piece, Text *source, Pairs *headers) {
  Strings macros = {0};
  bool ok = find_macros(piece, piece->source, &macros);
  for (size_t i = 0; ok && i < piece->headers.count; i++) {
    const Pair *header = &piece->headers.items[i];
    const char *other = pairs_get(headers, header->name);
    ok =
        (!other || strcmp(other, header->value) == 0) && find_macros(piece, header->value, &macros);
    pairs_set(headers, header->name, header->value);
  }
  for (size_t i = 0; i < macros.count; i++)
    text_format(source, "#pragma push_macro(\"%s\")\n", macros.items[i]);
  text_format(source, "#line 1\n%s\n\n", piece->source);
  for (size_t i = 0; i < macros.count; i++)
    text_format(source, "#pragma pop_macro(\"%s\")\n", macros.items[i]);
  strings_free(&macros);
  return ok;
}

// From OpenCL C 2.0 on, a variable of the program needs no first value, and then two static ones
// of one name would become one.
static bool may_merge_variables(const Pieces *pieces) {
  const char *options = pieces->items[0].options;
  if (!strstr(options, "-cl-std=") || strstr(options, "-cl-std=CL1."))
    return false;
  size_t with_static = 0;
  for (size_t i = 0; i < pieces->count; i++) {
    const Piece *piece = &pieces->items[i];
    bool has_static = strstr(piece->source, "static") != NULL;
    for (size_t j = 0; j < piece->headers.count; j++)
      has_static |= strstr(piece->headers.items[j].value, "static") != NULL;
    with_static += has_static;
  }
  return with_static > 1;
}

bool layer_join(const Pieces *pieces, Piece *joined) {
  const Piece *first = &pieces->items[0];
  Text source = {0};
  bool ok = !may_merge_variables(pieces);
  if (pieces->count == 1) {
    text_add(&source, first->source);
    pairs_set_all(&joined->headers, &first->headers);
  } else {
    for (size_t i = 0; ok && i < pieces->count; i++)
      ok = strcmp(pieces->items[i].options, first->options) == 0 &&
           add_piece(&pieces->items[i], &source, &joined->headers);
  }
  joined->source = text_take(&source);
  joined->options = mem_string(first->options);
  return ok;
}
