// What a C++ kernel's mangled name says of it.
#include "backends/rtc/compile.h"
#include "fpguard/math/names.h"

#include <string.h>

extern char *demangle(const char *mangled, char *buffer, size_t *size,
                      int *status) __asm__("__cxa_demangle");

#define ANONYMOUS "(anonymous namespace)::"
#define HIP_VECTOR "HIP_vector_type<"

// What follows `prefix` in `text`, or NULL.
static const char *after(const char *text, const char *prefix) {
  return text && prefix && starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static uint32_t lanes_before(const char *text, const char *ending) {
  bool valid = text && text[0] >= '1' && text[0] <= '4' && strcmp(text + 1, ending) == 0;
  return valid ? (uint32_t)(text[0] - '0') : 0;
}

ScalarType signature_scalar(const char *type, uint32_t *lanes) {
  for (ScalarType scalar = SCALAR_FIRST; scalar < SCALAR_COUNT; scalar++)
    for (size_t i = 0; i < SCALAR_SPELLINGS; i++) {
      const char *name = scalar_rows[scalar].cpp[i];
      *lanes = name && strcmp(type, name) == 0;
      if (!*lanes)
        *lanes = lanes_before(after(type, scalar_rows[scalar].cpp_vectors[i]), "");
      if (!*lanes)
        *lanes = lanes_before(after(after(after(type, HIP_VECTOR), name), ", "), "u>");
      if (*lanes)
        return scalar;
    }
  *lanes = starts_with(type, MATH_ACCUMULATORS);
  return *lanes ? SCALAR_U64 : SCALAR_NONE;
}

static bool strip(char *text, const char *suffix) {
  bool found = ends_with(text, suffix);
  if (found)
    text[strlen(text) - strlen(suffix)] = '\0';
  return found;
}

// Any other name may be a typedef of a pointer, such as T::type, so it changes nothing.
static void apply_type(Param *param, char *type) {
  param->type_name = mem_string(type);
  bool is_pointer = param->size == sizeof(void *) && strip(type, "*");
  if (is_pointer) {
    strip(type, " volatile");
    param->kind = PARAM_BUFFER;
    param->read_only = strip(type, " const");
  }
  uint32_t lanes;
  ScalarType scalar = signature_scalar(type, &lanes);
  if (scalar == SCALAR_NONE || (!is_pointer && scalar_size(scalar) * lanes != param->size))
    return;
  param->kind = is_pointer ? PARAM_BUFFER : PARAM_VALUE;
  param_name_type(param, scalar, lanes, is_pointer);
}

// The last `wanted` in the first `size` characters that no brackets enclose, or NULL. An opening
// bracket counts as outside its own pair.
static char *last_outside_brackets(char *text, size_t size, char wanted) {
  long depth = 0;
  while (size--) {
    depth += (strchr(")>]}", text[size]) != NULL) - (strchr("(<[{", text[size]) != NULL);
    if (depth == 0 && text[size] == wanted)
      return text + size;
  }
  return NULL;
}

static void apply_types(Symbol *symbol, const char *list) {
  char *rest = mem_string(list);
  Strings last_first = {0};
  for (char *comma; (comma = last_outside_brackets(rest, strlen(rest), ',')); *comma = '\0')
    strings_add(&last_first, comma + 1 + (comma[1] == ' '));
  strings_adopt(&last_first, rest);
  // The counts differ where the compiler drops an empty structure.
  size_t count = symbol->params.count;
  for (size_t i = 0; last_first.count == count && i < count; i++)
    apply_type(&symbol->params.items[i], last_first.items[count - 1 - i]);
  strings_free(&last_first);
}

// Older demanglers misread the code of _Float16, so it is first tried as the code of "half".
static char *demangle_kernel(const char *mangled) {
  char *changed = mem_string(mangled);
  for (char *found = changed; (found = strstr(found, "DF16_"));) {
    found[1] = 'h';
    memmove(found + strlen("Dh"), found + strlen("DF16_"), strlen(found + strlen("DF16_")) + 1);
  }
  int status;
  char *text = demangle(changed, NULL, NULL, &status);
  free(changed);
  return text ? text : demangle(mangled, NULL, NULL, &status);
}

static void erase_anonymous(char *text) {
  for (char *found; (found = strstr(text, ANONYMOUS));)
    memmove(found, found + strlen(ANONYMOUS), strlen(found + strlen(ANONYMOUS)) + 1);
}

char *signature_variable(const char *lowered) {
  char *text = starts_with(lowered, "_Z") ? demangle_kernel(lowered) : NULL;
  if (!text)
    return mem_string(lowered);
  erase_anonymous(text);
  // NVIDIA's compilers put what is static into a namespace of their own.
  const char *inner = starts_with(text, "_INTERNAL_") ? strstr(text, "::") : NULL;
  if (inner)
    memmove(text, inner + 2, strlen(inner + 2) + 1);
  return text;
}

// Renames the symbol, and gives its list of parameters, which the caller frees; or NULL.
static char *apply_signature(Symbol *symbol) {
  char *text = starts_with(symbol->lowered, "_Z") ? demangle_kernel(symbol->lowered) : NULL;
  if (!text)
    return NULL;
  erase_anonymous(text);
  char *open = ends_with(text, ")") ? last_outside_brackets(text, strlen(text), '(') : NULL;
  char *list = NULL;
  if (open) {
    list = mem_substring(open + 1, strlen(open) - 2);
    *open = '\0';
    // A template's name has its return type before it.
    char *space = last_outside_brackets(text, strlen(text), ' ');
    free(symbol->name);
    symbol->name = mem_string(space ? space + 1 : text);
    apply_types(symbol, list);
  }
  free(text);
  return list;
}

void signatures_apply(Artifact *artifact) {
  Symbol *symbols = artifact->symbols.items;
  Strings lists = {0}, names = {0};
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    strings_adopt(&lists, apply_signature(&symbols[i]));
    strings_add(&names, symbols[i].name);
  }
  for (size_t i = 0; i < names.count; i++)
    for (size_t other = 0; lists.items[i] && other < names.count; other++)
      if (other != i && strcmp(names.items[i], names.items[other]) == 0) {
        free(symbols[i].name);
        symbols[i].name = mem_format("%s(%s)", names.items[i], lists.items[i]);
        break;
      }
  strings_free(&lists);
  strings_free(&names);
}
