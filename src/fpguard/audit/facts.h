// What each instruction of the two formats is. Private to fpguard.
#ifndef GPULUA_FPGUARD_AUDIT_FACTS_H
#define GPULUA_FPGUARD_AUDIT_FACTS_H

#include "fpguard/audit/audit.h"

// These follow the facts, and only serve to find relaxations.
typedef enum {
  TRAIT_PLAIN = FACT_COUNT, // An add, multiply or multiply-add of f32 or f64.
  TRAIT_OTHER_FLOAT,        // Any other computation on floats.
  TRAIT_F32_ROUNDING,       // f32 arithmetic in PTX that has a flushing form.
  TRAIT_PRODUCT,
  TRAIT_ROUGH_DIV_SQRT, // An f32 estimate that must be refined to be a quotient or a root.
  TRAIT_REFINES,
} Trait;

#define FACT(name) FACT_BIT(FACT_##name)
#define TRAIT(name) FACT_BIT(TRAIT_##name)

// The facts and traits of an opcode, as bits.
unsigned audit_classify(ListingFormat format, const char *opcode);

#endif
