#include "fpguard/math/takeover.h"

#include "fpguard/math/library.h"
#include "fpguard/math/names.h"
#include "fpguard/repairs/rewrite.h"
#include "fpguard/screen/lexer.h"
#include "fpguard/screen/log.h"

#include <ctype.h>

static Language language_of(const Takeover *takeover) {
  return takeover->screen->front_end->language;
}

static bool is_offline(const Takeover *takeover) {
  return takeover->target->kind & TOOLCHAINS_OFFLINE;
}

static bool is_limit(const char *name) {
  return strcmp(name, "min") == 0 || strcmp(name, "max") == 0;
}

static bool add_new(Strings *strings, const char *string) {
  bool is_new = !strings_contain(strings, string);
  if (is_new)
    strings_add(strings, string);
  return is_new;
}

static bool is_in_play(const Takeover *takeover, const char *name) {
  const MathName *known = math_name_find(language_of(takeover), name);
  if (known && known->is_portable)
    return takeover->has_portable_header &&
           (strings_contain(&takeover->mentioned, name) || math_library_has(known->needs));
  return takeover->screen->takes_names && (known || math_built_in_differs(name));
}

// A macro may paste an f to the name, and the program may have an overload that would take the
// call.
static bool mention(Takeover *takeover, const char *name) {
  if (!is_in_play(takeover, name) || !add_new(&takeover->mentioned, name))
    return false;
  char *narrow = mem_format("%sf", name);
  if (takeover->pastes && math_name_find(language_of(takeover), narrow))
    add_new(&takeover->mentioned, narrow);
  free(narrow);
  return true;
}

// Programs had functions called gpu_exp before <gpulua.h> did, and those stay theirs. A word
// before a type is a qualifier.
static bool declares_portable(const Token *before, const Token *word) {
  return starts_with(word->spelling, MATH_PORTABLE) && before->kind == TOKEN_WORD &&
         !starts_with(word->spelling, MATH_ACCUMULATORS) && !token_is(before, "return") &&
         !token_is(before, "else");
}

static void note_kind_of_program(Takeover *takeover, const char *text) {
  takeover->may_estimate_exactly |= differences_excuse_estimates(text);
  takeover->has_overloads |=
      language_of(takeover) == LANGUAGE_OPENCL && strstr(text, "overloadable");
  takeover->pastes |= strstr(text, "##") != NULL;
  takeover->uses_halves |= strstr(text, "cl_khr_fp16") != NULL;
}

// Where the device has halves, a compiler may take them without the pragma. NVIDIA's needs it.
static bool is_half_type(const Takeover *takeover, const char *word) {
  return language_of(takeover) == LANGUAGE_OPENCL &&
         takeover->target->kind != TOOLCHAIN_NVIDIA_OPENCL && starts_with(word, "half") &&
         !word[strlen("half") + strspn(word + strlen("half"), "0123456789")];
}

bool takeover_note_text(Takeover *takeover, const char *text, bool system) {
  if (!takeover->screen->takes_names && (system || !takeover->has_portable_header))
    return false;
  // These compilers' headers declare every name, so only a log can tell which ones they need.
  if (system && is_offline(takeover))
    return false;
  bool used_halves = takeover->uses_halves, changed = false;
  if (!system)
    note_kind_of_program(takeover, text);
  Lexer lexer = lexer_over(text, strlen(text), takeover->screen->is_cpp);
  for (Token before = {0}, word; (word = lexer_next(&lexer)).kind != TOKEN_END; before = word) {
    if (word.kind != TOKEN_WORD)
      continue;
    takeover->uses_halves |= !system && is_half_type(takeover, word.spelling);
    if (!system && token_is(&before, "define") && strchr(word.spelling, '_'))
      strings_add(&takeover->macros, word.spelling);
    // With the screen's prefix, a name may be too long for a token's spelling.
    bool is_renamed = starts_with(word.start, MATH_TAKEN);
    const char *start = word.start + (is_renamed ? strlen(MATH_TAKEN) : 0);
    char *name = !is_renamed && word.spelling[0] ? mem_string(word.spelling)
                                                 : mem_substring(start, (size_t)(word.end - start));
    const MathName *known = math_name_find(language_of(takeover), name);
    bool is_vendors =
        system && (!known || (known->in_cuda_headers && language_of(takeover) == LANGUAGE_CUDA));
    if (known && declares_portable(&before, &word))
      changed |= add_new(&takeover->owned, name) && strings_contain(&takeover->mentioned, name);
    else if (!is_vendors && !strings_contain(&takeover->owned, name))
      changed |= mention(takeover, name);
    free(name);
  }
  return changed || (takeover->uses_halves != used_halves && takeover->mentioned.count > 0);
}

