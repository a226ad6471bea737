// The operations that run code on a device. They are called in the script's process, from one
// thread, with arguments that runtime/ has checked. Work on one queue runs in order.
//
// Handles are the back end's own. The caller releases each once, and before its queue. None of
// these operations waits for a kernel: runtime/queue.h does that, for every back end.
#pragma once

#include "backends/backend.h"

typedef struct DeviceQueue DeviceQueue;
typedef struct DeviceModule DeviceModule;
typedef struct DeviceFunction DeviceFunction;
typedef struct DeviceMemory DeviceMemory;
typedef struct DeviceTimer DeviceTimer;
typedef struct DeviceGraph DeviceGraph;
typedef struct DeviceObject DeviceObject; // An image or a sampler.

// Appends what Compiler.generate gives. It appends nothing if no worker can run, and the driver
// must generate the code itself.
typedef struct {
  bool (*get)(const void *owner, const CodeRequest *request, Text *code, Error *error);
  const void *owner;
} CodeSource;

// Everything is borrowed. The artifact and `code` last for as long as the module is launched.
typedef struct {
  const Artifact *artifact;
  // What it was compiled under, for a driver that takes options again when it loads.
  const Policy *policy;
  const Strings *options;
  const Pairs *environment; // The variables that the compiler obeyed.
  const Digest *key;        // The build's.
  CodeSource code;
  // If not NULL, this is compiled in the place of the binary. See Backend.loads_source.
  const char *source;
} LoadInput;

typedef enum {
  ARG_VALUE,  // `value` points to `size` bytes.
  ARG_MEMORY, // `memory`, which is NULL for a null pointer.
  ARG_LOCAL,  // `size` bytes of OpenCL local memory.
  ARG_OBJECT, // `object`
} ArgKind;

typedef struct {
  ArgKind kind;
  size_t size;
  union {
    const void *value;
    DeviceMemory *memory;
    DeviceObject *object;
  };
} Arg;

typedef struct {
  unsigned dimensions;
  bool is_cooperative; // All of its groups run at once.
  bool has_offset;     // Whether `offset` is not all 0.
  size_t global[3];    // In work-items, and 1 in unused dimensions.
  size_t group[3];     // Divides `global`. All 0 lets the back end choose a size that does.
  size_t shared_bytes; // Dynamic shared memory, on HIP and CUDA.
  size_t cluster[3];   // In groups. It divides their count, or is all 0.
  size_t offset[3];    // Added to each global id.
} Range;

// A __constant__ or __device__ variable of a binary.
typedef struct {
  char *name, *lowered; // As in Symbol.
  size_t size;
  bool is_writable;   // By kernels, as far as the binary tells.
  bool holds_address; // It starts with one, which is right only in its own module.
} Variable;

typedef LIST(Variable) Variables;

typedef struct {
  unsigned dimensions;
  size_t width, height, depth; // 1 in unused dimensions.
  unsigned channels;           // 1, 2 or 4
  ScalarType scalar;
  bool normalized; // Kernels read 8- and 16-bit integers as floats.
} ImageFormat;

typedef enum {
  ADDRESS_NONE,
  ADDRESS_CLAMP_TO_EDGE,
  ADDRESS_CLAMP,
  ADDRESS_REPEAT,
  ADDRESS_MIRRORED_REPEAT,
} Addressing;

typedef struct {
  Addressing addressing;
  bool normalized, linear;
} SamplerSettings;

typedef enum {
  WORK_DONE,
  WORK_BUSY,
  WORK_FAILED,
} WorkState;

// Called only while the queue is idle, right after `poll` or `is_idle` if the back end has that.
typedef void Release(DeviceQueue *queue, void *handle);

// A `timer` argument may be NULL. If it is not, it receives a handle that times the operation.
struct Runtime {
  // Whether local memory is passed as ARG_LOCAL, as in OpenCL, and not in Range.shared_bytes.
  bool has_local_arguments;
  bool has_offsets; // Otherwise `launch` ignores Range.offset, and runtime/ passes it on.
  // The host waits once this many commands are pending, or this much memory waits to be released.
  size_t most_pending, most_retired_bytes;
  // How long closing waits for work whose results nobody can read any more.
  double close_seconds;
  bool winds_down_at_exit; // Open queues get that wait when the process exits, too.

  DeviceQueue *(*open)(const Device *device, Error *error);
  // Whether the timer's operation has ended, or all work if that is NULL. It takes a millisecond at
  // most. `is_first` starts a wait, during which nothing else is called.
  WorkState (*poll)(DeviceQueue *queue, DeviceTimer *timer, bool is_first, Error *error);
  // NULL if the driver cannot tell without being given a command.
  bool (*is_idle)(DeviceQueue *queue);
  void (*close)(DeviceQueue *queue); // It is idle.

