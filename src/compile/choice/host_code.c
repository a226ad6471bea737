#include "compile/choice/host_code.h"

#include "base/file.h"
#include "compile/compilation.h"
#include "fpguard/screen/lexer.h"
#include "fpguard/screen/log.h"

#include <ctype.h>
#include <fnmatch.h>

// Such as cudaMalloc or hipLaunchKernelGGL.
static bool is_runtime_name(const char *word) {
  return (starts_with(word, "cuda") && isupper((unsigned char)word[strlen("cuda")])) ||
         (starts_with(word, "hip") && isupper((unsigned char)word[strlen("hip")]));
}

static bool has_host_code(const char *text) {
  Lexer lexer = lexer_over(text, strlen(text), true);
  for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
    if (starts_with(token.start, "<<<") ||
        ((token_is(&token, "main") || is_runtime_name(token.spelling)) &&
         lexer_accept(&lexer, "(")))
      return true;
  return false;
}

bool host_code_is_plain(const Source *source) {
  for (size_t i = 0; i < source->parts.count; i++)
    if (has_host_code(source->parts.items[i].text))
      return true;
  return false;
}

static bool includes_foreign_header(const char *text) {
  for (const char *at = text; (at = strstr(at, "include"));) {
    at += strlen("include");
    at += strspn(at, " \t<\"");
    if (!starts_with(at, PORTABLE_HEADER))
      return true;
  }
  return false;
}

bool host_code_is_possible(const Source *source) {
  for (size_t i = 0; i < source->parts.count; i++)
    if (includes_foreign_header(source->parts.items[i].text))
      return true;
  return host_code_is_plain(source);
}

// `name` ends at a quote. Those of the C++ library have no extension.
static bool is_host_header(const char *name) {
  char *path = mem_format("/%.*s", (int)strcspn(name, "\"'\n"), name);
  Strings found = {0};
  if (!strpbrk(path, "*?[{")) {
    char *pattern = mem_format("{,/*-linux-*,/c++/*,/../lib/gcc/*/*/include}%s", path);
    file_glob("/usr/include", pattern, &found);
    free(pattern);
  }
  bool is_host = found.count > 0 || !strchr(path, '.');
  strings_free(&found);
  free(path);
  return is_host;
}

// What host code most often takes from the C headers of which gpulua has only the device's part.
static bool is_of_host_library(const char *name) {
  static const char *const names[] = {"FILE", "stderr", "stdout", "fprintf", "snprintf", "sprintf",
                                      "puts", "exit",   "rand",   "atoi",    "calloc",   "getenv"};
  for (size_t i = 0; i < COUNT_OF(names); i++)
    if (starts_with(name, names[i]) && strchr("\"'", name[strlen(names[i])]))
      return true;
  return false;
}

static bool is_about_host_code(const Diagnostic *diagnostic) {
  static const char *const phrases[] = {
      "execution space annotations", "host variable",     "Host variable", "JIT mode",
      "namespace \"std\" has no",    "in namespace 'std'"};
  for (size_t i = 0; i < COUNT_OF(phrases); i++)
    if (diagnostic_mentions(diagnostic, phrases[i]))
      return true;
  char *message = mem_substring(diagnostic->message, (size_t)diagnostic->message_size);
  const char *quote = strpbrk(message, "\"'"), *file = diagnostic->file ? diagnostic->file : "";
  bool lacks_file = strstr(message, "open source file") || strstr(message, "file not found");
  bool is_about =
      (quote && (lacks_file ? is_host_header(quote + 1)
                            : is_runtime_name(quote + 1) || is_of_host_library(quote + 1))) ||
      starts_with(file, "/usr/") || strstr(file, "/include/c++/");
  free(message);
  return is_about;
}

// nvcc and hipcc include much of the C library unasked, and have all of each standard header.
static bool is_about_host_library(const Diagnostic *diagnostic) {
  static const char *const lacks[] = {"identifier \"", "use of undeclared identifier '",
                                      "unknown type name '"};
  static const char names[] = "@(INFINITY|NAN|NULL|HUGE_VAL*|M_[12ELPS]*|RAND_MAX|EXIT_*|CHAR_BIT|"
                              "?(U)@(CHAR|SHRT|INT|LONG|LLONG)*_M@(IN|AX)|u@(short|int|long)|"
                              "?(u)int+([0-9])_t|ssize_t)[\"']*";
  char *message = mem_substring(diagnostic->message, (size_t)diagnostic->message_size);
  bool is_about = fnmatch("@(class \"std::*has no member|no member named*in 'std::)*", message,
                          FNM_EXTMATCH) == 0;
  for (size_t i = 0; i < COUNT_OF(lacks); i++)
    is_about |= starts_with(message, lacks[i]) &&
                fnmatch(names, message + strlen(lacks[i]), FNM_EXTMATCH) == 0;
  free(message);
  return is_about;
}

static bool has_error(const char *log, bool (*matches)(const Diagnostic *)) {
  Diagnostic diagnostic;
  while (log_next(&log, &diagnostic))
    if (diagnostic.is_error && matches(&diagnostic))
      return true;
  return false;
}

bool host_code_is_in_log(const char *log) {
  return has_error(log, is_about_host_code);
}

bool host_library_is_in_log(const char *log) {
  return has_error(log, is_about_host_library);
}
