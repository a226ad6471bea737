// A back end: how to find its devices, compile for them and run on them. Nothing outside
// backends/ knows a vendor's interface.
#pragma once

#include "base/digest.h"
#include "compile/artifact/artifact.h"
#include "compile/source/hashes.h"
#include "fpguard/options/options.h"
#include "fpguard/screen/source_screen.h"

typedef struct Backend Backend;
typedef struct Installation Installation;
typedef struct OfflineCompiler OfflineCompiler;
typedef struct Runtime Runtime;
typedef struct Toolchain Toolchain;
typedef struct ToolchainSearch ToolchainSearch;

// What a worker needs to find the same compiler and device as its parent. Strings are borrowed.
typedef struct {
  const Backend *backend;
  const char *locator; // The back end's own: OpenCL's device number, or a library's path.
  // The paths of nvcc and its host compiler, or of hipcc and its Clang; otherwise NULL.
  const char *program, *companion;
  FpTarget fp;
  // Rules that a worker keeps or waives for life, so that it serves only one kind of job.
  RuleSet fixed_at_start;
} Target;

// A real device, or an architecture to compile for. It owns its strings, those of `target` too.
// An inventory makes each once, so pointers to it need no counting and can be compared.
typedef struct {
  Target target;
  char *id; // "opencl:0", "cuda:0", or "hip:gfx90a"
  char *name, *vendor, *driver;
  char *toolchain;  // For people, such as "PoCL 3.1" or "NVRTC 13.0".
  const char *type; // "gpu", "cpu", "accelerator", or "target" if nothing can run on it.
  // Labelled facts that tell this compiler and target from any that could give other code. For a
  // compiler that needs no GPU, they say nothing of the GPU but its architecture.
  Pairs identity;
  // The toolchain's include directories. Keys count them, so a back end always gives the same
  // number, whether or not they exist.
  Strings system_dirs;
  Pairs system_headers; // Stand-ins for headers that the compiler has built in.
  bool arch_unchecked;  // Only a worker can tell whether the toolchain has this architecture.

  // The rest is zero for a compile-only target.
  uint64_t memory_bytes, max_buffer_bytes, shared_bytes;
  size_t max_group, max_group_sizes[3];
  uint32_t compute_units;
  uint32_t slice_alignment; // In bytes, of a slice that is passed to a kernel.
  bool has_f16, has_f64, has_images, has_cooperative, has_clusters;
  void *native; // The back end's own.
} Device;

typedef LIST(const Device *) Devices;

// The toolchains and devices that one session has found, which it owns. Set `hashes` and zero the
// rest. Calls on one inventory must not overlap, but calls on two may.
typedef struct {
  Hashes *hashes; // Borrowed, for the libraries that have no build ID.
  Devices opencl;
  LIST(Toolchain *) toolchains;       // hiprtc and NVRTC, each with its devices.
  LIST(Installation *) installations; // The same for hipcc and nvcc.
} Inventory;

void inventory_free(Inventory *inventory);

// Gives the path that another process must use in the place of `path`, or NULL if it is absent.
typedef const char *Watcher(pid_t asker, const char *path);

// Everything is borrowed.
typedef struct {
  const Target *target;
  const Policy *policy;
  const char *source;
  const Strings *options; // Complete: the back end passes them through fpguard_verify unchanged.
  const Strings *kernels; // C++ name expressions to instantiate.
  Watcher *watch;         // For a compiler that is a program.
} CompileInput;

// For a driver that generates code only at a launch: what one launch needs. Everything is borrowed.
typedef struct {
  Digest program; // With `kernel` and `variant`, it covers all that the code depends on.
  const Text *binary;
  const char *kernel, *variant; // The back end's own names.
} CodeRequest;

// Drivers do not tell what a typedef stands for, so a worker compiles the program once more with
// questions after it. That compile fails, and the answers are in its errors.
typedef struct {
  // Appends a question about each unresolved type to `source`, and what it is about to `subjects`.
  void (*ask)(const Artifact *artifact, Strings *subjects, Text *source);
  // Resolves the parameters whose answers are in `log`, and leaves the rest.
  void (*read_answers)(const char *log, const Strings *subjects, Artifact *artifact);
  // Resolves those that the program's texts spell plainly, with no compile. May be NULL.
  void (*read_declarations)(const Strings *texts, const Strings *options, Artifact *artifact);
  // An option that saves time by leaving the built-in functions undeclared, or NULL. May be NULL.
  const char *(*without_builtins)(const Target *target);
} TypeQuestions;

// These run only in workers, since compilers crash, exit and clash with each other.
typedef struct {
  // NAME=VALUE, set before anything is loaded, so that no cache of the compiler's own hides what it
  // reads. The list ends with NULL. TMPDIR is set already, and is the compiler's alone.
  const char *const *variables;
  // Fills the binary, listing, log and symbols of `out`. After a `compile` error, only the log.
  bool (*compile)(const CompileInput *input, Artifact *out, Error *error);
  const TypeQuestions *type_questions;
  // Appends the code for a request, in the back end's own form. Of `input` it reads the target, the
  // policy and the options. NULL in a back end that never asks its CodeSource.
  bool (*generate)(const CompileInput *input, const CodeRequest *request, Text *code, Error *error);
  // Fills the symbols of `foreign`, which has only a binary, or says why it cannot be used.
  bool (*trial_load)(const Target *target, Artifact *foreign, Error *error);
  // Whether the toolchain has the target's architecture. It appends all that it has to `known`, or
  // fills `error` if it cannot tell. May be NULL.
  bool (*has_arch)(const Target *target, Strings *known, Error *error);
  // NULL where any listing is in the artifact already.
  bool (*disassemble)(const Target *target, const Text *binary, Text *listing, Error *error);
} Compiler;

struct Backend {
  const char *name;
  const char *extension;   // Of its kernel files, without the dot.
  const char *sample_arch; // One that every version of its compiler has; NULL without `for_arch`.
  const OptionTable *option_table;
  FrontEnd front_end;
  // Whether the runtime can compile source itself, for a driver that gives or takes no binary.
  bool loads_source;
  const ToolchainSearch *search; // NULL where the compiler comes with the driver.

  // Whether it can compile here. If not, an `unavailable` error says why and what to install.
  bool (*available)(const Backend *self, Inventory *inventory, Error *error);
  // Appends the real devices. When there are none, it fills an `unavailable` error.
  bool (*list_devices)(const Backend *self, Inventory *inventory, Devices *out, Error *error);
  // A device that compiles for `arch`: `real` with another architecture, or, if that is NULL, a
  // compile-only target. NULL in a back end that cannot choose.
  const Device *(*for_arch)(const Backend *self, Inventory *inventory, const char *arch,
                            const Device *real, Error *error);
  const Compiler *compiler;
  const OfflineCompiler *offline; // For files with host code. May be NULL.
  const Runtime *runtime;
};

// The back end's own compiler, or its offline one.
const Compiler *target_compiler(const Target *target);

extern const Backend opencl_backend, hip_backend, cuda_backend;
// All of them, and then NULL.
extern const Backend *const backends[];
// Fails with a `usage` error that lists the names.
const Backend *backend_named(const char *name, Error *error);
