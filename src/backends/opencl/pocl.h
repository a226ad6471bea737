// What leans on the insides of PoCL's CPU devices.
//
// PoCL's binary holds bitcode. At a launch, it generates a variant of the kernel for the size of
// the group, links that into a library in its cache, and loads it. Any fault on that way ends the
// process. So a worker generates the library, and the script's process puts it where PoCL will
// look.
#pragma once

#include "backends/opencl/opencl.h"

#define POCL_PLATFORM "Portable Computing Language"
#define POCL_BITCODE "/program.bc"
// On PoCL 7.1, the library that gives a program's variables their first values.
#define POCL_INITIALISER "/pocl.gvar.init/0-0-0/pocl.gvar.init.so"
// It suits groups of any size, and is slower.
#define POCL_GENERAL_VARIANT "0-0-0"

// Whether the device is a CPU under a release of PoCL that all this was tested on.
bool pocl_is_known(const Device *device);
// A function that PoCL exports for its own drivers. NULL unless the device is a known one.
void *pocl_find_function(const Device *device, const char *name);

// --- pocl_binary.c

// The parts of a binary, borrowed from it.
typedef struct {
  Reader head; // All that comes before the kernels.
  Reader name; // Of its directory in PoCL's cache: a digest of the source and the options.
  Reader bitcode, kernels;
  Reader initialiser; // May be empty.
} PoclBinary;

// False for other formats, and for a binary without bitcode.
bool pocl_binary_open(const Text *bytes, PoclBinary *binary);
// Fills `out` with the binary less its libraries. If they are not NULL, `name` replaces its own,
// and `only` is the one kernel that stays.
void pocl_binary_rewrite(const PoclBinary *binary, const Digest *name, const char *only, Text *out);
// Leaves other formats as they are.
void pocl_binary_drop_libraries(Text *bytes);
// The caller frees these.
char *pocl_program_directory(const char *cache, const Digest *name);
char *pocl_library_path(const char *program_directory, const char *kernel, const char *variant);

// --- pocl.c, for workers. `cache` is the worker's own POCL_CACHE_DIR.

// Call before any build. It does nothing on other drivers.
void pocl_start_worker(const Device *device);
// For the one program in `cache`, whose binary then holds useless libraries.
void pocl_skip_general_variants(const Artifact *artifact, const char *cache);
// Appends the libraries that the launch needs, each after its path in the program's directory.
bool pocl_generate(cl_context context, const Device *device, const CompileInput *input,
                   const CodeRequest *request, const char *cache, Text *code, Error *error);

// --- pocl_cache.c, for the script's process. A fault of the disk is an `unavailable` error.

// Call just before PoCL may start, which is when it reads the place of its cache.
void pocl_cache_locate(void);
const char *pocl_cache_directory(void);
// PoCL shows no devices if this fails.
bool pocl_cache_make(Error *error);
// Fails if libraries cannot be loaded from there. `variable` is what moves the directory.
bool pocl_cache_can_run(const char *directory, const char *variable, Error *error);
// Writes the files that PoCL would take out of the binary.
bool pocl_cache_unpack(const char *program_directory, const PoclBinary *binary, Error *error);
// Whether pocl_cache_keep_code wrote it, and it is whole and loads.
bool pocl_cache_has_library(const char *path);
// Takes what pocl_generate gave.
bool pocl_cache_keep_code(const char *program_directory, const Text *code, Error *error);

// --- pocl_launch.c, for the script's process

typedef struct PoclProgram PoclProgram;

// As opencl_load_program. Where this file can supply the program's code, it sets `*pocl`, which
// borrows the artifact and the source of code from `input`.
cl_program pocl_load_program(cl_context context, const Device *device, const LoadInput *input,
                             PoclProgram **pocl, Error *error);
// Accepts NULL.
void pocl_program_free(PoclProgram *pocl);
// Sets a `group` that is all 0 as PoCL would, and sees that PoCL will find the launch's code. Once
// it has seen to a variant, it allocates nothing.
bool pocl_prepare_launch(PoclProgram *pocl, cl_kernel kernel, const Symbol *symbol,
                         const Range *range, size_t group[3], Error *error);
