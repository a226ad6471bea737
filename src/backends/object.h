// Reads 64-bit little-endian ELF through libelf: code objects, and the libraries of a toolchain.
// The bytes are untrusted. Views and names last until elf_end, and each function accepts a NULL
// `elf`.
#pragma once

#include "base/wire.h"

#include <gelf.h>

typedef struct {
  GElf_Sym entry;
  const char *name;
} ObjectSymbol;

// False unless the header, every section and every segment lie within the bytes, since a driver
// takes a code object with no size. EM_NONE stands for any machine.
bool object_read_header(Reader file, unsigned machine, Elf64_Ehdr *header);
// These give NULL unless the bytes pass that check. The first borrows `binary`.
Elf *object_open(const Text *binary, unsigned machine);
Elf *object_open_file(int descriptor);

// Whether the bytes are an object that has yet to be linked.
bool object_is_relocatable(const Text *binary);

// The first section with this name or, if that is NULL, this type. NULL if there is none.
Elf_Scn *object_section(Elf *elf, const char *name, uint32_t type, GElf_Shdr *header);
// Each of these gives a failed reader when there is no such thing.
Reader object_section_bytes(Elf *elf, const char *name);
Reader object_symbol_bytes(Elf *elf, const ObjectSymbol *symbol);
Reader object_note(Elf *elf, const char *owner, uint32_t type);
// From the fullest table of symbols. Returns false past the last.
bool object_symbol(Elf *elf, size_t index, ObjectSymbol *out);

// Takes `size` bytes off the front of `in`. If it has fewer, both readers fail.
Reader reader_take(Reader *in, uint64_t size);
