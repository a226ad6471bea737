#include "base/error.h"

#include <string.h>

// No reader gets through more, and each is compared with those before it.
#define MOST_OTHERS 1000

void error_format(Error *error, ErrorKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = mem_vformat(format, arguments);
  va_end(arguments);
  error_free(error);
  *error = (Error){.kind = kind, .message = message};
}

void error_prefix(Error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *prefix = mem_vformat(format, arguments);
  va_end(arguments);
  char *message = mem_format("%s%s", prefix, error->message);
  free(prefix);
  free(error->message);
  error->message = message;
}

static Error copy_one(const Error *from) {
  return (Error){.kind = from->kind,
                 .message = mem_string(from->message),
                 .rule = mem_string(from->rule),
                 .option = mem_string(from->option),
                 .file = mem_string(from->file),
                 .log = mem_string(from->log),
                 .code = mem_string(from->code),
                 .line = from->line,
                 .waivers = from->waivers};
}

void error_copy(Error *to, const Error *from) {
  error_free(to);
  *to = copy_one(from);
  for (size_t i = 0; i < from->others.count; i++)
    *LIST_ADD(&to->others) = copy_one(&from->others.items[i]);
}

void error_move(Error *to, Error *from) {
  error_free(to);
  *to = *from;
  *from = (Error){0};
}

Error *error_at(Error *error, size_t index) {
  return index ? &error->others.items[index - 1] : error;
}

static bool has_message(Error *error, const char *message) {
  for (size_t i = 0; i <= error->others.count; i++)
    if (strcmp(error_at(error, i)->message, message) == 0)
      return true;
  return false;
}

void error_add(Error *error, Error *more) {
  if (error->kind == ERROR_NONE)
    error_move(error, more);
  for (size_t i = 0; more->kind != ERROR_NONE && i <= more->others.count; i++)
    if (error->others.count < MOST_OTHERS && !has_message(error, error_at(more, i)->message))
      *LIST_ADD(&error->others) = copy_one(error_at(more, i));
  error_free(more);
}

void error_free(Error *error) {
  for (size_t i = 0; i <= error->others.count; i++) {
    const Error *each = error_at(error, i);
    free(each->message);
    free(each->rule);
    free(each->option);
    free(each->file);
    free(each->log);
    free(each->code);
  }
  free(error->others.items);
  memset(error, 0, sizeof *error);
}

const char *error_kind_name(ErrorKind kind) {
  static const char *const names[ERROR_KIND_COUNT] = {
      "none",    "usage", "fp_policy", "compile", "driver",     "unavailable",
      "timeout", "crash", "limit",     "closed",  "interrupted"};
  return names[kind];
}

static void encode_one(Text *out, const Error *error) {
  wire_put_u32(out, error->kind);
  wire_put_string(out, error->message ? error->message : "");
  wire_put_optional(out, error->rule);
  wire_put_optional(out, error->option);
  wire_put_optional(out, error->file);
  wire_put_optional(out, error->log);
  wire_put_optional(out, error->code);
  wire_put_u32(out, (uint32_t)error->line);
  wire_put_u32(out, error->waivers);
}

void error_encode(Text *out, const Error *error) {
  encode_one(out, error);
  wire_put_u32(out, (uint32_t)error->others.count);
  for (size_t i = 0; i < error->others.count; i++)
    encode_one(out, &error->others.items[i]);
}

static void decode_one(Reader *in, Error *error) {
  error->kind = (ErrorKind)wire_get_below(in, ERROR_KIND_COUNT);
  error->message = wire_get_string(in);
  error->rule = wire_get_optional(in);
  error->option = wire_get_optional(in);
  error->file = wire_get_optional(in);
  error->log = wire_get_optional(in);
  error->code = wire_get_optional(in);
  error->line = (int)wire_get_u32(in);
  error->waivers = wire_get_u32(in);
}

void error_decode(Reader *in, Error *error) {
  error_free(error);
  decode_one(in, error);
  for (size_t left = wire_get_below(in, MOST_OTHERS + 1); left > 0 && !in->failed; left--)
    decode_one(in, LIST_ADD(&error->others));
}
