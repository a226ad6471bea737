#include "fpguard/repairs/rewrite.h"

#include "base/embedded.h"
#include "fpguard/nvidia/ptx.h"
#include "fpguard/nvidia/ptxas.h"

#include <string.h>

// NVIDIA's OpenCL passes no half to a function, so no function may stay one.
static bool inline_calls(const CompiledProgram *program, Text *prelude) {
  if ((program->policy->waived & RULE_BIT(RULE_PRECISION)) ||
      program->target->kind != TOOLCHAIN_NVIDIA_OPENCL || !ptx_loses_halves(program->listing))
    return false;
  text_add(prelude, "#define noinline always_inline\n#define __noinline__ always_inline\n");
  return true;
}

char *rewrite_macros_of_options(const Strings *options) {
  Text lines = {0};
  for (size_t i = 0; options && i < options->count; i++) {
    bool defines = starts_with(options->items[i], "-D");
    if (!defines && !starts_with(options->items[i], "-U"))
      continue;
    const char *name = options->items[i] + 2, *equals = name + strcspn(name, "=");
    text_format(&lines, "#undef %.*s\n", (int)strcspn(name, "(="), name);
    if (defines)
      text_format(&lines, "#define %.*s %s\n\n", (int)(equals - name), name,
                  *equals ? equals + 1 : "1");
  }
  return text_take(&lines);
}

// The options' macros count as one more file, which the prelude defines again if it is edited.
static bool hide_comparisons(const CompiledProgram *program, Text *prelude, Caveats *caveats) {
  size_t count = program->file_count;
  char *macros = rewrite_macros_of_options(program->options);
  CompiledProgram whole = *program;
  whole.files = mem_zeroed(++whole.file_count * sizeof(ProgramFile));
  for (size_t i = 0; i < count; i++)
    whole.files[i] = program->files[i];
  whole.files[count] = (ProgramFile){.name = "<options>", .text = macros};
  bool edited = comparisons_hide(&whole, caveats);
  for (size_t i = 0; i < count; i++)
    program->files[i].edited = whole.files[i].edited;
  if (edited)
    text_format(prelude, "%s%s%s", program->keeps_warnings ? "#define GPULUA_KEEPS_WARNINGS\n" : "",
                embedded_find(embedded_kernels, "repairs/prelude.h")->bytes,
                text_string(&whole.files[count].edited));
  text_free(&whole.files[count].edited);
  free(whole.files);
  free(macros);
  return edited;
}

bool rewrite_program(const CompiledProgram *program, Text *prelude, Caveats *caveats) {
  bool again = hide_comparisons(program, prelude, caveats);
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
  ptxas_check(program, &caveats);
  bool again = rewrite_program(program, &prelude, &caveats);
  if (!again)
    comparisons_check(program, &caveats);
  for (size_t i = 0; i < program->file_count; i++)
    text_free(&program->files[i].edited);
  text_free(&prelude);
  strings_free(&caveats.warnings);
  bool may_contract = program->target->kind == TOOLCHAIN_NVIDIA_OPENCL &&
                      !(program->policy->waived & RULE_BIT(RULE_CONTRACTION)) &&
                      ptx_may_contract(program->listing);
  return again || caveats.unverified || may_contract;
}
