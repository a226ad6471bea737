#include "fpguard/options/command_line.h"

#include "base/file.h"
#include "fpguard/options/table.h"

#include <string.h>

// A link step may list every object of a project.
#define MOST_FILE_BYTES ((size_t)64 << 20)
#define MOST_FILES 256
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define FOR_DEVICE "-Xarch_device="

typedef struct {
  const OptionTable *table;
  const char *directory;
  CommandLine *out;
  Error *error;
  size_t position;
  char *language;    // Of the last -x, or NULL.
  Strings undecided; // nvcc's inputs, since its -x holds for those before it too.
} Sorter;

static bool sort_words(Sorter *sorter, const Strings *words, const char *file);

const OptionTable *command_line_table(const char *compiler) {
  const char *slash = strrchr(compiler, '/'), *name = slash ? slash + 1 : compiler;
  if (strstr(name, "nvcc"))
    return &nvcc_option_table;
  return strstr(name, "hipcc") || strstr(name, "clang") ? &hipcc_option_table : NULL;
}

static bool is_nvcc(const Sorter *sorter) {
  return sorter->table == &nvcc_option_table;
}

// Splits at the `separators` that no quotes or backslash protect, and takes those away.
static void split(const char *text, const char *separators, const char *quotes, Strings *pieces) {
  while (*(text += strspn(text, separators))) {
    Text piece = {0};
    for (char quote = 0; *text && (quote || !strchr(separators, *text)); text++) {
      if (quote ? *text == quote : strchr(quotes, *text) != NULL) {
        quote = (char)(quote ? 0 : *text);
        continue;
      }
      text += *text == '\\' && text[1];
      text_add_bytes(&piece, text, 1);
    }
    strings_adopt(pieces, text_take(&piece));
  }
}

static bool sort_file(Sorter *sorter, const char *name) {
  if (sorter->out->files.count == MOST_FILES)
    return FAIL(sorter->error, ERROR_USAGE,
                "more than %d options files are named; does %s name itself?", MOST_FILES, name);
  strings_add(&sorter->out->files, name);
  char *path = sorter->directory && name[0] != '/' ? mem_format("%s/%s", sorter->directory, name)
                                                   : mem_string(name);
  Text text = {0};
  Strings words = {0};
  bool ok = file_read(path, MOST_FILE_BYTES, &text, NULL, sorter->error);
  if (!ok)
    error_prefix(sorter->error, "in an option that names a file of options, ");
  else if (strlen(text_string(&text)) != text.size)
    ok = FAIL(sorter->error, ERROR_USAGE, "the options file %s has a NUL; save it as UTF-8", name);
  if (ok) {
    const char *start = text_string(&text);
    start += starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    split(start, WHITE_SPACE, is_nvcc(sorter) ? "\"" : "\"'", &words);
    ok = sort_words(sorter, &words, name);
  }
  strings_free(&words);
  text_free(&text);
  free(path);
  return ok;
}

static void add_input(Sorter *sorter, const char *path) {
  // hipcc takes C++ for HIP.
  static const char *const endings[] = {".cu", ".hip", ".cuh", ".cpp", ".cxx", ".cc", ".C"};
  const char *language = sorter->language;
  bool is_source = language && (strcmp(language, "cu") == 0 || starts_with(language, "hip") ||
                                starts_with(language, "cuda"));
  bool goes_by_name = !language || strcmp(language, "none") == 0;
  for (size_t i = 0; goes_by_name && i < (is_nvcc(sorter) ? 1 : COUNT_OF(endings)); i++)
    is_source |= ends_with(path, endings[i]);
  strings_add(is_source ? &sorter->out->sources : &sorter->out->inputs, path);
}

// Of `arch=compute_90,code=[sm_90,compute_90]`, only what follows `code=` is made.
static void add_architectures(const char *value, Strings *architectures) {
  const char *code = strstr(value, "code=");
  Strings names = {0};
  split(code ? code + strlen("code=") : value, ",[]\"", "", &names);
  for (size_t i = 0; i < names.count; i++)
    if (!starts_with(names.items[i], "arch=") && !strings_contain(architectures, names.items[i]))
      strings_add(architectures, names.items[i]);
  strings_free(&names);
}

// The size of the name of the list that `attached` is, or 0.
static size_t list_name_size(const OptionTable *table, const char *attached) {
  size_t longest = 0, dashes = strspn(attached, "-");
  for (const char *const *name = table->listed; name && *name; name++) {
    const char *bare = *name + strspn(*name, "-");
    if (starts_with(attached + dashes, bare) && dashes + strlen(bare) > longest)
      longest = dashes + strlen(bare);
  }
  return longest;
}

// The option as one word, or a word for each element of its list.
static void find_elements(const OptionTable *table, const char *attached, Strings *elements) {
  int size = (int)list_name_size(table, attached);
  if (!size) {
    strings_add(elements, attached + (starts_with(attached, FOR_DEVICE) ? strlen(FOR_DEVICE) : 0));
    return;
  }
  // A shell splits what nvcc hands to another tool. The quotes in a define are the program's.
  const char *name = attached + strspn(attached, "-");
  bool is_for_tool = name[0] == 'X' || (strstr(name, "-options=") == attached + size - 9);
  bool is_define = name[0] == 'D' || starts_with(name, "define-macro");
  Strings values = {0};
  if (is_define && strchr(attached, '"') && !strchr(attached, '\\'))
    strings_add(&values, attached + size);
  else
    split(attached + size, is_for_tool ? WHITE_SPACE "," : ",", is_define ? "" : "\"", &values);
  for (size_t i = 0; i < values.count; i++)
    strings_adopt(elements, mem_format("%.*s%s", size, attached, values.items[i]));
  strings_free(&values);
}

