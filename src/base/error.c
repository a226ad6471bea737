#include "base/error.h"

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

void error_copy(Error *to, const Error *from) {
  error_free(to);
  *to = (Error){.kind = from->kind,
                .message = mem_string(from->message),
                .rule = mem_string(from->rule),
                .option = mem_string(from->option),
                .file = mem_string(from->file),
                .log = mem_string(from->log),
                .code = mem_string(from->code),
                .line = from->line};
}

void error_move(Error *to, Error *from) {
  error_free(to);
  *to = *from;
  *from = (Error){0};
}

void error_free(Error *error) {
  free(error->message);
  free(error->rule);
  free(error->option);
  free(error->file);
  free(error->log);
  free(error->code);
  *error = (Error){0};
}

const char *error_kind_name(ErrorKind kind) {
  static const char *const names[ERROR_KIND_COUNT] = {
      "none",    "usage", "fp_policy", "compile", "driver",     "unavailable",
      "timeout", "crash", "limit",     "closed",  "interrupted"};
  return names[kind];
}

void error_encode(Text *out, const Error *error) {
  wire_put_u32(out, error->kind);
  wire_put_string(out, error->message ? error->message : "");
  wire_put_optional(out, error->rule);
  wire_put_optional(out, error->option);
  wire_put_optional(out, error->file);
  wire_put_optional(out, error->log);
  wire_put_optional(out, error->code);
  wire_put_u32(out, (uint32_t)error->line);
}

void error_decode(Reader *in, Error *error) {
  error_free(error);
  error->kind = (ErrorKind)wire_get_below(in, ERROR_KIND_COUNT);
  error->message = wire_get_string(in);
  error->rule = wire_get_optional(in);
  error->option = wire_get_optional(in);
  error->file = wire_get_optional(in);
  error->log = wire_get_optional(in);
  error->code = wire_get_optional(in);
  error->line = (int)wire_get_u32(in);
}
