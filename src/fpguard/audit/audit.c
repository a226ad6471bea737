#include "fpguard/audit/audit.h"

#include <string.h>

#define KEEPS_SUBNORMALS "3 "

typedef LIST(const Pair *) Instructions;

static bool has_word(const char *words, const char *word) {
  size_t size = strlen(word);
  for (const char *at = words; *at; at = strchr(at, ' ') + 1)
    if (strncmp(at, word, size) == 0 && at[size] == ' ')
      return true;
  return false;
}

static bool is_call(const Listing *listing, const char *opcode) {
  return starts_with(opcode, listing->format == LISTING_PTX ? "call" : "s_swappc");
}

// Marks the functions that `caller` names. A call through a pointer may reach any.
static void mark_callees(const Listing *listing, const ListedFunction *caller, bool *reached) {
  bool calls = false, names = false, indirect = false;
  for (size_t i = 0; i < caller->statements.count; i++) {
    const Pair *statement = &caller->statements.items[i];
    calls |= is_call(listing, statement->name);
    indirect |= strcmp(statement->name, ".callprototype") == 0;
    if (!is_call(listing, statement->name) && !strstr(statement->value, " rel32 "))
      continue;
    for (size_t f = 0; f < listing->functions.count; f++)
      if (has_word(statement->value, listing->functions.items[f].name))
        reached[f] = names = true;
  }
  indirect |= listing->format == LISTING_AMDGCN && calls && !names;
  for (size_t f = 0; indirect && f < listing->functions.count; f++)
    reached[f] |= !listing->functions.items[f].is_kernel;
}

// Those that inline assembly made go to `assembly` too.
static void collect(const Listing *listing, const ListedFunction *kernel, Instructions *out,
                    Instructions *assembly) {
  size_t count = listing->functions.count;
  bool *reached = mem_zeroed(2 * count * sizeof *reached), *visited = reached + count;
  reached[kernel - listing->functions.items] = true;
  for (size_t f = 0; f < count;) {
    if (!reached[f] || visited[f]) {
      f++;
      continue;
    }
    const ListedFunction *function = &listing->functions.items[f];
    for (size_t i = 0; i < function->statements.count; i++) {
      const Pair *statement = &function->statements.items[i];
      if (statement->name[0] == '.')
        continue;
      *LIST_ADD(out) = statement;
      if (i < function->is_inline.count && function->is_inline.items[i])
        *LIST_ADD(assembly) = statement;
    }
    mark_callees(listing, function, reached);
    visited[f] = true;
    f = 0;
  }
  free(reached);
}

static int compare_opcodes(const void *a, const void *b) {
  return strcmp((*(const Pair *const *)a)->name, (*(const Pair *const *)b)->name);
}

static void count_opcodes(ListingFormat format, Instructions *code, Audit *out) {
  if (code->count)
    qsort((void *)code->items, code->count, sizeof(const Pair *), compare_opcodes);
  for (size_t i = 0; i < code->count; i++) {
    const char *opcode = code->items[i]->name;
    if (i == 0 || strcmp(opcode, code->items[i - 1]->name) != 0)
      *LIST_ADD(&out->tallies) = (Tally){.opcode = opcode, .facts = audit_classify(format, opcode)};
    out->tallies.items[out->tallies.count - 1].count++;
  }
}

// Inline assembly counts as a library function, as in CUDA's hsqrt, which narrows an f32 estimate.
static void excuse_assembly(const Instructions *assembly, Audit *audit) {
  for (size_t t = 0; t < audit->tallies.count; t++) {
    Tally *tally = &audit->tallies.items[t];
    size_t written = 0;
    for (size_t i = 0; i < assembly->count; i++)
      written += strcmp(assembly->items[i]->name, tally->opcode) == 0;
    if (written > 0)
      tally->facts |= TRAIT(OTHER_FLOAT);
    if (written == tally->count)
      tally->facts &= ~(TRAIT(ROUGH_DIV_SQRT) | TRAIT(F32_ROUNDING));
  }
}

// The first opcode that has all of `with` and none of `without`, or NULL.
static const char *find(const Audit *audit, unsigned with, unsigned without) {
  for (size_t i = 0; i < audit->tallies.count; i++) {
    const Tally *tally = &audit->tallies.items[i];
    if ((tally->facts & with) == with && !(tally->facts & without))
      return tally->opcode;
  }
  return NULL;
}

static void report(Audit *audit, Rule rule, const char *instruction, const char *reason) {
  if (instruction)
    *LIST_ADD(&audit->relaxations) = (Relaxation){rule, instruction, reason};
}

