// The variables of a cubin, an AMD code object or PTX, and who reads them. The bytes are untrusted.
#include "backends/object.h"
#include "backends/rtc/compile.h"
#include "backends/stream/queue.h"
#include "fpguard/nvidia/ptx_lines.h"

#include <string.h>

// How the names of what compilers and their libraries define begin.
static const char *const not_the_users[] = {
    "__",      "_Z",       "cuda::", "std::", "thrust::", "cub::", "cooperative_groups::",
    "vtable ", "typeinfo "};

// Takes over `lowered`.
static void add(Variables *out, char *lowered, Variable variable) {
  variable.lowered = lowered;
  variable.name = signature_variable(lowered);
  bool is_users = variable.size > 0 && variable.name[0] && !strpbrk(lowered, ".$");
  for (size_t i = 0; i < COUNT_OF(not_the_users); i++)
    is_users = is_users && !starts_with(variable.name, not_the_users[i]);
  if (is_users) {
    *LIST_ADD(out) = variable;
  } else {
    free(variable.name);
    free(lowered);
  }
}

// A table of relocations names its section in a cubin, and has addresses in AMD's code.
static bool is_relocated(Elf *elf, const GElf_Sym *symbol) {
  GElf_Shdr header;
  for (Elf_Scn *table = NULL; gelf_getshdr(table = elf_nextscn(elf, table), &header);) {
    if (header.sh_info != 0 && header.sh_info != symbol->st_shndx)
      continue;
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Rela with_addend;
    GElf_Rel plain;
    for (int i = 0; header.sh_type == SHT_RELA && gelf_getrela(data, i, &with_addend); i++)
      if (with_addend.r_offset - symbol->st_value < symbol->st_size)
        return true;
    for (int i = 0; header.sh_type == SHT_REL && gelf_getrel(data, i, &plain); i++)
      if (plain.r_offset - symbol->st_value < symbol->st_size)
        return true;
  }
  return false;
}

static void list_in_elf(Elf *elf, Variables *out) {
  ObjectSymbol symbol;
  GElf_Shdr section;
  for (size_t i = 0; object_symbol(elf, i, &symbol); i++) {
    const GElf_Sym *entry = &symbol.entry;
    if (ELF64_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_shndx != SHN_UNDEF &&
        gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section))
      add(out, mem_string(symbol.name),
          (Variable){.size = entry->st_size,
                     .is_writable = section.sh_flags & SHF_WRITE,
                     .holds_address = is_relocated(elf, entry)});
  }
}

// Such as ".visible .global .align 4 .b8 table[16] = {0, 0, 128, 63};". It cuts the line up.
static void read_declaration(char *line, Variables *out) {
  Variable variable = {0};
  bool has_space = false;
  char *value = strchrnul(line, '=');
  variable.holds_address = strpbrk(value, "(_$ghijklmnopqrstuvwyz") != NULL;
  for (char *word; (word = strsep(&line, " \t;"));) {
    if (word[0] == '.' && word[1] && strchr("busf", word[1]) && word[2] > '0' && word[2] <= '9')
      variable.size = strtoul(word + 2, NULL, 10) / 8;
    variable.is_writable |= strcmp(word, ".global") == 0;
    has_space |= variable.is_writable || strcmp(word, ".const") == 0;
    if (!word[0] || word[0] == '.' || !variable.size)
      continue;
    size_t length = strcspn(word, "[");
    variable.size *= word[length] ? strtoul(word + length + 1, NULL, 10) : 1;
    if (has_space)
      add(out, mem_substring(word, length), variable);
    return;
  }
}

static void list_in_ptx(const char *ptx, Variables *out) {
  char *copy = mem_string(ptx), *rest = copy;
  for (char *line; (line = strsep(&rest, "\n"));)
    if (line[0] == '.' && !starts_with(line, ".extern"))
      read_declaration(line, out);
  free(copy);
}

void stream_list_variables(const Artifact *artifact, Variables *out) {
  Elf *elf = object_open(&artifact->binary, EM_NONE);
  if (elf)
    list_in_elf(elf, out);
  else
    list_in_ptx(text_string(&artifact->binary), out);
  elf_end(elf);
}

