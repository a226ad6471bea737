#include "backends/opencl/intel.h"

#include "backends/elf.h"
#include "backends/opencl/opencl.h"

#include <string.h>

#define OPTIONS_VARIABLE "CL_CONFIG_LLVM_OPTIONS"
// It stops only the vectorising of loops, and leaves that of work-items.
#define NO_LOOP_VECTORS "disable-auto-vec-dir-insert"

bool intel_is_cpu_runtime(const Device *device) {
  return starts_with(device->target.fp.compiler, "Intel") && strcmp(device->type, "cpu") == 0;
}

void intel_prepare(const Device *device, const Policy *policy) {
  static bool prepared;
  bool wanted =
      !prepared && intel_is_cpu_runtime(device) && !(policy->waived & RULE_BIT(RULE_REASSOCIATION));
  prepared = true;
  if (!wanted)
    return;
  // A version that lacks the option would exit, so it loses its whole vectoriser.
  const char *library = opencl_driver_library(opencl_device_id(device));
  if (!library || !elf_has_string(library, NO_LOOP_VECTORS)) {
    setenv("CL_CONFIG_USE_VECTORIZER", "False", 1);
    return;
  }
  const char *others = getenv(OPTIONS_VARIABLE);
  char *options = mem_format("%s -" NO_LOOP_VECTORS, others ? others : "");
  setenv(OPTIONS_VARIABLE, options, 1);
  free(options);
}
