#include "fpguard/repairs/operands.h"

#define LONGEST_OPERAND 256

// What binds more loosely than a comparison. `&` does too, where it has two operands.
#define LOOSER ", ; { } ? : = <<= >>= && || | ^ == != return else case do"

static bool stands_apart(const SourceToken *token) {
  return !token_touches_next(token - 1) && !token_touches_next(token);
}

static bool ends_value(const SourceToken *token) {
  return (token->is_word && !token_among(token, LOOSER " template operator")) ||
         token_is_number(token) || token_among(token, ") ]");
}

static bool starts_value(const SourceToken *token) {
  return token->is_word ? !token_among(token, "class typename const")
                        : token_is_number(token) || token_among(token, "( - + ! ~ * & ++ --") ||
                              (token_among(token, ".") && token_is_number(token + 1));
}

// Whether a value follows the < or >. In `x < ::limit` one does, but not in `a<b>::c`.
static bool precedes_value(const Names *names, const SourceToken *token) {
  return starts_value(token + 1) ||
         (token_among(token + 1, "::") &&
          (token_among(token, "<") || stands_apart(token) || name_is_variable(names, token - 1)));
}

// An open bracket, or a < that may be one.
typedef struct {
  SourceToken *token;
  bool has_comma, has_logic; // So far, outside other brackets.
} Opening;

typedef LIST(Opening) Openings;

// The opening at this depth from the top, if it is a <.
static Opening *angle_at(const Openings *open, size_t depth) {
  Opening *opening = depth < open->count ? &open->items[open->count - 1 - depth] : NULL;
  return opening && token_among(opening->token, "<") ? opening : NULL;
}

// `a < b && c > d` may be two comparisons, or a declaration of `d`.
static bool is_template(const Names *names, const Opening *opening, const SourceToken *close) {
  const SourceToken *name = opening->token - 1;
  if (token_among(name, "template") || !precedes_value(names, opening->token) ||
      !(starts_value(close + 1) ||
        (opening->has_logic && name_is_variable(names, name) && precedes_value(names, close))) ||
      !ends_value(close - 1) || (name_is_function(names, name) && token_among(close + 1, "(")))
    return true;
  if (token_is_number(close + 1) ||
      (stands_apart(opening->token) && (opening->has_comma || opening->has_logic)))
    return false;
  // As in `f(x<0, x>y)`.
  if (opening->has_comma && name_is_variable(names, name) && !name->is_parameter &&
      name_is_variable(names, close - 1) && name_is_variable(names, close + 1) &&
      token_among(close + 2, ", ) ?"))
    return false;
  return !opening->has_logic || !(name_is_variable(names, name) || token_among(name - 1, ". ->"));
}

static void close_angles(const Names *names, Openings *open, SourceToken *close) {
  if (!angle_at(open, 0) || !angle_at(open, close->size - 1) ||
      !is_template(names, angle_at(open, 0), close))
    return;
  close->is_angle = true;
  for (size_t i = 0; i < close->size; i++) {
    close->partner = open->items[--open->count].token;
    close->partner->is_angle = true;
    close->partner->partner = close;
  }
}

// A template's arguments may go on after a directive, where its end is out of sight.
static void forget_openings(const Names *names, Openings *open) {
  for (; open->count > 0; open->count--) {
    Opening *angle = angle_at(open, 0);
    if (angle && angle->token->place == PLACE_CODE && !stands_apart(angle->token) &&
        !(angle->has_logic &&
          (name_is_variable(names, angle->token - 1) || token_among(angle->token - 2, ". ->"))))
      angle->token->is_angle = true;
  }
}

// Marks the brackets of `k<<<1, n>>>(x)`, which editors also write as `k << <1, n >> > (x)`.
static void mark_launch(SourceToken *open) {
  bool is_split = token_among(open, "<<") && token_among(open + 1, "<");
  if (!is_split && !token_among(open, "<<<"))
    return;
  SourceToken *close = open;
  while (close->size && !token_among(close, ";") &&
         !(token_among(close, ">>") && token_among(close + 1, ">") && token_among(close + 2, "(")))
    close = close->partner > close ? close->partner : close + 1;
  if (token_among(close, ">>"))
    open->is_angle = open[is_split].is_angle = close[0].is_angle = close[1].is_angle = true;
}

void operands_mark_templates(const Names *names, SourceTokens *file) {
  Openings open = {0};
  for (SourceToken *token = file->items + 1; token < file->items + file->count; token++) {
    mark_launch(token);
    if (token->is_angle)
      continue;
    while (token_among(token, "; ) ]") && angle_at(&open, 0))
      open.count--;
    Opening *angle = angle_at(&open, 0);
    if (!token->size)
      forget_openings(names, &open);
    else if (token->partner && token->partner < token)
      open.count--;
    else if (token->partner ||
             (token_among(token, "<") && token[-1].is_word && !token_among(token - 1, "operator")))
      LIST_ADD(&open)->token = token;
    else if (token_among(token, "> >>"))
      close_angles(names, &open, token);
    else if (angle && token_among(token, ","))
      angle->has_comma = true;
    else if (angle && token_among(token, "? && ||"))
      angle->has_logic = true;
    // What is left of a template that a macro or a directive splits.
    bool is_whole_macro = token->place == PLACE_MACRO_BODY && !token[-1].size && !token[1].size;
    if (token_among(token, "< >") && !token->is_angle && !is_whole_macro &&
        !token_among(token - 1, "( ,") &&
        (token_among(token - 1, "template") ||
         (!precedes_value(names, token) &&
          (token[1].size || !stands_apart(token) || token->place != PLACE_CODE))))
      token->is_angle = true;
  }
  free(open.items);
}

