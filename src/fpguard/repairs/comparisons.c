#include "fpguard/repairs/comparisons.h"

#include "fpguard/audit/listing.h"
#include "fpguard/nvidia/ptxas.h"
#include "fpguard/repairs/operands.h"

#include <string.h>

static RuleSet rules_at_stake(const Policy *policy) {
  return COMPARISON_RULES & ~policy->waived;
}

static bool compares_floats(const Pair *statement) {
  const char *name = statement->name;
  return (starts_with(name, "set") || starts_with(name, "min.") || starts_with(name, "max.")) &&
         (strstr(name, ".f16") || strstr(name, ".bf16") || strstr(name, ".f32") ||
          strstr(name, ".f64"));
}

// A 16-bit constant is always in a register, where it cannot be told from a variable.
static bool compares_with_constant(const Pair *statement) {
  return starts_with(statement->name, "cvt.sat.") ||
         (compares_floats(statement) &&
          (strstr(statement->value, " 0f") || strstr(statement->value, " 0d") ||
           strstr(statement->name, "f16")));
}

// NVIDIA's assembler makes one instruction of a clamp to [0, 1], which gives 0 for NaN even where
// the minimum came first. Hiding the 1 from it stops that.
static bool may_saturate(const char *ptx) {
  return strstr(ptx, "min.f") && strstr(ptx, "max.f") &&
         (strstr(ptx, "0f3F800000") || strstr(ptx, "0d3FF0000000000000"));
}

// Each fault leaves a comparison with a constant in the PTX, or one of an absolute value.
static bool may_show_fault(const char *ptx) {
  return !ptx[0] || may_saturate(ptx) || !listing_lacks(ptx, compares_with_constant) ||
         (strstr(ptx, "abs.f") && !listing_lacks(ptx, compares_floats));
}

// `x > 0 ? x : 0` is common, and a maximum gives just its bits. A double zero would add the
// conversions that lead LLVM astray.
static bool is_rectifier(const Comparison *comparison) {
  const SourceToken *x = comparison->first;
  static const char zeros[] = "0 0.f 0.0f";
  return x->is_word && !x->is_parameter && token_among(x + 1, ">") && token_among(x + 2, zeros) &&
         token_among(x + 3, "?") && tokens_equal(x + 4, x) && token_among(x + 5, ":") &&
         token_among(x + 6, zeros) && token_among(x + 7, "; , )");
}

// As in the body of a library's min, max or less.
static bool is_of_two_names(const Comparison *comparison, const FpTarget *target) {
  const SourceToken *first = comparison->first;
  // libstdc++, which only nvcc and hipcc read, has `if (b < a) return b`.
  bool is_condition = (target->kind & TOOLCHAINS_OFFLINE) && token_among(comparison->end, ")") &&
                      token_among(comparison->end + 1, "return") && token_among(first - 1, "(");
  return comparison->end == first + 3 && first[0].is_word && first[2].is_word &&
         (is_condition || token_among(first + 3, "?") || token_among(first - 1, "return"));
}

static bool may_be_of_floats(const Names *names, const Comparison *comparison) {
  return !names_prove_integer(names, comparison->first, comparison->operator_token) ||
         !names_prove_integer(names, comparison->operator_token + 1, comparison->end);
}

// An operand that cannot be copied onto one line may be of any type.
static void copy_operand(const Names *names, const SourceToken *first, const SourceToken *end,
                         Text *out) {
  size_t before = out->size;
  bool can_copy = first != end;
  for (const SourceToken *token = first; token < end; token++) {
    can_copy &= name_can_be_copied(names, token);
    text_add_bytes(out, token->start, token->size);
    text_add(out, token_touches_next(token) ? "" : " ");
  }
  if (!can_copy || strpbrk(out->data + before, "\r\n")) {
    text_truncate(out, before);
    text_add(out, COMPARISON_UNKNOWN_OPERAND);
  }
}

// The zero goes just before `next`, which is the comparison's operator or its end.
typedef struct {
  const SourceToken *next;
  Comparison comparison;
} Insertion;

typedef LIST(Insertion) Insertions;

// A constant that is hidden costs nothing in a loop, so it is the better side to take.
static const SourceToken *best_place(const Comparison *comparison) {
  const SourceToken *right = comparison->operator_token + 1;
  right += token_among(right, "-");
  bool is_literal = token_is_number(right) && right + 1 == comparison->end && right[1].size;
  return is_literal ? comparison->end : comparison->operator_token;
}

