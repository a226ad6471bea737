#include "fpguard/nvidia/jit.h"

#include "fpguard/audit/audit.h"

#include <string.h>

#define BETWEEN_WORDS " \t\r\n{};:"

static bool is_fusable(const char *opcode) {
  return audit_classify(LISTING_PTX, opcode) & FACT(FUSABLE);
}

// PTX allows blanks before a modifier, and the parser then takes it for an operand.
static bool can_contract(const Pair *statement) {
  const char *name = statement->name;
  bool is_arithmetic =
      starts_with(name, "add") || starts_with(name, "sub") || starts_with(name, "mul");
  return is_arithmetic && (statement->value[0] == '.' || is_fusable(name));
}

void jit_forbid_contraction(const Policy *policy, Text *ptx, Caveats *caveats) {
  if (policy->waived & RULE_BIT(RULE_CONTRACTION))
    return;
  Text out = {0};
  for (const char *at = text_string(ptx); *at;) {
    size_t size = strcspn(at, BETWEEN_WORDS);
    char *word = mem_substring(at, size);
    size += strspn(at + size, BETWEEN_WORDS);
    size_t name_size = is_fusable(word) ? strlen("mul") : 0;
    text_add_bytes(&out, at, name_size);
    text_add(&out, name_size ? ".rn" : "");
    text_add_bytes(&out, at + name_size, size - name_size);
    free(word);
    at += size;
  }
  text_free(ptx);
  *ptx = out;
  if (!listing_lacks(text_string(ptx), can_contract))
    caveats_add(caveats, RULE_BIT(RULE_CONTRACTION),
                "the driver compiles this PTX, and may fuse a sum or product of its inline "
                "assembly; give that a rounding mode, as in mul.rn.f32");
}
