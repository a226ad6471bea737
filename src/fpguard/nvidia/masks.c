#include "fpguard/nvidia/masks.h"

#include "fpguard/repairs/tokens.h"

#include <float.h>
#include <math.h>

// The value of a literal or of a usual name for a limit, and otherwise NaN.
static double value_of(const SourceToken *token) {
  if (token_is_number(token))
    return strtod(token->start, NULL);
  // `gpulua cc` sees INFINITY expanded.
  if (token_among(token, "INFINITY CUDART_INF_F") ||
      (token_among(token, "(") && token_among(token + 1, "__builtin_inff")))
    return INFINITY;
  return token_among(token, "FLT_MAX") ? FLT_MAX : NAN;
}

// Reads an arm of ?: that is just a constant, and steps over it. Any other gives NaN.
static double read_arm(const SourceToken **token) {
  bool is_negative = token_among(*token, "-");
  const SourceToken *first = *token + is_negative;
  double value = value_of(first);
  if (isnan(value))
    return NAN;
  *token = (first->partner ? first->partner : first) + 1;
  return !token_among(*token, ": ; , )") ? NAN : is_negative ? -value : value;
}

static void read_choice(Masks *masks, const SourceToken *token) {
  double first = read_arm(&token);
  if (isnan(first) || !token_among(token++, ":"))
    return;
  double second = read_arm(&token);
  if ((first == 0 && second < 0) || (first < 0 && second == 0))
    *LIST_ADD(&masks->constants) = first + second;
}

static void read_files(Masks *masks) {
  const CompiledProgram *program = masks->program;
  for (size_t i = 0; i < program->file_count; i++) {
    SourceTokens tokens = {0};
    tokens_read(program->files[i].system ? "" : program->files[i].text, program->is_cpp, &tokens);
    for (size_t k = 0; k < tokens.count; k++)
      if (token_among(&tokens.items[k], "?"))
        read_choice(masks, &tokens.items[k + 1]);
    free(tokens.items);
  }
  masks->is_read = true;
}

bool masks_have(Masks *masks, double value) {
  if (!masks->is_read)
    read_files(masks);
  for (size_t i = 0; i < masks->constants.count; i++)
    if (masks->constants.items[i] == value || (float)masks->constants.items[i] == value)
      return true;
  return false;
}

void masks_free(Masks *masks) {
  free(masks->constants.items);
}
