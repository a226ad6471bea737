// What a kernel's machine code does to floating-point values. Facts are kept apart from
// relaxations, since a correct divide holds fused and approximate instructions too.
#pragma once

#include "fpguard/audit/listing.h"
#include "fpguard/rules.h"
#include "fpguard/screen/intrinsics.h"

typedef enum {
  FACT_FUSED,       // Rounds a product and a sum as one.
  FACT_FUSABLE,     // PTX without a rounding mode, which its assembler is free to fuse.
  FACT_APPROXIMATE, // Is not correctly rounded.
  FACT_FLUSHING,    // Treats subnormals as zero, whatever the kernel's mode.
  FACT_ATOMIC,      // A hardware atomic on floats.
  FACT_COUNT,
} Fact;

#define FACT_BIT(fact) (1U << (fact))

// These follow the facts, and only serve to find relaxations.
typedef enum {
  TRAIT_PLAIN = FACT_COUNT, // An add, multiply or multiply-add of f32 or f64.
  TRAIT_OTHER_FLOAT,        // Any other computation on floats.
  TRAIT_F32_ROUNDING,       // f32 arithmetic in PTX that has a flushing form.
  TRAIT_PRODUCT,
  TRAIT_ROUGH_DIV_SQRT, // An f32 estimate that must be refined to be a quotient or a root.
  TRAIT_REFINES,
  TRAIT_HALF_DIVIDE, // The last step of an f16 divide that comes from an estimate.
} Trait;

#define FACT(name) FACT_BIT(FACT_##name)
#define TRAIT(name) FACT_BIT(TRAIT_##name)

// The facts and traits of an opcode, as bits.
unsigned audit_classify(ListingFormat format, const char *opcode);

typedef struct {
  const char *opcode;
  size_t count;
  unsigned facts;
} Tally;

// Code that a compiler which kept the rule would not have made from this source.
typedef struct {
  Rule rule;
  const char *instruction;
  const char *reason; // A clause that follows the instruction's name.
} Relaxation;

// What the source may have asked for itself.
typedef struct {
  bool fuses, approximates;
  // Its inline assembly may relax a rule without saying so. Otherwise, what inline assembly does is
  // the choice of its author, who is often the toolchain's vendor.
  bool has_doubtful_assembly;
} AuditSource;

// `intrinsics` is NULL for a binary whose source is not known.
AuditSource audit_source(const Intrinsics *intrinsics, bool library_fuses);

// All zeroes is empty. Strings are borrowed from the listing, or static.
typedef struct {
  LIST(Tally) tallies; // Each opcode once, sorted.
  LIST(Relaxation) relaxations;
  bool flushes_f32; // The kernel's ordinary f32 arithmetic flushes subnormals.
} Audit;

// Covers the kernel, which is one of the listing's functions, and all that it calls.
void audit_kernel(const Listing *listing, const ListedFunction *kernel, AuditSource source,
                  Audit *out);
void audit_free(Audit *audit);
