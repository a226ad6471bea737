// What a worker does on PoCL, which makes a library for each variant of each kernel.
//
// Asked for a binary, PoCL first generates a general variant of every kernel, which takes about six
// times as long as the compile. No launch uses those, so the worker puts an empty library in the
// place of each. The same request also generates the variants that POCL_BINARY_SPECIALIZE_WG names,
// which is the one way to get a launch's code without running it.
#include "backends/opencl/pocl.h"
#include "base/file.h"
#include "base/limits.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WANTED_VARIANT "POCL_BINARY_SPECIALIZE_WG"
#define VARIANT_BYTES 64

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

// The value of POCL_BINARY_SPECIALIZE_WG, where PoCL looks for it.
static char *wanted_variant;

// PoCL 3.1 reads a variable once and keeps a copy, so that copy is made with room for any variant.
void pocl_start_worker(const Device *device) {
  static char variable[sizeof WANTED_VARIANT "=" + VARIANT_BYTES] = WANTED_VARIANT "=";
  const char *(*read_variable)(const char *name, const char *fallback) =
      pocl_find_function(device, "pocl_get_string_option");
  if (wanted_variant || !read_variable)
    return;
  memset(variable + strlen(variable), ',', VARIANT_BYTES);
  putenv(variable);
  wanted_variant = (char *)read_variable(WANTED_VARIANT, NULL);
}

// Appends the paths below `directory` that match `pattern`.
static void find_files(const char *directory, const char *pattern, Strings *paths) {
  Text whole = {0};
  for (const char *c = directory; *c; c++)
    text_format(&whole, *c == '/' ? "%c" : "\\%c", *c);
  text_add(&whole, pattern);
  glob_t found;
  if (glob(whole.data, 0, NULL, &found) == 0)
    for (size_t i = 0; i < found.gl_pathc; i++)
      strings_add(paths, found.gl_pathv[i]);
  globfree(&found);
  text_free(&whole);
}

// If this fails, PoCL generates the real one.
static void place_empty_library(const char *program, const char *kernel) {
  char *path = pocl_library_path(program, kernel, POCL_GENERAL_VARIANT);
  EmptyLibrary library;
  make_library(&library, kernel);
  if (!file_write_new(path, &library, sizeof library))
    unlink(path);
  free(path);
}

void pocl_skip_general_variants(const Artifact *artifact, const char *cache) {
  Strings found = {0};
  find_files(cache, "/*/*" POCL_BITCODE, &found);
  if (found.count == 1) {
    *strrchr(found.items[0], '/') = '\0';
    for (size_t i = 0; i < artifact->symbols.count; i++)
      place_empty_library(found.items[0], artifact->symbols.items[i].lowered);
  }
  strings_free(&found);
}

// After a failure PoCL 7.1 may leave a part of a library, or one that lacks a symbol.
static bool check_library(const char *path, Error *error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    const char *cause = dlerror();
    return FAIL(error, ERROR_COMPILE, "PoCL's linker gave no usable code%s",
                starts_with(cause, path) ? cause + strlen(path) : "");
  }
  dlclose(library);
  return true;
}

// PoCL 7.1 shortens a long kernel's name in these paths.
static bool collect_libraries(const char *program, const char *variant, Text *code, Error *error) {
  Strings found = {0};
  char *pattern = mem_format("/*/%s/*.so", variant);
  find_files(program, pattern, &found);
  free(pattern);
  bool ok = found.count > 0 ||
            FAIL(error, ERROR_COMPILE,
                 "PoCL could not generate its code, or its linker, ld, is missing or failed");
  for (size_t i = 0; ok && i < found.count; i++) {
    Text library = {0};
    ok = check_library(found.items[i], error) &&
         file_read(found.items[i], LIMIT_BINARY_BYTES, &library, NULL, error);
    wire_put_string(code, found.items[i] + strlen(program));
    wire_put_bytes(code, text_string(&library), library.size);
    text_free(&library);
  }
  strings_free(&found);
  return ok;
}

bool pocl_generate(cl_context context, const Device *device, const CompileInput *input,
                   const CodeRequest *request, const char *cache, Text *code, Error *error) {
  // PoCL generates nothing for a name that it remembers.
  static uint64_t jobs;
  jobs++;
  Digest name = digest_of(&jobs, sizeof jobs);
  PoclBinary whole;
  if (!wanted_variant || !pocl_binary_open(request->binary, &whole))
    return FAIL(error, ERROR_UNAVAILABLE, "no worker can generate code for this binary");
  Artifact one_kernel = {0};
  pocl_binary_rewrite(&whole, &name, request->kernel, &one_kernel.binary);
  LoadInput load = {.artifact = &one_kernel, .policy = input->policy, .options = input->options};
  cl_program program = opencl_load_program(context, device, &load, error);
  text_free(&one_kernel.binary);
  if (!program)
    return false;

  char *directory = pocl_program_directory(cache, &name);
  if (strcmp(request->variant, POCL_GENERAL_VARIANT) != 0) {
    place_empty_library(directory, request->kernel);
    snprintf(wanted_variant, VARIANT_BYTES, "%s", request->variant);
  }
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  *wanted_variant = '\0';
  bool ok = collect_libraries(directory, request->variant, code, error);
  clReleaseProgram(program);
  free(directory);
  return ok;
}
