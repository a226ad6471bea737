#include "fpguard/repairs/ptx.h"

#include "fpguard/audit/audit.h"

#include <stdio.h>
#include <string.h>

#define BETWEEN_WORDS " \t\n{};"

bool ptx_is_text(const Text *binary) {
  const char *text = text_string(binary);
  return starts_with(text, "//") && strstr(text, "\n.target ");
}

// `opcode` is such as "mul.ftz.f32".
static bool lacks_rounding(const char *opcode) {
  static const char *const floats[] = {".f16", ".f16x2", ".f32", ".f64"};
  if (!starts_with(opcode, "add.") && !starts_with(opcode, "sub.") && !starts_with(opcode, "mul."))
    return false;
  for (size_t i = 0; i < COUNT_OF(floats); i++)
    if (ends_with(opcode, floats[i]))
      return !strstr(opcode, ".r");
  return false;
}

// PTX writes an immediate float as its bits in hexadecimal, after "0f" or "0d".
static bool is_power_of_two(const char *operand) {
  int fraction_bits = starts_with(operand, "0f") ? 23 : starts_with(operand, "0d") ? 52 : 0;
  return fraction_bits > 0 &&
         (strtoull(operand + 2, NULL, 16) & ((UINT64_C(1) << fraction_bits) - 1)) == 0;
}

// Appends the two instructions that take the place of this line, if it is an fma to split.
static bool split_fma(const char *line, Text *out) {
  char kind[16], result[64], a[64], b[64], c[64];
  int end = 0;
  if (sscanf(line, " fma.rn%15s %63[^,], %63[^,], %63[^,], %63[^;];%n", kind, result, a, b, c,
             &end) != 5 ||
      end == 0 || kind[0] != '.' || !(is_power_of_two(a) || is_power_of_two(b)))
    return false;
  text_format(out, "\t{\n\t.reg %s %%unfused;\n", strrchr(kind, '.'));
  text_format(out, "\tmul.rn%s \t%%unfused, %s, %s;\n", kind, a, b);
  text_format(out, "\tadd.rn%s \t%s, %%unfused, %s;\n\t}%s", kind, result, c, line + end);
  return true;
}

// Inline assembly may put a predicate or another instruction first, so every word is looked at.
static void forbid_contraction(const char *line, Text *out) {
  if (split_fma(line, out))
    return;
  for (size_t size; *line; line += size) {
    size = strcspn(line, BETWEEN_WORDS);
    char *word = mem_substring(line, size);
    size += strspn(line + size, BETWEEN_WORDS);
    size_t name_size = lacks_rounding(word) ? strlen("mul") : 0;
    text_add_bytes(out, line, name_size);
    text_add(out, name_size ? ".rn" : "");
    text_add_bytes(out, line + name_size, size - name_size);
    free(word);
  }
}

static bool can_contract(const Pair *statement) {
  char a[64], b[64];
  if (starts_with(statement->name, "fma.rn.") &&
      sscanf(statement->value, "%*s %63s %63s", a, b) == 2)
    return is_power_of_two(a) || is_power_of_two(b);
  return audit_classify(LISTING_PTX, statement->name) & FACT(FUSABLE);
}

static void rewrite_lines(Text *ptx, void (*rewrite)(const char *line, Text *out)) {
  Text out = {0};
  const char *at = text_string(ptx);
  while (*at) {
    size_t size = strcspn(at, "\n");
    size += at[size] == '\n';
    char *line = mem_substring(at, size);
    rewrite(line, &out);
    free(line);
    at += size;
  }
  // The driver may count a terminator as part of its binary.
  text_add_bytes(&out, at, ptx->size - (size_t)(at - text_string(ptx)));
  text_free(ptx);
  *ptx = out;
}

void ptx_repair(const Policy *policy, Text *ptx, Caveats *caveats) {
  if (policy->waived & RULE_BIT(RULE_CONTRACTION))
    return;
  if (ptx_is_text(ptx))
    rewrite_lines(ptx, forbid_contraction);
  if (!listing_lacks(text_string(ptx), can_contract))
    caveats_add(caveats, RULE_BIT(RULE_CONTRACTION),
                "the driver's PTX may still fuse a product into a sum, since gpulua could not "
                "repair all of it");
}
