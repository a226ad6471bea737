// Keeps a miss on PoCL as cheap as its compile.
//
// Asked for a binary, PoCL first generates general-purpose code for every kernel, which takes about
// six times as long as the compile. That code goes unused: a launch generates code for its own
// group size, from the bitcode that the binary also holds. So a worker lets PoCL load an empty
// library in the place of each kernel's, and deletes them again. PoCL remembers having loaded them,
// and gives a second program of the same source, which comes from its cache, a binary with no such
// code. All this leans on the layout of PoCL's cache, so other versions generate the code as usual.
#include "backends/opencl/opencl.h"
#include "base/file.h"

#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WORN_LIBRARIES 96

static size_t libraries_loaded;

// The linker's name for this program's own ELF header.
extern const ElfW(Ehdr) __ehdr_start; // NOLINT(bugprone-reserved-identifier,cert-dcl*)

// The least that dlopen accepts and dlsym finds one symbol in.
typedef struct {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[6];
  ElfW(Sym) symbols[2];
  ElfW(Word) hash[5];
  char names[512];
} EmptyLibrary;

static void make_library(EmptyLibrary *library, const char *kernel) {
  const size_t dynamic = offsetof(EmptyLibrary, dynamic);
  *library = (EmptyLibrary){
      .header = __ehdr_start,
      .segments = {{.p_type = PT_LOAD,
                    .p_flags = PF_R | PF_W,
                    .p_filesz = sizeof *library,
                    .p_memsz = sizeof *library,
                    .p_align = (size_t)getpagesize()},
                   {.p_type = PT_DYNAMIC,
                    .p_flags = PF_R | PF_W,
                    .p_offset = dynamic,
                    .p_vaddr = dynamic,
                    .p_filesz = sizeof library->dynamic,
                    .p_memsz = sizeof library->dynamic},
                   {.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W}},
      .dynamic = {{DT_HASH, {offsetof(EmptyLibrary, hash)}},
                  {DT_SYMTAB, {offsetof(EmptyLibrary, symbols)}},
                  {DT_STRTAB, {offsetof(EmptyLibrary, names)}},
                  {DT_SYMENT, {sizeof library->symbols[0]}},
                  {DT_STRSZ, {sizeof library->names}}},
      .symbols[1] = {.st_name = 1,
                     .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                     .st_shndx = 1,
                     .st_value = dynamic},
      .hash = {1, 2, 1}, // One bucket and two symbols; the bucket leads to symbol 1.
  };
  library->header.e_type = ET_DYN;
  library->header.e_entry = library->header.e_shoff = 0;
  library->header.e_shnum = library->header.e_shstrndx = 0;
  library->header.e_phoff = offsetof(EmptyLibrary, segments);
  library->header.e_phnum = COUNT_OF(library->segments);
  snprintf(library->names + 1, sizeof library->names - 1, "_pocl_kernel_%s_workgroup", kernel);
}

// PoCL keeps a program in CACHE/XX/HASH. The caller frees the result, which may be NULL.
static char *program_directory(const char *cache) {
  Text pattern = {0};
  for (const char *c = cache; *c; c++)
    text_format(&pattern, *c == '/' ? "%c" : "\\%c", *c);
  text_add(&pattern, "/*/*/program.bc");
  glob_t found;
  char *directory = NULL;
  if (glob(pattern.data, GLOB_NOSORT, NULL, &found) == 0 && found.gl_pathc == 1) {
    const char *bitcode = found.gl_pathv[0];
    directory = mem_substring(bitcode, (size_t)(strrchr(bitcode, '/') - bitcode));
  }
  globfree(&found);
  text_free(&pattern);
  return directory;
}

static void place_library(const char *program, const char *kernel, Strings *placed) {
  char *directory = mem_format("%s/%s/0-0-0", program, kernel);
  char *path = mem_format("%s/%s.so", directory, kernel);
  EmptyLibrary library;
  make_library(&library, kernel);
  if (file_make_directories(directory) && !file_write(path, &library, sizeof library))
    unlink(path);
  strings_adopt(placed, path);
  free(directory);
}

bool pocl_is_worn(void) {
  return libraries_loaded >= WORN_LIBRARIES;
}

bool pocl_suits_shortcut(const Device *device) {
  char *version = mem_substring(device->driver, strspn(device->driver, "0123456789."));
  bool known = strcmp(version, "3.1") == 0 || strcmp(version, "7.1") == 0;
  free(version);
  return known && device->target.fp.kind == TOOLCHAIN_POCL;
}

bool pocl_load_empty_libraries(cl_program program, const Artifact *artifact, const char *cache,
                               Error *error) {
  char *directory = program_directory(cache);
  Strings placed = {0};
  for (size_t i = 0; directory && i < artifact->symbols.count; i++)
    place_library(directory, artifact->symbols.items[i].lowered, &placed);

  libraries_loaded += placed.count;
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);

  bool gone = true;
  for (size_t i = 0; i < placed.count; i++)
    gone &= unlink(placed.items[i]) == 0 || access(placed.items[i], F_OK) != 0;
  strings_free(&placed);
  free(directory);
  return gone || FAIL(error, ERROR_DRIVER, "cannot delete files in %s", cache);
}