  DeviceModule *(*load)(DeviceQueue *queue, const LoadInput *input, Error *error);
  Release *unload;
  // Sets `max_group` to the most work-items that a group of this function may have. `symbol`
  // outlives the function, which is released before its module.
  DeviceFunction *(*find_function)(DeviceQueue *queue, DeviceModule *module, const Symbol *symbol,
                                   size_t *max_group, Error *error);
  Release *release_function;
  // Takes one Arg for each of the symbol's parameters. Without a timer it allocates nothing,
  // unless it has to wait for its CodeSource.
  bool (*launch)(DeviceQueue *queue, DeviceFunction *function, const Range *range, const Arg *args,
                 DeviceTimer **timer, Error *error);
  // Or NULL, as it must be if `most_pending` is a limit. Queues the function's last launch again,
  // with what its values hold now. If it gives false, nothing was queued and `launch` must do it.
  bool (*repeat)(DeviceQueue *queue, DeviceFunction *function);
  // Fails where `launch` would for a reason that only the driver knows, and runs nothing. The
  // handles in `args` may all be NULL. The range is not empty.
  bool (*check_launch)(DeviceQueue *queue, DeviceFunction *function, const Range *range,
                       const Arg *args, Error *error);

  // NULL in a back end whose programs have no variables. The caller frees the list and its names.
  void (*list_variables)(const Artifact *artifact, Variables *out);
  // False only if neither the kernel nor any function that it might call reads the variable.
  bool (*may_read)(const Artifact *artifact, const Symbol *kernel, const Variable *variable);
  // Release it with release_memory, before the module.
  DeviceMemory *(*find_variable)(DeviceQueue *queue, DeviceModule *module, const Variable *variable,
                                 Error *error);

  // Sizes are in bytes and never 0. New memory is not cleared.
  DeviceMemory *(*allocate)(DeviceQueue *queue, size_t size, Error *error);
  // Part of memory that came from `allocate` or `find_variable`, to pass to a kernel. It is
  // released first.
  DeviceMemory *(*slice)(DeviceQueue *queue, DeviceMemory *whole, size_t offset, size_t size,
                         Error *error);
  Release *release_memory;
  // What a kernel sees as its address. NULL where a struct cannot hold a pointer.
  uint64_t (*address)(const DeviceMemory *memory);
  // These two start on an idle queue, and return once `host` is free for the caller to use.
  bool (*write)(DeviceQueue *queue, DeviceMemory *to, size_t offset, const void *host, size_t size,
                Error *error);
  bool (*read)(DeviceQueue *queue, DeviceMemory *from, size_t offset, void *host, size_t size,
               Error *error);
  // The ranges do not overlap.
  bool (*copy)(DeviceQueue *queue, DeviceMemory *to, size_t to_offset, DeviceMemory *from,
               size_t from_offset, size_t size, DeviceTimer **timer, Error *error);
  // `pattern_size` is 1, 2, 4, 8 or 16, and divides `offset` and `size`.
  bool (*fill)(DeviceQueue *queue, DeviceMemory *to, size_t offset, size_t size,
               const void *pattern, size_t pattern_size, DeviceTimer **timer, Error *error);
  // Page-locked host memory, which transfers at the full speed of the bus. The queue is idle.
  // Release the handle with release_memory.
  DeviceMemory *(*allocate_pinned)(DeviceQueue *queue, size_t size, void **host, Error *error);

  // Called once, after `poll` has seen the operation end. `start` counts seconds from a moment that
  // is fixed for the queue.
  bool (*read_timer)(DeviceQueue *queue, DeviceTimer *timer, double *start, double *seconds,
                     Error *error);
  void (*release_timer)(DeviceQueue *queue, DeviceTimer *timer);

  // NULL in a back end without graphs. Between the first two calls, untimed launches, copies and
  // fills are recorded and not run. end_graph is called even if one of them failed.
  bool (*begin_graph)(DeviceQueue *queue, Error *error);
  DeviceGraph *(*end_graph)(DeviceQueue *queue, Error *error);
  bool (*replay_graph)(DeviceQueue *queue, DeviceGraph *graph, Error *error);
  Release *release_graph;

  // NULL in a back end without images. Pixels are packed row after row, and are
  // transferred on an idle queue.
  DeviceObject *(*make_image)(DeviceQueue *queue, const ImageFormat *format, Error *error);
  bool (*write_image)(DeviceQueue *queue, DeviceObject *image, const void *host, Error *error);
  bool (*read_image)(DeviceQueue *queue, DeviceObject *image, void *host, Error *error);
  DeviceObject *(*make_sampler)(DeviceQueue *queue, const SamplerSettings *settings, Error *error);
  Release *release_object;
};
