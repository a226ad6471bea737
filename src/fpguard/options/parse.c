// Turns a list of strings into options, as a compiler's table describes them.
#include "base/limits.h"
#include "compile/source/define.h"
#include "fpguard/options/table.h"

#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$"
// No name in a table is longer, so a search inside a word need not look further.
#define LONGEST_NAME 64

bool pattern_matches(const char *pattern, const char *text, size_t size) {
  size_t same = 0;
  while (same < size && pattern[same] == text[same] && !strchr("*#", pattern[same]))
    same++;
  if (pattern[same] == '#')
    return same < size && same + strspn(text + same, DIGITS) >= size;
  return pattern[same] == '*' || (!pattern[same] && same == size);
}

// Where one dash is as good as two, names are compared with one.
static const char *plain(const OptionTable *table, const char *name) {
  return name + (table->any_dashes && name[0] == '-' && name[1] == '-');
}

static const OptionRow *find_in(const OptionTable *table, const OptionRow *const *groups,
                                const char *word, size_t size) {
  const char *name = size ? plain(table, word) : word;
  for (; *groups; groups++)
    for (const OptionRow *row = *groups; row->pattern; row++)
      if (pattern_matches(plain(table, row->pattern), name, size - (size_t)(name - word)))
        return row;
  return NULL;
}

static const OptionRow *find_row(const OptionTable *table, const char *word, size_t size) {
  const OptionRow *row = find_in(table, table->own_rows, word, size);
  return row ? row : find_in(table, table->foreign_rows, word, size);
}

// If the word takes the next one as its value, gives the spelling to which a value is attached.
static const char *find_valued(const OptionTable *table, const char *word, size_t size) {
  const char *name = size ? plain(table, word) : word;
  size -= (size_t)(name - word);
  for (const char *const *valued = table->valued; *valued; valued++) {
    const char *candidate = plain(table, *valued);
    if (strcspn(candidate, "=") == size && strncmp(candidate, name, size) == 0)
      return *valued;
  }
  return NULL;
}

static bool holds_text(const OptionRow *row) {
  return row && row->kind >= OPTION_DEFINE;
}

RuleSet macro_relaxes(const OptionTable *table, const char *definition) {
  size_t size = strspn(definition, NAME_CHARACTERS);
  for (const OptionRow *row = table->macros; row && row->pattern; row++)
    if (pattern_matches(row->pattern, definition, size))
      return row->relaxes;
  return 0;
}

// A driver may search its options for a name, so anything at all can follow one.
static RuleSet relaxed_by_start(const OptionTable *table, const OptionRow *const *groups,
                                const char *text) {
  RuleSet rules = 0;
  for (; *groups; groups++)
    for (const OptionRow *row = *groups; row->pattern; row++)
      if (row->relaxes && starts_with(text, plain(table, row->pattern)))
        rules |= row->relaxes;
  return rules;
}

RuleSet options_carried(const OptionTable *table, const char *text) {
  RuleSet rules = 0;
  for (const char *at = strchr(text, '-'); at; at = strchr(at + 1, '-')) {
    size_t size = 1;
    while (size < LONGEST_NAME && !strchr(WHITE_SPACE ",\"'", at[size]))
      size++;
    const OptionRow *row = find_row(table, at, size);
    rules |= (row ? row->relaxes : 0) | relaxed_by_start(table, table->own_rows, at) |
             relaxed_by_start(table, table->foreign_rows, at);
  }
  for (const OptionRow *row = table->macros; row && row->pattern; row++)
    rules |= strstr(text, row->pattern) ? row->relaxes : 0;
  return rules & ~RELAXES(KNOWN_OPTIONS);
}

// Whether a word inside a define or a path is plainly another option. "-w" and "-Width" may well be
// arithmetic, so they are not.
static bool starts_another_option(const OptionTable *table, const char *word) {
  size_t size = strcspn(word, WHITE_SPACE);
  const OptionRow *row = word[0] == '-' ? find_row(table, word, size) : NULL;
  if (find_valued(table, word, size))
    return true;
  return row && (holds_text(row) || row->relaxes ||
                 (size > 2 && !pattern_matches("-W*", row->pattern, 3)));
}

