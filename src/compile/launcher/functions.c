#include "compile/launcher/functions.h"

#include "base/file.h"
#include "base/limits.h"
#include "fpguard/math/library.h"
#include "fpguard/math/names.h"
#include "fpguard/screen/lexer.h"

#include <errno.h>

#define REGISTRATION "__cudaRegisterVariable("
#define OWN_VARIABLE ",::gpulua_"
#define BUILT_IN "((device_builtin))"
#define GCC_PREFIX "__builtin_"
#define LACKING "// gpulua lacks "

// The library's names for CUDA's qualifiers, which the preprocessor has taken away.
static const char qualifiers[] = "#pragma nv_diag_suppress 177\n"
                                 "#ifndef __CUDACC__\n#define __CUDACC__\n#endif\n"
                                 "#define __device__ __attribute__((device))\n"
                                 "#define __forceinline__ inline __attribute__((always_inline))\n"
                                 "#define __noinline__ __attribute__((noinline))\n"
                                 "#define __align__(n) __attribute__((aligned(n)))\n";

// Atomics and f16 functions are not built in, and show in the code. __fsqrt_rn is exact.
static const MathName *find(const char *name) {
  const MathName *known = math_name_find(LANGUAGE_CUDA, name);
  bool is_replaced = known && known->form && !known->is_portable && !starts_with(name, "atomic") &&
                     !starts_with(known->form, "M") && strcmp(name, "__fsqrt_rn") != 0;
  return is_replaced ? known : NULL;
}

static bool want(Functions *functions, const char *name) {
  bool is_new = find(name) && !math_name_differs(LANGUAGE_CUDA, name) &&
                !strings_contain(&functions->wanted, name);
  if (is_new)
    strings_add(&functions->wanted, name);
  return is_new;
}

void functions_note_source(Functions *functions, const char *text) {
  Lexer lexer = lexer_over(text, strlen(text), true);
  for (Token word = lexer_next(&lexer); word.kind != TOKEN_END; word = lexer_next(&lexer)) {
    const char *bare =
        starts_with(word.spelling, GCC_PREFIX) ? word.spelling + strlen(GCC_PREFIX) : "";
    const MathName *built_in = find(bare);
    if (built_in && built_in->why)
      differences_add(&functions->differences, word.spelling, built_in->why, NULL, 0);
    if (word.kind != TOKEN_WORD || !math_name_find(LANGUAGE_CUDA, word.spelling))
      continue;
    // An overload may lead to the function for floats, and min to fmin.
    char *name = mem_format("%s%sf", word.spelling[0] == 'm' ? "f" : "", word.spelling);
    want(functions, name);
    name[strlen(name) - 1] = '\0';
    want(functions, name);
    free(name);
  }
}

bool functions_note_code(Functions *functions, const char *ptx) {
  bool changed = false;
  for (const char *at = ptx; (at = strstr(at, LACKING));) {
    at += strlen(LACKING);
    char *name = mem_substring(at, strcspn(at, " \n"));
    const char *why = find(name) ? math_name_differs(LANGUAGE_CUDA, name) : NULL;
    if (why && !strings_contain(&functions->released, name)) {
      strings_add(&functions->released, name);
      differences_add(&functions->differences, name, why, NULL, 0);
      changed = true;
    }
    changed |= want(functions, name);
    free(name);
  }
  return changed;
}

// One declaration, from its type to before its semicolon.
typedef struct {
  const char *start;
  Token name;
  Strings parameters;
  Text heading; // The same, with a name for each parameter.
  bool is_f32;
} Declaration;

static bool is_type(const Token *token) {
  return token_is(token, "float") || token_is(token, "double") || token_is(token, "void") ||
         token_is(token, "int");
}

// `text` starts inside its attributes. Free the parameters and the heading either way.
static bool read_declaration(const char *text, Declaration *out) {
  Lexer lexer = lexer_over(text, strcspn(text, ";{"), false);
  Token before = {0}, token = lexer_next(&lexer);
  for (; token.kind != TOKEN_END && !out->start; token = lexer_next(&lexer))
    out->start = is_type(&token) ? token.start : NULL;
  out->name = token;
  if (!find(token.spelling) || !lexer_accept(&lexer, "(") || *lexer.end != ';')
    return false;
  const char *copied = out->start;
  for (; token.kind != TOKEN_END && !token_is(&token, ")"); before = token) {
    token = lexer_next(&lexer);
    out->is_f32 |= token_is(&token, "float");
    if (!token_is(&token, ",") && !token_is(&token, ")"))
      continue;
    bool is_named = before.kind == TOKEN_WORD && !is_type(&before);
    char *name = is_named ? mem_string(before.spelling) : mem_format("x%zu", out->parameters.count);
    text_format(&out->heading, "%.*s %s", (int)(token.start - copied), copied,
                is_named ? "" : name);
    strings_adopt(&out->parameters, name);
    copied = token.start;
  }
  text_format(&out->heading, "%.*s", (int)(lexer.end - copied), copied);
  return true;
}

