// Asks a C++ compiler for the types of a kernel's parameters, which an extern "C" name lacks. Each
// question wants a member of a class that has none, and the error spells that class out:
// gpulua_answer<NUMBER, gpulua_type<IS_POINTER, SIZE, SCALAR, LANES>, ...>.
#include "backends/rtc/compile.h"

#include "base/embedded.h"

#include <string.h>

#define ANSWER "gpulua_answer<"
#define TYPE "gpulua_type<"
#define MOST_LANES 4

// A name such as __half is a struct's, which the program need not have declared.
static void specialize(const char *name, ScalarType type, unsigned lanes, Text *source) {
  // That is the demangler's name for it. In source, half may be any typedef.
  bool is_float16 = strcmp(name, "half") == 0;
  if (is_float16)
    text_add(source, "#ifdef __HIP__\n");
  else if (!strpbrk(name, " :<"))
    text_format(source, "#undef %s\n", name);
  if (starts_with(name, "__") || scalar_rows[type].is_struct)
    text_format(source, "struct %s;\n", name);
  text_format(source, "template <> struct gpulua_of<%s, false> : gpulua_codes<%u, %u> {};\n%s",
              is_float16 ? "_Float16" : name, type, lanes, is_float16 ? "#endif\n" : "");
}

static void define_codes(Text *source) {
  text_add(source, embedded_find(embedded_kernels, "probes/parameters.h")->bytes);
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    for (size_t i = 0; i < SCALAR_SPELLINGS; i++) {
      const ScalarRow *row = &scalar_rows[type];
      if (row->cpp[i])
        specialize(row->cpp[i], type, 1, source);
      for (unsigned lanes = 1; row->cpp_vectors[i] && lanes <= MOST_LANES; lanes++) {
        char *name = mem_format("%s%u", row->cpp_vectors[i], lanes);
        specialize(name, type, lanes, source);
        free(name);
      }
    }
}

// An overload's name ends with its parameters, and is no expression.
static void ask(const Artifact *artifact, Strings *subjects, Text *source) {
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    const Symbol *symbol = &artifact->symbols.items[i];
    if (!symbol_has_unresolved(symbol) || ends_with(symbol->name, ")"))
      continue;
    if (subjects->count == 0)
      define_codes(source);
    if (strcmp(symbol->name, symbol->lowered) == 0)
      text_format(source, "#undef %s\n", symbol->name);
    text_format(source, "typedef decltype(gpulua_ask<%zu>(%s))::gpulua_none gpulua_question_%zu;\n",
                subjects->count, symbol->name, subjects->count);
    strings_add(subjects, symbol->lowered);
  }
}

// Reads a number, and steps past its suffix and the punctuation after it.
static uint32_t read_number(char **at) {
  unsigned long long number = strtoull(*at, at, 10);
  *at += strspn(*at, "UL>, ");
  return number <= UINT32_MAX ? (uint32_t)number : 0;
}

// Reads what follows TYPE.
static ResolvedType read_type(char **at) {
  ResolvedType type = {.is_pointer = read_number(at)};
  type.size = read_number(at);
  uint32_t scalar = read_number(at), lanes = read_number(at);
  if (scalar < SCALAR_COUNT && scalar_size(scalar) * lanes == type.size) {
    type.scalar = scalar;
    type.lanes = lanes;
  }
  return type;
}

static void read_answers(const char *log, const Strings *subjects, Artifact *artifact) {
  for (char *at = strstr(log, ANSWER); at; at = strstr(at, ANSWER)) {
    at += strlen(ANSWER);
    size_t number = read_number(&at);
    LIST(ResolvedType) types = {0};
    while (starts_with(at, TYPE)) {
      at += strlen(TYPE);
      ResolvedType type = read_type(&at);
      *LIST_ADD(&types) = type;
    }
    Symbol *symbol =
        number < subjects->count ? artifact_find_lowered(artifact, subjects->items[number]) : NULL;
    // The counts differ where the compiler drops an empty structure.
    for (size_t i = 0; symbol && types.count == symbol->params.count && i < types.count; i++) {
      Param *param = &symbol->params.items[i];
      const ResolvedType *type = &types.items[i];
      if (param_is_unresolved(param) &&
          param->size == (type->is_pointer ? sizeof(void *) : type->size))
        param->resolved = *type;
    }
    free(types.items);
  }
}

const TypeQuestions rtc_type_questions = {
    .ask = ask, .read_answers = read_answers, .read_declarations = declarations_read};
