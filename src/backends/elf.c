#include "backends/elf.h"

#include "backends/library.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#define HASH_CHUNK_BYTES ((size_t)4 << 20)

Reader elf_take(Reader *in, uint64_t size) {
  if (in->failed || size > in->left) {
    *in = (Reader){.failed = true};
    return *in;
  }
  Reader taken = {.next = in->next, .left = size};
  if (size) {
    in->next += size;
    in->left -= size;
  }
  return taken;
}

static Reader part_of(Reader whole, uint64_t offset, uint64_t size) {
  elf_take(&whole, offset);
  return elf_take(&whole, size);
}

static bool read_entry(Reader whole, uint64_t table, size_t index, void *entry, size_t size) {
  elf_take(&whole, table);
  Reader bytes = part_of(whole, (uint64_t)index * size, size);
  if (bytes.failed)
    return false;
  memcpy(entry, bytes.next, size);
  return true;
}

static bool read_section(const Elf *elf, size_t index, ElfSection *out) {
  Elf64_Shdr *header = &out->header;
  if (index >= elf->header.e_shnum ||
      !read_entry(elf->bytes, elf->header.e_shoff, index, header, sizeof *header))
    return false;
  out->bytes = header->sh_type == SHT_NOBITS
                   ? (Reader){0}
                   : part_of(elf->bytes, header->sh_offset, header->sh_size);
  return !out->bytes.failed;
}

// A table of strings ends with a NUL, so each string in it does.
static const char *string_at(const Elf *elf, size_t table_index, uint64_t offset) {
  ElfSection table;
  bool valid = read_section(elf, table_index, &table) && offset < table.bytes.left &&
               table.bytes.next[table.bytes.left - 1] == '\0';
  return valid ? table.bytes.next + offset : "";
}

bool elf_section(const Elf *elf, size_t index, ElfSection *out) {
  if (!read_section(elf, index, out))
    return false;
  out->name = string_at(elf, elf->header.e_shstrndx, out->header.sh_name);
  return true;
}

bool elf_open(Elf *elf, const void *bytes, size_t size) {
  elf->bytes = (Reader){.next = bytes, .left = size};
  const Elf64_Ehdr *header = &elf->header;
  if (!read_entry(elf->bytes, 0, 0, &elf->header, sizeof *header) ||
      memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
      header->e_ident[EI_DATA] != ELFDATA2LSB ||
      (header->e_shnum && header->e_shentsize != sizeof(Elf64_Shdr)) ||
      (header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)))
    return false;
  ElfSection section;
  for (size_t i = 0; i < header->e_shnum; i++)
    if (!read_section(elf, i, &section))
      return false;
  Elf64_Phdr segment;
  for (size_t i = 0; i < header->e_phnum; i++)
    if (!read_entry(elf->bytes, header->e_phoff, i, &segment, sizeof segment) ||
        part_of(elf->bytes, segment.p_offset, segment.p_filesz).failed)
      return false;
  return true;
}

bool elf_section_named(const Elf *elf, const char *name, ElfSection *out) {
  for (size_t i = 0; elf_section(elf, i, out); i++)
    if (strcmp(out->name, name) == 0)
      return true;
  return false;
}

bool elf_section_of_type(const Elf *elf, uint32_t type, ElfSection *out) {
  for (size_t i = 0; elf_section(elf, i, out); i++)
    if (out->header.sh_type == type)
      return true;
  return false;
}

bool elf_symbol(const Elf *elf, const ElfSection *table, size_t index, ElfSymbol *out) {
  if (!read_entry(table->bytes, 0, index, &out->entry, sizeof out->entry))
    return false;
  out->name = string_at(elf, table->header.sh_link, out->entry.st_name);
  return true;
}

bool elf_symbol_bytes(const Elf *elf, const ElfSymbol *symbol, Reader *out) {
  ElfSection section;
  if (!read_section(elf, symbol->entry.st_shndx, &section))
    return false;
  *out = part_of(section.bytes, symbol->entry.st_value - section.header.sh_addr,
                 symbol->entry.st_size);
  return !out->failed;
}

static bool find_note(Reader notes, const char *owner, uint32_t type, Reader *out) {
  Elf64_Nhdr note;
  while (read_entry(notes, 0, 0, &note, sizeof note)) {
    elf_take(&notes, sizeof note);
    Reader name = elf_take(&notes, note.n_namesz);
    elf_take(&notes, -note.n_namesz % 4);
    *out = elf_take(&notes, note.n_descsz);
    if (!out->failed && note.n_type == type && name.left == strlen(owner) + 1 &&
        memcmp(name.next, owner, name.left) == 0)
      return true;
    elf_take(&notes, -note.n_descsz % 4);
  }
  return false;
}

bool elf_note(const Elf *elf, const char *owner, uint32_t type, Reader *out) {
  ElfSection section;
  for (size_t i = 0; read_section(elf, i, &section); i++)
    if (section.header.sh_type == SHT_NOTE && find_note(section.bytes, owner, type, out))
      return true;
  return false;
}

static bool map_library(const char *path, Elf *elf, struct stat *status) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0)
    return false;
  void *bytes = fstat(descriptor, status) == 0 && S_ISREG(status->st_mode)
                    ? mmap(NULL, (size_t)status->st_size, PROT_READ, MAP_PRIVATE, descriptor, 0)
                    : MAP_FAILED;
  close(descriptor);
  if (bytes == MAP_FAILED)
    return false;
  if (elf_open(elf, bytes, (size_t)status->st_size))
    return true;
  munmap(bytes, (size_t)status->st_size);
  return false;
}

