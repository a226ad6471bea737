// What gpulua-audit.so, which diverts an application's calls, hands to gpulua-rtc.so, which
// answers them. Every function here takes only integers and pointers, so one type fits them all.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  HOOK_CREATE,
  HOOK_DESTROY,
  HOOK_ADD_NAME,
  HOOK_COMPILE,
  HOOK_LOWERED_NAME,
  HOOK_LOG_SIZE,
  HOOK_LOG,
  HOOK_BINARY_SIZE,
  HOOK_BINARY,
  HOOK_PTX_SIZE,
  HOOK_PTX,
  HOOK_IR_SIZE,
  HOOK_LAST_OF_COMPILER = HOOK_IR_SIZE,

  HOOK_LOAD_IMAGE,
  HOOK_LOAD_FILE,
  HOOK_REGISTER,
  HOOK_FIND, // The auditor answers this one itself.

  // These are diverted only under --capture.
  HOOK_FIRST_OF_CAPTURE,
  HOOK_GET_FUNCTION = HOOK_FIRST_OF_CAPTURE,
  HOOK_GET_TWIN, // Another handle for the same kernel or module.
  HOOK_GET_VARIABLE,
  HOOK_LAUNCH,
  HOOK_LAUNCH_COOPERATIVE,
  HOOK_LAUNCH_EX,
} Hook;

// As many as cuLaunchKernel has. Those past a function's own, and the upper half of an int, hold
// anything.
#define CALL_WORDS 11
typedef void *Word;
#define CALL_PARAMETERS                                                                            \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k
typedef intptr_t Function(CALL_PARAMETERS);

// One function of one copy of a vendor's library.
typedef struct {
  Hook hook;
  bool is_hip;
  Function *real;
  const char *library; // Its path, which holds while it is loaded.
} Binding;

typedef struct {
  const Binding *binding;
  Word words[CALL_WORDS];
} Call;

static inline intptr_t call_forward(const Call *call) {
  const Word *w = call->words;
  return call->binding->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10]);
}

static inline int call_int(const Call *call, int index) {
  return (int)(intptr_t)call->words[index];
}

// All that gpulua-rtc.so exports.
__attribute__((visibility("default"))) intptr_t gpulua_answer(const Call *call);
