// An application's options are one string, written for a driver.
#include "fpguard/options/options.h"

#include "intercept/opencl/layer.h"

#include <string.h>

#define BLANKS " \t\r\n"

// The size of the character constant at `at`, such as 'a' or '\n', or 0.
static size_t constant_size(const char *at) {
  if (at[0] != '\'' || !at[1] || (at[1] == '\\' && !at[2]))
    return 0;
  size_t end = at[1] == '\\' ? 3 + strspn(at + 3, "0123456789abcdefABCDEF") : 2;
  return at[end] == '\'' ? end + 1 : 0;
}

// Appends the word at `at` as a shell would need it, and gives its end. A shell would turn '1' into
// 1, but drivers keep those quotes.
static const char *add_word(const char *at, Text *line) {
  for (char quote = 0; *at && (quote || !strchr(BLANKS, *at));) {
    size_t size = quote ? 0 : constant_size(at);
    for (size_t i = 0; i < size; i++)
      text_format(line, "\\%c", at[i]);
    if (size == 0) {
      if (quote ? *at == quote : *at == '"' || *at == '\'')
        quote = (char)(quote ? 0 : *at);
      size = *at == '\\' && at[1] && quote != '\'' ? 2 : 1;
      text_add_bytes(line, at, size);
    }
    at += size;
  }
  return at;
}

void layer_add_options(Pairs *request, const char *options) {
  Text line = {0};
  for (const char *at = options; *at;) {
    size_t blanks = strspn(at, BLANKS);
    text_add_bytes(&line, at, blanks);
    at = add_word(at + blanks, &line);
  }
  *LIST_ADD(request) = (Pair){mem_string("options"), text_take(&line)};
}

const GpuluaResult *layer_check_options(const char *options) {
  Pairs request = {0};
  pairs_add(&request, "device", "opencl");
  layer_add_options(&request, options);
  const GpuluaResult *result = intercept_check(&request);
  pairs_free(&request);
  return result;
}

// The words that stay keep the application's own spelling. Those that the policy would add are left
// out, since a device may lack them.
char *layer_screened_options(const char *options) {
  const GpuluaResult *result = layer_check_options(options);
  const char *const *next = result->options;
  bool keeps_all = result->error || !result->warnings[0];
  Text kept = {0};
  for (const char *at = options, *end; *(at += strspn(at, BLANKS)); at = end) {
    Text quoted = {0};
    Strings word = {0};
    Error error = {0};
    end = add_word(at, &quoted);
    options_split(text_string(&quoted), &word, &error);
    bool is_next = *next && word.count == 1 && strcmp(*next, word.items[0]) == 0;
    next += is_next;
    if (keeps_all || is_next)
      text_format(&kept, "%.*s ", (int)(end - at), at);
    error_free(&error);
    strings_free(&word);
    text_free(&quoted);
  }
  gpulua_result_free(result);
  return text_take(&kept);
}
