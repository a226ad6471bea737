#include "backends/hip/code_object.h"

#include "backends/hip/msgpack.h"

#include <string.h>

// From LLVM's "User Guide for AMDGPU Backend".
#define NOTE_METADATA 32
#define DESCRIPTOR_MODE_OFFSET 48
#define MODE_F32_SHIFT 16
#define MODE_F64_SHIFT 18

static bool open_code(const Text *binary, Elf *elf, Reader *metadata) {
  return elf_open(elf, binary->data, binary->size) && elf->header.e_machine == EM_AMDGPU &&
         elf_note(elf, "AMDGPU", NOTE_METADATA, metadata);
}

char *code_object_arch(const Text *binary) {
  Elf elf;
  Reader metadata;
  if (!open_code(binary, &elf, &metadata))
    return NULL;
  char *target = msgpack_string(msgpack_field(metadata, "amdhsa.target"));
  char *arch = target && starts_with(target, AMD_TARGET_PREFIX)
                   ? mem_string(target + strlen(AMD_TARGET_PREFIX))
                   : NULL;
  free(target);
  return arch;
}

bool code_object_symbol_table(const Elf *elf, ElfSection *table) {
  return elf_section_of_type(elf, SHT_SYMTAB, table) || elf_section_of_type(elf, SHT_DYNSYM, table);
}

static bool find_symbol(const Elf *elf, const char *name, ElfSymbol *out) {
  ElfSection table;
  if (name && code_object_symbol_table(elf, &table))
    for (size_t i = 0; elf_symbol(elf, &table, i, out); i++)
      if (strcmp(out->name, name) == 0)
        return true;
  return false;
}

static bool read_params(Reader args, Symbol *symbol) {
  for (size_t left = msgpack_array(&args); left; left--, msgpack_skip(&args)) {
    char *kind = msgpack_string(msgpack_field(args, ".value_kind"));
    int32_t size = msgpack_count(msgpack_field(args, ".size"));
    bool valid = kind && size > 0;
    // The runtime fills the hidden ones.
    if (valid && !starts_with(kind, "hidden_")) {
      bool is_buffer = strcmp(kind, "global_buffer") == 0 && size == sizeof(void *);
      *LIST_ADD(&symbol->params) =
          (Param){.kind = is_buffer ? PARAM_BUFFER : PARAM_UNKNOWN, .size = (uint32_t)size};
    }
    free(kind);
    if (!valid)
      return false;
  }
  return true;
}

static bool read_resources(const Elf *elf, Reader kernel, Resources *resources) {
  resources->registers = msgpack_count(msgpack_field(kernel, ".vgpr_count"));
  resources->scalar_registers = msgpack_count(msgpack_field(kernel, ".sgpr_count"));
  resources->private_bytes = msgpack_count(msgpack_field(kernel, ".private_segment_fixed_size"));
  resources->shared_bytes = msgpack_count(msgpack_field(kernel, ".group_segment_fixed_size"));
  int32_t vector = msgpack_count(msgpack_field(kernel, ".vgpr_spill_count"));
  int32_t scalar = msgpack_count(msgpack_field(kernel, ".sgpr_spill_count"));
  if (vector >= 0 && scalar >= 0 && vector <= INT32_MAX - scalar)
    resources->spills = vector + scalar;

  char *name = msgpack_string(msgpack_field(kernel, ".symbol"));
  ElfSymbol symbol;
  Reader descriptor;
  bool found = find_symbol(elf, name, &symbol) && elf_symbol_bytes(elf, &symbol, &descriptor);
  free(name);
  if (!found)
    return false;
  elf_take(&descriptor, DESCRIPTOR_MODE_OFFSET);
  uint32_t mode = wire_get_u32(&descriptor);
  resources->denormal_mode_f32 = (int32_t)((mode >> MODE_F32_SHIFT) & 3);
  resources->denormal_mode_f64 = (int32_t)((mode >> MODE_F64_SHIFT) & 3);
  return !descriptor.failed;
}

static bool read_kernel(const Elf *elf, Reader kernel, Artifact *artifact) {
  char *name = msgpack_string(msgpack_field(kernel, ".name"));
  if (!name)
    return false;
  Symbol *symbol = artifact_add_symbol(artifact, name, name);
  free(name);
  return read_params(msgpack_field(kernel, ".args"), symbol) &&
         read_resources(elf, kernel, &symbol->resources);
}

bool code_object_read_symbols(Artifact *artifact, Error *error) {
  Elf elf;
  Reader metadata;
  bool ok = open_code(&artifact->binary, &elf, &metadata);
  Reader kernels = ok ? msgpack_field(metadata, "amdhsa.kernels") : (Reader){0};
  for (size_t left = msgpack_array(&kernels); ok && left; left--, msgpack_skip(&kernels))
    ok = read_kernel(&elf, kernels, artifact);
  return ok || FAIL(error, ERROR_DRIVER, "the binary is not a whole code object for HIP");
}

// The address that a relocation puts at `place`, or 0.
static uint64_t relocated_address(const Elf *elf, uint64_t place) {
  ElfSection relocations, table;
  if (!elf_section_of_type(elf, SHT_RELA, &relocations) ||
      !elf_section(elf, relocations.header.sh_link, &table))
    return 0;
  for (Reader in = relocations.bytes; in.left >= sizeof(Elf64_Rela);) {
    uint64_t offset = wire_get_u64(&in), info = wire_get_u64(&in), addend = wire_get_u64(&in);
    ElfSymbol base;
    if (offset == place && elf_symbol(elf, &table, ELF64_R_SYM(info), &base))
      return base.entry.st_value + addend;
  }
  return 0;
}

// hiprtc 5 compares an expression with demangled names as text, so it misses k<unsigned> and
// k<1 + 1>. But it has left the address of each kernel in a numbered variable.
const char *code_object_find_lowered(const Text *binary, size_t index) {
  Elf elf;
  Reader metadata;
  ElfSection table;
  ElfSymbol symbol;
  char *variable = mem_format("__hiprtc_%zu", index + 1);
  bool found = open_code(binary, &elf, &metadata) && find_symbol(&elf, variable, &symbol) &&
               code_object_symbol_table(&elf, &table);
  free(variable);
  uint64_t address = found ? relocated_address(&elf, symbol.entry.st_value) : 0;
  for (size_t i = 0; address && elf_symbol(&elf, &table, i, &symbol); i++)
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_value == address)
      return symbol.name;
  return NULL;
}
