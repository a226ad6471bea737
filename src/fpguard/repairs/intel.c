#include "fpguard/repairs/intel.h"

#include <string.h>

#define OPTIONS_VARIABLE "CL_CONFIG_LLVM_OPTIONS"
#define VECTORIZER_VARIABLE "CL_CONFIG_USE_VECTORIZER"

static const char *value_of(const char *variable) {
  const char *value = getenv(variable);
  return value ? value : "";
}

RuleSet intel_rules(const Policy *policy, const FpTarget *target) {
  return target->kind == TOOLCHAIN_INTEL_CPU ? RULE_BIT(RULE_REASSOCIATION) & ~policy->waived : 0;
}

void intel_repair(bool has_loop_option) {
  char *options = mem_format("%s -" INTEL_LOOP_OPTION, value_of(OPTIONS_VARIABLE));
  // A version that lacks the option would exit, so it loses its whole vectoriser.
  setenv(has_loop_option ? OPTIONS_VARIABLE : VECTORIZER_VARIABLE,
         has_loop_option ? options : "False", 1);
  free(options);
}

void intel_check(const Policy *policy, const FpTarget *target, Caveats *caveats) {
  if (!ends_with(value_of(OPTIONS_VARIABLE), " -" INTEL_LOOP_OPTION) &&
      strcmp(value_of(VECTORIZER_VARIABLE), "False") != 0)
    caveats_add(caveats, intel_rules(policy, target),
                "Intel's runtime started with its loop vectoriser on, so it may reorder sums");
}
