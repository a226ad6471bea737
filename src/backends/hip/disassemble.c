// The listing of an AMD code object, in a worker.
#include "backends/hip/hip.h"

#include "base/digest.h"

#include <string.h>

#define WORD_BYTES 4
#define DATA_LINE_BYTES 16
// A digest stands for the rest of a larger section.
#define MOST_DATA_BYTES 16384

typedef LIST(ObjectSymbol) Functions;

typedef struct {
  uint64_t address;
  char *text;
  Text places;     // In the source, if the code object tells: "FILE:LINE", with tabs between them.
  uint64_t target; // Of a branch, or 0.
  size_t label;    // From 1, if a branch leads here.
} Line;

// One function on its way through comgr.
typedef struct {
  Reader code;
  uint64_t address;
  LIST(Line) lines;
} Decoding;

static uint64_t read_code(uint64_t from, char *to, uint64_t size, void *context) {
  const Decoding *decoding = context;
  Reader rest = decoding->code;
  reader_take(&rest, from - decoding->address);
  size = size < rest.left ? size : rest.left;
  if (size)
    memcpy(to, rest.next, size);
  return size;
}

static Line *last_line(void *context) {
  Decoding *decoding = context;
  return &decoding->lines.items[decoding->lines.count - 1];
}

static void note_instruction(const char *text, void *context) {
  text += strspn(text, " \t");
  size_t size = strcspn(text, "\n");
  while (size && text[size - 1] == ' ')
    size--;
  free(last_line(context)->text);
  last_line(context)->text = mem_substring(text, size);
}

static void note_target(uint64_t address, void *context) {
  last_line(context)->target = address;
}

static void decode(const Comgr *comgr, ComgrHandle disassembler, Decoding *decoding) {
  for (uint64_t offset = 0, size = 0; offset < decoding->code.left; offset += size) {
    uint64_t address = decoding->address + offset;
    LIST_ADD(&decoding->lines)->address = address;
    if (comgr->disassemble(disassembler, address, decoding, &size) != COMGR_OK || !size ||
        !last_line(decoding)->text) {
      uint32_t word = 0;
      read_code(address, (char *)&word, sizeof word, decoding);
      free(last_line(decoding)->text);
      last_line(decoding)->text = mem_format(".long 0x%08x", word);
      size = WORD_BYTES;
    }
  }
}

// comgr gives a line that ends in " at FILE:LINE:COLUMN" for the instruction, and one for each call
// that it was inlined at.
static void note_places(const char *text, void *context) {
  Line *line = context;
  while ((text = strstr(text, " at "))) {
    text += strlen(" at ");
    const char *column = memrchr(text, ':', strcspn(text, "\n"));
    if (column)
      text_format(&line->places, "%s%.*s", line->places.size ? "\t" : "", (int)(column - text),
                  text);
    text += strcspn(text, "\n");
  }
}

static int compare_lines(const void *a, const void *b) {
  uint64_t left = ((const Line *)a)->address, right = ((const Line *)b)->address;
  return (left > right) - (left < right);
}

static Line *branch_target(const Decoding *decoding, const Line *line) {
  Line key = {.address = line->target};
  bool branches = starts_with(line->text, "s_branch ") || starts_with(line->text, "s_cbranch_");
  return branches ? bsearch(&key, decoding->lines.items, decoding->lines.count, sizeof key,
                            compare_lines)
                  : NULL;
}

// A call adds a literal to the program counter. This gives the function at the sum, or NULL.
static const char *callee(const Line *line, uint64_t counter, const Functions *functions) {
  if (!starts_with(line->text, "s_add_u32 ") && !starts_with(line->text, "s_add_co_u32 "))
    return NULL;
  uint32_t sum = (uint32_t)counter + (uint32_t)strtoll(strrchr(line->text, ' '), NULL, 0);
  for (size_t i = 0; i < functions->count; i++)
    if (functions->items[i].entry.st_value == sum)
      return functions->items[i].name;
  return NULL;
}

static void print_lines(Decoding *decoding, const Functions *functions, Text *listing) {
  Line *lines = decoding->lines.items;
  size_t labels = 0;
  for (size_t i = 0; i < decoding->lines.count; i++) {
    Line *target = branch_target(decoding, &lines[i]);
    if (target && !target->label)
      target->label = ++labels;
  }
  uint64_t counter = 0;
  for (size_t i = 0; i < decoding->lines.count; i++) {
    const char *text = lines[i].text;
    const Line *target = branch_target(decoding, &lines[i]);
    const char *name = counter ? callee(&lines[i], counter, functions) : NULL;
    if (lines[i].label)
      text_format(listing, ".L%zu:\n", lines[i].label);
    const char *places = text_string(&lines[i].places);
    if (strcmp(places, i ? text_string(&lines[i - 1].places) : "") != 0)
      text_format(listing, "\t// %s\n", places);
    if (target)
      text_format(listing, "\t%.*s .L%zu\n", (int)strcspn(text, " "), text, target->label);
    else if (name)
      text_format(listing, "\t%.*s %s@rel32@lo\n", (int)(strrchr(text, ' ') - text), text, name);
    else
      text_format(listing, "\t%s\n", text);
    if (starts_with(text, "s_getpc_b64"))
      counter = lines[i].address + WORD_BYTES;
    else if (starts_with(text, "s_add_"))
      counter = 0;
  }
}

