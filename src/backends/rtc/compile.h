// One compile by NVRTC or hiprtc, in a worker.
#ifndef GPULUA_BACKENDS_RTC_COMPILE_H
#define GPULUA_BACKENDS_RTC_COMPILE_H

#include "backends/backend.h"
#include "backends/rtc/api.h"
#include "fpguard/screen/log.h"

typedef struct {
  RtcApi api;
  // Fills the symbols from the binary and any listing.
  bool (*read_symbols)(Artifact *artifact, Error *error);
  // The lowered name of name expression number `index`, where the compiler cannot tell. It borrows
  // from the binary, and may be NULL, as may this function.
  const char *(*find_lowered)(const Text *binary, size_t index);
} Rtc;

bool rtc_compile(const Rtc *rtc, const CompileInput *input, Artifact *out, Error *error);

#endif
