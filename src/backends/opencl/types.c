// Asks an OpenCL compiler what the types of parameters stand for. Each question defines a typedef
// twice, and Clang's error spells the second one out: gpulua_answer_NUMBER[SIZE][CODE].
#include "backends/opencl/opencl.h"

#include <ctype.h>
#include <string.h>

#define ANSWER "gpulua_answer_"
// A code is scalar * LANE_CODES + lanes. An array's length must be positive, so 1 stands for none.
#define LANE_CODES 32
// In the place of lanes, for an array of scalars.
#define ARRAY 31

static const uint32_t widths[] = {1, 2, 3, 4, 8, 16};

// Each question is about one of these: a value's type, or what a pointer points to, which for
// "float[4]*" is float. The caller frees it. NULL if there is nothing to ask.
static char *subject_of(const Param *param) {
  const char *name = param->type_name;
  if (!param_is_unresolved(param) || !name || strpbrk(name, "(<"))
    return NULL;
  if (ends_with(name, "*"))
    return mem_substring(name, strchr(name, '[') ? strcspn(name, "[") : strlen(name) - 1);
  return mem_format(param->kind == PARAM_BUFFER ? "__typeof__(*(%s)0)" : "%s", name);
}

// The program may define a macro with the name of a type after it has used that type.
static void undefine_words(const char *text, Text *source) {
  const char *separators = " *:[]";
  while (*(text += strspn(text, separators))) {
    int size = (int)strcspn(text, separators);
    if (!isdigit((unsigned char)text[0]))
      text_format(source, "#undef %.*s\n", size, text);
    text += size;
  }
}

// Defines GPULUA_NAME(T), the start of a chain of conditions that gives the code of T.
static void define_row(ScalarType type, Text *source) {
  const ScalarRow *row = &scalar_rows[type];
  const char *spelling = row->opencl[1] ? row->opencl[1] : row->opencl[0];
  const char *extension = type == SCALAR_F16   ? "cl_khr_fp16"
                          : type == SCALAR_F64 ? "cl_khr_fp64"
                                               : NULL;
  unsigned code = type * LANE_CODES;
  undefine_words(spelling, source);
  if (extension)
    text_format(source, "#ifdef %s\n#pragma OPENCL EXTENSION %s : enable\n", extension, extension);
  for (size_t i = 1; i < COUNT_OF(widths); i++)
    text_format(source, "typedef %s gpulua_type_%u __attribute__((ext_vector_type(%u)));\n",
                spelling, code + widths[i], widths[i]);
  text_format(source, "#define GPULUA_%s(T) GPULUA_SAME(T, %s) ? %u :", row->name, spelling,
              code + 1);
  text_format(source, " GPULUA_SAME(T, %s[]) ? %u :", spelling, code + ARRAY);
  for (size_t i = 1; i < COUNT_OF(widths); i++)
    text_format(source, " GPULUA_SAME(T, gpulua_type_%u) ? %u :", code + widths[i],
                code + widths[i]);
  text_add(source, "\n");
  // Without its extension, half is still a type in memory.
  if (extension)
    text_format(source, "#else\n#define GPULUA_%s(T) %s\n#endif\n", row->name,
                type == SCALAR_F16 ? "GPULUA_SAME(T, half) ? GPULUA_HALF :" : "");
}

static void define_codes(Text *source) {
  text_format(source,
              "#ifdef __cplusplus\n#define GPULUA_SAME __is_same\n#else\n"
              "#define GPULUA_SAME __builtin_types_compatible_p\n#endif\n"
              "#define GPULUA_HALF %d\n",
              SCALAR_F16 * LANE_CODES + 1);
  Text chain = {0};
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    if (scalar_rows[type].opencl[0] && !scalar_rows[type].is_struct) {
      define_row(type, source);
      text_format(&chain, " GPULUA_%s(T)", scalar_name(type));
    }
  text_format(source, "#define GPULUA_CODE(T)%s GPULUA_SAME(T, signed char) ? %d : 1\n", chain.data,
              SCALAR_I8 * LANE_CODES + 1);
  text_free(&chain);
}

// A question's number is the position of its subject in `subjects`.
static void ask(const Artifact *artifact, Strings *subjects, Text *source) {
  for (size_t i = 0; i < artifact->symbols.count; i++)
    for (size_t k = 0; k < artifact->symbols.items[i].params.count; k++) {
      const Param *param = &artifact->symbols.items[i].params.items[k];
      char *subject = subject_of(param);
      size_t number = subjects->count;
      if (subject && !strings_contain(subjects, subject)) {
        if (number == 0)
          define_codes(source);
        undefine_words(param->type_name, source);
        text_format(source,
                    "typedef struct { char gpulua_byte; } " ANSWER "%zu;\n"
                    "typedef char gpulua_question_%zu;\n"
                    "typedef " ANSWER "%zu gpulua_question_%zu[sizeof(%s)][GPULUA_CODE(%s)];\n",
                    number, number, number, number, subject, subject);
        strings_add(subjects, subject);
      }
      free(subject);
    }
}

// Reads "[NUMBER]" and steps past it. Gives 0 for anything else.
static uint32_t read_length(char **at) {
  if (**at != '[')
    return 0;
  unsigned long long length = strtoull(*at + 1, at, 10);
  bool valid = **at == ']' && length <= UINT32_MAX;
  *at += valid;
  return valid ? (uint32_t)length : 0;
}

static void apply(Artifact *artifact, const char *answered, ResolvedType type) {
  for (size_t i = 0; i < artifact->symbols.count; i++)
    for (size_t k = 0; k < artifact->symbols.items[i].params.count; k++) {
      Param *param = &artifact->symbols.items[i].params.items[k];
      char *subject = subject_of(param);
      type.is_pointer = param->kind == PARAM_BUFFER;
      if (subject && strcmp(subject, answered) == 0)
        param->resolved = type;
      free(subject);
    }
}

static void read_answers(const char *log, const Strings *subjects, Artifact *artifact) {
  // Clang goes on with a type whose name is similar.
  if (strstr(log, "unknown type name"))
    return;
  for (char *at = strstr(log, ANSWER); at; at = strstr(at, ANSWER)) {
    size_t number = strtoul(at + strlen(ANSWER), &at, 10);
    at += *at == ' ';
    uint32_t size = read_length(&at), code = read_length(&at);
    ResolvedType type = {.scalar = code / LANE_CODES, .lanes = code % LANE_CODES, .size = size};
    if (number >= subjects->count || !size || !code || type.scalar >= SCALAR_COUNT)
      continue;
    if (type.lanes == ARRAY)
      type = (ResolvedType){
          .scalar = type.scalar, .lanes = 1, .size = (uint32_t)scalar_size(type.scalar)};
    else if (scalar_size(type.scalar) * (type.lanes == 3 ? 4 : type.lanes) != size)
      type = (ResolvedType){.size = size};
    apply(artifact, subjects->items[number], type);
  }
}

// PoCL spends most of a small compile on the declarations in Clang's opencl-c.h.
static const char *without_builtins(const Target *target) {
  return target->fp.kind == TOOLCHAIN_POCL ? "-D_OPENCL_H_" : NULL;
}

const TypeQuestions opencl_type_questions = {
    .ask = ask, .read_answers = read_answers, .without_builtins = without_builtins};
