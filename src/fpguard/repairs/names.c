#include "fpguard/repairs/names.h"

#include <search.h>
#include <string.h>

// Macros that lean on each other through more steps than this are left unknown.
#define MOST_ROUNDS 8

// Each level of macros that compare multiplies the copies of the innermost argument by up to 5.
#define MOST_NESTING 4

#define INTEGER_TYPES                                                                              \
  "bool char short int long signed unsigned uchar ushort uint ulong size_t ptrdiff_t intptr_t "    \
  "uintptr_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t int2 int3 int4 "    \
  "uint2 uint3 uint4 dim3"
#define INTEGER_BUILT_INS                                                                          \
  "threadIdx blockIdx blockDim gridDim warpSize get_global_id get_global_size get_local_id "       \
  "get_local_size get_group_id get_num_groups"
#define PORTABLE_INDICES                                                                           \
  "gpu_global_id gpu_global_size gpu_local_id gpu_local_size gpu_group_id gpu_group_count"
#define VALUE_TYPES                                                                                \
  "float float2 float3 float4 double double2 double3 double4 int int2 int3 int4 uint uint2 uint3 " \
  "uint4"
#define QUALIFIERS "const volatile restrict __restrict __restrict__"

enum {
  INTEGER = 1 << 0,      // It is declared or defined as one.
  INTEGER_TYPE = 1 << 1, // It stands for such a type.
  OTHER = 1 << 2,        // It is declared or defined as anything else.
  VARIABLE = 1 << 3,
  STRINGIFIES = 1 << 4,
  IN_CONDITION = 1 << 5,
  MACRO = 1 << 6,
  GIVEN_INTEGERS = 1 << 7, // A macro is called with nothing else,
  GIVEN_OTHER = 1 << 8,    // or is mentioned in any other way.
  DECLARES = 1 << 9, // A macro may declare its arguments, or the name it stands for, as OTHER.
  EXPANDS_TO_QUOTE = 1 << 10, // A macro expands an argument, and then makes a string of it.
  QUOTED = 1 << 11,
  IN_CODE = 1 << 12,
  COUNTS = 1 << 13, // A macro expands to __COUNTER__.
  NESTED = 1 << 14, // A macro takes part in a call that is deeper than MOST_NESTING.
  FUNCTION = 1 << 15,
  SHADOWED = 1 << 16,
};

typedef struct {
  const SourceToken *token;
  unsigned facts;
  unsigned nesting; // Of a macro: through how many comparisons it may pass an argument.
} Name;

static int compare_names(const void *left, const void *right) {
  const SourceToken *a = ((const Name *)left)->token, *b = ((const Name *)right)->token;
  return a->size != b->size ? (a->size < b->size ? -1 : 1) : memcmp(a->start, b->start, a->size);
}

static Name *find(const Names *names, const SourceToken *token) {
  Name *const *found = tfind(&(Name){.token = token}, &names->tree, compare_names);
  return found ? *found : NULL;
}

static unsigned facts_of(const Names *names, const SourceToken *token) {
  const Name *name = token->is_word && !token->is_parameter ? find(names, token) : NULL;
  return name ? name->facts : 0;
}

static void note(Names *names, const SourceToken *token, unsigned facts) {
  Name *name = find(names, token);
  if (!name) {
    name = mem_zeroed(sizeof *name);
    name->token = token;
    if (!tsearch(name, &names->tree, compare_names))
      abort();
  }
  names->changed |= (facts & ~name->facts) != 0;
  name->facts |= facts;
}

// Whether all that is known of the word is `fact`, or it is among the language's own `words`.
static bool is_only(const Names *names, const SourceToken *word, unsigned fact, const char *words) {
  unsigned facts = facts_of(names, word) & (INTEGER | INTEGER_TYPE | OTHER);
  return facts ? facts == fact : !word->is_parameter && token_among(word, words);
}

static bool is_integer_type(const Names *names, const SourceToken *word) {
  return is_only(names, word, INTEGER_TYPE, INTEGER_TYPES);
}

