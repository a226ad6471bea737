#include "fpguard/nvidia/ptx.h"

#include "fpguard/audit/audit.h"
#include "fpguard/nvidia/ptx_constants.h"
#include "fpguard/nvidia/ptx_tables.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\n"

bool ptx_is_text(const Text *binary) {
  const char *text = text_string(binary);
  return starts_with(text, "//") && strstr(text, "\n.target ");
}

// PTX writes an immediate float as its bits in hexadecimal, after "0f" or "0d".
static bool is_power_of_two(const char *operand) {
  int fraction_bits = starts_with(operand, "0f") ? 23 : starts_with(operand, "0d") ? 52 : 0;
  return fraction_bits > 0 &&
         (strtoull(operand + 2, NULL, 16) & ((UINT64_C(1) << fraction_bits) - 1)) == 0;
}

typedef struct {
  const char *at;
  bool in_assembly; // Between the compiler's comments around inline assembly.
} Scanner;

static void skip_blanks(Scanner *scanner) {
  for (;;) {
    const char *at = scanner->at += strspn(scanner->at, BLANKS);
    if (starts_with(at, "//")) {
      if (starts_with(at, "// begin inline asm") || starts_with(at, "// end inline asm"))
        scanner->in_assembly = at[3] == 'b';
      scanner->at = strchrnul(at, '\n');
    } else if (starts_with(at, "/*")) {
      const char *end = strstr(at + 2, "*/");
      scanner->at = end ? end + 2 : strchr(at, '\0');
    } else {
      return;
    }
  }
}

// Steps past a word, a string or one other character, and appends it to `out`.
static void take(Scanner *scanner, Text *out) {
  const char *at = scanner->at;
  size_t size = *at == '"' ? 1 + strcspn(at + 1, "\"\n") : strcspn(at, BLANKS "{}();:,@!/\"");
  size += at[size] && (size == 0 || *at == '"');
  text_add_bytes(out, at, size);
  scanner->at += size;
}

static bool accept(Scanner *scanner, char c) {
  skip_blanks(scanner);
  bool found = *scanner->at == c;
  scanner->at += found;
  return found;
}

// What starts a statement, such as "@!%p1 " and "mul.ftz.f32".
typedef struct {
  Text guard, opcode;
  const char *opcode_at;
} Head;

static void read_head(Scanner *scanner, Head *head) {
  if (accept(scanner, '@')) {
    text_add(&head->guard, accept(scanner, '!') ? "@!" : "@");
    skip_blanks(scanner);
    take(scanner, &head->guard);
    text_add(&head->guard, " ");
    skip_blanks(scanner);
  }
  head->opcode_at = scanner->at;
  take(scanner, &head->opcode);
  // Blanks may come before a modifier.
  bool is_name = *head->opcode_at >= 'a' && *head->opcode_at <= 'z';
  for (Scanner ahead = *scanner; is_name && (skip_blanks(&ahead), *ahead.at == '.');) {
    take(&ahead, &head->opcode);
    *scanner = ahead;
  }
}

// The compiler's fma was a division, and is split. One that the source has as assembly is meant, so
// its factor only moves to a register, as those of other explicit ones are.
static void write_fma(const Head *head, Text operands[4], bool is_meant, Text *out) {
  const char *guard = text_string(&head->guard), *kind = head->opcode.data + strlen("fma.rn");
  const char *result = operands[0].data, *a = operands[1].data, *b = operands[2].data;
  const char *c = operands[3].data, *type = strrchr(kind, '.');
  if (is_meant) {
    text_format(out, "{\n\t.reg %s %%left, %%right;\n", type);
    text_format(out, "\tmov%s \t%%left, %s;\n\tmov%s \t%%right, %s;\n", type, a, type, b);
    text_format(out, "\t%sfma.rn%s \t%s, %%left, %%right, %s;\n\t}", guard, kind, result, c);
  } else {
    text_format(out, "{\n\t.reg %s %%unfused;\n", type);
    text_format(out, "\tmul.rn%s \t%%unfused, %s, %s;\n", kind, a, b);
    text_format(out, "\t%sadd.rn%s \t%s, %%unfused, %s;\n\t}", guard, kind, result, c);
  }
}

