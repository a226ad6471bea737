// One program compiled for one device. What a build reports never changes.
#ifndef GPULUA_CORE_BUILD_H
#define GPULUA_CORE_BUILD_H

#include "cache/cache.h"
#include "core/program.h"

typedef enum {
  RULE_ENFORCED,
  RULE_WAIVED,
  RULE_UNSUPPORTED,
  RULE_UNVERIFIED,
} RuleState;

typedef struct Build Build;

struct Build {
  size_t references;
  Program *program;
  size_t lane;
  const Device *device;

  // The inputs, kept so that the same compile can be done again.
  Policy policy;
  Screening screening;
  Unit unit;
  Strings kernels;
  double timeout;
  bool use_cache;
  CacheRequest request;

  // The result. File names in `log` and `warnings` are the user's.
  Artifact *artifact;
  Manifest manifest;
  CacheLevel level;
  Digest key;
  char *log;
  Strings warnings;
  Strings miss_reasons;

  // Made when first needed.
  DeviceModule *module;
  Artifact *reloaded;      // The fresh compile that took the place of a refused binary.
  LIST(Build *) instances; // The same inputs compiled with one more name expression each.
};

Build *build_retain(Build *build);
void build_release(Build *build);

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