static void add_body(const Declaration *declaration, Strings *pasted, Text *library, Text *out) {
  const MathName *known = find(declaration->name.spelling);
  const char *type = declaration->is_f32 ? "f32" : "f64";
  char *const *names = declaration->parameters.items;
  math_library_paste(known->needs, pasted, library);
  if (starts_with(known->form, "BOTH") && declaration->parameters.count == 3) {
    const char *pi = ends_with(known->form, "PI") ? "pi" : "";
    text_format(out, "*%s = gpulua_sin%s_%s(%s); *%s = gpulua_cos%s_%s(%s); }\n", names[1], pi,
                type, names[0], names[2], pi, type, names[0]);
  } else {
    char *arguments = strings_join(&declaration->parameters, ", ");
    text_format(out, "return %s_%s(%s); }\n", known->scalar, type, arguments);
    free(arguments);
  }
}

// With no definition at all, the compiler would link NVIDIA's without a trace.
static void add_mark(const Declaration *declaration, Text *out) {
  text_format(out, "asm volatile(\"" LACKING "%s\"); return (%.*s)0; }\n",
              declaration->name.spelling, (int)(declaration->name.start - declaration->start),
              declaration->start);
}

// The C library declares some for the host too, so they become that in the place of built in.
static void make_ordinary(char *line, const char *end) {
  static const char ordinary[] = "((host          ))";
  for (char *at = line; (at = memmem(at, (size_t)(end - at), "_builtin))", 10)); at++)
    if (starts_with(at - 8, BUILT_IN) || starts_with(at - 8, "((cudart_builtin))"))
      memcpy(at - 8, ordinary, sizeof ordinary - 1);
}

void functions_prelude(Text *out) {
  // nvcc warns of a function of the host's that becomes a device's.
  text_add(out, "\n#pragma nv_diag_suppress 20040\n"
                "__attribute__((host)) __attribute__((device)) constexpr bool gpulua_folds() {\n"
                "return __builtin_is_constant_evaluated(); }\n");
  size_t count;
  const MathName *names = math_names(&count);
  for (size_t i = 0; i < count; i++) {
    const MathName *known = starts_with(names[i].name, GCC_PREFIX) ? find(names[i].name) : NULL;
    if (!known)
      continue;
    const char *type = ends_with(known->form, "F32") ? "float" : "double";
    bool is_binary = starts_with(known->form, "BINARY");
    const char *all = is_binary ? "x, __VA_ARGS__" : "__VA_ARGS__";
    text_format(out, "#define %s(%s...) (::gpulua_folds() ? %s(%s) : ::%s(", known->name,
                is_binary ? "x, " : "", known->name, all, known->name + strlen(GCC_PREFIX));
    if (is_binary)
      text_format(out, "(%s)(x), ", type);
    text_format(out, "(%s)(__VA_ARGS__)))\n", type);
  }
}

void functions_replace(const Functions *functions, Text *source) {
  Strings pasted = {0}, defined = {0};
  Text library = {0}, definitions = {0};
  for (char *at = source->data; (at = strstr(at, BUILT_IN)); at++) {
    Declaration declaration = {0};
    const char *name = declaration.name.spelling;
    if (read_declaration(at, &declaration) && !strings_contain(&functions->released, name)) {
      make_ordinary(memrchr(source->data, '\n', (size_t)(at - source->data)), declaration.start);
      if (!strings_contain(&defined, name)) {
        strings_add(&defined, name);
        text_format(&definitions, "extern \"C\" inline __device__ %s\n{ ",
                    text_string(&declaration.heading));
        if (strings_contain(&functions->wanted, name))
          add_body(&declaration, &pasted, &library, &definitions);
        else
          add_mark(&declaration, &definitions);
      }
    }
    strings_free(&declaration.parameters);
    text_free(&declaration.heading);
  }
  if (strstr(text_string(&definitions), "gpulua_plain_"))
    math_library_paste_file("plain/scalar.h", &pasted, &library);
  // Each file has its own coefficients, and those that are linked share 64 KiB of constant memory.
  text_format(source, "\n# 1 \"<gpulua>\" 3\n#define __constant__ __attribute__((%s))\n%s%s%s",
              functions->is_relocatable ? "device" : "constant", qualifiers, text_string(&library),
              text_string(&definitions));
  text_free(&definitions);
  text_free(&library);
  strings_free(&defined);
  strings_free(&pasted);
}

bool functions_unregister(const char *stub, Error *error) {
  Text text = {0};
  bool ok = file_read(stub, LIMIT_BINARY_BYTES, &text, NULL, error);
  for (char *at = text.data; ok && at && (at = strstr(at, REGISTRATION)); at++) {
    size_t size = strcspn(at, ";");
    if (memmem(at, size, OWN_VARIABLE, strlen(OWN_VARIABLE)))
      memset(at, ' ', size);
  }
  ok = ok && (file_write(stub, text.data, text.size) ||
              FAIL(error, ERROR_UNAVAILABLE, "cannot write %s: %s", stub, strerror(errno)));
  text_free(&text);
  return ok;
}

void functions_free(Functions *functions) {
  strings_free(&functions->wanted);
  strings_free(&functions->released);
  differences_free(&functions->differences);
}
