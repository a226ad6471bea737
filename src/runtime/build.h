// One program compiled for one device. What a build reports never changes.
#ifndef GPULUA_RUNTIME_BUILD_H
#define GPULUA_RUNTIME_BUILD_H

#include "cache/cache.h"
#include "runtime/program.h"

typedef enum {
  RULE_ENFORCED,
  RULE_WAIVED,
  RULE_UNSUPPORTED,
  RULE_UNVERIFIED,
} RuleState;

// Everything that a compile depends on but the files on disk. Never changed once screened.
typedef struct {
  Policy policy;
  Screening screening;
  Unit unit;
  double timeout;
  bool use_cache;
} BuildInputs;

typedef struct Build Build;

struct Build {
  size_t references;
  Program *program;
  size_t lane;
  const Device *device;
  BuildInputs *inputs;
  bool is_instance; // It borrows `inputs` from the build that holds it.
  Strings kernels;  // C++ name expressions.
  CacheRequest request;

  // The result. File names in `log` and `warnings` are the user's.
  Artifact *artifact;
  Manifest manifest;
  bool cached; // False if the cache is off, or cannot hold this build.
  CacheLevel level;
  Digest key;
  char *log;
  Strings warnings;
  Strings miss_reasons;

  // Made when first needed.
  DeviceModule *module;
  Artifact *reloaded;      // The fresh compile that took the place of a refused binary.
  LIST(Build *) instances; // The same inputs compiled for one name expression each.
};

// What a script asks of a build. All zeroes but `policy` gives the defaults.
typedef struct {
  const Policy *policy;
  Strings options, kernels;
  Source overrides;      // Defines and headers that replace the program's.
  Pairs builtin_headers; // gpulua's own.
  double timeout;
} BuildOrder;

void build_order_free(BuildOrder *order);

// The steps before the cache: reads the program's files, screens the order and makes the key. A
// failure is recorded in the program. Otherwise the build has no result until builds_complete.
Build *build_prepare(Program *program, size_t lane, const BuildOrder *order, Error *error);
// For those who fill a build themselves: one with no result, that takes over `inputs` unless it is
// an instance. Call build_seal once `kernels` is complete.
Build *build_new(Program *program, size_t lane, BuildInputs *inputs, bool is_instance);
void build_seal(Build *build);
// Gives the build its result. Takes over `artifact` and `manifest`.
void build_settle(Build *build, Artifact *artifact, Manifest *manifest, CacheLevel level);

Build *build_retain(Build *build);
void build_release(Build *build);

// Roughly the bytes that a finished build keeps.
size_t build_footprint(const Build *build);

RuleState build_rule_state(const Build *build, Rule rule);
bool build_is_conformant(const Build *build);

// Where to find one kernel. Both pointers hold while the build lives.
typedef struct {
  const Symbol *symbol;
  DeviceModule *module; // Loaded on the queue of the build's lane.
} KernelCode;

// Loads the binary at first use, and compiles again if the driver refuses it. On HIP and CUDA, a
// name expression that the build lacks is instantiated through the cache.
bool build_kernel_code(Build *build, const char *name, KernelCode *code, Error *error);
// The first half of that, which needs no device. The symbol holds while the build lives, and
// `owner` is set to the borrowed build whose binary has it: `build` or one of its instances.
const Symbol *build_find_symbol(Build *build, const char *name, Build **owner, Error *error);

// Appends AMD machine code or PTX, or fails with `unavailable` where the driver offers neither.
bool build_disassemble(const Build *build, Text *listing, Error *error);

#endif