static void unmap_library(const Elf *elf) {
  munmap((void *)elf->bytes.next, elf->bytes.left);
}

// The string of the dynamic entry that is number `skip` of those with this tag, or NULL.
static const char *dynamic_string(const Elf *elf, int64_t tag, size_t skip) {
  ElfSection dynamic;
  Elf64_Dyn entry;
  if (elf_section_of_type(elf, SHT_DYNAMIC, &dynamic))
    for (size_t i = 0; read_entry(dynamic.bytes, 0, i, &entry, sizeof entry); i++)
      if (entry.d_tag == tag && skip-- == 0)
        return string_at(elf, dynamic.header.sh_link, entry.d_un.d_val);
  return NULL;
}

static char *first_dynamic_string(const char *path, int64_t tag, const char *prefix) {
  Elf elf;
  if (!map_library(path, &elf, &(struct stat){0}))
    return NULL;
  const char *string;
  size_t skip = 0;
  while ((string = dynamic_string(&elf, tag, skip)) && !starts_with(string, prefix))
    skip++;
  char *copy = mem_string(string);
  unmap_library(&elf);
  return copy;
}

char *elf_soname(const char *path) {
  return first_dynamic_string(path, DT_SONAME, "");
}

char *elf_needed(const char *path, const char *prefix) {
  return first_dynamic_string(path, DT_NEEDED, prefix);
}

bool elf_has_string(const char *path, const char *string) {
  Elf elf;
  if (!map_library(path, &elf, &(struct stat){0}))
    return false;
  ElfSection constants;
  bool found = elf_section_named(&elf, ".rodata", &constants) && constants.bytes.next &&
               memmem(constants.bytes.next, constants.bytes.left, string, strlen(string) + 1);
  unmap_library(&elf);
  return found;
}

static char *along_run_path(const char *run_path, const char *path, const char *name) {
  if (!run_path)
    return NULL;
  char *origin = library_directory(path);
  Text expanded = {0};
  while (*run_path) {
    size_t variable = starts_with(run_path, "$ORIGIN")     ? strlen("$ORIGIN")
                      : starts_with(run_path, "${ORIGIN}") ? strlen("${ORIGIN}")
                                                           : 0;
    text_add_bytes(&expanded, variable ? origin : run_path, variable ? strlen(origin) : 1);
    run_path += variable ? variable : 1;
  }
  char *found = library_along(expanded.data, name);
  text_free(&expanded);
  free(origin);
  return found;
}

// In the order of ld.so(8).
static char *find_dependency(const Elf *elf, const char *path, const char *name) {
  const char *run_path = dynamic_string(elf, DT_RUNPATH, 0);
  char *found = run_path ? library_along(getenv("LD_LIBRARY_PATH"), name) : NULL;
  if (!found)
    found = along_run_path(run_path ? run_path : dynamic_string(elf, DT_RPATH, 0), path, name);
  return found ? found : library_on_system(name);
}

char *elf_find_dependency(const char *path, const char *name) {
  Elf elf;
  if (!map_library(path, &elf, &(struct stat){0}))
    return NULL;
  char *found = find_dependency(&elf, path, name);
  unmap_library(&elf);
  return found;
}

// Each chunk is dropped once hashed, since LLVM alone would add 150 MB to the resident set.
static Digest hash_content(const Elf *elf) {
  Text hashes = {0};
  for (Reader rest = elf->bytes; rest.left;) {
    Reader chunk = elf_take(&rest, rest.left < HASH_CHUNK_BYTES ? rest.left : HASH_CHUNK_BYTES);
    XXH128_hash_t hash = XXH3_128bits(chunk.next, chunk.left);
    text_add_bytes(&hashes, &hash, sizeof hash);
    madvise((void *)chunk.next, chunk.left, MADV_DONTNEED);
  }
  Digest digest = digest_of(hashes.data, hashes.size);
  text_free(&hashes);
  return digest;
}

static bool is_compiler_library(const char *name) {
  return strstr(name, "LLVM") || strstr(name, "clang") || strstr(name, "comgr");
}

static bool add_fingerprint(Text *out, const char *path, Hashes *hashes, Strings *seen) {
  time_t started = time(NULL);
  struct stat status;
  Elf elf;
  if (!map_library(path, &elf, &status))
    return false;
  Reader id;
  if (elf_note(&elf, "GNU", NT_GNU_BUILD_ID, &id) && id.left) {
    for (size_t i = 0; i < id.left; i++)
      text_format(out, "%02x", (unsigned char)id.next[i]);
  } else {
    Digest digest;
    if (!hashes_recall(hashes, &status, &digest)) {
      digest = hash_content(&elf);
      hashes_learn(hashes, &status, started, &digest);
    }
    text_format(out, "hash:%.32s", digest_hex(&digest).string);
  }
  const char *name;
  for (size_t i = 0; (name = dynamic_string(&elf, DT_NEEDED, i)); i++) {
    if (!is_compiler_library(name) || strings_contain(seen, name))
      continue;
    strings_add(seen, name);
    text_format(out, ", %s ", name);
    char *needed = find_dependency(&elf, path, name);
    if (!needed || !add_fingerprint(out, needed, hashes, seen))
      text_add(out, "missing");
    free(needed);
  }
  unmap_library(&elf);
  return true;
}

char *elf_fingerprint(const char *path, Hashes *hashes) {
  Text fingerprint = {0};
  Strings seen = {0};
  bool found = add_fingerprint(&fingerprint, path, hashes, &seen);
  strings_free(&seen);
  return found ? text_take(&fingerprint) : NULL;
}
