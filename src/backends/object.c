#include "backends/object.h"

#include <string.h>

Reader reader_take(Reader *in, uint64_t size) {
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

static Reader bytes_at(Reader file, uint64_t offset, uint64_t size) {
  reader_take(&file, offset);
  return reader_take(&file, size);
}

// Every load of a cubin comes here, and libelf would take ten times as long.
bool object_read_header(Reader file, unsigned machine, Elf64_Ehdr *header) {
  Reader start = file;
  wire_get_raw(&start, header, sizeof *header);
  Reader sections = bytes_at(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
  Reader segments = bytes_at(file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
  bool whole = memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
               (machine == EM_NONE || header->e_machine == machine) &&
               (header->e_shnum ? header->e_shentsize == sizeof(Elf64_Shdr) : !header->e_shoff) &&
               (!header->e_phnum || header->e_phentsize == sizeof(Elf64_Phdr)) &&
               !sections.failed && !segments.failed;
  for (Elf64_Shdr section; whole && sections.left > 0;) {
    wire_get_raw(&sections, &section, sizeof section);
    whole = section.sh_type == SHT_NOBITS || section.sh_size == 0 ||
            !bytes_at(file, section.sh_offset, section.sh_size).failed;
  }
  for (Elf64_Phdr segment; whole && segments.left > 0;) {
    wire_get_raw(&segments, &segment, sizeof segment);
    whole = !bytes_at(file, segment.p_offset, segment.p_filesz).failed;
  }
  return whole;
}

static Elf *keep_if_whole(Elf *elf, unsigned machine) {
  size_t size = 0;
  const char *bytes = elf_rawfile(elf, &size);
  if (elf_kind(elf) == ELF_K_ELF &&
      object_read_header(wire_reader(bytes, size), machine, &(Elf64_Ehdr){0}))
    return elf;
  elf_end(elf);
  return NULL;
}

Elf *object_open(const Text *binary, unsigned machine) {
  elf_version(EV_CURRENT);
  return keep_if_whole(elf_memory(binary->data, binary->size), machine);
}

bool object_is_relocatable(const Text *binary) {
  Elf64_Ehdr header;
  return object_read_header(wire_reader(binary->data, binary->size), EM_NONE, &header) &&
         header.e_type == ET_REL;
}

Elf *object_open_file(int descriptor) {
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
  elf_cntl(elf, ELF_C_FDDONE);
  return keep_if_whole(elf, EM_NONE);
}

Elf_Scn *object_section(Elf *elf, const char *name, uint32_t type, GElf_Shdr *header) {
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn *section = NULL; gelf_getshdr(section = elf_nextscn(elf, section), header);) {
    const char *its_name = name ? elf_strptr(elf, names, header->sh_name) : NULL;
    if (name ? its_name && strcmp(its_name, name) == 0 : header->sh_type == type)
      return section;
  }
  return NULL;
}

static Reader bytes_of(Elf_Scn *section) {
  const Elf_Data *data = elf_rawdata(section, NULL);
  return data && data->d_buf ? wire_reader(data->d_buf, data->d_size) : (Reader){.failed = !data};
}

Reader object_section_bytes(Elf *elf, const char *name) {
  return bytes_of(object_section(elf, name, 0, &(GElf_Shdr){0}));
}

Reader object_symbol_bytes(Elf *elf, const ObjectSymbol *symbol) {
  Elf_Scn *section = elf_getscn(elf, symbol->entry.st_shndx);
  GElf_Shdr header = {0};
  gelf_getshdr(section, &header);
  Reader bytes = bytes_of(section);
  reader_take(&bytes, symbol->entry.st_value - header.sh_addr);
  return reader_take(&bytes, symbol->entry.st_size);
}

Reader object_note(Elf *elf, const char *owner, uint32_t type) {
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    Elf_Data *notes = elf_getdata(section, NULL);
    GElf_Nhdr note;
    for (size_t next = 0, name, value; (next = gelf_getnote(notes, next, &note, &name, &value));)
      if (note.n_type == type && note.n_namesz == strlen(owner) + 1 &&
          memcmp((char *)notes->d_buf + name, owner, note.n_namesz) == 0)
        return wire_reader((char *)notes->d_buf + value, note.n_descsz);
  }
  return (Reader){.failed = true};
}

bool object_symbol(Elf *elf, size_t index, ObjectSymbol *out) {
  GElf_Shdr header;
  Elf_Scn *table = object_section(elf, NULL, SHT_SYMTAB, &header);
  table = table ? table : object_section(elf, NULL, SHT_DYNSYM, &header);
  if (!table || !gelf_getsym(elf_getdata(table, NULL), (int)index, &out->entry))
    return false;
  const char *name = elf_strptr(elf, header.sh_link, out->entry.st_name);
  out->name = name ? name : "";
  return true;
}