// The size of the define or path at `text`: up to the next option that is outside quotes.
static size_t text_size(const OptionTable *table, const char *text) {
  size_t size = 0;
  char quote = 0;
  for (size_t i = 0; text[i]; i++) {
    if (strchr(WHITE_SPACE, text[i]))
      continue;
    if (!quote && i > size && starts_another_option(table, text + i))
      break;
    if (quote && text[i] == '\\' && text[i + 1])
      i++;
    else if (quote ? text[i] == quote : text[i] == '"' || text[i] == '\'')
      quote = (char)(quote ? 0 : text[i]);
    size = i + 1;
  }
  return size;
}

// Some drivers honour an option inside quotes, so the screen must see it without them.
static void add_unquoted(Strings *words, const char *start, size_t size) {
  Text word = {0};
  for (size_t i = 0; i < size; i++)
    if (start[i] != '"' && start[i] != '\'')
      text_add_bytes(&word, start + i, 1);
  if (word.size)
    strings_adopt(words, text_take(&word));
}

typedef enum {
  NEXT_OPTION,
  NEXT_TEXT,
  NEXT_OTHER_VALUE
} NextWord;

// Text is the value of a define or a path. `*option` follows the words that start an option, since
// the -I of `-Xclang -I` is a value itself.
static NextWord next_word(const OptionTable *table, const Strings *words, size_t *option) {
  while (*option < words->count) {
    const char *word = words->items[*option], *valued = find_valued(table, word, strlen(word));
    if (valued && *option + 1 == words->count)
      return holds_text(find_row(table, valued, strlen(valued))) ? NEXT_TEXT : NEXT_OTHER_VALUE;
    *option += valued ? 2 : 1;
  }
  return NEXT_OPTION;
}

// A driver that is given one string would find several options in an item with white space, so
// every item is split. The value of a define or a path stays whole.
static void add_words(const OptionTable *table, const char *item, bool as_driver, Strings *words,
                      size_t *option) {
  if (!as_driver && next_word(table, words, option) == NEXT_TEXT) {
    strings_add(words, item);
    return;
  }
  while (*(item += strspn(item, WHITE_SPACE))) {
    size_t size = strcspn(item, WHITE_SPACE);
    NextWord next = next_word(table, words, option);
    bool has_text = next == NEXT_OPTION && holds_text(find_row(table, item, size)) &&
                    !find_valued(table, item, size);
    if (!as_driver && (has_text || next == NEXT_TEXT)) {
      size = text_size(table, item);
      strings_adopt(words, mem_substring(item, size));
    } else {
      add_unquoted(words, item, size);
    }
    item += size;
  }
}

static bool check_macro(const Option *option, Error *error) {
  const char *value = option->value;
  size_t name_size = strchr(DIGITS, value[0]) ? 0 : strspn(value, NAME_CHARACTERS);
  if (!name_size || !strchr(option->row->kind == OPTION_DEFINE ? "=(" : "", value[name_size]))
    return FAIL(error, ERROR_USAGE, "option %s does not name a macro", option->attached);
  if (strpbrk(value, "\r\n") || define_ends_in_splice(value))
    return FAIL(error, ERROR_USAGE, "the option that defines %.*s must be a single line",
                (int)name_size, value);
  const char *fault = define_fault(value);
  return !fault || FAIL(error, ERROR_USAGE, "the option that defines %.*s cannot be used: %s",
                        (int)name_size, value, fault);
}

// Sets the value of an option that holds the user's text.
static bool read_value(const char *value, Option *option, Error *error) {
  size_t size = strlen(value);
  bool is_macro = option->row->kind == OPTION_DEFINE || option->row->kind == OPTION_UNDEFINE;
  bool quoted = size > 2 && strchr("\"'", value[0]) && value[size - 1] == value[0];
  option->value = quoted && !is_macro ? mem_substring(value + 1, size - 2) : mem_string(value);
  // A separate value that starts with a dash is the next option, after a forgotten value.
  if (!size || (option->words.count > 1 && value[0] == '-'))
    return FAIL(error, ERROR_USAGE, "option %s needs a value", option->words.items[0]);
  // A forced header's name goes into an #include line, which has no escapes.
  if (option->row->kind == OPTION_FORCED_INCLUDE && strpbrk(option->value, "\"\r\n"))
    return FAIL(error, ERROR_USAGE,
                "the header in %s has a double quote or a line break in its name",
                option->attached);
  return !is_macro || check_macro(option, error);
}

