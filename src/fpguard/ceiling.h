// A project's policy: the default for every build, and a ceiling on every other policy.
#pragma once

#include "fpguard/policy.h"

#define CEILING_VARIABLE "GPULUA_POLICY"

// All zeroes is no ceiling, with the strict policy as the default. Everything is owned.
typedef struct {
  char *file; // As the user named it.
  Policy policy;
} Ceiling;

// Copies both.
void ceiling_set(Ceiling *ceiling, const char *file, const Policy *policy);
void ceiling_free(Ceiling *ceiling);

// The strict policy, with the refusals that the ceiling would not let it leave out.
Policy ceiling_strict_policy(const Ceiling *ceiling);
// These fail with an `fp_policy` error that names the file.
bool ceiling_admits(const Ceiling *ceiling, const Policy *policy, Error *error);
bool ceiling_admits_binaries(const Ceiling *ceiling, Error *error);
// Takes out of a refusal, and out of its others, the advice that the ceiling would not admit.
void ceiling_amend_advice(const Ceiling *ceiling, Error *error);
