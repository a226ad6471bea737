#include "fpguard/repairs/narrowing.h"

#include "fpguard/audit/audit.h"

#include <string.h>

#define NARROWING " = fptrunc "

// Rewrites "%r = fptrunc [FLAGS] TYPE VALUE to HALVES", where TYPE is float or a vector of them.
// The fence is empty assembly, since the back end crashes on llvm.arithmetic.fence.
static void add_fenced(Text *out, const char *line) {
  const char *start = starts_with(line, "  %") ? strstr(line, NARROWING) : NULL;
  const char *element = start ? strstr(start, "float") : NULL;
  const char *to = element ? strstr(element, " to ") : NULL;
  if (!to || !strstr(to, "half")) {
    text_format(out, "%s\n", line);
    return;
  }
  const char *vector = memchr(start, '<', (size_t)(element - start));
  const char *type = vector ? vector : element;
  const char *value = element + strlen("float") + (vector != NULL);
  int type_size = (int)(value - type);
  size_t number = out->size;
  text_format(out, "  %%gpulua.%zu = call %.*s asm \"\", \"=v,0\"(%.*s) nounwind readnone\n",
              number, type_size, type, (int)(to - type), type);
  text_format(out, "%.*s %%gpulua.%zu%s\n", (int)(value - line), line, number, to);
}

static void add_fences(Text *code) {
  char *lines = text_take(code);
  for (char *rest = lines; rest;)
    add_fenced(code, strsep(&rest, "\n"));
  free(lines);
}

// hiprtc 5 embeds code that lacks the device libraries, so it cannot be generated again. But 5.2
// fuses only an fma into the narrowing, which the rule allows.
static bool rounds_twice(const FpTarget *target, const AmdCompile *compile, const Text *binary) {
  Text listing = {0};
  bool ok = compile->disassemble(compile->context, binary, &listing) &&
            listing_lacks(text_string(&listing),
                          target->version < 6 ? audit_narrows_product : audit_narrows_fma);
  text_free(&listing);
  return ok;
}

void narrowing_repair(const Policy *policy, const FpTarget *target, const AmdCompile *compile,
                      const Text *binary, Caveats *caveats) {
  if ((policy->waived & RULE_BIT(RULE_CONTRACTION)) || rounds_twice(target, compile, binary))
    return;
  Text fenced = {0};
  if (!compile->regenerate(compile->context, add_fences, &fenced) ||
      !rounds_twice(target, compile, &fenced) || !compile->adopt(compile->context, &fenced))
    caveats_add(caveats, RULE_BIT(RULE_CONTRACTION),
                "the code narrows to f16 with v_fma_mixlo_f16 or v_fma_mixhi_f16, which skip the "
                "rounding to f32, and gpulua could not remove them");
  text_free(&fenced);
}
