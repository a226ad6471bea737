#include "compile/artifact/artifact.h"

#include <ctype.h>
#include <string.h>

Artifact *artifact_new(void) {
  Artifact *artifact = mem_zeroed(sizeof *artifact);
  artifact->references = 1;
  return artifact;
}

Artifact *artifact_retain(Artifact *artifact) {
  artifact->references++;
  return artifact;
}

void param_name_type(Param *param, ScalarType scalar, uint32_t lanes, bool is_pointer) {
  if (scalar_rows[scalar].is_struct) {
    param->resolved =
        (ResolvedType){is_pointer, scalar, lanes, (uint32_t)scalar_size(scalar) * lanes};
  } else {
    param->scalar = scalar;
    param->lanes = lanes;
  }
}

bool param_is_unresolved(const Param *param) {
  return (param->kind == PARAM_UNKNOWN || param->kind == PARAM_VALUE ||
          param->kind == PARAM_BUFFER) &&
         param->scalar == SCALAR_NONE && !param->resolved.is_pointer && !param->resolved.size &&
         !(param->type_name && (strcmp(param->type_name, "void*") == 0 ||
                                strcmp(param->type_name, "void const*") == 0));
}

bool param_names_image(const Param *param) {
  static const char *const types[] = {"image1d_t",       "image2d_t",       "image3d_t",
                                      "image1d_array_t", "image2d_array_t", "image1d_buffer_t"};
  for (size_t i = 0; param->type_name && i < COUNT_OF(types); i++)
    if (strcmp(param->type_name, types[i]) == 0)
      return true;
  return false;
}

Param param_with_resolved(const Param *param) {
  const ResolvedType *type = &param->resolved;
  Param whole = *param;
  if (type->is_pointer || type->size) {
    whole.kind = type->is_pointer ? PARAM_BUFFER : type->scalar ? PARAM_VALUE : param->kind;
    whole.scalar = type->scalar;
    whole.lanes = type->lanes;
    whole.size = type->is_pointer ? param->size : type->size;
  }
  return whole;
}

bool symbol_has_unresolved(const Symbol *symbol) {
  for (size_t i = 0; i < symbol->params.count; i++)
    if (param_is_unresolved(&symbol->params.items[i]))
      return true;
  return false;
}

size_t artifact_count_unresolved(const Artifact *artifact) {
  size_t count = 0;
  for (size_t i = 0; i < artifact->symbols.count; i++)
    for (size_t k = 0; k < artifact->symbols.items[i].params.count; k++)
      count += param_is_unresolved(&artifact->symbols.items[i].params.items[k]);
  return count;
}

static void symbol_free(Symbol *symbol) {
  for (size_t i = 0; i < symbol->params.count; i++) {
    free(symbol->params.items[i].name);
    free(symbol->params.items[i].type_name);
  }
  free(symbol->params.items);
  free(symbol->name);
  free(symbol->lowered);
}

void artifact_release(Artifact *artifact) {
  if (!artifact || --artifact->references > 0)
    return;
  for (size_t i = 0; i < artifact->symbols.count; i++)
    symbol_free(&artifact->symbols.items[i]);
  free(artifact->symbols.items);
  intrinsics_free(&artifact->intrinsics);
  differences_free(&artifact->differences);
  strings_free(&artifact->caveats.warnings);
  text_free(&artifact->binary);
  text_free(&artifact->listing);
  text_free(&artifact->log);
  free(artifact);
}

Symbol *artifact_add_symbol(Artifact *artifact, const char *name, const char *lowered) {
  const int32_t unknown = RESOURCE_UNKNOWN;
  Symbol *symbol = LIST_ADD(&artifact->symbols);
  symbol->name = mem_string(name);
  symbol->lowered = mem_string(lowered);
  symbol->resources = (Resources){unknown, unknown, unknown, unknown, unknown, unknown, unknown};
  return symbol;
}

Symbol *artifact_find_lowered(Artifact *artifact, const char *lowered) {
  for (size_t i = 0; i < artifact->symbols.count; i++)
    if (strcmp(artifact->symbols.items[i].lowered, lowered) == 0)
      return &artifact->symbols.items[i];
  return NULL;
}

static bool is_word_character(char c) {
  return isalnum((unsigned char)c) || c == '_';
}

// Gives the next character that counts. Spaces count, as one, only between two words.
static char next_significant(const char **at, char previous) {
  const char *after = *at + strspn(*at, " \t\n");
  bool separates = after != *at && is_word_character(previous) && is_word_character(*after);
  *at = after + (!separates && *after);
  return *(separates ? " " : after);
}

static bool same_expression(const char *a, const char *b) {
  for (char previous = '\0';;) {
    char c = next_significant(&a, previous);
    if (c != next_significant(&b, previous))
      return false;
    if (c == '\0')
      return true;
    previous = c;
  }
}

const Symbol *artifact_find_symbol(const Artifact *artifact, const char *name) {
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    const Symbol *symbol = &artifact->symbols.items[i];
    if (strcmp(symbol->lowered, name) == 0 || same_expression(symbol->name, name))
      return symbol;
  }
  return NULL;
}
