#include "fpguard/repairs/amd.h"

#include "fpguard/audit/listing.h"
#include "fpguard/repairs/amd_encoding.h"
#include "fpguard/repairs/amd_ir.h"

#include <string.h>

typedef struct {
  Rule rule;
  const char *opcodes[3]; // How those that show the fault begin. Ends with NULL.
  // An intrinsic that asks for such an instruction. Where the IR calls it, they may stay.
  const char *asked_by;
  void (*edit)(Text *ir, const Policy *policy);
  const char *what, *advice;
  const char *compiler; // The only one that has the fault, as a code object names it; or NULL.
} Fault;

// AMD promises only 0.51 ULP for its f16 reciprocal and root.
static const Fault faults[] = {
    {RULE_CONTRACTION,
     {"v_fma_mixlo_f16", "v_fma_mixhi_f16"},
     .edit = amd_ir_fence_narrowings,
     .what =
         "narrows to f16 with v_fma_mixlo_f16 or v_fma_mixhi_f16, which skip the rounding to f32",
     .advice = "put the f32 result in a volatile variable before narrowing it"},
    {RULE_DIV_SQRT,
     {"v_div_fixup_f16"},
     .edit = amd_ir_widen_divides,
     .what = "divides f16 values with v_rcp_f32 and v_div_fixup_f16, which can miss the last bit",
     .advice = "divide in f32, and put the quotient in a volatile variable before narrowing it"},
    {RULE_DIV_SQRT,
     {"v_rcp_f16", "v_s_rcp_f16"},
     .asked_by = "@llvm.amdgcn.rcp.f16(",
     .edit = amd_ir_widen_divides,
     .what = "takes f16 reciprocals with v_rcp_f16 or the like, which are approximate",
     .advice = "divide in f32, and put the quotient in a volatile variable before narrowing it"},
    {RULE_DIV_SQRT,
     {"v_sqrt_f16", "v_s_sqrt_f16"},
     .asked_by = "@llvm.amdgcn.sqrt.f16(",
     .edit = amd_ir_widen_roots,
     .what = "takes f16 roots with v_sqrt_f16 or the like, which are approximate",
     .advice = "take the root in f32"},
    {RULE_DIV_SQRT,
     {"v_rsq_f16"},
     .asked_by = "@llvm.amdgcn.rsq.f16(",
     .edit = amd_ir_widen_roots,
     .what = "divides by an f16 root with v_rsq_f16 or the like, which round only once",
     .advice = "take the root in f32",
     .compiler = "clang version 17."},
};

// A bit for each row of `faults`.
typedef unsigned FaultSet;

// Those that break these rules, and that the compiler of `binary` has.
static FaultSet faults_against(RuleSet rules, const Text *binary) {
  FaultSet found = 0;
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    if (rules & RULE_BIT(faults[i].rule) &&
        (!faults[i].compiler || amd_is_from(binary, faults[i].compiler)))
      found |= 1U << i;
  return found;
}

static FaultSet faults_shown_by(const char *opcode) {
  FaultSet found = 0;
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    for (const char *const *start = faults[i].opcodes; *start; start++)
      found |= starts_with(opcode, *start) ? 1U << i : 0;
  return found;
}

// Code that cannot be read may have any.
static FaultSet faults_in_listing(const AmdCompile *compile, const Text *binary) {
  Text text = {0};
  Listing listing = {0};
  if (compile->disassemble(compile->context, binary, &text))
    listing_parse(text_string(&text), &listing);
  FaultSet found = listing.format == LISTING_AMDGCN ? 0 : ~0U;
  for (size_t f = 0; f < listing.functions.count; f++)
    for (size_t i = 0; i < listing.functions.items[f].statements.count; i++)
      found |= faults_shown_by(listing.functions.items[f].statements.items[i].name);
  listing_free(&listing);
  text_free(&text);
  return found;
}

static FaultSet faults_in_bytes(const Text *binary) {
  Strings opcodes = {0};
  FaultSet found = amd_find_opcodes(binary, &opcodes) ? 0 : ~0U;
  for (size_t i = 0; i < opcodes.count; i++)
    found |= faults_shown_by(opcodes.items[i]);
  strings_free(&opcodes);
  return found;
}

static void report(FaultSet found, const char *why, Caveats *caveats) {
  for (size_t i = 0; i < COUNT_OF(faults); i++) {
    if (!(found & 1U << i))
      continue;
    char *warning = mem_format("the code %s, and %s; %s", faults[i].what, why, faults[i].advice);
    caveats_add(caveats, RULE_BIT(faults[i].rule), warning);
    free(warning);
  }
}

// Makes the edits for every wanted fault, seen or not, since a change of code can bring one out.
// Gives those that the new code must then lack.
static FaultSet edit(Text *ir, FaultSet wanted, const Policy *policy) {
  for (size_t i = 0; i < COUNT_OF(faults); i++) {
    if (!(wanted & 1U << i))
      continue;
    faults[i].edit(ir, policy);
    if (faults[i].asked_by && strstr(text_string(ir), faults[i].asked_by))
      wanted &= ~(1U << i);
  }
  return wanted;
}

void amd_repair(const Policy *policy, const AmdCompile *compile, const Text *binary,
                Caveats *caveats) {
  FaultSet wanted = faults_against(~policy->waived, binary);
  FaultSet found = wanted ? wanted & faults_in_listing(compile, binary) : 0;
  Text code = {0};
  if (found && compile->optimize(compile->context, &code)) {
    wanted = edit(&code, wanted, policy);
    if (compile->generate(compile->context, &code) && compile->adopt(compile->context, &code))
      found = wanted & faults_in_listing(compile, &code);
  }
  text_free(&code);
  report(found, "gpulua could not remove them", caveats);
}

static RuleSet rules_of(FaultSet found) {
  RuleSet rules = 0;
  for (size_t i = 0; i < COUNT_OF(faults); i++)
    rules |= found & 1U << i ? RULE_BIT(faults[i].rule) : 0;
  return rules;
}

static bool is_for_amd(const FpTarget *target, const Text *binary) {
  return (target->kind & TOOLCHAINS_HIP) || target->is_amd_gpu || amd_is_code_object(binary);
}

void amd_judge(const Policy *policy, const FpTarget *target, const Text *binary, Caveats *caveats) {
  if (!is_for_amd(target, binary))
    return;
  FaultSet wanted = faults_against(~(policy->waived | target->unsupported), binary);
  FaultSet found = faults_in_bytes(binary);
  if (found == ~0U)
    caveats_add(caveats, rules_of(wanted),
                "this driver gives no AMD machine code that gpulua can read, so the faults of "
                "AMD's compiler cannot be ruled out; use ROCm's OpenCL or HIP");
  else
    report(found & wanted, "gpulua cannot remove them from an OpenCL driver's code", caveats);
}

RuleSet amd_suspects(const FpTarget *target, const Text *binary) {
  return is_for_amd(target, binary)
             ? rules_of(faults_in_bytes(binary) & faults_against(~(RuleSet)0, binary))
             : 0;
}