// Library functions flush in a few places, so one flushing instruction in PTX proves nothing.
static void judge_denormals(const ListedFunction *kernel, Audit *audit) {
  static const char *const modes[] = {".amdhsa_float_denorm_mode_32",
                                      ".amdhsa_float_denorm_mode_16_64"};
  for (size_t i = 0; i < COUNT_OF(modes); i++) {
    const char *mode = pairs_get(&kernel->statements, modes[i]);
    if (mode && strcmp(mode, KEEPS_SUBNORMALS) != 0) {
      report(audit, RULE_DENORMALS, modes[i], "is not 3, so the kernel flushes subnormals");
      audit->flushes_f32 |= i == 0;
    }
  }
  const char *rounding = find(audit, TRAIT(F32_ROUNDING), 0);
  if (rounding && !find(audit, TRAIT(F32_ROUNDING), FACT(FLUSHING))) {
    report(audit, RULE_DENORMALS, rounding, "flushes subnormals, like all f32 arithmetic here");
    audit->flushes_f32 = true;
  }
}

// Divides, roots and library functions fuse by design, but none of them consists of sums and
// products alone.
static void judge_contraction(Audit *audit) {
  if (find(audit, TRAIT(OTHER_FLOAT), 0))
    return;
  unsigned fusable = TRAIT(PLAIN) | FACT(FUSABLE);
  report(audit, RULE_CONTRACTION, find(audit, TRAIT(PLAIN) | FACT(FUSED), 0),
         "is in a kernel of sums and products that calls no fma");
  if (find(audit, fusable, TRAIT(PRODUCT)))
    report(audit, RULE_CONTRACTION, find(audit, fusable | TRAIT(PRODUCT), 0),
           "has no rounding mode, so the assembler may fuse it with a sum");
}

// A product is a multiply-add whose fourth operand is zero.
static bool narrows_product(const Pair *statement) {
  const char *addend = statement->value;
  for (int skipped = 0; skipped < 3 && *addend; skipped++)
    addend = strchr(addend, ' ') + 1;
  return (starts_with(statement->name, "v_fma_mixlo") ||
          starts_with(statement->name, "v_fma_mixhi")) &&
         (starts_with(addend, "0 ") || starts_with(addend, "neg 0 "));
}

static const char *narrowed_product(const Instructions *code) {
  for (size_t i = 0; i < code->count; i++)
    if (narrows_product(code->items[i]))
      return code->items[i]->name;
  return NULL;
}

// The names div.full and mul.f32 do not tell an author that one is an estimate and the other may
// be fused.
static bool is_doubtful(const char *name) {
  return strcmp(name, INTRINSIC_UNREADABLE) == 0 || starts_with(name, "div.full") ||
         (audit_classify(LISTING_PTX, name) & (FACT(FUSABLE) | FACT(FLUSHING))) == FACT(FUSABLE);
}

AuditSource audit_source(const Intrinsics *intrinsics, bool library_fuses) {
  if (!intrinsics)
    return (AuditSource){true, true, true};
  AuditSource source = {.fuses = library_fuses};
  for (size_t i = 0; i < intrinsics->count; i++) {
    const Intrinsic *use = &intrinsics->items[i];
    if (is_doubtful(use->name))
      source.has_doubtful_assembly = true;
    else
      *(use->approximate ? &source.approximates : &source.fuses) = true;
  }
  return source;
}

void audit_kernel(const Listing *listing, const ListedFunction *kernel, AuditSource source,
                  Audit *out) {
  Instructions code = {0}, assembly = {0};
  collect(listing, kernel, &code, &assembly);
  count_opcodes(listing->format, &code, out);
  if (!source.has_doubtful_assembly)
    excuse_assembly(&assembly, out);
  free((void *)assembly.items);
  report(out, RULE_CONTRACTION, narrowed_product(&code),
         "narrows a product to f16 without first rounding it to f32");
  free((void *)code.items);
  if (!source.fuses)
    judge_contraction(out);
  // A multiply-add elsewhere in the kernel does not refine this, and no source can ask for it.
  const char *half_divide = find(out, TRAIT(HALF_DIVIDE), 0);
  report(out, RULE_DIV_SQRT, half_divide, "ends an f16 divide that can miss the last bit");
  if (!half_divide && !source.approximates && !find(out, TRAIT(REFINES), 0))
    report(out, RULE_DIV_SQRT, find(out, TRAIT(ROUGH_DIV_SQRT), 0),
           "is an estimate that nothing refines");
  judge_denormals(kernel, out);
}

void audit_free(Audit *audit) {
  free(audit->tallies.items);
  free(audit->relaxations.items);
  *audit = (Audit){0};
}
