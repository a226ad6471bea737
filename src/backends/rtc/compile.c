#include "backends/rtc/compile.h"

#include "backends/object.h"

#include <string.h>

static bool check(const RtcApi *api, int status, const Target *target, Error *error) {
  if (status == RTC_OK)
    return true;
  const char *name = api->status_name(status);
  bool users_fault = name && (ends_with(name, "_COMPILATION") || ends_with(name, "_LINKING") ||
                              ends_with(name, "_INVALID_OPTION") || strstr(name, "_NAME_"));
  error_format(error, users_fault ? ERROR_COMPILE : ERROR_DRIVER, "%s failed with %s",
               target->fp.compiler, name ? name : "an unknown error");
  error->code = mem_string(name);
  return false;
}

// The compilers paste an expression into source that the screen has not seen, and into a string.
bool rtc_check_expression(const char *expression, Error *error) {
  bool plain = expression[0] && !strpbrk(expression, "\"\\#;{}\n\r") && !strstr(expression, "//") &&
               !strstr(expression, "/*") && !strstr(expression, "%:") &&
               !strstr(expression, "_Pragma");
  return plain || FAIL(error, ERROR_USAGE, "'%s' is not the name of a kernel", expression);
}

static int fetch(RtcProgram program, int (*get_size)(RtcProgram, size_t *),
                 int (*get)(RtcProgram, char *), Text *out) {
  size_t size = 0;
  int status = get_size(program, &size);
  return status == RTC_OK && size ? get(program, text_extend(out, size)) : status;
}

// NVRTC counts the NUL in the size of a text, and hiprtc does not.
static int fetch_text(RtcProgram program, int (*get_size)(RtcProgram, size_t *),
                      int (*get)(RtcProgram, char *), Text *out) {
  int status = fetch(program, get_size, get, out);
  text_truncate(out, status == RTC_OK ? strlen(text_string(out)) : 0);
  return status;
}

// Both compilers' one call site.
static bool run_compiler(const RtcApi *api, RtcProgram program, const CompileInput *input,
                         Artifact *out, Error *error) {
  const Strings *options = input->options;
  if (!fpguard_verify(input->policy, &input->target->fp, options, error))
    return false;
  int status = api->compile_program(program, (int)options->count, (const char **)options->items);
  fetch_text(program, api->log_size, api->log, &out->log);
  if (status == RTC_OK)
    status = fetch(program, api->binary_size, api->binary, &out->binary);
  if (status == RTC_OK && api->listing)
    status = fetch_text(program, api->listing_size, api->listing, &out->listing);
  return check(api, status, input->target, error);
}

// An option that the policy trusts may do this. A compiler that stops at its own IR gives nothing.
bool rtc_check_linked(const Artifact *artifact, Error *error) {
  bool is_empty = artifact->binary.size == 0 && artifact->listing.size == 0;
  return (!is_empty && !object_is_relocatable(&artifact->binary)) ||
         FAIL(error, ERROR_USAGE, "an option such as -fgpu-rdc or -Xptxas=-c made " UNLINKED_CODE);
}

bool rtc_name_kernel(Artifact *artifact, const char *lowered, const char *expression,
                     Error *error) {
  Symbol *symbol = lowered ? artifact_find_lowered(artifact, lowered) : NULL;
  if (!symbol)
    return FAIL(error, ERROR_USAGE, "'%s' is not a __global__ function", expression);
  free(symbol->name);
  symbol->name = mem_string(expression);
  return true;
}

static bool name_kernel(const Rtc *rtc, RtcProgram program, const Strings *kernels, size_t index,
                        Artifact *out, Error *error) {
  const char *expression = kernels->items[index], *told = NULL;
  char *lowered = rtc->find_lowered ? rtc->find_lowered(&out->binary, index) : NULL;
  if (!lowered && rtc->api.lowered_name(program, expression, &told) == RTC_OK)
    lowered = mem_string(told);
  bool ok = rtc_name_kernel(out, lowered, expression, error);
  free(lowered);
  return ok;
}

bool rtc_compile(const Rtc *rtc, const CompileInput *input, Artifact *out, Error *error) {
  const RtcApi *api = &rtc->api;
  const Strings *kernels = input->kernels;
  RtcProgram program = NULL;
  if (!check(api, api->create(&program, input->source, LOG_MAIN_FILE, 0, NULL, NULL), input->target,
             error))
    return false;
  bool ok = true;
  for (size_t i = 0; ok && i < kernels->count; i++)
    ok = rtc_check_expression(kernels->items[i], error) &&
         check(api, api->add_name(program, kernels->items[i]), input->target, error);
  ok = ok && run_compiler(api, program, input, out, error) && rtc_check_linked(out, error) &&
       rtc->read_symbols(out, error);
  signatures_apply(out);
  for (size_t i = 0; ok && i < kernels->count; i++)
    ok = name_kernel(rtc, program, kernels, i, out, error);
  api->destroy(&program);
  return ok;
}
