// One compile by NVRTC or hiprtc, in a worker.
#pragma once

#include "backends/backend.h"
#include "backends/rtc/api.h"
#include "fpguard/screen/log.h"

typedef struct {
  RtcApi api;
  // Fills the symbols from the binary and any listing.
  bool (*read_symbols)(Artifact *artifact, Error *error);
  // The lowered name of name expression number `index`, where the compiler cannot tell. The caller
  // frees it. It may be NULL, as may this function.
  char *(*find_lowered)(const Text *binary, size_t index);
} Rtc;

bool rtc_compile(const Rtc *rtc, const CompileInput *input, Artifact *out, Error *error);
// nvcc and hipcc share these steps of it. Each fails with `usage`. `lowered` may be NULL.
bool rtc_check_expression(const char *expression, Error *error);
bool rtc_check_linked(const Artifact *artifact, Error *error);
bool rtc_name_kernel(Artifact *artifact, const char *lowered, const char *expression, Error *error);
// Gives each mangled symbol its C++ name, such as "ns::k<float, 2>", and its parameters' types
// where they agree with the sizes that the code object gave. Overloads are named with their
// parameters, as in "k(float*)".
void signatures_apply(Artifact *artifact);
// The C++ name of a variable, such as "ns::taps". The caller frees it.
char *signature_variable(const char *lowered);
// The scalar or vector type that the demangler spells so, or SCALAR_NONE.
ScalarType signature_scalar(const char *type, uint32_t *lanes);

void declarations_read(const Strings *texts, const Strings *options, Artifact *artifact);
extern const TypeQuestions rtc_type_questions;
