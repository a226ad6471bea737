#include "fpguard/audit/listing.h"

#include <stdio.h>
#include <string.h>

// A word, a string, or one other character. At the end of the text it is empty.
typedef struct {
  const char *start;
  size_t size;
  bool begins_line;
  bool is_inline; // It is between the comments that NVIDIA puts around inline assembly.
} Token;

static bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '$' || c == '%' || c == '.' || (unsigned char)c > 0x7f;
}

static const char *skip_blanks(const char *at, Token *token) {
  for (;;) {
    if (at[0] == '/' && at[1] == '/') {
      token->is_inline = starts_with(at, "// begin inline asm") ||
                         (token->is_inline && !starts_with(at, "// end inline asm"));
      at = strchrnul(at, '\n');
    } else if (at[0] == '/' && at[1] == '*') {
      const char *end = strstr(at + 2, "*/");
      at = end ? end + 2 : strchr(at, '\0');
    } else if (*at && (unsigned char)*at <= ' ') {
      token->begins_line |= *at++ == '\n';
    } else {
      return at;
    }
  }
}

static void advance(Token *token) {
  token->begins_line = false;
  const char *start = skip_blanks(token->start + token->size, token), *end = start;
  if (*end == '"') {
    end += 1 + strcspn(end + 1, "\"\n");
    end += *end == '"';
  } else {
    // PTX has qualifiers such as .shared::cta.
    while (is_word_character(*end) || (end > start && end[0] == ':' && end[1] == ':'))
      end += *end == ':' ? 2 : 1;
    end += end == start && *end;
  }
  token->start = start;
  token->size = (size_t)(end - start);
}

static bool is(const Token *token, const char *text) {
  return token->size == strlen(text) && memcmp(token->start, text, token->size) == 0;
}

static bool accept(Token *token, const char *text) {
  bool found = is(token, text);
  if (found)
    advance(token);
  return found;
}

static char *take(Token *token) {
  char *text = mem_substring(token->start, token->size);
  advance(token);
  return text;
}

// Takes the words before one of `ends`, or, if that is NULL, before the next line.
static char *take_words(Token *token, const char *ends) {
  Text words = {0};
  for (; token->size && !(ends ? strchr(ends, *token->start) != NULL : token->begins_line);
       advance(token))
    if (is_word_character(*token->start)) {
      text_add_bytes(&words, token->start, token->size);
      text_add(&words, " ");
    }
  return text_take(&words);
}

static void read_ptx_body(Token *token, ListedFunction *function) {
  for (size_t depth = 1; depth && token->size;) {
    if (accept(token, "{")) {
      depth++;
    } else if (accept(token, "}")) {
      depth--;
    } else if (accept(token, ".loc")) {
      free(take_words(token, NULL));
    } else if (accept(token, "@")) {
      accept(token, "!");
      advance(token);
    } else if (!accept(token, ";")) {
      bool is_inline = token->is_inline;
      char *word = take(token);
      if (accept(token, ":")) {
        free(word);
        continue;
      }
      *LIST_ADD(&function->statements) = (Pair){word, take_words(token, ";")};
      *LIST_ADD(&function->is_inline) = is_inline;
    }
  }
}

static void read_ptx_params(Token *token, Strings *params) {
  if (!accept(token, "("))
    return;
  while (token->size && !accept(token, ")"))
    if (!accept(token, ","))
      strings_adopt(params, take_words(token, ",)"));
}

static void free_function(ListedFunction *function) {
  free(function->name);
  strings_free(&function->params);
  pairs_free(&function->statements);
  free(function->is_inline.items);
}

static void read_ptx_function(Token *token, bool is_kernel, Listing *out) {
  ListedFunction function = {.is_kernel = is_kernel};
  read_ptx_params(token, &function.params); // What it returns.
  strings_free(&function.params);
  function.name = take(token);
  read_ptx_params(token, &function.params);
  // A semicolon ends a mere declaration, unless it belongs to a .pragma before the body.
  for (bool more = true; more;) {
    char *directives = take_words(token, "{;");
    more = accept(token, ";") && strstr(directives, ".pragma ");
    free(directives);
  }
  if (accept(token, "{")) {
    read_ptx_body(token, &function);
    *LIST_ADD(&out->functions) = function;
  } else {
    free_function(&function);
  }
}

static void read_ptx(Token *token, Listing *out) {
  while (token->size) {
    if (accept(token, ".entry"))
      read_ptx_function(token, true, out);
    else if (accept(token, ".func"))
      read_ptx_function(token, false, out);
    else if (!out->arch && accept(token, ".target"))
      out->arch = take(token);
    else
      advance(token);
  }
}

// The form is that of backends/hip/disassemble.c: a label for each function, then its lines.
static void read_amdgcn(Token *token, Listing *out) {
  while (token->size) {
    char *word = take(token);
    bool is_label = accept(token, ":");
    ListedFunction *function =
        out->functions.count ? &out->functions.items[out->functions.count - 1] : NULL;
    if (is_label && !starts_with(word, ".L")) {
      LIST_ADD(&out->functions)->name = word;
    } else if (is_label || !function) {
      free(word);
    } else {
      function->is_kernel |= starts_with(word, ".amdhsa_");
      *LIST_ADD(&function->statements) = (Pair){word, take_words(token, NULL)};
    }
  }
}

void listing_parse(const char *text, Listing *out) {
  Token token = {.start = text};
  advance(&token);
  if (accept(&token, ".version")) {
    out->format = LISTING_PTX;
    read_ptx(&token, out);
  } else if (accept(&token, ".amdgcn_target")) {
    out->format = LISTING_AMDGCN;
    read_amdgcn(&token, out);
  }
}

const ListedFunction *listing_find(const Listing *listing, const char *name) {
  for (size_t i = 0; i < listing->functions.count; i++)
    if (strcmp(listing->functions.items[i].name, name) == 0)
      return &listing->functions.items[i];
  return NULL;
}

void listing_free(Listing *listing) {
  for (size_t i = 0; i < listing->functions.count; i++)
    free_function(&listing->functions.items[i]);
  free(listing->functions.items);
  free(listing->arch);
  *listing = (Listing){0};
}

bool listing_read_words(const Pair *statement, Words *words) {
  *words = (Words){0};
  return sscanf(statement->value, "%31s %31s %31s", words->result, words->a, words->b) >= 2;
}

bool listing_writes(const Pair *statement, const char *name) {
  return starts_with(statement->value, name) && statement->value[strlen(name)] == ' ';
}

bool listing_lacks(const char *text, bool (*unwanted)(const Pair *statement)) {
  Listing listing = {0};
  listing_parse(text, &listing);
  bool lacks = listing.format != LISTING_UNKNOWN;
  for (size_t f = 0; f < listing.functions.count; f++)
    for (size_t i = 0; i < listing.functions.items[f].statements.count; i++)
      lacks = lacks && !unwanted(&listing.functions.items[f].statements.items[i]);
  listing_free(&listing);
  return lacks;
}
