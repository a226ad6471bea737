#include "fpguard/screen/assembly.h"

#include "fpguard/audit/audit.h"

#include <ctype.h>
#include <fnmatch.h>

#define BETWEEN_WORDS " \t\r\n,;:{}[]()|!@+-"

// Patterns are fnmatch(3)'s, and each list ends with NULL.
static const char *const of_a_gpu[] = {"*.[bsuf][136][246]*", "[vs]_*", "ds_*", NULL};
// These give instructions as numbers, or make them from other text.
static const char *const unreadable[] = {
    ".long",  ".int", ".word",  ".short", ".quad",   ".*byte",   ".inst",         ".fill",
    ".ascii", ".irp", ".macro", ".irpc",  ".incbin", ".include", "*[._]*%[0-9]*", NULL};
// What relaxes, besides the instructions that the audit knows.
static const char *const relaxing[] = {"s_setreg*",        "s_denorm_mode",     "s_round_mode",
                                       "llvm.amdgcn.rcp*", "llvm.amdgcn.rsq*",  "llvm.amdgcn.sqrt*",
                                       "llvm.amdgcn.sin*", "llvm.amdgcn.cos*",  "llvm.amdgcn.exp2*",
                                       "llvm.amdgcn.log*", "llvm.amdgcn.fdiv*", NULL};
static const char *const fusing[] = {"llvm.fma.*", "llvm.fmuladd.*", NULL};

static bool matches(const char *const *patterns, const char *word) {
  for (; *patterns; patterns++)
    if (fnmatch(*patterns, word, 0) == 0)
      return true;
  return false;
}

bool assembly_is_keyword(const Token *word) {
  return token_is(word, "asm") || token_is(word, "__asm") || token_is(word, "__asm__");
}

// Fails at an escape that could spell a letter.
static bool add_plain(const Token *string, Text *text) {
  for (const char *at = string->start + 1; at < string->end - 1; at++) {
    bool escaped = *at == '\\';
    at += escaped;
    if (escaped && !strchr("nrt\"\r\n", *at))
      return false;
    if (!escaped || *at == 'n' || *at == 't')
      text_add_bytes(text, !escaped ? at : *at == 'n' ? "\n" : " ", 1);
  }
  return true;
}

// Appends the text of a string literal. Fails for any other token.
static bool add_literal(const Token *token, Text *text) {
  if (token->kind == TOKEN_STRING)
    return add_plain(token, text);
  size_t size = (size_t)(token->end - token->start);
  bool is_raw = size > 2 && token->start[0] == 'R' && token->start[1] == '"';
  if (is_raw)
    text_add_bytes(text, token->start + 2, size - 2);
  return is_raw;
}

// NVRTC pastes a string into the text for an operand with the constraint "C".
static bool pastes_operand(Lexer *lexer) {
  for (int depth = 1; depth > 0;) {
    Token token = lexer_next(lexer);
    if (token.kind == TOKEN_END || token_is(&token, ";"))
      break;
    if (token.kind == TOKEN_STRING && memcmp(token.start, "\"C", 2) == 0)
      return true;
    depth += token_is(&token, "(") - token_is(&token, ")");
  }
  return false;
}

// Fails unless string literals are all that the text is made of.
static bool read_text(Lexer *lexer, Text *text) {
  Token token = lexer_next(lexer);
  while (add_literal(&token, text))
    token = lexer_next(lexer);
  return token_is(&token, ")") || (token_is(&token, ":") && !pastes_operand(lexer));
}

static char *in_lower_case(char *word) {
  for (char *c = word; *c; c++)
    *c = (char)tolower((unsigned char)*c);
  return word;
}

static void split_words(const char *at, Strings *words) {
  while (*(at += strspn(at, BETWEEN_WORDS))) {
    if (starts_with(at, "//")) {
      at = strchrnul(at, '\n');
    } else if (starts_with(at, "/*") && strstr(at + 2, "*/")) {
      at = strstr(at + 2, "*/") + 2;
    } else {
      size_t size = 1 + strcspn(at + 1, BETWEEN_WORDS "/");
      strings_adopt(words, in_lower_case(mem_substring(at, size)));
      at += size;
    }
  }
}

static bool can_read(const Strings *words, bool any_processor) {
  // One word alone is a label, or an instruction such as nop.
  bool is_known = !any_processor || words->count < 2;
  for (size_t i = 0; i < words->count; i++) {
    if (words->items[i][0] != '%' && matches(unreadable, words->items[i]))
      return false;
    is_known |= matches(of_a_gpu, words->items[i]);
  }
  return is_known;
}

static void classify(const char *word, Assembly *out) {
  unsigned facts = audit_classify(LISTING_PTX, word) | audit_classify(LISTING_AMDGCN, word);
  // An atomic sum flushes just as atomicAdd does, which no rule covers.
  if (facts & FACT(ATOMIC))
    return;
  bool relaxes = facts & (FACT(APPROXIMATE) | FACT(FLUSHING) | FACT(FUSABLE));
  if ((relaxes || matches(relaxing, word)) && !strings_contain(&out->relaxed, word))
    strings_add(&out->relaxed, word);
  else if (!relaxes && ((facts & FACT(FUSED)) || matches(fusing, word)) &&
           !strings_contain(&out->fused, word))
    strings_add(&out->fused, word);
}

void assembly_read(Lexer after, bool any_processor, Assembly *out) {
  Token token = lexer_next(&after);
  while (token.kind == TOKEN_WORD) // Such as volatile.
    token = lexer_next(&after);
  // A macro may end before the text begins. Anything else makes `asm` an ordinary name.
  if (!token_is(&token, "(") && token.kind != TOKEN_END)
    return;
  Text text = {0};
  Strings words = {0};
  bool is_whole = token.kind != TOKEN_END && read_text(&after, &text);
  split_words(text_string(&text), &words);
  if (!is_whole || !can_read(&words, any_processor))
    strings_add(&out->relaxed, INTRINSIC_UNREADABLE);
  for (size_t i = 0; i < words.count; i++)
    classify(words.items[i], out);
  strings_free(&words);
  text_free(&text);
}

void assembly_free(Assembly *assembly) {
  strings_free(&assembly->fused);
  strings_free(&assembly->relaxed);
}