static bool says_any(const Diagnostic *diagnostic, const char *const *phrases) {
  for (; *phrases; phrases++)
    if (memmem(diagnostic->message, (size_t)diagnostic->message_size, *phrases, strlen(*phrases)))
      return true;
  return false;
}

static const char *const of_a_clash[] = {
    "redefinition",      "redeclaration", "conflict",        "already been",
    "incompatible with", "differ only",   "cannot overload", NULL};
// An old Clang only warns of a call that nothing declares, and fails when it links.
static const char *const of_a_lack[] = {
    "undeclared",  "implicit declaration", "undefined", "has no ",      "no member", "deleted",
    "no matching", "no instance",          "ambiguous", "unknown type", "nresolved", NULL};

// The name that the message is about: one of gpulua's, or else the first in quotes. The caller
// frees it.
static char *subject_of(const Diagnostic *diagnostic) {
  char *message = mem_substring(diagnostic->message, (size_t)diagnostic->message_size);
  const char *start = strstr(message, MATH_TAKEN);
  start = start ? start : strstr(message, MATH_PORTABLE);
  start = start ? start : message + strcspn(message, "'\"");
  start += *start == '\'' || *start == '"';
  while (start > message && (isalnum((unsigned char)start[-1]) || start[-1] == '_'))
    start--;
  size_t size = 0;
  while (isalnum((unsigned char)start[size]) || start[size] == '_')
    size++;
  char *subject = mem_substring(start, size);
  free(message);
  return subject;
}

// Where one macro expands its argument and another pastes it, `reduce_ ## max` gets the prefix in
// its middle. This gives that spelling, which the caller frees, or NULL.
static char *as_pasted(const Takeover *takeover, const char *plain) {
  for (size_t i = 0; takeover->pastes && i < takeover->mentioned.count; i++) {
    const char *name = takeover->mentioned.items[i];
    int before = (int)(strlen(plain) - strlen(name));
    if (before > 0 && ends_with(plain, name) && plain[before - 1] == '_')
      return mem_format("%.*s" MATH_TAKEN "%s", before, plain, name);
    if (before > 0 && starts_with(plain, name) && plain[strlen(name)] == '_')
      return mem_format(MATH_TAKEN "%s", plain);
  }
  return NULL;
}

// A `reduce_max` that is written out has no prefix, so one spelling is made to stand for the other.
static bool add_alias(Takeover *takeover, const char *subject, const char *plain) {
  char *other = strcmp(subject, plain) != 0 ? mem_string(plain) : as_pasted(takeover, plain);
  bool is_new =
      other && !pairs_get(&takeover->aliases, subject) && !pairs_get(&takeover->aliases, other);
  if (is_new)
    pairs_add(&takeover->aliases, subject, other);
  free(other);
  return is_new;
}

static bool forget_owned(Takeover *takeover, const char *name) {
  for (size_t i = 0; i < takeover->owned.count; i++)
    if (strcmp(takeover->owned.items[i], name) == 0) {
      free(takeover->owned.items[i]);
      takeover->owned.items[i] = takeover->owned.items[--takeover->owned.count];
      return true;
    }
  return false;
}