static bool is_integer_name(const Names *names, const SourceToken *word) {
  return is_only(names, word, INTEGER, INTEGER_BUILT_INS " min max") &&
         !(names->pastes_other && name_is_variable(names, word));
}

static bool is_integer_literal(const SourceToken *number) {
  bool is_hexadecimal = number->size > 1 && strchr("xX", number->start[1]);
  const char *allowed = is_hexadecimal ? "0123456789abcdefABCDEFxXuUlL'" : "0123456789bBuUlL'";
  return strspn(number->start, allowed) >= number->size;
}

// The name of the macro whose body has the token.
static const SourceToken *macro_of(const SourceToken *token) {
  while (token->place != PLACE_MACRO_NAME)
    token--;
  return token;
}

static bool is_integer_parameter(const Names *names, const SourceToken *token) {
  return names->knows_calls &&
         (facts_of(names, macro_of(token)) & (GIVEN_INTEGERS | GIVEN_OTHER)) == GIVEN_INTEGERS;
}

bool names_prove_integer(const Names *names, const SourceToken *first, const SourceToken *end) {
  for (const SourceToken *token = first; token < end; token++) {
    if (token_among(token, "[") && token->partner) {
      token = token->partner;
    } else if (token_among(token, "sizeof") && token[1].partner > token) {
      token = token[1].partner;
    } else if (token_among(token, ".")) {
      // What has the member was an integer, so it is a vector of them.
      if (!(++token)->is_word)
        return false;
    } else if (token_is_number(token)) {
      if (!is_integer_literal(token))
        return false;
    } else if (token->is_parameter) {
      if (!is_integer_parameter(names, token))
        return false;
    } else if (token->is_word && !is_integer_type(names, token) && !is_integer_name(names, token) &&
               !token_among(token, PORTABLE_INDICES)) {
      return false;
    }
  }
  return first < end;
}

static const SourceToken *end_of_body(const SourceToken *macro) {
  const SourceToken *end = macro + 2;
  while (end->size)
    end++;
  return end;
}

static unsigned meaning_of_macro(const Names *names, const SourceToken *macro) {
  const SourceToken *end = end_of_body(macro);
  if (is_integer_type(names, end - 1))
    return INTEGER_TYPE;
  return names_prove_integer(names, macro + 2, end) ? INTEGER : OTHER;
}

// A word that the preprocessor would expand, were it a macro.
static bool is_expanded(const SourceToken *token) {
  return token->is_word && !token->is_parameter && token->place != PLACE_MACRO_NAME &&
         !token_among(token - (token_among(token - 1, "(") ? 2 : 1), "defined");
}

static void note_words(Names *names, const SourceToken *first, const SourceToken *end,
                       unsigned facts) {
  for (const SourceToken *token = first; facts && token < end; token++)
    if (is_expanded(token))
      note(names, token, facts);
}

static bool passes_parameter(const SourceToken *name) {
  for (const SourceToken *token = name + 1; token < name[1].partner; token++)
    if (token->is_parameter)
      return true;
  return false;
}

// What a macro becomes by handing its arguments to `inner`, which makes strings.
static unsigned quoting_through(const SourceToken *inner) {
  return STRINGIFIES | (name_is_assertion(inner) ? 0 : EXPANDS_TO_QUOTE);
}

static void follow_macro(Names *names, const SourceToken *macro) {
  for (const SourceToken *token = macro + 2; token->size; token++) {
    if (token_among(token, "#"))
      note(names, macro, STRINGIFIES);
    else if (name_stringifies(names, token) &&
             (token[1].partner < token || passes_parameter(token)))
      note(names, macro, quoting_through(token));
    if (token_among(token, "__COUNTER__") || (facts_of(names, token) & COUNTS))
      note(names, macro, COUNTS);
  }
  note_words(names, macro + 2, end_of_body(macro),
             facts_of(names, macro) & (IN_CONDITION | IN_CODE | QUOTED | NESTED));
}

