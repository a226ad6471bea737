#include "intercept/rtc/audit/exports.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr)

// The loader has added the base to these entries already, unless they are read-only.
static void *table_of(const struct link_map *library, Elf64_Sxword tag) {
  for (const Elf64_Dyn *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == tag)
      return (void *)(entry->d_un.d_ptr +
                      (entry->d_un.d_ptr < library->l_addr ? library->l_addr : 0));
  return NULL;
}

// Only a hash table tells. In GNU's, the last symbol ends the chain that starts last.
static size_t count_symbols(const struct link_map *library) {
  const uint32_t *table = table_of(library, DT_HASH);
  if (table)
    return table[1];
  table = table_of(library, DT_GNU_HASH);
  if (!table)
    return 0;
  uint32_t bucket_count = table[0], first = table[1], last = 0;
  const uint32_t *buckets = table + 4 + 2 * (size_t)table[2], *chains = buckets + bucket_count;
  for (uint32_t i = 0; i < bucket_count; i++)
    last = buckets[i] > last ? buckets[i] : last;
  while (last >= first && !(chains[last - first] & 1))
    last++;
  return (size_t)last + 1;
}

// Of the segment that holds `address`, or PROT_NONE.
static int protection_at(const struct link_map *library, const void *address) {
  int file = open(library->l_name, O_RDONLY | O_CLOEXEC), protection = PROT_NONE;
  if (file < 0)
    return PROT_NONE;
  Elf64_Ehdr header;
  Elf64_Phdr segment;
  size_t count = pread(file, &header, sizeof header, 0) == sizeof header ? header.e_phnum : 0;
  for (size_t i = 0; i < count; i++)
    if (pread(file, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) > 0 &&
        segment.p_type == PT_LOAD &&
        (uintptr_t)address - library->l_addr - segment.p_vaddr < segment.p_memsz)
      protection = PROT_READ | (segment.p_flags & PF_W ? PROT_WRITE : 0) |
                   (segment.p_flags & PF_X ? PROT_EXEC : 0);
  close(file);
  return protection;
}

bool exports_replace(const struct link_map *library, Replace *replace) {
  Elf64_Sym *symbols = table_of(library, DT_SYMTAB);
  const char *names = table_of(library, DT_STRTAB);
  size_t count = symbols && names ? count_symbols(library) : 0;
  int protection = count ? protection_at(library, symbols) : PROT_NONE;
  if (protection == PROT_NONE)
    return false;
  char *start = (char *)symbols - (uintptr_t)symbols % (uintptr_t)getpagesize();
  size_t size = (size_t)((char *)(symbols + count) - start);
  if (mprotect(start, size, PROT_READ | PROT_WRITE) != 0)
    return false;
  for (Elf64_Sym *symbol = symbols; symbol < symbols + count; symbol++) {
    if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
      continue;
    void *address = (void *)(library->l_addr + symbol->st_value);
    void *other = replace(names + symbol->st_name, address, library->l_name);
    if (other != address)
      symbol->st_value = (uintptr_t)other - library->l_addr;
  }
  return mprotect(start, size, protection) == 0;
}

// NOLINTEND(performance-no-int-to-ptr)
