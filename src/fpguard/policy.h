// Which rules a build must keep, and what happens to whatever would relax one.
#pragma once

#include "fpguard/rules.h"

// Raise this when fpguard/math/ changes what a compile gives, or what is found in it. The text of
// the device code needs no number, since a manifest has its digest.
#define REPRODUCIBLE_REVISION "2"

// All zeroes is the strict default. Everything is owned.
typedef struct {
  RuleSet waived;
  char *reason;
  bool override; // Drop relaxing options and cancel relaxing pragmas, with a warning each.
  bool refuse_intrinsics;
  bool warnings_are_errors;
  bool reproducible; // Math functions are gpulua's, and a build says what can still differ.
  Strings trusted;   // Unknown options that the user vouches for.
  bool allows_binaries, allows_experiments; // These count only in a project's policy.
  bool for_experiment; // Its waivers may pass a ceiling that allows experiments.
} Policy;

// Fails with a `usage` error if it waives a rule and gives no reason.
bool policy_check_reason(const Policy *policy, Error *error);
// Appends a warning about `rules`, or fails with it if the policy says warnings = "error". Takes
// over `message`.
bool policy_warn(const Policy *policy, RuleSet rules, char *message, Strings *warnings,
                 Error *error);
// Appends, as labelled facts, the parts of a policy that can change what a compile gives.
void policy_describe(const Policy *policy, Facts *facts);
void policy_copy(Policy *to, const Policy *from);
void policy_encode(Text *out, const Policy *policy);
void policy_decode(Reader *in, Policy *policy);
void policy_free(Policy *policy);