static bool is_looser(const SourceToken *token) {
  return token_among(token, LOOSER) || (token_among(token, "&") && ends_value(token - 1));
}

static bool ends_condition(const SourceToken *token) {
  return token->partner && token->partner < token &&
         token_among(token->partner - 1, "if for while");
}

// A directive cuts an operand short, unless the operand is in that directive.
static bool is_cut_short(const SourceToken *edge, const SourceToken *middle) {
  return !edge->size && middle->place == PLACE_CODE;
}

static const SourceToken *start_of_left(const SourceToken *middle) {
  const SourceToken *token = middle - 1;
  for (; token->size && !is_looser(token) && !ends_condition(token); token--) {
    if (token->partner && token->partner < token)
      token = token->partner;
    else if (token->is_angle || token_among(token, "( ["))
      break;
    if (middle - token > LONGEST_OPERAND || token_among(token, ") ]"))
      return middle;
  }
  // As in `T{0} + x`. Only a word shows that the brace ended a block.
  bool has_braces = token_among(token, "}") && !token[1].is_word;
  return has_braces || is_cut_short(token, middle) ? middle : token + 1;
}

static const SourceToken *end_of_right(const SourceToken *middle) {
  const SourceToken *token = middle + 1;
  for (; token->size && !is_looser(token); token++) {
    if (token->partner > token)
      token = token->partner;
    else if (token_among(token, ") ] < > >> <= >=") &&
             (token->is_angle || !token_among(token, ">>")))
      break;
    if (token - middle > LONGEST_OPERAND || token_among(token, "( ["))
      return middle + 1;
  }
  return token_among(token, "{") || is_cut_short(token, middle) ? middle + 1 : token;
}

bool operands_of_operator(const SourceToken *token, Comparison *out) {
  if (!token_among(token, "< > <= >=") || token->is_angle || token_among(token - 1, "operator"))
    return false;
  *out = (Comparison){start_of_left(token), token, end_of_right(token)};
  return true;
}

// A library's min, such as std::min, takes references. Its fmin does not.
static bool names_built_in(const Names *names, const SourceToken *name) {
  if (name_is_shadowed(names, name) || token_among(name - 1, ". ->"))
    return false;
  if (token_among(name - 1, "::"))
    return !token_among(name, "min") ||
           !((name[-2].is_word && ends_value(name - 2)) || name[-2].is_angle);
  return !ends_value(name - 1) || token_among(name - 1, ")");
}

bool operands_of_call(const Names *names, const SourceToken *name, Comparison *out) {
  const SourceToken *open = name + 1, *comma = NULL;
  if (!token_among(open, "(") || !open->partner || open->partner - open > LONGEST_OPERAND ||
      !names_built_in(names, name))
    return false;
  size_t commas = 0;
  for (const SourceToken *token = open + 1; token < open->partner; token++) {
    // Two words in a row declare a parameter.
    if (token->is_word && token[1].is_word)
      return false;
    if (token_among(token, ",")) {
      comma = token;
      commas++;
    }
    token = token->partner > token ? token->partner : token;
  }
  *out = (Comparison){open + 1, comma, open->partner};
  return commas == 1;
}

// The brace that opens the function or lambda around `token`, or NULL.
static const SourceToken *enclosing_body(const SourceTokens *file, const SourceToken *token) {
  for (size_t closed = 0; token > file->items; token--) {
    if (token->place != PLACE_CODE)
      continue;
    if (token_among(token, "}"))
      closed++;
    else if (token_among(token, "{") && closed > 0)
      closed--;
    else if (token_among(token, "{") && !token_among(token - 1, "else do try ; { }") &&
             !ends_condition(token - 1))
      return token;
  }
  return NULL;
}

bool operands_are_for_host(const SourceTokens *file, const SourceToken *name) {
  for (const SourceToken *token = name; token < name[1].partner; token++)
    if (token_among(token, "{ ;"))
      return false;
  const SourceToken *token = name->place == PLACE_CODE ? enclosing_body(file, name) : NULL;
  if (!token || !token_among(token - 1, ")") || !token[-1].partner)
    return false;
  for (const SourceToken *head = token - 1; head->size && !token_among(head, "; { }"); head--)
    if (token_among(head, "__global__ __device__"))
      return false;
  bool is_host = token_among(token[-1].partner - 1, "main");
  // What follows a directive may be hidden from the device.
  for (size_t open = 1; !is_host && open > 0 && (++token)->size;) {
    open = open + token_among(token, "{") - token_among(token, "}");
    is_host = token_among(token, "<<< hipLaunchKernelGGL cudaMemcpy hipMemcpy hipMalloc") ||
              (token_among(token, "<<") && token_among(token + 1, "<") &&
               !token_among(token - 1, "operator"));
  }
  return is_host;
}