static void follow_call(Names *names, const SourceToken *macro) {
  const SourceToken *close = macro[1].partner;
  // As in `APPLY(STRING, x < 0)`.
  for (const SourceToken *token = macro + 2; token < close; token++)
    if (name_stringifies(names, token) && !token_among(token + 1, "("))
      note(names, macro, quoting_through(token));
  if ((facts_of(names, macro) & EXPANDS_TO_QUOTE) && !name_is_assertion(macro))
    note_words(names, macro + 2, close, QUOTED);
}

static void follow_macros(Names *names, const SourceTokens *file) {
  for (const SourceToken *token = file->items; token < file->items + file->count; token++) {
    names->has_counter |= token_among(token, "__COUNTER__");
    if (token->place == PLACE_MACRO_NAME) {
      note(names, token, MACRO);
      follow_macro(names, token);
    } else if (token->place == PLACE_CONDITION) {
      note_words(names, token, token + 1, IN_CONDITION);
    } else if (facts_of(names, token) & MACRO) {
      note(names, token, token->place == PLACE_CODE ? IN_CODE : 0);
      follow_call(names, token);
    }
  }
}

// The deepest nesting of the macros among the tokens, inside `outer` levels. It marks those of a
// call that is too deep.
// NOLINTNEXTLINE(misc-no-recursion)
static unsigned nesting_of(Names *names, const SourceToken *first, const SourceToken *end,
                           unsigned outer) {
  unsigned deepest = 0;
  for (const SourceToken *token = first; token < end && outer <= MOST_NESTING; token++) {
    unsigned depth = facts_of(names, token) & MACRO ? find(names, token)->nesting : 0;
    const SourceToken *close = depth ? token[1].partner : NULL;
    if (close > token)
      depth += nesting_of(names, token + 2, close, outer + depth);
    if (close > token && depth > MOST_NESTING)
      note_words(names, token, close, NESTED);
    deepest = depth > deepest ? depth : deepest;
    token = close > token ? close : token;
  }
  return deepest;
}

static void follow_nesting(Names *names, const SourceTokens *file) {
  for (const SourceToken *macro = file->items; macro < file->items + file->count; macro++) {
    if (macro->place != PLACE_MACRO_NAME)
      continue;
    const SourceToken *end = end_of_body(macro), *token = macro + 2;
    while (token < end && !token_among(token, "< > <= >="))
      token++;
    // An object that stands for a whole expression passes nothing on.
    if (macro->start[macro->size] != '(' && end != macro + 3)
      continue;
    Name *name = find(names, macro);
    unsigned before = name->nesting;
    name->nesting = 0; // A macro is not expanded inside itself.
    unsigned depth = (token < end) + nesting_of(names, macro + 2, end, 0);
    name->nesting = depth > before && before <= MOST_NESTING ? depth : before;
    names->changed |= name->nesting != before;
  }
  nesting_of(names, file->items, file->items + file->count, 0);
}

static void read_macros(Names *names, const SourceTokens *file) {
  for (const SourceToken *token = file->items; token < file->items + file->count; token++)
    if (token->place == PLACE_MACRO_NAME)
      note(names, token, meaning_of_macro(names, token));
}

// The name that the tokens after `before` declare, if they look like a declarator, or NULL.
static const SourceToken *declarator_after(const SourceToken *before) {
  const SourceToken *name = before + 1;
  while (token_among(name, "* & && " QUALIFIERS))
    name++;
  bool ends_macro = name->place == PLACE_MACRO_BODY && !name[1].size;
  return name->is_word && (token_among(name + 1, "= ; , ) [ ( { : > ## __attribute__") ||
                           (ends_macro && !token_among(name, INTEGER_TYPES)))
             ? name
             : NULL;
}

// As `float` does, and the last of `vector<float>`, but not the first of `a * b` or `return b`.
static bool may_end_type(const Names *names, const SourceToken *token) {
  if (token_among(token, "> >>"))
    return token_touches_next(token - 1) && !token_touches_next(token);
  // As in `VECTOR(float, 4) v`.
  if (token_among(token, ")") && token->partner && token[1].is_word)
    return (facts_of(names, token->partner - 1) & MACRO) ||
           token_among(token->partner - 1, "decltype typeof __typeof__ __attribute__");
  return token->is_word && !token_among(token, "return else case do sizeof " QUALIFIERS) &&
         !token_among(token - 1, ". ->") &&
         (token[1].is_word || !(facts_of(names, token) & (VARIABLE | INTEGER)));
}

