#include "fpguard/repairs/amd_ir.h"

#include <string.h>

// Scalar instructions that stand for one of LLVM's, or for each lane of it. In them `$0` and `$1`
// are its operands, `$=` is its result, and `$` before a letter is a new name.
typedef struct {
  const char *opcode;
  const char *callee; // How the name of the intrinsic begins, if the opcode is "call".
  const char *from;   // The type of the operands. That of the result is half.
  const char *code;
  const char *needs[3]; // Declarations.
} Rewrite;

// The fence is empty assembly, since the back end crashes on llvm.arithmetic.fence.
#define FENCE(result, value)                                                                       \
  result " = call float asm \"\", \"=v,0\"(float " value ") nounwind readnone\n"
#define NARROW(value) FENCE("$n", value) "$= = fptrunc float $n to half\n"
#define WIDEN(result, value) result " = fpext half " value " to float\n"
// The back end computes these in the same way, but then fuses the last product into the narrowing.
#define FUNCTION(name)                                                                             \
  {                                                                                                \
    "call", "@llvm." name ".", "half",                                                             \
        WIDEN("$x", "$0") "$y = call afn float @llvm." name ".f32(float $x)\n" NARROW("$y"),       \
        {"float @llvm." name ".f32(float)"},                                                       \
  }

static const Rewrite narrowings[] = {
    {"fptrunc", .from = "float", .code = NARROW("$0")},
    FUNCTION("log"),
    FUNCTION("log10"),
    FUNCTION("exp10"),
};

#define IN_F32(opcode)                                                                             \
  {                                                                                                \
    opcode,                                                                                        \
        .from = "half",                                                                            \
        .code = WIDEN("$x", "$0") WIDEN("$y", "$1") "$q = " opcode " float $x, $y\n" NARROW("$q")  \
  }

// The back end makes a remainder from a divide.
static const Rewrite divides[] = {IN_F32("fdiv"), IN_F32("frem")};

// Where a divide may be rough, this is the back end's own, with a fence.
// clang-format off
static const Rewrite rough_divides[] = {
    {"fdiv", NULL, "half",
     WIDEN("$x", "$0") WIDEN("$y", "$1")
     "$r = call float @llvm.amdgcn.rcp.f32(float $y)\n"
     "$q = fmul float $x, $r\n"
     FENCE("$n", "$q")
     "$h = fptrunc float $n to half\n"
     "$= = call half @llvm.amdgcn.div.fixup.f16(half $h, half $1, half $0)\n",
     {"float @llvm.amdgcn.rcp.f32(float)", "half @llvm.amdgcn.div.fixup.f16(half, half, half)"}},
    IN_F32("frem"),
};
// clang-format on

// Before LLVM 17 an f32 root is an estimate too, so this refines one by a step of Newton's method.
// That makes NaN of zeros and of infinity, which are their own roots.
// clang-format off
static const Rewrite root = {
    "call", "@llvm.sqrt.", "half",
    WIDEN("$x", "$0")
    "$r = call float @llvm.amdgcn.rsq.f32(float $x)\n"
    "$s = fmul float $x, $r\n"
    "$h = fmul float $r, 5.000000e-01\n"
    "$m = fneg float $s\n"
    "$e = call float @llvm.fma.f32(float $m, float $s, float $x)\n"
    "$t = call float @llvm.fma.f32(float $e, float $h, float $s)\n"
    "$c = call i1 @llvm.amdgcn.class.f32(float $x, i32 608)\n"
    "$y = select i1 $c, float $x, float $t\n"
    NARROW("$y"),
    {"float @llvm.amdgcn.rsq.f32(float)", "float @llvm.fma.f32(float, float, float)",
     "i1 @llvm.amdgcn.class.f32(float, i32)"}};
// clang-format on

// An instruction that a rewrite fits. Everything is owned.
typedef struct {
  char *result;
  Strings operands;
  unsigned long lanes; // 0 for a scalar.
} Instruction;

// The end of an operand: a comma, a closing parenthesis or a " to " that no brackets hold.
static const char *operand_end(const char *at) {
  for (int depth = 0; *at && (depth || (!strchr(",)", *at) && !starts_with(at, " to "))); at++)
    depth += (strchr("<([{", *at) != NULL) - (strchr(">)]}", *at) != NULL);
  return at;
}

// Moves past the next `element`, or vector of them, and the space after it. NULL if there is none.
static const char *after_type(const char *at, const char *element, unsigned long *lanes) {
  const char *found = strstr(at, element);
  if (!found || memchr(at, '%', (size_t)(found - at)) || !strchr(" (", found[-1]))
    return NULL;
  const char *vector = memchr(at, '<', (size_t)(found - at));
  *lanes = vector ? strtoul(vector + 1, NULL, 10) : 0;
  found += strlen(element) + (vector != NULL);
  return found + (*found == ' ');
}