static void print_label(const char *name, const Artifact *kernels, Text *listing) {
  const Symbol *kernel = artifact_find_symbol(kernels, name);
  text_format(listing, "\n%s:\n", name);
  if (kernel)
    text_format(listing,
                "\t.amdhsa_float_denorm_mode_32 %d\n\t.amdhsa_float_denorm_mode_16_64 %d\n",
                kernel->resources.denormal_mode_f32, kernel->resources.denormal_mode_f64);
}

static int compare_functions(const void *a, const void *b) {
  const ObjectSymbol *left = a, *right = b;
  return compare_lines(&(Line){.address = left->entry.st_value},
                       &(Line){.address = right->entry.st_value});
}

// Kernel descriptors are left out, since they hold addresses and counts of registers.
static void print_section(Elf *elf, const char *name, Text *listing) {
  GElf_Shdr header;
  Reader bytes = object_section_bytes(elf, name);
  if (!bytes.left || !object_section(elf, name, 0, &header))
    return;
  Text data = {0};
  text_add_bytes(&data, bytes.next, bytes.left);
  ObjectSymbol symbol;
  for (size_t i = 0; object_symbol(elf, i, &symbol); i++) {
    uint64_t at = symbol.entry.st_value - header.sh_addr, size = symbol.entry.st_size;
    if (ends_with(symbol.name, ".kd") && at < data.size && size <= data.size - at)
      memset(data.data + at, 0, size);
  }
  for (size_t at = 0; at < data.size && at < MOST_DATA_BYTES; at += DATA_LINE_BYTES) {
    uint32_t words[DATA_LINE_BYTES / WORD_BYTES] = {0};
    memcpy(words, data.data + at, data.size - at < sizeof words ? data.size - at : sizeof words);
    if (words[0] | words[1] | words[2] | words[3])
      text_format(listing, "// %s+%zu: 0x%08x 0x%08x 0x%08x 0x%08x\n", name, at, words[0], words[1],
                  words[2], words[3]);
  }
  if (data.size > MOST_DATA_BYTES) {
    Digest rest = digest_of(data.data + MOST_DATA_BYTES, data.size - MOST_DATA_BYTES);
    text_format(listing, "// %s+%d: the rest has the digest %.16s\n", name, MOST_DATA_BYTES,
                digest_hex(&rest).string);
  }
  text_free(&data);
}

// What two builds may differ in besides their instructions. As comments, audits pass over it.
static void print_data(const Artifact *code, Text *listing) {
  text_add(listing, "\n");
  for (size_t i = 0; i < code->symbols.count; i++) {
    const Symbol *kernel = &code->symbols.items[i];
    if (kernel->resources.shared_bytes > 0)
      text_format(listing, "// %s has %d bytes of shared memory\n", kernel->name,
                  kernel->resources.shared_bytes);
  }
  Elf *elf = object_open(&code->binary, EM_AMDGPU);
  print_section(elf, ".rodata", listing);
  print_section(elf, ".data", listing);
  elf_end(elf);
}

static void print_functions(const Comgr *comgr, ComgrHandle disassembler, const Artifact *code,
                            Text *listing) {
  Elf *elf = object_open(&code->binary, EM_AMDGPU);
  ComgrHandle data = {0}, symbolizer;
  bool has_lines = object_section(elf, ".debug_line", 0, &(GElf_Shdr){0}) &&
                   comgr->create_data(COMGR_EXECUTABLE, &data) == COMGR_OK &&
                   comgr->set_data(data, code->binary.size, code->binary.data) == COMGR_OK &&
                   comgr->create_symbolizer(data, note_places, &symbolizer) == COMGR_OK;
  ObjectSymbol symbol;
  Functions functions = {0};
  for (size_t i = 0; object_symbol(elf, i, &symbol); i++)
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_size)
      *LIST_ADD(&functions) = symbol;
  if (functions.count)
    qsort(functions.items, functions.count, sizeof symbol, compare_functions);
  for (size_t i = 0; i < functions.count; i++) {
    Decoding decoding = {.code = object_symbol_bytes(elf, &functions.items[i]),
                         .address = functions.items[i].entry.st_value};
    decode(comgr, disassembler, &decoding);
    Line *lines = decoding.lines.items;
    for (size_t line = 0; has_lines && line < decoding.lines.count; line++)
      comgr->symbolize(symbolizer, lines[line].address, true, &lines[line]);
    print_label(functions.items[i].name, code, listing);
    print_lines(&decoding, &functions, listing);
    for (size_t line = 0; line < decoding.lines.count; line++) {
      free(lines[line].text);
      text_free(&lines[line].places);
    }
    free(lines);
  }
  if (has_lines)
    comgr->destroy_symbolizer(symbolizer);
  comgr->release_data(data);
  free(functions.items);
  elf_end(elf);
}

bool hip_disassemble(const Comgr *comgr, const Text *binary, Text *listing, Error *error) {
  Artifact *code = artifact_new();
  text_add_bytes(&code->binary, binary->data, binary->size);
  char *arch = code_object_arch(binary);
  char *target = mem_format(AMD_TARGET_PREFIX "%s", arch ? arch : "");
  ComgrHandle disassembler;
  bool ok = code_object_read_symbols(comgr, code, error) &&
            (comgr->create_disassembler(target, read_code, note_instruction, note_target,
                                        &disassembler) == COMGR_OK ||
             FAIL(error, ERROR_UNAVAILABLE, "comgr cannot disassemble code for %s", target));
  if (ok) {
    text_format(listing, ".amdgcn_target \"%s\"\n", target);
    print_functions(comgr, disassembler, code, listing);
    print_data(code, listing);
    comgr->destroy_disassembler(disassembler);
  }
  free(target);
  free(arch);
  artifact_release(code);
  return ok;
}
