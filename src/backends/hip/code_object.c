// Reads the target and the kernels of an AMD code object.
#include "backends/hip/hip.h"

#include <string.h>

// From LLVM's "User Guide for AMDGPU Backend".
#define NOTE_METADATA 32
#define DESCRIPTOR_MODE_OFFSET 48
#define MODE_F32_SHIFT 16
#define MODE_F64_SHIFT 18
// The metadata is MessagePack. A short string has its length in its tag, and a longer one after it.
#define TARGET_KEY "\255amdhsa.target"
#define SHORT_STRING 0xa0
#define LONGER_STRING 0xd9

// One code object on its way through comgr.
typedef struct {
  const Comgr *comgr;
  Elf *elf;
  Artifact *artifact;
} Reading;

// LLVM sorts the keys, so this one follows all that holds the user's text.
char *code_object_arch(const Text *binary) {
  Elf *elf = object_open(binary, EM_AMDGPU);
  Reader rest = object_note(elf, "AMDGPU", NOTE_METADATA), value = {.failed = true};
  for (const char *key;
       rest.left && (key = memmem(rest.next, rest.left, TARGET_KEY, strlen(TARGET_KEY)));
       value = rest)
    reader_take(&rest, (size_t)(key - rest.next) + strlen(TARGET_KEY));
  uint8_t tag = 0;
  wire_get_raw(&value, &tag, 1);
  uint8_t size = tag - SHORT_STRING;
  if (tag == LONGER_STRING)
    wire_get_raw(&value, &size, 1);
  Reader target = reader_take(&value, size),
         prefix = reader_take(&target, strlen(AMD_TARGET_PREFIX));
  bool valid = !prefix.failed && memcmp(prefix.next, AMD_TARGET_PREFIX, prefix.left) == 0;
  char *arch = valid ? mem_substring(target.next, target.left) : NULL;
  elf_end(elf);
  return arch;
}

// comgr gives numbers as strings too. The caller frees it. NULL if the map has no such value.
static char *string_in(const Comgr *comgr, ComgrHandle map, const char *key) {
  ComgrHandle value;
  if (comgr->lookup(map, key, &value) != COMGR_OK)
    return NULL;
  size_t size = 0;
  char *string =
      comgr->metadata_string(value, &size, NULL) == COMGR_OK ? mem_zeroed(size + 1) : NULL;
  if (string)
    comgr->metadata_string(value, &size, string);
  comgr->destroy_metadata(value);
  return string;
}

static int32_t count_in(const Comgr *comgr, ComgrHandle map, const char *key) {
  char *digits = string_in(comgr, map, key);
  long count = digits ? strtol(digits, NULL, 10) : -1;
  free(digits);
  return count >= 0 && count <= INT32_MAX ? (int32_t)count : RESOURCE_UNKNOWN;
}

// A list that is not there is empty.
static bool read_each(const Reading *reading, ComgrHandle map, const char *key,
                      bool (*read_item)(const Reading *reading, ComgrHandle item)) {
  const Comgr *comgr = reading->comgr;
  ComgrHandle list, item;
  if (comgr->lookup(map, key, &list) != COMGR_OK)
    return true;
  bool ok = true;
  for (size_t i = 0; ok && comgr->list_item(list, i, &item) == COMGR_OK; i++) {
    ok = read_item(reading, item);
    comgr->destroy_metadata(item);
  }
  comgr->destroy_metadata(list);
  return ok;
}

static bool find_symbol(Elf *elf, const char *name, ObjectSymbol *out) {
  for (size_t i = 0; name && object_symbol(elf, i, out); i++)
    if (strcmp(out->name, name) == 0)
      return true;
  return false;
}

static bool read_param(const Reading *reading, ComgrHandle param) {
  Symbol *symbol = &reading->artifact->symbols.items[reading->artifact->symbols.count - 1];
  char *kind = string_in(reading->comgr, param, ".value_kind");
  int32_t size = count_in(reading->comgr, param, ".size");
  bool valid = kind && size > 0;
  // The runtime fills the hidden ones.
  if (valid && !starts_with(kind, "hidden_")) {
    bool is_buffer = strcmp(kind, "global_buffer") == 0 && size == sizeof(void *);
    *LIST_ADD(&symbol->params) =
        (Param){.kind = is_buffer ? PARAM_BUFFER : PARAM_UNKNOWN, .size = (uint32_t)size};
  }
  free(kind);
  return valid;
}