const char *option_valued(const OptionTable *table, const char *word) {
  return find_valued(table, word, strlen(word));
}

const char *option_look_up(const OptionTable *table, Option *option) {
  size_t size = strlen(option->attached);
  const OptionRow *row = option->row = find_row(table, option->attached, size);
  option->native = find_in(table, table->own_rows, option->attached, size);
  option->relaxes = row ? row->relaxes : RELAXES(KNOWN_OPTIONS);
  if (row && !ends_with(row->pattern, "*"))
    return "";
  const char *value =
      row ? plain(table, option->attached) + strlen(plain(table, row->pattern)) - 1 : "";
  if (option_kind(option) == OPTION_DEFINE)
    option->relaxes = macro_relaxes(table, value);
  else if (option_kind(option) < OPTION_HOST)
    option->relaxes |= options_carried(table, option->attached);
  return value;
}

// Reads the option at `*next` and steps past it.
static bool read_option(const OptionTable *table, const Strings *words, size_t *next,
                        Option *option, Error *error) {
  const char *word = words->items[(*next)++];
  const char *valued = find_valued(table, word, strlen(word));
  strings_add(&option->words, word);
  if (valued && *next == words->count)
    return FAIL(error, ERROR_USAGE, "option %s needs a value", word);
  if (valued)
    strings_add(&option->words, words->items[(*next)++]);
  option->attached = valued ? mem_format("%s%s", valued, option->words.items[1]) : mem_string(word);
  const char *value = option_look_up(table, option);
  return !holds_text(option->row) || read_value(value, option, error);
}

void option_free(Option *option) {
  strings_free(&option->words);
  free(option->attached);
  free(option->value);
}

static bool read_words(const OptionTable *table, const Strings *items, bool as_driver,
                       Strings *words, Error *error) {
  size_t bytes = 0, option = 0;
  for (size_t i = 0; i < items->count; i++) {
    bytes += strlen(items->items[i]);
    if (bytes > LIMIT_OPTION_BYTES)
      return FAIL(error, ERROR_LIMIT, "the options are longer than %zu bytes", LIMIT_OPTION_BYTES);
    add_words(table, items->items[i], as_driver, words, &option);
  }
  return true;
}

bool options_parse(const OptionTable *table, const Strings *items, bool as_driver, Options *out,
                   Error *error) {
  Strings words = {0};
  bool ok = read_words(table, items, as_driver, &words, error);
  for (size_t next = 0; ok && next < words.count;) {
    Option option = {0};
    ok = read_option(table, &words, &next, &option, error);
    if (ok) {
      *LIST_ADD(out) = option;
    } else {
      error->option = mem_string(option.words.items[0]);
      option_free(&option);
    }
  }
  strings_free(&words);
  return ok;
}

void options_free(Options *options) {
  for (size_t i = 0; i < options->count; i++)
    option_free(&options->items[i]);
  free(options->items);
  *options = (Options){0};
}

bool fpguard_effect(const OptionTable *table, const Strings *options, OptionEffect *effect,
                    Error *error) {
  Options parsed = {0};
  bool ok = options_parse(table, options, false, &parsed, error);
  *effect = (OptionEffect){.listed = true, .native = true};
  for (size_t i = 0; i < parsed.count; i++) {
    const Option *option = &parsed.items[i];
    effect->relaxed |= option->relaxes;
    if (!option->row || option->row->kind != OPTION_CANCELLED)
      effect->refused |= option->relaxes;
    effect->listed = effect->listed && option->row;
    effect->native = effect->native && option->native;
  }
  options_free(&parsed);
  return ok;
}

void fpguard_option_names(const OptionTable *table, Strings *names) {
  for (const OptionRow *const *group = table->own_rows; *group; group++) {
    for (const OptionRow *row = *group; row->pattern; row++) {
      char *name = mem_substring(row->pattern, strcspn(row->pattern, "*#"));
      bool usable = row->kind != OPTION_ARCH && !(row->relaxes & RELAXES(KNOWN_OPTIONS));
      if (usable && !strings_contain(names, name))
        strings_add(names, name);
      free(name);
    }
  }
}
