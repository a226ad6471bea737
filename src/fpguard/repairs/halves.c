#include "fpguard/repairs/halves.h"

#include "base/embedded.h"
#include "fpguard/repairs/amd_encoding.h"
#include "fpguard/repairs/bitcode.h"

#define F16_OPTION "-ffloat16-excess-precision=none"
#define BF16_OPTION "-fbfloat16-excess-precision=none"
#define FMA_PREFIX "llvm.fma."
// The versions of LLVM that brought the excess precision of each type, and its option.
#define F16_SINCE 16
#define BF16_SINCE 17

static bool enforces(const Policy *policy, Rule rule) {
  return !(policy->waived & RULE_BIT(rule));
}

void halves_options(const Policy *policy, const FpTarget *target, Strings *options) {
  if (!enforces(policy, RULE_PRECISION))
    return;
  if (target->kind & TOOLCHAINS_HIP) {
    strings_add(options, "-Xclang");
    strings_add(options, BF16_OPTION);
  }
  // PoCL knows neither option. But it checks words that spaces separate, and then hands Clang words
  // that any white space separates. The last define shows the prelude that this still works.
  if (target->kind == TOOLCHAIN_POCL && target->llvm_version >= F16_SINCE)
    strings_adopt(options, mem_format("-DGPULUA_BEFORE\t" F16_OPTION "\t%s-DGPULUA_ROUNDS_HALVES",
                                      target->llvm_version >= BF16_SINCE ? BF16_OPTION "\t" : ""));
}

bool halves_options_unknown(const char *log) {
  return strstr(log, "unknown argument: '" BF16_OPTION "'") != NULL;
}

void halves_prelude(const Policy *policy, const FpTarget *target, Text *prelude) {
  if (target->kind == TOOLCHAIN_POCL && enforces(policy, RULE_PRECISION))
    text_add(prelude, embedded_find(embedded_kernels, "repairs/pocl_halves.h")->bytes);
  if (target->kind == TOOLCHAIN_INTEL_CPU && enforces(policy, RULE_DENORMALS))
    text_add(prelude, embedded_find(embedded_kernels, "repairs/intel_bf16.h")->bytes);
}

// Whether x86 code may have vcvtneps2bf16, with an EVEX or a VEX prefix.
static bool narrows_in_hardware(const Text *binary) {
  const unsigned char *at = (const unsigned char *)binary->data;
  for (size_t left = binary->size; left >= 5; left--, at++)
    if ((at[0] == 0x62 && (at[1] & 0x07) == 2 && at[2] == 0x7e && at[4] == 0x72) ||
        (at[0] == 0xc4 && (at[1] & 0x1f) == 2 && (at[2] & 0xfb) == 0x7a && at[3] == 0x72))
      return true;
  return false;
}

void halves_check_conversions(const Policy *policy, const Text *bitcode, Caveats *caveats) {
  if (enforces(policy, RULE_PRECISION) && bitcode_facts(bitcode, BITCODE_INTEGER_TO_BF16))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION),
                "the code converts an integer to __bf16, and LLVM rounds it to f32 on the way; "
                "write (__bf16)(float)n to ask for both roundings");
}

// LLVM takes a bf16 to fit in an f16, since its mantissa does, and so narrows the operands instead
// of the result. What it has done, or will do, cannot be told from any other use of both types.
static void warn_of_mixing(Caveats *caveats) {
  caveats_add(caveats, RULE_BIT(RULE_PRECISION),
              "the code has both __bf16 and f16, and LLVM may narrow the operands of "
              "`(_Float16)((float)a * b)` first; keep the two types in separate programs, or widen "
              "bf16 values with a shift of their bits");
}

static bool can_check(const FpTarget *target, const Text *binary) {
  return (target->kind & (TOOLCHAIN_POCL | TOOLCHAIN_INTEL_CPU)) &&
         !bitcode_facts(binary, BITCODE_UNREADABLE);
}

// Whether PoCL's bitcode names LLVM's fma for f16 or bf16, or for a vector of either.
static bool has_narrow_fma(const FpTarget *target, const Text *binary) {
  if (target->kind != TOOLCHAIN_POCL)
    return false;
  const char *at = text_string(binary), *end = at + binary->size;
  while ((at = memmem(at, (size_t)(end - at), FMA_PREFIX, strlen(FMA_PREFIX)))) {
    at += strlen(FMA_PREFIX);
    if (starts_with(at + strspn(at, "vb0123456789"), "f16"))
      return true;
  }
  return false;
}