// The operand that the zero is subtracted from comes first.
static void add_zero(const Names *names, const Insertion *insertion, Text *out) {
  const Comparison *comparison = &insertion->comparison;
  const SourceToken *starts[] = {comparison->first, comparison->operator_token + 1};
  const SourceToken *ends[] = {comparison->operator_token, comparison->end};
  size_t side = insertion->next == comparison->end;
  text_add(out, "GPULUA_ZERO((");
  copy_operand(names, starts[side], ends[side], out);
  text_add(out, "), (");
  copy_operand(names, starts[!side], ends[!side], out);
  text_add(out, "))");
}

// Clang would give fewer warnings in a macro's argument, in sizeof, or in __builtin_choose_expr.
static void add_zero_with_original(const Names *names, const Insertion *insertion, Text *out) {
  const Comparison *comparison = &insertion->comparison;
  bool is_call = token_among(comparison->operator_token, ",");
  text_add(out, "(char)(");
  add_zero(names, insertion, out);
  text_add(out, " + 0 * __builtin_classify_type(");
  copy_operand(names, comparison->first - (is_call ? 2 : 0), comparison->end + is_call, out);
  text_add(out, "))");
}

static bool makes_choice(const SourceToken *first, const SourceToken *end) {
  while (first != end && first->size && !token_among(first, "?"))
    first++;
  return first != end && first->size;
}

// The preprocessor could not evaluate the zero. A macro that chooses between its arguments may be
// given floats elsewhere, so it is repaired all the same.
static bool is_for_preprocessor(const Names *names, const SourceToken *macro) {
  return name_is_in_condition(names, macro) &&
         !(macro->start[macro->size] == '(' && makes_choice(macro + 2, NULL));
}

// #if compares only integers, so a float must come from an argument or a variable.
static bool may_get_floats(const Names *names, const SourceToken *macro,
                           const Comparison *comparison) {
  const SourceToken *token = comparison->first;
  while (token < comparison->end && !name_is_variable(names, token))
    token++;
  return token < comparison->end && name_is_in_code(names, macro);
}

typedef struct {
  const CompiledProgram *program;
  Names names;
  bool saturates;
  Caveats *caveats;
} Search;

#define QUOTED_ARGUMENT "makes a string of it; give its result to a variable first"
#define QUOTED_MACRO "also becomes a string; give the string a macro of its own"
#define MACRO_IN_CONDITION "is also used in #if; give #if a macro of its own"

static void note_unrepaired(const Search *search, const ProgramFile *file, const SourceToken *macro,
                            const char *reason) {
  char *warning = mem_format("%s:%u: the compiler may get -0 or NaN wrong in this comparison of "
                             "floats, which gpulua cannot repair because %.*s %s",
                             file->name, macro->line, (int)macro->size, macro->start, reason);
  if (!file->system && !strings_contain(&search->caveats->warnings, warning))
    caveats_add(search->caveats, rules_at_stake(search->program->policy), warning);
  free(warning);
}

static void find_doubtful(const Search *search, const ProgramFile *file, const SourceTokens *tokens,
                          Insertions *out) {
  const Names *names = &search->names;
  const SourceToken *macro = NULL, *quoting = NULL, *quoted_end = tokens->items;
  // OpenCL's min is undefined for NaN.
  const char *minimums = search->program->is_cpp ? "fmin fminf min" : "fmin";
  for (const SourceToken *token = tokens->items; token < tokens->items + tokens->count; token++) {
    if (token->place == PLACE_MACRO_NAME)
      macro = token;
    if (token > quoted_end && name_stringifies(names, token) && token[1].partner > token) {
      quoted_end = token[1].partner;
      quoting = token;
    }
    if (token->place == PLACE_CONDITION)
      continue;
    Comparison found;
    bool is_minimum = search->saturates && token_among(token, minimums);
    bool is_call = is_minimum || token_among(token, "isless islessequal isgreater isgreaterequal");
    if (!(is_call ? operands_of_call(names, token, &found) : operands_of_operator(token, &found)) ||
        (!is_call && is_rectifier(&found)) ||
        !(file->system ? !is_call && is_of_two_names(&found, search->program->target)
                       : may_be_of_floats(names, &found)))
      continue;
    bool is_in_macro = macro && token->place == PLACE_MACRO_BODY;
    if (is_in_macro && is_for_preprocessor(names, macro)) {
      if (may_get_floats(names, macro, &found))
        note_unrepaired(search, file, macro, MACRO_IN_CONDITION);
    } else if (quoting && token <= quoted_end) {
      // The PTX will show whether a minimum was harmed.
      if (!is_minimum && !name_is_assertion(quoting) &&
          !((search->program->target->kind & TOOLCHAINS_OFFLINE) &&
            operands_are_for_host(tokens, quoting)))
        note_unrepaired(search, file, quoting, QUOTED_ARGUMENT);
    } else if (is_in_macro && name_is_quoted(names, macro)) {
      if (!is_minimum)
        note_unrepaired(search, file, macro, QUOTED_MACRO);
    } else {
      *LIST_ADD(out) = (Insertion){best_place(&found), found};
      // Either argument may be the 1.
      if (is_minimum && best_place(&found) != found.end)
        *LIST_ADD(out) = (Insertion){found.end, found};
    }
  }
}