static bool read_resources(const Comgr *comgr, Elf *elf, ComgrHandle kernel, Resources *resources) {
  resources->registers = count_in(comgr, kernel, ".vgpr_count");
  resources->scalar_registers = count_in(comgr, kernel, ".sgpr_count");
  resources->private_bytes = count_in(comgr, kernel, ".private_segment_fixed_size");
  resources->shared_bytes = count_in(comgr, kernel, ".group_segment_fixed_size");
  int32_t vector = count_in(comgr, kernel, ".vgpr_spill_count");
  int32_t scalar = count_in(comgr, kernel, ".sgpr_spill_count");
  if (vector >= 0 && scalar >= 0 && vector <= INT32_MAX - scalar)
    resources->spills = vector + scalar;

  char *name = string_in(comgr, kernel, ".symbol");
  ObjectSymbol symbol;
  Reader descriptor =
      find_symbol(elf, name, &symbol) ? object_symbol_bytes(elf, &symbol) : (Reader){0};
  free(name);
  reader_take(&descriptor, DESCRIPTOR_MODE_OFFSET);
  uint32_t mode = wire_get_u32(&descriptor);
  resources->denormal_mode_f32 = (int32_t)((mode >> MODE_F32_SHIFT) & 3);
  resources->denormal_mode_f64 = (int32_t)((mode >> MODE_F64_SHIFT) & 3);
  return !descriptor.failed;
}

static bool read_kernel(const Reading *reading, ComgrHandle kernel) {
  char *name = string_in(reading->comgr, kernel, ".name");
  if (!name)
    return false;
  Symbol *symbol = artifact_add_symbol(reading->artifact, name, name);
  free(name);
  return read_each(reading, kernel, ".args", read_param) &&
         read_resources(reading->comgr, reading->elf, kernel, &symbol->resources);
}

bool code_object_read_symbols(const Comgr *comgr, Artifact *artifact, Error *error) {
  Reading reading = {comgr, object_open(&artifact->binary, EM_AMDGPU), artifact};
  ComgrHandle data = {0}, metadata;
  bool ok = reading.elf && comgr->create_data(COMGR_EXECUTABLE, &data) == COMGR_OK &&
            comgr->set_data(data, artifact->binary.size, artifact->binary.data) == COMGR_OK &&
            comgr->data_metadata(data, &metadata) == COMGR_OK;
  if (ok) {
    ok = read_each(&reading, metadata, "amdhsa.kernels", read_kernel);
    comgr->destroy_metadata(metadata);
  }
  comgr->release_data(data);
  elf_end(reading.elf);
  return ok || FAIL(error, ERROR_DRIVER, "the binary is not a whole code object for HIP");
}

// The address that a relocation puts at `place`, or 0.
static uint64_t relocated_address(Elf *elf, uint64_t place) {
  GElf_Shdr header = {0};
  Elf_Data *relocations = elf_getdata(object_section(elf, NULL, SHT_RELA, &header), NULL);
  Elf_Data *symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
  GElf_Rela relocation;
  GElf_Sym base;
  for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
    if (relocation.r_offset == place &&
        gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &base))
      return base.st_value + (uint64_t)relocation.r_addend;
  return 0;
}

// hiprtc 5 compares an expression with demangled names as text, so it misses k<unsigned> and
// k<1 + 1>. But it has left the address of each kernel in a numbered variable.
char *code_object_find_lowered(const Text *binary, size_t index) {
  Elf *elf = object_open(binary, EM_AMDGPU);
  ObjectSymbol symbol;
  char *variable = mem_format(HIP_NAMING "%zu", index + 1), *lowered = NULL;
  uint64_t address =
      find_symbol(elf, variable, &symbol) ? relocated_address(elf, symbol.entry.st_value) : 0;
  for (size_t i = 0; address && !lowered && object_symbol(elf, i, &symbol); i++)
    if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_FUNC && symbol.entry.st_value == address)
      lowered = mem_string(symbol.name);
  free(variable);
  elf_end(elf);
  return lowered;
}
