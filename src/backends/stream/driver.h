// A vendor's driver and its GPUs, and the one runtime that serves both CUDA and HIP.
#pragma once

#include "backends/library.h"
#include "backends/runtime.h"
#include "backends/stream/api.h"

typedef struct Driver Driver;

// What Device.native points to.
typedef struct {
  const Driver *driver;
  int handle;
  char *name;
  char *arch; // Its own, with any features: "sm_90", "gfx90a:sramecc+:xnack-".
  size_t memory_bytes;
  size_t attributes[ATTRIBUTE_COUNT];
  bool has_clusters;
  _Atomic Handle context; // The primary one. It takes long to make, so once made it stays.
} Gpu;

// What tells one vendor's driver from the other's. Callers free the strings that they get.
typedef struct {
  const char *name; // "CUDA"
  const LibrarySymbol *symbols, *later_symbols;
  size_t symbol_count, later_symbol_count;
  size_t most_items; // Work-items in each dimension of a launch.
  // A function belongs to one context. Under another, its launch runs in its own or is refused.
  bool checks_context;
  int attributes[ATTRIBUTE_COUNT];
  // NULL if the driver has no name for the status.
  const char *(*status_name)(const StreamApi *api, int status);
  char *(*describe_version)(int version);
  // NULL if the driver does not say.
  char *(*gpu_arch)(const StreamApi *api, int handle);
  // NULL for bytes that are no code object.
  char *(*code_arch)(const Text *binary);
  bool (*runs_on)(const char *code_arch, const char *gpu_arch);
} DriverKind;

// One for the process, shared by every session.
struct Driver {
  const DriverKind *kind;
  StreamApi api;
  char *version;
  int version_number; // As the driver gives it.
  LIST(Gpu) gpus;     // Never changes once it has any.
};

// Loads the library and finds the GPUs, unless that is done. Fails with `unavailable`. Outside a
// worker, hold library_lock.
bool driver_start(Driver *driver, const char *library, Error *error);
// Fills the `driver` error for a status, with its name as the code. `action` follows "could not".
bool driver_fail(const Driver *driver, int status, const char *action, Error *error);
static inline bool driver_check(const Driver *driver, int status, const char *action,
                                Error *error) {
  return status == STREAM_OK || driver_fail(driver, status, action, error);
}
// Fails with a `driver` error, which names both architectures, unless the binary runs on `arch`.
bool driver_check_code(const DriverKind *kind, const Text *binary, const char *arch, Error *error);
// Has the first GPU that can run `binary` load it. With no such GPU, none will ever be handed it.
bool driver_trial_load(Driver *driver, const Text *binary, Error *error);

// Makes the GPU's context this thread's, unless it is.
bool gpu_enter(Gpu *gpu, Error *error);
// NULL on failure.
Handle gpu_load(Gpu *gpu, const Text *binary, Error *error);
// Fills the limits of a real device.
void gpu_describe(Gpu *gpu, Device *device);

extern const Runtime stream_runtime;
