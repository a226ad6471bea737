// The format is that of "LLVM Bitcode File Format", and the numbers are from LLVMBitCodes.h.
#include "fpguard/repairs/bitcode.h"

#include <string.h>

#define MAGIC "BC\xc0\xde"
#define MOST_FIELDS 16
#define MOST_FORMS 64
#define KEPT_VALUES 5

// clang-format off
enum { END_BLOCK, ENTER_BLOCK, DEFINE_FORM, PLAIN_RECORD, FIRST_FORM };
enum { LITERAL, FIXED, VARIABLE, ARRAY, CHARACTER };
enum { INFO_BLOCK = 0, MODULE_BLOCK = 8, FUNCTION_BLOCK = 12, TYPE_BLOCK = 17 };
enum { INFO_SUBJECT = 1, INSTRUCTION_BINARY = 2, INSTRUCTION_CAST = 3, BINARY_REMAINDER = 6 };
enum { TYPE_COUNT = 1, TYPE_F16 = 10, TYPE_VECTOR = 12, TYPE_NAME = 19, TYPE_BF16 = 23 };
enum { CAST_UNSIGNED = 5, CAST_SIGNED = 6, CAST_NARROW = 7 };
// clang-format on

// The layout of a record, which LLVM calls an abbreviation.
typedef struct {
  uint64_t count;
  struct {
    uint64_t kind, value;
  } fields[MOST_FIELDS];
} Form;

typedef LIST(Form) Forms;

// After the first fault `failed` stays set, and every read gives zero.
typedef struct {
  const unsigned char *bytes;
  uint64_t at, end; // In bits.
  bool failed;
  Forms of_functions;   // Every function's block starts with these.
  LIST(uint64_t) types; // The code of each, or of a vector's element.
  bool has_f16;
  unsigned wanted, possible, found;
} Module;

static uint64_t fixed(Module *in, uint64_t width) {
  in->failed |= width > 32 || in->at + width > in->end;
  if (in->failed)
    return 0;
  uint64_t bits = 0;
  for (uint64_t byte = (in->at + width + 7) / 8; byte-- > in->at / 8;)
    bits = bits << 8 | in->bytes[byte];
  bits >>= in->at % 8;
  in->at += width;
  return bits & ((1ULL << width) - 1);
}

static uint64_t variable(Module *in, uint64_t width) {
  uint64_t value = 0;
  in->failed |= width < 2;
  for (uint64_t shift = 0, more = 1; more && !in->failed; shift += width - 1) {
    value |= fixed(in, width - 1) << shift % 64;
    more = fixed(in, 1);
  }
  return value;
}

static uint64_t field(Module *in, const Form *form, uint64_t index) {
  uint64_t kind = form->fields[index].kind, value = form->fields[index].value;
  in->failed |= kind == ARRAY || kind > CHARACTER;
  return kind == LITERAL    ? value
         : kind == VARIABLE ? variable(in, value)
                            : fixed(in, kind == FIXED ? value : 6);
}

static Form read_form(Module *in) {
  Form form = {.count = variable(in, 5)};
  in->failed |= form.count > MOST_FIELDS;
  for (uint64_t i = 0; !in->failed && i < form.count; i++) {
    uint64_t kind = fixed(in, 1) ? LITERAL : fixed(in, 3);
    form.fields[i].kind = kind;
    form.fields[i].value = kind <= VARIABLE ? variable(in, kind == LITERAL ? 8 : 5) : 0;
  }
  return in->failed ? (Form){0} : form;
}

// Keeps the record's code and its first operands.
static void read_record(Module *in, const Form *form, uint64_t values[KEPT_VALUES]) {
  for (uint64_t i = 0, count = 0; i < form->count; i++) {
    bool is_array = form->fields[i].kind == ARRAY && i + 1 < form->count;
    uint64_t left = is_array ? variable(in, 6) : 1;
    i += is_array;
    // Elements that take no room could keep this busy.
    in->failed |= is_array && (form->fields[i].kind == LITERAL ||
                               (form->fields[i].kind == FIXED && !form->fields[i].value));
    for (; left && !in->failed; left--) {
      uint64_t value = field(in, form, i);
      if (count < KEPT_VALUES)
        values[count++] = value;
    }
  }
}

static uint64_t type_code(const Module *in, uint64_t index) {
  return index < in->types.count ? in->types.items[index] : 0;
}