// From the line that declares or defines it, to the last line that starts with a closing brace
// before the next function or section. Inline assembly has such lines too.
typedef struct {
  char *name;
  const char *text;
  size_t size;
  bool is_kernel, is_reached;
} PtxFunction;

#define PTX_NAME "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

// Such as ".visible .func  (.param .b32 func_retval0) helper(".
static PtxFunction read_function(const char *line) {
  PtxFunction function = {.text = line, .is_kernel = ptx_line_has(line, ".entry ")};
  for (const char *at = line, *end = ptx_next_function(line);
       at < end && !ptx_line_has(at, ".section"); at = ptx_next_line(at))
    function.size = *at == '}' ? (size_t)(at - line) : function.size;
  const char *name = strchr(strstr(line, function.is_kernel ? ".entry " : ".func "), ' ');
  name += strspn(name, " ");
  if (*name == '(')
    name = strchrnul(name, ')');
  name += strspn(name, ") ");
  function.name = mem_substring(name, strspn(name, PTX_NAME));
  return function;
}

static bool mentions(const PtxFunction *function, const char *word) {
  size_t length = strlen(word);
  const char *end = function->text + function->size;
  for (const char *at = function->text;
       length && (at = memmem(at, (size_t)(end - at), word, length)); at++)
    if ((at == function->text || !strchr(PTX_NAME, at[-1])) && strspn(at, PTX_NAME) == length)
      return true;
  return false;
}

// A call through a pointer may reach any function.
static bool ptx_may_read(const char *ptx, const char *kernel, const char *variable) {
  LIST(PtxFunction) all = {0};
  LIST(size_t) reached = {0};
  for (const char *line = ptx; *(line = ptx_next_function(line));) {
    PtxFunction function = read_function(line);
    if (function.is_kernel && strcmp(function.name, kernel) == 0)
      *LIST_ADD(&reached) = all.count;
    *LIST_ADD(&all) = function;
  }
  bool reads = false;
  for (size_t next = 0; !reads && next < reached.count; next++) {
    const PtxFunction *caller = &all.items[reached.items[next]];
    reads = mentions(caller, variable);
    bool calls_any = mentions(caller, "callprototype");
    for (size_t i = 0; i < all.count; i++) {
      PtxFunction *callee = &all.items[i];
      if (!callee->is_kernel && !callee->is_reached &&
          (calls_any || mentions(caller, callee->name))) {
        callee->is_reached = true;
        *LIST_ADD(&reached) = i;
      }
    }
  }
  for (size_t i = 0; i < all.count; i++)
    free(all.items[i].name);
  free(all.items);
  free(reached.items);
  return reads;
}

// AMD's code finds a variable by adding a word of the code to the address of its instruction.
static bool amd_refers_to(Elf *elf, const ObjectSymbol *function, const GElf_Sym *variable) {
  Reader code = object_symbol_bytes(elf, function);
  for (uint64_t instruction = function->entry.st_value - 4; code.left >= 4; instruction += 4)
    if (instruction + (uint64_t)(int32_t)wire_get_u32(&code) - variable->st_value <
        variable->st_size)
      return true;
  return false;
}

static bool amd_may_read(Elf *elf, const Artifact *artifact, const Symbol *kernel,
                         const char *variable) {
  ObjectSymbol target, function;
  size_t index = 0;
  while (object_symbol(elf, index, &target) && strcmp(target.name, variable) != 0)
    index++;
  for (size_t i = 0; object_symbol(elf, index, &target) && object_symbol(elf, i, &function); i++) {
    const Symbol *as_kernel = artifact_find_symbol(artifact, function.name);
    if (ELF64_ST_TYPE(function.entry.st_info) == STT_FUNC && (!as_kernel || as_kernel == kernel) &&
        amd_refers_to(elf, &function, &target.entry))
      return true;
  }
  return false;
}

bool stream_may_read(const Artifact *artifact, const Symbol *kernel, const Variable *variable) {
  Elf *elf = object_open(&artifact->binary, EM_AMDGPU);
  bool reads = elf ? amd_may_read(elf, artifact, kernel, variable->lowered)
                   : artifact->listing.size == 0 ||
                         ptx_may_read(artifact->listing.data, kernel->lowered, variable->lowered);
  elf_end(elf);
  return reads;
}