void halves_check(const Policy *policy, const FpTarget *target, const Text *binary,
                  Caveats *caveats) {
  if (enforces(policy, RULE_PRECISION) && has_narrow_fma(target, binary))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION),
                "the code has an fma of 16-bit floats, such as __builtin_elementwise_fma, which "
                "LLVM rounds to f32 on the way; call __builtin_fmaf16 for each element");
  if (!can_check(target, binary) || !bitcode_facts(binary, BITCODE_HAS_BF16))
    return;
  halves_check_conversions(policy, binary, caveats);
  if (enforces(policy, RULE_PRECISION) && bitcode_facts(binary, BITCODE_MIXES_HALVES))
    warn_of_mixing(caveats);
  if (target->kind == TOOLCHAIN_INTEL_CPU && enforces(policy, RULE_DENORMALS) &&
      narrows_in_hardware(binary))
    caveats_add(caveats, RULE_BIT(RULE_DENORMALS),
                "the code rounds to __bf16 with vcvtneps2bf16, which flushes subnormals; set "
                "CL_CONFIG_CPU_TARGET_ARCH=skx, or round with integer operations");
}

void halves_check_import(const Policy *policy, const char *symbol, Caveats *caveats) {
  if (enforces(policy, RULE_DENORMALS) && strcmp(symbol, "__truncsfbf2") == 0)
    caveats_add(caveats, RULE_BIT(RULE_DENORMALS),
                "without optimisation, Intel's runtime halves a subnormal that it rounds to "
                "__bf16; leave out -cl-opt-disable and optnone, or round with integer operations");
}

static bool amd_may_have(const Text *binary, const char *opcode) {
  Strings opcodes = {0};
  bool found = !amd_find_opcodes(binary, &opcodes) || strings_contain(&opcodes, opcode);
  strings_free(&opcodes);
  return found;
}

// LLVM 17 drops the low bits of an f32. Builds of 18 differ, so there the code must show a
// rounding.
static bool amd_may_truncate(const Text *binary) {
  return amd_is_from(binary, "clang version 17.") ||
         (amd_is_from(binary, "clang version 18.") && !halves_amd_may_round(binary));
}

void halves_check_source(const Policy *policy, const FpTarget *target, const Text *binary,
                         Caveats *caveats) {
  if (!enforces(policy, RULE_PRECISION) || (target->kind & TOOLCHAINS_CUDA))
    return;
  if ((target->kind & TOOLCHAINS_HIP) && amd_may_truncate(binary))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION),
                "the source names __bf16, to which this hiprtc truncates instead of rounding; use "
                "hip_bfloat16, or a later ROCm");
  if ((target->kind & TOOLCHAINS_HIP) && !amd_is_from(binary, "clang version 15.") &&
      amd_may_have(binary, AMD_F16_NARROWING))
    warn_of_mixing(caveats);
  if (!(target->kind & TOOLCHAINS_HIP) && !can_check(target, binary))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION),
                "the source names __bf16, and gpulua cannot see how this driver rounds it; compute "
                "in float, and round with integer operations");
}

bool halves_amd_may_round(const Text *binary) {
  // LLVM 15 has no bf16 arithmetic.
  return !amd_is_from(binary, "clang version 15.") && amd_may_have(binary, AMD_BF16_ROUNDING);
}

static RuleSet rules_at_risk(const FpTarget *target) {
  if (target->kind == TOOLCHAIN_INTEL_CPU)
    return RULE_BIT(RULE_PRECISION) | RULE_BIT(RULE_DENORMALS);
  bool widens = target->kind == TOOLCHAIN_POCL
                    ? !target->llvm_version || target->llvm_version >= F16_SINCE
                    : (target->kind & TOOLCHAINS_HIP) || target->is_amd_gpu;
  return widens ? RULE_BIT(RULE_PRECISION) : 0;
}

// An expression with excess precision still ends by narrowing.
RuleSet halves_suspects(const FpTarget *target, const Text *binary) {
  if (has_narrow_fma(target, binary))
    return RULE_BIT(RULE_PRECISION);
  RuleSet rules = rules_at_risk(target);
  if (target->kind == TOOLCHAIN_INTEL_CPU)
    return bitcode_facts(binary, BITCODE_HAS_BF16) ? rules : 0;
  if (target->kind == TOOLCHAIN_POCL)
    return rules && bitcode_facts(binary, BITCODE_NARROWS | BITCODE_INTEGER_TO_BF16) ? rules : 0;
  return rules && halves_amd_may_round(binary) ? rules : 0;
}

static bool has_f16_literal(const char *text) {
  for (const char *at = text; (at = strcasestr(at, "f16")); at++)
    if (at > text && strchr("0123456789.", at[-1]))
      return true;
  return false;
}

RuleSet halves_suspects_in_source(const FpTarget *target, const char *text) {
  if (target->kind == TOOLCHAIN_POCL && strstr(text, "__builtin_fmaf16"))
    return RULE_BIT(RULE_PRECISION);
  bool named = strstr(text, "__bf16") || (target->kind == TOOLCHAIN_POCL &&
                                          (strstr(text, "_Float16") || has_f16_literal(text)));
  return named ? rules_at_risk(target) : 0;
}
