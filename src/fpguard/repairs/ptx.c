#include "fpguard/repairs/ptx.h"

#include <stdio.h>
#include <string.h>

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
      end == 0 || !(is_power_of_two(a) || is_power_of_two(b)))
    return false;
  text_format(out, "\t{\n\t.reg %s %%unfused;\n", strrchr(kind, '.'));
  text_format(out, "\tmul.rn%s \t%%unfused, %s, %s;\n", kind, a, b);
  text_format(out, "\tadd.rn%s \t%s, %%unfused, %s;\n\t}%s", kind, result, c, line + end);
  return true;
}

static void rewrite_line(const char *line, Text *out) {
  size_t indent = strspn(line, " \t{");
  char *opcode = mem_substring(line + indent, strcspn(line + indent, " \t"));
  if (lacks_rounding(opcode)) {
    size_t name_end = indent + strlen("mul");
    text_add_bytes(out, line, name_end);
    text_format(out, ".rn%s", line + name_end);
  } else if (!starts_with(opcode, "fma.rn.") || !split_fma(line, out)) {
    text_add(out, line);
  }
  free(opcode);
}

void ptx_forbid_contraction(Text *ptx) {
  Text out = {0};
  const char *at = text_string(ptx);
  while (*at) {
    size_t size = strcspn(at, "\n");
    size += at[size] == '\n';
    char *line = mem_substring(at, size);
    rewrite_line(line, &out);
    free(line);
    at += size;
  }
  // The driver may count a terminator as part of its binary.
  text_add_bytes(&out, at, ptx->size - (size_t)(at - text_string(ptx)));
  text_free(ptx);
  *ptx = out;
}