// Reads "  %RESULT = [tail] OPCODE [FLAGS] TYPE OPERANDS".
static bool parse(const char *line, const Rewrite *rewrite, Instruction *out) {
  const char *equals = starts_with(line, "  %") ? strstr(line, " = ") : NULL;
  if (!equals)
    return false;
  const char *at = equals + strlen(starts_with(equals, " = tail ") ? " = tail " : " = ");
  if (!starts_with(at, rewrite->opcode))
    return false;
  at = rewrite->callee ? strstr(at, rewrite->callee) : at;
  at = at ? after_type(at, rewrite->from, &out->lanes) : NULL;
  if (!at)
    return false;
  at += starts_with(at, "noundef ") ? strlen("noundef ") : 0;
  const char *end = operand_end(at);
  strings_adopt(&out->operands, mem_substring(at, (size_t)(end - at)));
  if (strstr(rewrite->code, "$1") && starts_with(end, ", "))
    strings_adopt(&out->operands,
                  mem_substring(end + 2, (size_t)(operand_end(end + 2) - (end + 2))));
  out->result = mem_substring(line + 2, (size_t)(equals - line - 2));
  return !starts_with(end, " to ") || after_type(end, "half", &out->lanes);
}

// New names begin with `stem`.
static void add_code(Text *out, const char *code, const char *stem, const char *result,
                     const Strings *operands) {
  for (const char *at = code; *at; at++) {
    if (at == code || at[-1] == '\n')
      text_add(out, "  ");
    if (*at != '$')
      text_add_bytes(out, at, 1);
    else if (*++at == '=')
      text_add(out, result);
    else if (*at != '0' && *at != '1')
      text_format(out, "%s.%c", stem, *at);
    else if ((size_t)(*at - '0') < operands->count)
      text_add(out, operands->items[*at - '0']);
  }
}

// A fence takes only some vectors, and the back end would split these operations anyway.
static void add_lanes(Text *out, const Rewrite *rewrite, const char *stem,
                      const Instruction *whole) {
  char *so_far = mem_string("undef");
  for (unsigned long lane = 0; lane < whole->lanes; lane++) {
    char *own = mem_format("%s.%lu", stem, lane);
    Strings operands = {0};
    for (size_t i = 0; i < whole->operands.count; i++) {
      strings_adopt(&operands, mem_format("%s.%zu", own, i));
      text_format(out, "  %s = extractelement <%lu x %s> %s, i32 %lu\n", operands.items[i],
                  whole->lanes, rewrite->from, whole->operands.items[i], lane);
    }
    add_code(out, rewrite->code, own, own, &operands);
    char *next = lane + 1 < whole->lanes ? mem_format("%s.all", own) : mem_string(whole->result);
    text_format(out, "  %s = insertelement <%lu x half> %s, half %s, i32 %lu\n", next, whole->lanes,
                so_far, own, lane);
    strings_free(&operands);
    free(own);
    free(so_far);
    so_far = next;
  }
  free(so_far);
}

static void declare(Text *ir, const char *declaration) {
  const char *name = strchr(declaration, '@');
  size_t size = strcspn(name, "(") + 1;
  for (const char *line = ir->data; (line = strstr(line, "\ndeclare ")); line++)
    if (memmem(line, strcspn(line + 1, "\n") + 1, name, size))
      return;
  text_format(ir, "declare %s\n", declaration);
}

// It leaves the instructions whose line holds `spared`, which may be NULL.
static void apply(Text *ir, const Rewrite *rewrite, const char *spared) {
  size_t pass = ir->size, count = 0; // The text grows with each edit, so no two share a name.
  char *lines = text_take(ir);
  for (char *rest = lines; rest;) {
    const char *line = strsep(&rest, "\n");
    Instruction instruction = {0};
    if (parse(line, rewrite, &instruction) && !(spared && strstr(line, spared))) {
      char *stem = mem_format("%%gpulua.%zu.%zu", pass, count++);
      if (instruction.lanes)
        add_lanes(ir, rewrite, stem, &instruction);
      else
        add_code(ir, rewrite->code, stem, instruction.result, &instruction.operands);
      free(stem);
    } else {
      text_format(ir, "%s\n", line);
    }
    free(instruction.result);
    strings_free(&instruction.operands);
  }
  free(lines);
  for (size_t i = 0; count && i < COUNT_OF(rewrite->needs) && rewrite->needs[i]; i++)
    declare(ir, rewrite->needs[i]);
}

// The library's reciprocal root is a divide and a root that may be fused, which is more accurate.
// Unless the source may contract too, nothing else has that flag.
static const char *library_flag(const Policy *policy) {
  return policy->waived & RULE_BIT(RULE_CONTRACTION) ? NULL : " contract ";
}

void amd_ir_fence_narrowings(Text *ir, const Policy *policy) {
  for (size_t i = 0; i < COUNT_OF(narrowings); i++)
    apply(ir, &narrowings[i], NULL);
  for (size_t i = 0; policy->waived & RULE_BIT(RULE_DIV_SQRT) && i < COUNT_OF(rough_divides); i++)
    apply(ir, &rough_divides[i], library_flag(policy));
}

void amd_ir_widen_divides(Text *ir, const Policy *policy) {
  for (size_t i = 0; i < COUNT_OF(divides); i++)
    apply(ir, &divides[i], library_flag(policy));
}

void amd_ir_widen_roots(Text *ir, const Policy *policy) {
  apply(ir, &root, library_flag(policy));
}
