// What the files of gpulua-rtc.so share. Each answer_* function gives the call's status.
#pragma once

#include "intercept/intercept.h"
#include "intercept/rtc/call.h"

// The numbers are the same in NVRTC and hiprtc.
enum {
  STATUS_OK = 0,
  STATUS_INVALID_INPUT = 3,
  STATUS_INVALID_OPTION = 5,
  STATUS_COMPILATION = 6,
  STATUS_NAME_TOO_LATE = 8,
  STATUS_NAME_TOO_EARLY = 9,
  STATUS_NAME_NOT_VALID = 10,
};

// What the application has said of a program, and what its compile gave. Everything is owned.
typedef struct {
  void *handle; // The compiler's own, which has the same source and name expressions.
  char *name, *source;
  Pairs headers;
  Strings expressions;

  bool is_ours; // gpulua has compiled or refused it. Otherwise the compiler answers for it.
  bool is_built;
  Text log, binary, ptx;
  Pairs lowered;
} Program;

int answer_compiler(const Call *call);
int answer_compile(const Call *call, Program *program);
void program_clear_result(Program *program);

// Beside a binary, intercept_remember keeps its request, and then these.
#define KEPT_DIGEST "digest"
#define KEPT_KERNEL "lowered:"

intptr_t answer_load(const Call *call);
// The size of a cubin, a code object or PTX, which the drivers take without one. 0 for a fat
// binary.
size_t image_size(const char *image);

// Under --capture, notes which program a module has. `kept` is empty if gpulua did not build it.
void handles_add_module(void *handle, const Pairs *kept);
int answer_handle(const Call *call);

typedef struct {
  Pairs kept;
  _Atomic bool shares_variables; // The application has asked for the address of one.
} Module;

// Whether it is a kernel that gpulua built. `kernel` is its entry among the module's `kept`, and
// both last as long as the process.
bool handles_find_kernel(const void *handle, const Module **module, const Pair **kernel);

int answer_launch(const Call *call);

// Guards the lists of these files, also across a fork. Nothing slow happens under it.
void hooks_lock(void);
void hooks_unlock(void);