// The comma before the next declarator, or NULL.
static const SourceToken *next_comma(const SourceToken *token) {
  for (size_t braces = 0; token->size && !token_among(token, "; )"); token++) {
    if (token->partner > token)
      token = token->partner;
    else if (token_among(token, "{"))
      braces++;
    else if (token_among(token, "}") && braces-- == 0)
      return NULL;
    else if (token_among(token, ",") && braces == 0)
      return token;
  }
  return NULL;
}

static bool is_typedef(const SourceToken *type) {
  while (type->is_word && !token_among(type, "typedef"))
    type--;
  return type->is_word;
}

// As in `(a * b)`, which declares no pointer.
static bool starts_product(const SourceToken *token) {
  return !token[1].is_word && (token_among(token - 1, "= + - * / % [") ||
                               (token_among(token - 1, "(") && !token[-2].is_word));
}

// Where a macro has a part in a declaration, the name that is declared is written elsewhere.
static void note_other_behind(Names *names, const SourceToken *name) {
  if (name->is_parameter)
    note(names, macro_of(name), DECLARES);
  else if (facts_of(names, name) & MACRO)
    note(names, name, DECLARES);
  names->pastes_other |= token_among(name + 1, "##");
}

static void read_declarations(Names *names, const SourceTokens *file) {
  for (const SourceToken *type = file->items + 1; type < file->items + file->count - 1; type++) {
    const SourceToken *name = may_end_type(names, type) ? declarator_after(type) : NULL;
    unsigned meaning = !name || !is_integer_type(names, type) ? OTHER
                       : is_typedef(type)                     ? INTEGER_TYPE
                                                              : INTEGER;
    bool is_type = token_among(type, "class typename struct using") || (name && is_typedef(type));
    while (name) {
      bool is_variable = !is_type && token_among(name + 1, "= ; , ) [");
      note(names, name, meaning | (is_variable ? VARIABLE : 0));
      if (meaning == OTHER && !starts_product(type) && !token_among(type, "void"))
        note_other_behind(names, name);
      const SourceToken *comma = next_comma(name);
      name = comma ? declarator_after(comma) : NULL;
    }
  }
}

static void doubt_words(Names *names, const SourceToken *first, const SourceToken *end) {
  for (const SourceToken *token = first; token < end; token++)
    if (token->is_word && !is_integer_type(names, token)) {
      note(names, token, OTHER);
      note_other_behind(names, token);
    }
}

// `name` is followed by brackets, which may hold a function's parameters.
static void read_function(Names *names, const SourceToken *name) {
  const SourceToken *close = name[1].partner, *type = name + 2 + token_among(name + 2, "const");
  bool has_body = token_among(close + 1, "{ const noexcept ->");
  if (!has_body && !(type->is_word && type[1].is_word))
    return;
  bool takes_values = true;
  for (const SourceToken *token = name + 2; token < close; token++)
    takes_values &= token_among(token, ", const " VALUE_TYPES) ||
                    (token->is_word && token_among(token - 1, VALUE_TYPES));
  note(names, name, FUNCTION | (takes_values ? 0 : SHADOWED));
}

// Whether `using` or `namespace` brings in a library's min, which takes references.
static bool opens_library(const SourceToken *keyword) {
  const SourceToken *token = keyword + 1;
  while (token->size && !token_among(token, "; { = min") &&
         !(token_among(token, "std cuda cub thrust") && token_among(token + 1, "; {")))
    token++;
  return token->is_word;
}

static void read_other_declarations(Names *names, const SourceTokens *file) {
  static const SourceToken min = {.start = "min", .size = 3, .is_word = true};
  for (const SourceToken *token = file->items + 1; token < file->items + file->count - 1; token++) {
    const SourceToken *open = token + 1 + token_among(token + 1, "& &&");
    if (token_among(token, "auto") && token_among(open, "[") && open->partner)
      note_words(names, open, open->partner, OTHER | VARIABLE);
    else if (token_among(token, "using namespace") && opens_library(token))
      note(names, &min, SHADOWED);
    else if (token->is_word && token_among(token + 1, "(") && token[1].partner)
      read_function(names, token);
  }
}