static bool add_rare_vectors(Takeover *takeover, const char *name) {
  bool takes_integers = !strcmp(name, "min") || !strcmp(name, "max") || !strcmp(name, "clamp");
  if (!takes_integers || takeover->uses_rare_vectors || language_of(takeover) != LANGUAGE_OPENCL)
    return false;
  takeover->uses_rare_vectors = true;
  return true;
}

static bool note_lack(Takeover *takeover, const Diagnostic *diagnostic, const char *subject,
                      const char *name) {
  bool is_portable = starts_with(subject, MATH_PORTABLE) && strcmp(subject, name) == 0;
  bool is_taken =
      starts_with(subject, MATH_TAKEN) && strcmp(subject + strlen(MATH_TAKEN), name) == 0;
  // What looked like the program's own declaration was none. `released` keeps this from repeating.
  if (is_portable && is_in_play(takeover, name))
    return (add_new(&takeover->released, name) && forget_owned(takeover, name)) |
           mention(takeover, name);
  if (!is_taken || !is_in_play(takeover, name))
    return takeover->screen->takes_names &&
           (add_alias(takeover, subject, name) | mention(takeover, name));
  const char *why = math_name_differs(language_of(takeover), name);
  if (!why && strings_contain(&takeover->owned, name))
    why = "is the vendor's own function, because the program declares it again";
  if (!why && is_offline(takeover) && !is_limit(name) && strings_contain(&takeover->declared, name))
    why = "is the vendor's own function, because gpulua's has no overload for this call";
  if (!why)
    return mention(takeover, name) || add_rare_vectors(takeover, name);
  char *file =
      diagnostic->file ? mem_substring(diagnostic->file, (size_t)diagnostic->file_size) : NULL;
  differences_add(&takeover->differences, name, why, file, (uint32_t)diagnostic->line);
  free(file);
  return add_new(&takeover->released, name);
}

// Giving up the name would send the calls for every other type to the program's one overload.
static bool note_clash(Takeover *takeover, const char *name) {
  if (takeover->prefers_own || !takeover->has_overloads || starts_with(name, MATH_PORTABLE))
    return add_new(&takeover->owned, name);
  takeover->has_clash = true;
  return true;
}

static bool note_diagnostic(Takeover *takeover, const Diagnostic *diagnostic) {
  bool changed = false;
  char *subject = subject_of(diagnostic), *name = mem_string(subject);
  erase_all(name, MATH_TAKEN);
  if (says_any(diagnostic, of_a_lack) &&
      (diagnostic->is_error || diagnostic_mentions(diagnostic, "implicit declaration")))
    changed = note_lack(takeover, diagnostic, subject, name);
  else if (diagnostic->is_error && says_any(diagnostic, of_a_clash) &&
           strings_contain(&takeover->mentioned, name))
    changed = note_clash(takeover, name);
  free(subject);
  free(name);
  return changed;
}

bool takeover_note_log(Takeover *takeover, const char *log) {
  if (!takeover->screen->takes_names && !takeover->has_portable_header)
    return false;
  bool changed = false;
  Diagnostic diagnostic;
  for (const char *rest = log; log_next(&rest, &diagnostic);)
    changed |= note_diagnostic(takeover, &diagnostic);
  // A function that the program only declares is missed by a linker, whose messages have no form.
  static const char *const linkers[] = {"Unresolved extern", "undefined "};
  for (size_t i = 0; !changed && i < COUNT_OF(linkers); i++)
    for (const char *at = log; (at = strstr(at, linkers[i])); at++)
      changed |= note_diagnostic(
          takeover,
          &(Diagnostic){.is_error = true, .message = at, .message_size = (int)strcspn(at, "\n")});
  takeover->prefers_own = takeover->has_clash;
  return changed;
}

