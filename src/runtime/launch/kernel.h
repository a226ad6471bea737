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
  // call_bind has passed. Whoever changes anything above clears this, or uses call_note_number.
  bool is_bound;
  // For the reader: the handle that gave each argument, or NULL, and when that was so.
  const void **sources;
  size_t sources_as_of;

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
  bool can_repeat; // The last that `plain` saw was a launch of `call`.
  Call call;       // For launches that run at once, which then allocate nothing.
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
// After a number has replaced a number. A call that was bound stays so, if the new one fits.
static inline void call_note_number(Call *call, size_t position) {
  Number number = call->arguments[position].number;
  if (call->is_bound && !element_encode(call->fits[position].number, number, &call->bits[position]))
    call->is_bound = false;
}
// As call_bind, for a call that runs later: it also finds now what the driver would refuse then.
bool call_bind_ahead(Call *call, Error *error);
// Queues a call that is bound. `timer` may be NULL, and is left alone if the call is empty.
bool call_run(Call *call, DeviceTimer **timer, Error *error);
// Queues the kernel's own call, untimed, if only numbers have changed since it last ran. If it
// gives false, nothing has happened.
static inline bool kernel_repeat(const Kernel *kernel) {
  const Lane *lane = kernel->lane;
  return kernel->can_repeat && kernel->call.is_bound && kernel->build->shared.count == 0 &&
         lane->runtime->repeat(lane->queue->handle, kernel->plain.function);
}