// Steps past the statement and appends what takes its place, if it is an fma by a power of two.
static bool replace_fma(Scanner *scanner, const Head *head, Text *out) {
  if (!starts_with(text_string(&head->opcode), "fma.rn."))
    return false;
  Scanner ahead = *scanner;
  Text operands[4] = {0};
  bool ok = true;
  for (size_t i = 0; ok && i < COUNT_OF(operands); i++) {
    skip_blanks(&ahead);
    take(&ahead, &operands[i]);
    ok = accept(&ahead, i + 1 < COUNT_OF(operands) ? ',' : ';');
  }
  ok = ok && (is_power_of_two(operands[1].data) || is_power_of_two(operands[2].data));
  if (ok) {
    write_fma(head, operands, scanner->in_assembly, out);
    *scanner = ahead;
  }
  for (size_t i = 0; i < COUNT_OF(operands); i++)
    text_free(&operands[i]);
  return ok;
}

// No operand looks like an opcode with its type, so every word is tried as the start of a
// statement.
static void forbid_contraction(Text *ptx) {
  Text out = {0};
  for (Scanner scanner = {.at = text_string(ptx)}; *scanner.at;) {
    const char *start = scanner.at;
    skip_blanks(&scanner);
    text_add_bytes(&out, start, (size_t)(scanner.at - start));
    start = scanner.at;
    Head head = {0};
    read_head(&scanner, &head);
    if (audit_classify(LISTING_PTX, text_string(&head.opcode)) & FACT(FUSABLE)) {
      text_add_bytes(&out, start, (size_t)(head.opcode_at - start));
      text_format(&out, "%.3s.rn%s", head.opcode.data, head.opcode.data + strlen("mul"));
    } else if (!replace_fma(&scanner, &head, &out)) {
      text_add_bytes(&out, start, (size_t)(scanner.at - start));
    }
    text_free(&head.guard);
    text_free(&head.opcode);
  }
  // The driver may count a terminator as part of its binary.
  size_t size = strlen(text_string(ptx));
  text_add_bytes(&out, text_string(ptx) + size, ptx->size - size);
  text_free(ptx);
  *ptx = out;
}

// The audit's parser takes a modifier that stands apart for an operand.
static bool can_contract(const Pair *statement) {
  const char *name = statement->name;
  char a[64], b[64];
  if (statement->value[0] == '.')
    return starts_with(name, "add") || starts_with(name, "sub") || starts_with(name, "mul") ||
           starts_with(name, "fma");
  if (starts_with(name, "fma.rn.") && sscanf(statement->value, "%*s %63s %63s", a, b) == 2)
    return is_power_of_two(a) || is_power_of_two(b);
  return audit_classify(LISTING_PTX, name) & FACT(FUSABLE);
}

bool ptx_may_contract(const char *ptx) {
  Text copy = {0};
  text_add(&copy, ptx);
  bool has_constants = ptx_constants_fold(&copy);
  text_free(&copy);
  return has_constants || !listing_lacks(ptx, can_contract);
}

// The driver names its f16 registers %h and %hh.
bool ptx_loses_halves(const char *ptx) {
  if (!strstr(ptx, ".func") || !strstr(ptx, "%h"))
    return false;
  Listing listing = {0};
  listing_parse(ptx, &listing);
  bool loses = false;
  for (size_t f = 0; f < listing.functions.count; f++) {
    const ListedFunction *function = &listing.functions.items[f];
    for (size_t i = 0; i < function->statements.count; i++) {
      const Pair *load = &function->statements.items[i];
      loses |= starts_with(load->name, "ld.param.") && starts_with(load->value, "%h") &&
               (!function->is_kernel || strstr(load->value, " retval0 "));
    }
  }
  listing_free(&listing);
  return loses;
}

void ptx_repair(const Policy *policy, Text *ptx, Caveats *caveats) {
  ptx_tables_move(ptx);
  if (ptx_loses_halves(text_string(ptx)))
    caveats_add(caveats, RULE_BIT(RULE_PRECISION) & ~policy->waived,
                "this driver loses a half that is passed to, or returned from, a function that it "
                "does not inline; mark that function always_inline, or pass a float");
  if (policy->waived & RULE_BIT(RULE_CONTRACTION))
    return;
  if (ptx_is_text(ptx)) {
    forbid_contraction(ptx);
    ptx_constants_fold(ptx);
  }
  if (!listing_lacks(text_string(ptx), can_contract))
    caveats_add(caveats, RULE_BIT(RULE_CONTRACTION),
                "the driver's PTX may still fuse a product into a sum, since gpulua could not "
                "repair all of it");
}