// Appends the functions that the name needs to `library`, and its overloads to `forms`.
static void declare(const Takeover *takeover, const char *name, Strings *pasted, Text *library,
                    Text *forms) {
  const MathName *known = math_name_find(language_of(takeover), name);
  if (!known || !known->form || strings_contain(&takeover->owned, name) ||
      (!known->is_portable && strings_contain(&takeover->released, name)) ||
      !math_library_has(known->needs))
    return;
  math_library_paste(known->needs, pasted, library);
  const char *prefix = known->is_portable ? "" : MATH_TAKEN;
  text_format(forms, "GPULUA_FORM_%s(%s%s, %s)\n", known->form, prefix, name, known->scalar);
  if (language_of(takeover) != LANGUAGE_OPENCL && !known->is_portable &&
      !(is_offline(takeover) && is_limit(name)))
    text_format(forms, "namespace std { using ::%s%s; }\n", prefix, name);
}

// The functions are right only if each operation is rounded, so they come between these pragmas
// even where the policy waives that. No warning about them is the program's.
static void enclose(const Takeover *takeover, const char *functions, Text *out) {
  Language language = language_of(takeover);
  bool fuses = takeover->screen->policy->waived & RULE_BIT(RULE_CONTRACTION);
  const char *standard = language == LANGUAGE_OPENCL ? "OPENCL" : "STDC";
  bool is_clang = takeover->screen->front_end->is_clang;
  text_add(out, is_clang ? "#pragma clang diagnostic push\n"
                           "#pragma clang diagnostic ignored \"-Weverything\"\n"
                         : "#pragma nv_diagnostic push\n#pragma nv_diag_suppress 177\n");
  if (is_clang && fuses)
    text_format(out, "#pragma %s FP_CONTRACT OFF\n", standard);
  // NVIDIA's driver has halves, but does not say so.
  if (language == LANGUAGE_OPENCL && takeover->uses_halves)
    text_format(out,
                "#if defined(cl_khr_fp16) || %d\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                "#define GPULUA_PLAIN_HALVES\n#endif\n",
                takeover->target->kind == TOOLCHAIN_NVIDIA_OPENCL);
  text_add(out, takeover->uses_rare_vectors ? "#define GPULUA_PLAIN_RARE_VECTORS\n" : "");
  text_add(out, functions);
  if (is_clang && fuses)
    text_format(out, "#pragma %s FP_CONTRACT DEFAULT\n", standard);
  text_add(out, is_clang ? "#pragma clang diagnostic pop\n" : "#pragma nv_diagnostic pop\n");
}

static void add_forms(const Takeover *takeover, const char *forms, Strings *pasted, Text *library) {
  // Host code calls them too. It is never run, but it must compile.
  if (is_offline(takeover))
    text_add(library, "#pragma push_macro(\"__device__\")\n#undef __device__\n"
                      "#define __device__ __attribute__((host, device))\n");
  math_library_paste_file(
      language_of(takeover) == LANGUAGE_OPENCL ? "plain/opencl.h" : "plain/cpp.h", pasted, library);
  text_add(library, forms);
  text_add(library, is_offline(takeover) ? "#pragma pop_macro(\"__device__\")\n" : "");
}

// On HIP and CUDA, -D takes effect before any text, so those macros are put aside for a while.
static void add_functions(const Takeover *takeover, Text *out) {
  Strings pasted = {0};
  Text library = {0}, forms = {0};
  for (size_t i = 0; i < takeover->mentioned.count; i++)
    declare(takeover, takeover->mentioned.items[i], &pasted, &library, &forms);
  if (forms.size > 0)
    add_forms(takeover, forms.data, &pasted, &library);
  for (size_t i = 0; i < takeover->mentioned.count; i++) {
    const MathName *known = math_name_find(language_of(takeover), takeover->mentioned.items[i]);
    if (known && known->file && !strings_contain(&takeover->owned, known->name))
      math_library_paste_file(known->file, &pasted, &library);
  }
  if (library.size > 0) {
    const Strings *options = &takeover->screen->options;
    for (size_t i = 0; i < options->count; i++)
      if (starts_with(options->items[i], "-D"))
        text_format(out, "#undef %.*s\n", (int)strcspn(options->items[i] + 2, "(="),
                    options->items[i] + 2);
    enclose(takeover, library.data, out);
    char *macros = rewrite_macros_of_options(options);
    text_add(out, macros);
    free(macros);
  }
  strings_free(&pasted);
  text_free(&library);
  text_free(&forms);
}