static void note_type(Module *in, const uint64_t *record) {
  if (record[0] == TYPE_COUNT || record[0] == TYPE_NAME)
    return;
  uint64_t code = record[0] == TYPE_VECTOR ? type_code(in, record[2]) : record[0];
  *LIST_ADD(&in->types) = code;
  in->found |= code == TYPE_BF16 ? BITCODE_HAS_BF16 : 0;
  in->possible |= code == TYPE_BF16  ? BITCODE_NARROWS | BITCODE_INTEGER_TO_BF16
                  : code == TYPE_F16 ? BITCODE_NARROWS
                                     : 0;
  in->has_f16 |= code == TYPE_F16;
  if (in->has_f16 && (in->found & BITCODE_HAS_BF16))
    in->possible |= BITCODE_MIXES_HALVES;
}

// Integers share the number of the operation, so this errs towards yes.
static void note_binary(Module *in, const uint64_t *record) {
  if (record[record[1] > INT32_MAX ? 4 : 3] == BINARY_REMAINDER)
    in->found |= in->possible & BITCODE_MIXES_HALVES;
}

static void note_cast(Module *in, const uint64_t *record) {
  // An operand that is defined later has a negative distance, and its type follows.
  const uint64_t *rest = record + (record[1] > INT32_MAX ? 3 : 2);
  uint64_t to = type_code(in, rest[0]), cast = rest[1];
  if (cast == CAST_NARROW && (to == TYPE_F16 || to == TYPE_BF16))
    in->found |= BITCODE_NARROWS;
  if (cast == CAST_NARROW && to == TYPE_F16)
    in->found |= in->possible & BITCODE_MIXES_HALVES;
  if ((cast == CAST_UNSIGNED || cast == CAST_SIGNED) && to == TYPE_BF16)
    in->found |= BITCODE_INTEGER_TO_BF16;
}

// Reads a block's header and gives its number. `end` is the bit after the block.
static uint64_t enter(Module *in, uint64_t *width, uint64_t *end) {
  uint64_t block = variable(in, 8);
  *width = variable(in, 4);
  fixed(in, -in->at % 32);
  *end = 32 * fixed(in, 32);
  *end += in->at;
  return block;
}

// It goes one level deep: into the blocks of a module that can tell what is wanted.
static void read_block(Module *in, uint64_t block, uint64_t width) { // NOLINT(misc-no-recursion)
  static const Form plain = {3, {{VARIABLE, 6}, {ARRAY, 0}, {VARIABLE, 6}}};
  const Forms *shared = block == FUNCTION_BLOCK ? &in->of_functions : &(Forms){0};
  Forms own = {0};
  for (uint64_t entry, subject = 0; (entry = fixed(in, width)) != END_BLOCK;) {
    uint64_t index = entry - FIRST_FORM, record[KEPT_VALUES] = {0};
    if (entry == ENTER_BLOCK) {
      uint64_t inner_width, end, inner = enter(in, &inner_width, &end);
      if (block == MODULE_BLOCK && (inner == INFO_BLOCK || inner == TYPE_BLOCK ||
                                    (inner == FUNCTION_BLOCK && in->wanted & in->possible)))
        read_block(in, inner, inner_width);
      in->failed |= in->at > end;
      in->at = end;
    } else if (entry == DEFINE_FORM) {
      Forms *forms = subject == FUNCTION_BLOCK ? &in->of_functions : &own;
      Form form = read_form(in);
      *LIST_ADD(forms) = form;
      in->failed |= forms->count > MOST_FORMS;
    } else if (entry == PLAIN_RECORD || index < shared->count + own.count) {
      read_record(in,
                  entry == PLAIN_RECORD   ? &plain
                  : index < shared->count ? &shared->items[index]
                                          : &own.items[index - shared->count],
                  record);
    } else {
      in->failed = true;
    }
    if (block == INFO_BLOCK && record[0] == INFO_SUBJECT)
      subject = record[1];
    else if (block == TYPE_BLOCK && record[0])
      note_type(in, record);
    else if (block == FUNCTION_BLOCK && record[0] == INSTRUCTION_CAST)
      note_cast(in, record);
    else if (block == FUNCTION_BLOCK && record[0] == INSTRUCTION_BINARY)
      note_binary(in, record);
  }
  free(own.items);
}

unsigned bitcode_facts(const Text *binary, unsigned wanted) {
  const char *start = memmem(text_string(binary), binary->size, MAGIC, strlen(MAGIC));
  if (!start)
    return wanted;
  Module in = {.bytes = (const unsigned char *)start,
               .end = 8 * (uint64_t)(binary->data + binary->size - start),
               .wanted = wanted};
  uint64_t width = 0, end = 8 * strlen(MAGIC);
  do {
    in.at = end;
    uint64_t entry = fixed(&in, 2);
    in.failed |= entry != ENTER_BLOCK;
  } while (enter(&in, &width, &end) != MODULE_BLOCK && !in.failed);
  read_block(&in, MODULE_BLOCK, width);
  free(in.of_functions.items);
  free(in.types.items);
  return in.failed ? wanted : in.found & wanted;
}
