// What each instruction of the two formats is.
#include "fpguard/audit/audit.h"

#include <fnmatch.h>

// Patterns are fnmatch(3)'s. An opcode gets the bits of every row that takes it.
typedef struct {
  unsigned bits;
  const char *any[10], *but[6];
} Row;

#define PTX_ROUNDED "*.r[nzmp].*"
#define PTX_MOVES "ld*", "st.*", "mov.*", "selp.*"

// From NVIDIA's "Parallel Thread Execution ISA".
static const Row ptx_rows[] = {
    {FACT(FUSED), .any = {"fma.*", "mad.*f32", "mad.*f64"}},
    {FACT(FUSABLE), {"add.*f[136]*", "sub.*f[136]*", "mul.*f[136]*"}, {PTX_ROUNDED}},
    {FACT(APPROXIMATE), .any = {"*.approx.*", "div.full.*"}},
    // An f32 atomic add flushes unless it is on shared memory.
    {FACT(FLUSHING), {"*.ftz.*", "atom.*add.*f32", "red.*add.*f32"}, {"*.shared*"}},
    {FACT(ATOMIC), .any = {"atom.*f[136]*", "red.*f[136]*"}},
    {TRAIT(PLAIN), .any = {"add.*f[36]*", "sub.*f[36]*", "mul.*f[36]*", "fma.*f[36]*"}},
    {TRAIT(OTHER_FLOAT), {"*.f[136]*", "*.bf16*"}, {PTX_MOVES, "neg.*"}},
    {TRAIT(F32_ROUNDING),
     {"add.*f32", "sub.*f32", "mul.*f32", "fma.*f32", "div.*f32", "sqrt.*f32"},
     {"*.approx.*"}},
    {TRAIT(PRODUCT), .any = {"mul.*"}},
    {TRAIT(ROUGH_DIV_SQRT), .any = {"div.full.*", "sqrt.approx.*", "div.approx.*"}},
    {TRAIT(REFINES), .any = {"fma.*"}},
};

// From AMD's instruction set references. The mad and mac forms round twice, but always flush.
static const Row amdgcn_rows[] = {
    {FACT(FUSED), .any = {"[vs]_*fma*", "v_mad_mix*", "v_dot*_f[13]*", "v_wmma_f*"}},
    {FACT(APPROXIMATE), .any = {"v_*rcp_*", "v_*rsq_*", "v_*sqrt_*", "v_*sin_*", "v_*cos_*",
                                "v_exp_*", "v_log_*", "v_s_exp_*", "v_s_log_*"}},
    {FACT(FLUSHING), .any = {"v_ma[cd]_f32*", "v_mad[am]k_f32*", "v_ma[cd]_legacy_f32*"}},
    {FACT(ATOMIC), .any = {"*_atomic_*_f[136]*", "*_atomic_*_bf16", "*_atomic_fm*",
                           "ds_*add*_f[136]*", "ds_m[ia][nx]*_f[36]*"}},
    {TRAIT(PLAIN),
     {"[vs]_*add_f[36]*", "[vs]_*sub*_f[36]*", "[vs]_*mul_f[36]*", "[vs]_*fma*_f[36]*"},
     {"v_div_*", "v_mfma*", "*_mix*"}},
    {TRAIT(OTHER_FLOAT), .any = {"[vs]_*_f[136]*"}},
    {TRAIT(ROUGH_DIV_SQRT), .any = {"v_*sqrt_f32*", "v_*rcp_f32*"}},
    {TRAIT(HALF_DIVIDE), .any = {"v_div_fixup_*f16*"}},
    {TRAIT(REFINES), .any = {"[vs]_*fma*", "v_ma[cd]*_f32*", "v_div_fixup_f[36]*"}},
};

static bool matches(const char *const *patterns, size_t most, const char *opcode) {
  for (size_t i = 0; i < most && patterns[i]; i++)
    if (fnmatch(patterns[i], opcode, 0) == 0)
      return true;
  return false;
}

unsigned audit_classify(ListingFormat format, const char *opcode) {
  const Row *rows = format == LISTING_PTX ? ptx_rows : amdgcn_rows;
  size_t count = format == LISTING_PTX ? COUNT_OF(ptx_rows) : COUNT_OF(amdgcn_rows);
  unsigned bits = 0;
  for (const Row *row = rows; row < rows + count; row++)
    if (matches(row->any, COUNT_OF(row->any), opcode) &&
        !matches(row->but, COUNT_OF(row->but), opcode))
      bits |= row->bits;
  return bits & TRAIT(PLAIN) ? bits & ~TRAIT(OTHER_FLOAT) : bits;
}