static void add_macro(const Takeover *takeover, const char *name, bool screen_renames, Text *out) {
  bool is_released = strings_contain(&takeover->released, name);
  if (screen_renames && is_released)
    text_format(out, "#define " MATH_TAKEN "%s %s\n", name, name);
  else if (!screen_renames && !is_released)
    text_format(out, "#undef %s\n#define %s " MATH_TAKEN "%s\n", name, name, name);
}

void takeover_prelude(Takeover *takeover, Text *out) {
  strings_free(&takeover->declared);
  strings_add_all(&takeover->declared, &takeover->mentioned);
  // hiprtc has these built in. Later, the macros would rename what they define.
  if (takeover->screen->takes_names && takeover->target->kind == TOOLCHAIN_HIPCC)
    text_add(out, "#include <math.h>\n#include <hip/hip_fp16.h>\n");
  add_functions(takeover, out);
  if (!takeover->screen->takes_names)
    return;
  Language language = language_of(takeover);
  if (takeover->screen->front_end->is_clang)
    text_add(out, "#pragma clang diagnostic error \"-Wimplicit-function-declaration\"\n");
  // To Clang, an overload with a condition is another function, and the better one.
  if (takeover->prefers_own)
    text_add(out, "#define overloadable overloadable, enable_if(1, \"\")\n"
                  "#define __overloadable__ __overloadable__, enable_if(1, \"\")\n");
  size_t count;
  const MathName *names = math_names(&count);
  for (const MathName *known = names; known < names + count; known++)
    if ((known->languages & language) && !known->is_portable)
      add_macro(takeover, known->name, language == LANGUAGE_CUDA && known->in_cuda_headers, out);
  for (size_t i = 0; i < takeover->mentioned.count; i++)
    if (!math_name_find(language, takeover->mentioned.items[i]))
      add_macro(takeover, takeover->mentioned.items[i], language == LANGUAGE_CUDA, out);
  for (size_t i = 0; i < takeover->aliases.count; i++)
    text_format(out, "#define %s %s\n", takeover->aliases.items[i].name,
                takeover->aliases.items[i].value);
  // No message would ask for these, since #if takes an unknown name for 0.
  for (size_t i = 0; i < takeover->macros.count; i++) {
    const char *macro = takeover->macros.items[i];
    bool has_prefix = starts_with(macro, MATH_TAKEN) || math_name_differs(language, macro) ||
                      math_name_find(language, macro);
    char *pasted =
        has_prefix || pairs_get(&takeover->aliases, macro) ? NULL : as_pasted(takeover, macro);
    if (pasted)
      text_format(out, "#define %s %s\n", pasted, macro);
    free(pasted);
  }
}

void takeover_rename_limits(const char *file, Text *text) {
  bool is_library = strstr(file, "/c++/") || strstr(file, "/cuda_wrappers/");
  char *whole = text_take(text);
  const char *copied = whole;
  Lexer lexer = lexer_over(whole, strlen(whole), true);
  Token scope = {0};
  for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
    bool is_member = token_is(&scope, "std") || token_is(&scope, ">");
    if (is_limit(token.spelling) && (is_library || (is_member && token.start[-1] == ':'))) {
      text_add_bytes(text, copied, (size_t)(token.start - copied));
      text_add(text, MATH_TAKEN);
      copied = token.start;
    }
    scope = token_is(&token, ":") ? scope : token;
  }
  text_add(text, copied);
  free(whole);
}

bool takeover_is_used(const Takeover *takeover) {
  return takeover->screen->takes_names || takeover->mentioned.count > 0;
}

void takeover_free(Takeover *takeover) {
  strings_free(&takeover->mentioned);
  strings_free(&takeover->declared);
  strings_free(&takeover->owned);
  strings_free(&takeover->released);
  strings_free(&takeover->macros);
  pairs_free(&takeover->aliases);
  differences_free(&takeover->differences);
}
