// The state of each rule for a build, and whether its warnings fail it.
#ifndef GPULUA_FPGUARD_VERDICT_H
#define GPULUA_FPGUARD_VERDICT_H

#include "fpguard/evidence.h"

// What one compile found against itself. All zeroes is nothing, and everything is owned.
typedef struct {
  RuleSet unverified;
  Strings warnings;
} Caveats;

// Leaves `rules` unverified and says why, unless the set is empty.
void caveats_add(Caveats *caveats, RuleSet rules, const char *warning);

// What a device says of its f32 arithmetic, and whether it has f64.
typedef struct {
  bool rounds_div_sqrt, has_subnormals, has_inf_nan, has_f64;
} FpAbilities;

RuleSet verdict_unsupported(FpAbilities abilities);
// `caveats` is NULL for a binary that gpulua did not compile.
RuleState verdict_on_rule(const Policy *policy, const FpTarget *target, const Caveats *caveats,
                          Rule rule);
// Fails if there are caveats and the policy says warnings = "error". The error quotes the last of
// `shown`, the build's warnings as the user gets them.
bool verdict_on_caveats(const Policy *policy, const Caveats *caveats, const Strings *shown,
                        Error *error);

#endif
