// Reads the two things that CUDA's driver loads: cubins and PTX. The bytes are untrusted.
#include "backends/cuda/cuda.h"
#include "backends/object.h"
#include "fpguard/audit/listing.h"

#include <string.h>

// NVIDIA does not document cubins. These numbers are as NVRTC 11 to 13 write them, and specs
// compare what they give with the PTX and with the figures of ptxas.
#define KERNEL_FLAG 0x10 // In a symbol's st_other.
#define FIRST_WIDE_FLAGS_ABI 8
#define RESERVED_SHARED_BYTES 1024
#define FIRST_RESERVING_CAPABILITY 90
#define FORMAT_SIZED 4
#define INFO_STACK_SIZE 0x12
#define INFO_PARAM 0x17
#define INFO_REGISTERS 0x2f
#define INFO_LARGE_PARAM 0x45

static unsigned read_capability(const Elf64_Ehdr *header) {
  bool is_wide = header->e_ident[EI_ABIVERSION] >= FIRST_WIDE_FLAGS_ABI;
  return (header->e_flags >> (is_wide ? 8 : 0)) & 0xff;
}

char *cubin_arch(const Text *binary) {
  Elf64_Ehdr header;
  if (object_read_header(wire_reader(binary->data, binary->size), EM_CUDA, &header))
    return mem_format("sm_%u", read_capability(&header));
  Listing ptx = {0};
  listing_parse(text_string(binary), &ptx);
  char *arch = ptx.arch && starts_with(ptx.arch, "sm_")
                   ? mem_format("compute_%s", ptx.arch + strlen("sm_"))
                   : NULL;
  listing_free(&ptx);
  return arch;
}

// A record of an .nv.info section is a format, a kind, and a value or the size of a payload.
static bool next_record(Reader *records, unsigned *kind, Reader *payload) {
  uint32_t head = wire_get_u32(records);
  *kind = (head >> 8) & 0xff;
  *payload = reader_take(records, (head & 0xff) == FORMAT_SIZED ? head >> 16 : 0);
  return !records->failed;
}

static bool read_params(Elf *elf, Symbol *symbol) {
  char *name = mem_format(".nv.info.%s", symbol->lowered);
  Reader info = object_section_bytes(elf, name);
  free(name);
  unsigned kind;
  for (Reader records = info, payload; next_record(&records, &kind, &payload);) {
    if (kind != INFO_PARAM && kind != INFO_LARGE_PARAM)
      continue;
    wire_get_u32(&payload);
    size_t position = wire_get_u32(&payload) & 0xffff;
    uint32_t layout = wire_get_u32(&payload);
    if (payload.failed || position >= info.left)
      return false;
    while (symbol->params.count <= position)
      (void)LIST_ADD(&symbol->params);
    symbol->params.items[position].size = kind == INFO_PARAM ? layout >> 18 : layout & 0xffff;
  }
  for (size_t i = 0; i < symbol->params.count; i++)
    if (!symbol->params.items[i].size)
      return false;
  return !info.failed;
}

// From sm_90 on, a kernel's section starts with memory that the driver keeps for itself.
static int32_t read_shared_bytes(Elf *elf, const Symbol *symbol) {
  char *name = mem_format(".nv.shared.%s", symbol->lowered);
  GElf_Shdr header;
  uint64_t shared = object_section(elf, name, 0, &header) ? header.sh_size : 0;
  free(name);
  GElf_Ehdr file = {0};
  gelf_getehdr(elf, &file);
  if (shared >= RESERVED_SHARED_BYTES && read_capability(&file) >= FIRST_RESERVING_CAPABILITY)
    shared -= RESERVED_SHARED_BYTES;
  return shared <= INT32_MAX ? (int32_t)shared : RESOURCE_UNKNOWN;
}

bool cubin_overstates_shared(const Artifact *artifact) {
  Elf *elf = NULL;
  bool overstates = false;
  for (size_t i = 0; i < artifact->symbols.count && !overstates; i++) {
    const Symbol *symbol = &artifact->symbols.items[i];
    if (symbol->resources.shared_bytes < RESERVED_SHARED_BYTES)
      continue;
    elf = elf ? elf : object_open(&artifact->binary, EM_CUDA);
    overstates = elf && read_shared_bytes(elf, symbol) != symbol->resources.shared_bytes;
  }
  elf_end(elf);
  return overstates;
}

