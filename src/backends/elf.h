// Reads 64-bit little-endian ELF: code objects, and the libraries of a toolchain. The bytes are
// untrusted and borrowed, and every view and name that comes back lies within them.
#ifndef GPULUA_BACKENDS_ELF_H
#define GPULUA_BACKENDS_ELF_H

#include "base/error.h"
#include "compile/source/hashes.h"

#include <elf.h>

typedef struct {
  Reader bytes;
  Elf64_Ehdr header;
} Elf;

typedef struct {
  Elf64_Shdr header;
  const char *name;
  Reader bytes; // Empty for a section that takes no room in the file.
} ElfSection;

typedef struct {
  Elf64_Sym entry;
  const char *name;
} ElfSymbol;

// Fails unless the header, every section and every segment lie within the bytes.
bool elf_open(Elf *elf, const void *bytes, size_t size);
// Each of these returns false when there is no such thing, as for an index past the last.
bool elf_section(const Elf *elf, size_t index, ElfSection *out);
bool elf_section_named(const Elf *elf, const char *name, ElfSection *out);
bool elf_section_of_type(const Elf *elf, uint32_t type, ElfSection *out);
bool elf_symbol(const Elf *elf, const ElfSection *table, size_t index, ElfSymbol *out);
bool elf_symbol_bytes(const Elf *elf, const ElfSymbol *symbol, Reader *out);
bool elf_note(const Elf *elf, const char *owner, uint32_t type, Reader *out);

// Takes `size` bytes off the front of `in`. If it has fewer, both readers fail.
Reader elf_take(Reader *in, uint64_t size);

// These look at a shared library without loading it. The caller frees the result, which is NULL if
// there is none.

// The name that the library gives itself, such as "libhiprtc.so.6".
char *elf_soname(const char *path);
// The name of the first library that it links whose name begins so.
char *elf_needed(const char *path, const char *prefix);
// The file that the loader would give this library for `name`, which is as for library_in.
char *elf_find_dependency(const char *path, const char *name);
// Text that identifies the library and the compiler libraries that it links (LLVM, Clang, comgr),
// and is the same wherever those files are. It holds each one's build ID, or else a hash of all its
// bytes.
char *elf_fingerprint(const char *path, Hashes *hashes);
// Whether this is among the string constants of a library.
bool elf_has_string(const char *path, const char *string);

#endif