static int compare_places(const void *left, const void *right) {
  const Insertion *a = left, *b = right;
  return (a->next > b->next) - (a->next < b->next);
}

static void insert_zeros(const Search *search, ProgramFile *file, Insertions *insertions) {
  qsort(insertions->items, insertions->count, sizeof(Insertion), compare_places);
  const char *copied = file->text;
  for (size_t i = 0; i < insertions->count; i++) {
    const char *at = insertions->items[i].next->start;
    text_add_bytes(&file->edited, copied, (size_t)(at - copied));
    text_add(&file->edited, " - ");
    (search->program->keeps_warnings ? add_zero_with_original : add_zero)(
        &search->names, &insertions->items[i], &file->edited);
    copied = at;
  }
  text_add(&file->edited, copied);
}

static bool edit_file(const Search *search, ProgramFile *file, SourceTokens *tokens) {
  if (search->program->is_cpp)
    operands_mark_templates(&search->names, tokens);
  Insertions insertions = {0};
  find_doubtful(search, file, tokens, &insertions);
  if (insertions.count > 0)
    insert_zeros(search, file, &insertions);
  free(insertions.items);
  return insertions.count > 0;
}

bool comparisons_hide(const CompiledProgram *program, Caveats *caveats) {
  if (!rules_at_stake(program->policy) || !may_show_fault(program->listing))
    return false;
  // The toolchain's headers are long, and say nothing of the user's names, so they are read last.
  SourceTokens *tokens = mem_zeroed(program->file_count * sizeof *tokens);
  for (size_t i = 0; i < program->file_count; i++)
    tokens_read(program->files[i].system ? "" : program->files[i].text, program->is_cpp,
                &tokens[i]);
  Search search = {program, .saturates = may_saturate(program->listing), .caveats = caveats};
  names_read(&search.names, tokens, program->file_count);
  bool edited = false;
  for (size_t i = 0; i < program->file_count; i++) {
    ProgramFile *file = &program->files[i];
    SourceTokens header = {0};
    if (file->system)
      tokens_read(file->text, program->is_cpp, &header);
    edited |= edit_file(&search, file, file->system ? &header : &tokens[i]);
    free(header.items);
  }
  names_free(&search.names);
  for (size_t i = 0; i < program->file_count; i++)
    free(tokens[i].items);
  free(tokens);
  return edited;
}

// Whether the user's files call, or give another name to, a function with `part` in its name.
static bool calls_any(const CompiledProgram *program, const char *part) {
  bool found = false;
  for (size_t i = 0; !found && i < program->file_count; i++) {
    SourceTokens tokens = {0};
    tokens_read(program->files[i].system ? "" : program->files[i].text, program->is_cpp, &tokens);
    for (const SourceToken *token = tokens.items; token < tokens.items + tokens.count; token++)
      found |=
          token->is_word && token->place != PLACE_MACRO_NAME &&
          (memmem(token->start, token->size, part, strlen(part)) || token_among(token, "clamp")) &&
          (token_among(token + 1, "(") || !token[1].size || token->start[0] == 'f');
    free(tokens.items);
  }
  return found;
}

void comparisons_check(const CompiledProgram *program, Caveats *caveats) {
  RuleSet rules = rules_at_stake(program->policy) & ~caveats->unverified;
  Limits limits = rules ? ptxas_find_limits(program->listing) : (Limits){0};
  if (limits.saturates && (rules & RULE_BIT(RULE_FINITE_MATH)))
    caveats_add(caveats, RULE_BIT(RULE_FINITE_MATH),
                "NVIDIA's assembler gives 0 for NaN in fmax(fmin(x, 1), 0), and gpulua could not "
                "repair one; take the maximum first, or pass the 1 to the kernel as an argument");
  if ((rules & RULE_BIT(RULE_SIGNED_ZEROS)) &&
      ((limits.has_minimum_with_zero && !calls_any(program, "min")) ||
       (limits.has_maximum_with_minus_zero && !calls_any(program, "max"))))
    caveats_add(caveats, RULE_BIT(RULE_SIGNED_ZEROS),
                "the compiler made a minimum or a maximum of a choice such as `x < 0 ? x : 0`, "
                "which may give the wrong zero, and gpulua could not repair it; give both operands "
                "of the comparison to float variables first");
}
