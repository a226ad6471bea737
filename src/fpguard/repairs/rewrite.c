#include "fpguard/repairs/rewrite.h"

#include "base/embedded.h"
#include "fpguard/repairs/ptx.h"
#include "fpguard/repairs/ptxas.h"

// NVIDIA's OpenCL passes no half to a function, so no function may stay one.
static bool inline_calls(const CompiledProgram *program, Text *prelude) {
  if ((program->policy->waived & RULE_BIT(RULE_PRECISION)) ||
      program->target->kind != TOOLCHAIN_NVIDIA_OPENCL || !ptx_loses_halves(program->listing))
    return false;
  text_add(prelude, "#define noinline always_inline\n#define __noinline__ always_inline\n");
  return true;
}

bool rewrite_program(const CompiledProgram *program, Text *prelude, Caveats *caveats) {
  bool again = comparisons_hide(program, caveats);
  if (again && program->keeps_warnings)
    text_add(prelude, "#define GPULUA_KEEPS_WARNINGS\n");
  if (again)
    text_add(prelude, embedded_find(embedded_kernels, "repairs/prelude.h")->bytes);
  again |= inline_calls(program, prelude);
  return again;
}

void rewrite_give_up(const Policy *policy, const char *cause, Caveats *caveats) {
  char *warning = mem_format(
      "the compiler may get -0 or NaN wrong in a choice such as `x < 0 ? x : 0`, and the program "
      "does not compile with gpulua's repair (%s); at that line, give the operands of < or > to "
      "variables first, and use no macro with such a choice in #if",
      cause);
  caveats_add(caveats, COMPARISON_RULES & ~policy->waived, warning);
  free(warning);
}

bool rewrite_may_be_needed(const CompiledProgram *program) {
  Text prelude = {0};
  Caveats caveats = {0};
  ptxas_check(program->policy, program->listing, &caveats);
  bool again = rewrite_program(program, &prelude, &caveats);
  for (size_t i = 0; i < program->file_count; i++)
    text_free(&program->files[i].edited);
  text_free(&prelude);
  strings_free(&caveats.warnings);
  bool may_contract = program->target->kind == TOOLCHAIN_NVIDIA_OPENCL &&
                      !(program->policy->waived & RULE_BIT(RULE_CONTRACTION)) &&
                      ptx_may_contract(program->listing);
  return again || caveats.unverified || may_contract;
}
