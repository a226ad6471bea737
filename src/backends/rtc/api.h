// The calls that NVRTC and hiprtc share, declared as in backends/stream/api.h and checked alike.
#pragma once

#include <stddef.h>

typedef void *RtcProgram;

// Each row has our name, NVRTC's, hiprtc's, and the parameters. Every call returns a status.
#define RTC_FUNCTIONS(X)                                                                           \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram,                                               \
    (RtcProgram *, const char *, const char *, int, const char **, const char **))                 \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (RtcProgram *))                            \
  X(add_name, nvrtcAddNameExpression, hiprtcAddNameExpression, (RtcProgram, const char *))         \
  X(compile_program, nvrtcCompileProgram, hiprtcCompileProgram, (RtcProgram, int, const char **))  \
  X(lowered_name, nvrtcGetLoweredName, hiprtcGetLoweredName,                                       \
    (RtcProgram, const char *, const char **))                                                     \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (RtcProgram, size_t *))             \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (RtcProgram, char *))                            \
  X(binary_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (RtcProgram, size_t *))                     \
  X(binary, nvrtcGetCUBIN, hiprtcGetCode, (RtcProgram, char *))

// The same, for what only NVRTC has.
#define NVRTC_FUNCTIONS(X)                                                                         \
  X(listing_size, nvrtcGetPTXSize, , (RtcProgram, size_t *))                                       \
  X(listing, nvrtcGetPTX, , (RtcProgram, char *))                                                  \
  X(version, nvrtcVersion, , (int *, int *))                                                       \
  X(arch_count, nvrtcGetNumSupportedArchs, , (int *))                                              \
  X(archs, nvrtcGetSupportedArchs, , (int *))

#define RTC_OK 0

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RTC_MEMBER(name, cuda, hip, parameters) int(*name) parameters;
// NOLINTEND(bugprone-macro-parentheses)
typedef struct {
  RTC_FUNCTIONS(RTC_MEMBER)
  NVRTC_FUNCTIONS(RTC_MEMBER)
  const char *(*status_name)(int);
} RtcApi;