// `whole` is the argument's words if this is its only element, or else NULL.
static void sort_element(Sorter *sorter, const Option *option, const char *value,
                         const Strings *whole) {
  CommandLine *out = sorter->out;
  OptionKind kind = option_kind(option);
  if (kind == OPTION_OUTPUT || kind == OPTION_LANGUAGE) {
    char **field = kind == OPTION_OUTPUT ? &out->output : &sorter->language;
    free(*field);
    *field = mem_string(value);
  } else if (kind == OPTION_ARCH) {
    add_architectures(value, &out->architectures);
  } else if (kind == OPTION_UNLINKED) {
    out->needs_linking = true;
  } else if (kind == OPTION_HOST && whole) {
    strings_add_all(&out->host_options, whole);
  } else if (kind == OPTION_HOST) {
    strings_add(&out->host_options, option->attached);
  } else if (kind == OPTION_DEFINE || kind == OPTION_UNDEFINE || kind == OPTION_INCLUDE_DIR) {
    // In the one spelling that every compiler knows.
    const char *name = kind == OPTION_DEFINE ? "-D" : kind == OPTION_UNDEFINE ? "-U" : "-I";
    strings_adopt(&out->device_options, mem_format("%s%s", name, value));
  } else if (whole && !is_nvcc(sorter) && !starts_with(whole->items[0], "-Xarch_device")) {
    strings_add_all(&out->device_options, whole); // Clang has no attached form of -mllvm.
  } else {
    strings_add(&out->device_options, option->attached);
  }
}

static bool sort_option(Sorter *sorter, CommandArgument *argument, const char *attached) {
  Strings elements = {0}, files = {0};
  find_elements(sorter->table, attached, &elements);
  const Strings *whole = elements.count == 1 ? &argument->words : NULL;
  for (size_t i = 0; i < elements.count; i++) {
    Option option = {.attached = elements.items[i]};
    const char *value = option_look_up(sorter->table, &option);
    if (option_kind(&option) == OPTION_FILE) {
      strings_add(&files, value);
      continue;
    }
    sort_element(sorter, &option, value, whole);
    RuleSet relaxes = option_kind(&option) == OPTION_UNLINKED ? 0 : option.relaxes;
    argument->relaxes |= relaxes;
    argument->is_cancelled = option_kind(&option) == OPTION_CANCELLED;
    if (relaxes && whole)
      strings_add_all(&argument->relaxing, whole);
    else
      strings_add(relaxes ? &argument->relaxing : &argument->harmless, option.attached);
  }
  argument->names_file = files.count > 0;
  bool ok = true;
  for (size_t i = 0; ok && i < files.count; i++)
    ok = sort_file(sorter, files.items[i]);
  strings_free(&files);
  strings_free(&elements);
  return ok;
}

static bool sort_words(Sorter *sorter, const Strings *words, const char *file) {
  bool ok = true;
  for (size_t i = 0; ok && i < words->count; i++) {
    const char *word = words->items[i];
    sorter->position = file ? sorter->position : i;
    CommandArgument *argument = LIST_ADD(&sorter->out->arguments);
    *argument = (CommandArgument){.position = sorter->position, .file = mem_string(file)};
    strings_add(&argument->words, word);
    bool is_option = word[0] == '-' ? word[1] : word[0] == '@' && !is_nvcc(sorter);
    const char *valued = is_option ? option_valued(sorter->table, word) : NULL;
    if (valued && ++i == words->count)
      return FAIL(sorter->error, ERROR_USAGE, "option %s needs a value", word);
    if (valued)
      strings_add(&argument->words, words->items[i]);
    if (is_option) {
      char *attached = valued ? mem_format("%s%s", valued, words->items[i]) : mem_string(word);
      ok = sort_option(sorter, argument, attached);
      free(attached);
    } else if (is_nvcc(sorter)) {
      strings_add(&sorter->undecided, word);
    } else {
      add_input(sorter, word);
    }
  }
  return ok;
}

bool command_line_sort(const OptionTable *table, const Strings *words, const char *directory,
                       CommandLine *out, Error *error) {
  Sorter sorter = {.table = table, .directory = directory, .out = out, .error = error};
  bool ok = sort_words(&sorter, words, NULL);
  for (size_t i = 0; i < sorter.undecided.count; i++)
    add_input(&sorter, sorter.undecided.items[i]);
  strings_free(&sorter.undecided);
  free(sorter.language);
  return ok;
}

void command_line_free(CommandLine *line) {
  for (size_t i = 0; i < line->arguments.count; i++) {
    CommandArgument *argument = &line->arguments.items[i];
    strings_free(&argument->words);
    strings_free(&argument->relaxing);
    strings_free(&argument->harmless);
    free(argument->file);
  }
  free(line->arguments.items);
  strings_free(&line->sources);
  strings_free(&line->inputs);
  strings_free(&line->architectures);
  strings_free(&line->device_options);
  strings_free(&line->host_options);
  strings_free(&line->files);
  free(line->output);
  *line = (CommandLine){0};
}