static void read_resources(Elf *elf, size_t symbol_index, Symbol *symbol) {
  Resources *resources = &symbol->resources;
  unsigned kind;
  Reader records = object_section_bytes(elf, ".nv.info");
  for (Reader payload; next_record(&records, &kind, &payload);) {
    bool is_ours = wire_get_u32(&payload) == symbol_index;
    uint32_t value = wire_get_u32(&payload);
    if (is_ours && value <= INT32_MAX && kind == INFO_REGISTERS)
      resources->registers = (int32_t)value;
    if (is_ours && value <= INT32_MAX && kind == INFO_STACK_SIZE)
      resources->private_bytes = (int32_t)value;
  }
  resources->shared_bytes = read_shared_bytes(elf, symbol);
  if (resources->private_bytes == 0)
    resources->spills = 0;
}

static bool read_cubin(Elf *elf, Artifact *artifact) {
  ObjectSymbol entry;
  for (size_t i = 0; object_symbol(elf, i, &entry); i++) {
    if (ELF64_ST_TYPE(entry.entry.st_info) != STT_FUNC || !(entry.entry.st_other & KERNEL_FLAG))
      continue;
    Symbol *symbol = artifact_add_symbol(artifact, entry.name, entry.name);
    read_resources(elf, i, symbol);
    if (!read_params(elf, symbol))
      return false;
  }
  return object_symbol(elf, 0, &entry);
}

// PTX names a float's type. It gives signed and unsigned integers, and often pointers, the same.
static Param parse_param(const char *words) {
  Param param = {0};
  const char *last = words;
  for (const char *word = words; *word; word = strchr(word, ' ') + 1) {
    bool is_type = word[0] == '.' && strchr("busf", word[1]) && word[2] > '0' && word[2] <= '9';
    if (is_type)
      param.size = (uint32_t)strtoul(word + 2, NULL, 10) / 8;
    // What follows the name is the length of an array.
    if (word[0] >= '0' && word[0] <= '9' && last[0] != '.')
      return (Param){.size = param.size * (uint32_t)strtoul(word, NULL, 10)};
    last = word;
  }
  param.scalar = strstr(words, ".f32 ") ? SCALAR_F32 : strstr(words, ".f64 ") ? SCALAR_F64 : 0;
  param.lanes = param.scalar != SCALAR_NONE;
  param.kind = param.lanes ? PARAM_VALUE : strstr(words, ".ptr") ? PARAM_BUFFER : PARAM_UNKNOWN;
  return param;
}

static bool needs_stack(const ListedFunction *function) {
  for (size_t i = 0; i < function->statements.count; i++) {
    const char *word = function->statements.items[i].name;
    if (strcmp(word, ".local") == 0 || starts_with(word, "call") || starts_with(word, "alloca"))
      return true;
  }
  return false;
}

static bool read_ptx(const Text *text, Artifact *artifact) {
  Listing ptx = {0};
  listing_parse(text_string(text), &ptx);
  bool ok = ptx.format == LISTING_PTX;
  for (size_t i = 0; ok && i < ptx.functions.count; i++) {
    const ListedFunction *function = &ptx.functions.items[i];
    if (!function->is_kernel)
      continue;
    Symbol *symbol = artifact_find_lowered(artifact, function->name);
    symbol = symbol ? symbol : artifact_add_symbol(artifact, function->name, function->name);
    symbol->params.count = 0;
    for (size_t p = 0; ok && p < function->params.count; p++) {
      Param param = parse_param(function->params.items[p]);
      *LIST_ADD(&symbol->params) = param;
      ok = param.size > 0;
    }
    // A stack that the PTX does not ask for holds only spills.
    if (symbol->resources.private_bytes > 0 && !needs_stack(function))
      symbol->resources.spills = symbol->resources.private_bytes / 4;
  }
  listing_free(&ptx);
  return ok;
}

bool cubin_read_symbols(Artifact *artifact, Error *error) {
  Elf *elf = object_open(&artifact->binary, EM_CUDA);
  bool ok =
      elf ? read_cubin(elf, artifact)
          : read_ptx(artifact->binary.size ? &artifact->binary : &artifact->listing, artifact);
  // PTX is documented, so it outranks a cubin that this code does not understand.
  if (elf && artifact->listing.size)
    ok = read_ptx(&artifact->listing, artifact);
  elf_end(elf);
  return ok || FAIL(error, ERROR_DRIVER, "the binary is neither a whole cubin nor PTX");
}