static void follow_declarations(Names *names, const SourceTokens *file) {
  for (const SourceToken *token = file->items; token < file->items + file->count; token++) {
    if (!(facts_of(names, token) & DECLARES))
      continue;
    if (token->place == PLACE_MACRO_NAME &&
        (token[2].size && (!token[3].size || token_among(token + 3, "##"))))
      doubt_words(names, token + 2, token + 3);
    else if (token[1].partner > token)
      doubt_words(names, token + 2, token[1].partner);
  }
}

static void read_calls(Names *names, const SourceTokens *file) {
  for (const SourceToken *token = file->items; token < file->items + file->count; token++) {
    if (token->place == PLACE_MACRO_NAME || token->place == PLACE_CONDITION ||
        !(facts_of(names, token) & MACRO))
      continue;
    const SourceToken *close = token[1].partner;
    bool has_integers = close > token && names_prove_integer(names, token + 2, close);
    note(names, token, has_integers ? GIVEN_INTEGERS : GIVEN_OTHER);
  }
}

static void repeat(void (*follow)(Names *, const SourceTokens *), Names *names,
                   const SourceTokens *files, size_t count) {
  names->changed = true;
  for (int round = 0; names->changed && round < MOST_ROUNDS; round++) {
    names->changed = false;
    for (size_t i = 0; i < count; i++)
      follow(names, &files[i]);
  }
}

void names_read(Names *names, const SourceTokens *files, size_t count) {
  repeat(follow_macros, names, files, count);
  repeat(follow_nesting, names, files, count);
  repeat(follow_macros, names, files, count);
  // No variable is known yet, so a macro is an integer only if literals make it one.
  for (size_t i = 0; i < count; i++)
    read_macros(names, &files[i]);
  for (size_t i = 0; i < count; i++) {
    read_declarations(names, &files[i]);
    read_other_declarations(names, &files[i]);
  }
  repeat(follow_declarations, names, files, count);
  for (size_t i = 0; i < count; i++)
    read_calls(names, &files[i]);
  names->knows_calls = true;
}

void names_free(Names *names) {
  tdestroy(names->tree, free);
  *names = (Names){0};
}

bool name_is_variable(const Names *names, const SourceToken *name) {
  return name->is_parameter || (facts_of(names, name) & VARIABLE);
}

bool name_stringifies(const Names *names, const SourceToken *name) {
  return token_among(name, "assert") || (facts_of(names, name) & STRINGIFIES);
}

bool name_is_in_condition(const Names *names, const SourceToken *name) {
  return facts_of(names, name) & IN_CONDITION;
}

bool name_is_in_code(const Names *names, const SourceToken *name) {
  return facts_of(names, name) & IN_CODE;
}

bool name_is_function(const Names *names, const SourceToken *name) {
  return (facts_of(names, name) & (FUNCTION | VARIABLE | MACRO)) == FUNCTION;
}

bool name_is_shadowed(const Names *names, const SourceToken *name) {
  return name->is_parameter || (facts_of(names, name) & (SHADOWED | VARIABLE | MACRO));
}

bool name_is_quoted(const Names *names, const SourceToken *name) {
  return facts_of(names, name) & QUOTED;
}

bool name_is_assertion(const SourceToken *name) {
  return memmem(name->start, name->size, "assert", 6) ||
         memmem(name->start, name->size, "ASSERT", 6);
}

bool name_can_be_copied(const Names *names, const SourceToken *name) {
  // An argument is expanded once, unless it names a macro that the body calls or pastes.
  if (name->is_parameter)
    return !(facts_of(names, macro_of(name)) & NESTED) &&
           !(names->has_counter && (token_among(name + 1, "( ##") || token_among(name - 1, "##")));
  return !token_among(name, "__COUNTER__") && !(facts_of(names, name) & COUNTS);
}
