// One function of a build, and checked calls of it.
#pragma once

#include "runtime/build.h"
#include "runtime/launch/argument.h"
#include "runtime/launch/range.h"

typedef struct Kernel Kernel;

// A kernel in one module of its build.
typedef struct {
  Loaded *loaded;
  DeviceFunction *function;
  DeviceMemory *offset; // Where its gpu_global_id finds the offset, or NULL. It is borrowed.
} KernelCode;

// A launch: what was asked for, and what call_bind made of it. It borrows all that it refers to.
typedef struct {
  Kernel *kernel;
  RangeFields fields;
  const void *key_addresses[RANGE_KEY_COUNT]; // By which the script's language knows their names.
  bool is_range_bound;   // Whoever changes `fields` clears this. Most loops repeat one range.
  size_t argument_count; // As given, so perhaps more than `arguments` holds.
  Argument *arguments;   // Room for call_capacity.

  Range range;
  size_t asked_shared; // By the range, as opposed to a gpu.shared.
  const KernelCode *code;
  bool is_empty; // It has no work-items.
  Arg *args;
  Element *bits;
  Fit *fits;
} Call;

struct Kernel {
  size_t references;
  Build *build;
  Context *context;
  const Lane *lane;
  const Symbol *symbol;
  Compilation *owner; // The build's, or the instance that has the kernel.
  KernelCode plain;
  KernelCode shifted; // For a back end without offsets. All NULL until it is needed.
  size_t max_group;
  Call call; // For launches that run at once, which then allocate nothing.
};

Kernel *kernel_new(Build *build, const char *name, Error *error);
Kernel *kernel_retain(Kernel *kernel);
void kernel_release(Kernel *kernel);

void call_init(Call *call, Kernel *kernel);
void call_free(Call *call);

// One more than the parameters, for the gpu.shared that may follow them.
static inline size_t call_capacity(const Call *call) {
  return call->kernel->symbol->params.count + 1;
}

// Checks `fields` and the arguments against the kernel and its device. Only a first offset
// on HIP or CUDA makes it call a compiler or a driver.
bool call_bind(Call *call, Error *error);
// The same, for a call that runs later: it also finds now what the driver would refuse then.
bool call_bind_ahead(Call *call, Error *error);
// Queues a call that is bound. `timer` may be NULL, and is left alone if the call is empty.
bool call_run(Call *call, DeviceTimer **timer, Error *error);
