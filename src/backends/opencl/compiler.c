// What a worker does for OpenCL.
#include "backends/library.h"
#include "backends/object.h"
#include "backends/opencl/pocl.h"
#include "base/file.h"
#include "base/limits.h"
#include "fpguard/nvidia/ptx.h"
#include "fpguard/repairs/amd.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/intel.h"
#include "fpguard/repairs/intel_casts.h"

#include <errno.h>
#include <paths.h>
#include <string.h>

static const char *const variables[] = {
    // Without its cache PoCL names each program at random, and the name is part of the binary.
    "POCL_KERNEL_CACHE=1", "POCL_MAX_PTHREAD_COUNT=1",
    // A hit in these drivers' own caches would keep the compiler from reading its headers.
    "CUDA_CACHE_DISABLE=1", "NEO_CACHE_PERSISTENT=0", "MESA_SHADER_CACHE_DISABLE=true", NULL};

static char *pocl_cache;

// The device that a parent's target means. The parent's driver is the one in the cache key.
static const Device *find_target(const Target *target, Error *error) {
  static Hashes hashes;
  static Inventory inventory = {.hashes = &hashes};
  if (!pocl_cache) {
    pocl_cache = mem_format("%s/pocl", file_temporary_root());
    setenv("POCL_CACHE_DIR", pocl_cache, 1);
    // PoCL runs a linker, which a script's PATH need not lead to.
    const char *given = getenv("PATH");
    char *path =
        given && *given ? mem_format("%s:" _PATH_DEFPATH, given) : mem_string(_PATH_DEFPATH);
    setenv("PATH", path, 1);
    free(path);
  }
  const Devices *devices = opencl_devices(&inventory, target->backend);
  for (size_t i = 0; i < devices->count; i++)
    if (strcmp(devices->items[i]->target.locator, target->locator) == 0)
      return devices->items[i];
  error_format(error, ERROR_DRIVER,
               "the compiler's process finds another OpenCL driver than this one did; start again "
               "if the driver was updated, and use absolute paths in OCL_ICD_VENDORS");
  return NULL;
}

// Each job starts with PoCL's cache empty. The context lasts as long as the worker: PoCL keeps its
// parsed built-in library there, and NVIDIA's takes a large part of a second to make.
static cl_context context_for(const Device *device, const Policy *policy, Error *error) {
  static const Device *owner;
  static cl_context context;
  if (!file_remove_tree(pocl_cache) || !file_make_directories(pocl_cache)) {
    error_format(error, ERROR_DRIVER, "cannot prepare %s: %s", pocl_cache, strerror(errno));
    return NULL;
  }
  if (device->target.fp.kind == TOOLCHAIN_POCL && strcmp(device->type, "cpu") == 0 &&
      !pocl_cache_can_run(pocl_cache, "TMPDIR", error))
    return NULL;
  if (owner == device)
    return context;
  if (owner)
    clReleaseContext(context);
  cl_device_id id = opencl_device_id(device);
  static bool opened;
  if (!opened && intel_rules(policy, &device->target.fp))
    intel_repair(library_has_string(opencl_driver_library(id), INTEL_LOOP_OPTION));
  opened = true;
  pocl_start_worker(device);
  cl_int status = CL_SUCCESS;
  context = clCreateContext(NULL, 1, &id, NULL, NULL, &status);
  owner = opencl_check(status, "open the device", error) ? device : NULL;
  return owner ? context : NULL;
}

// A driver need not give a binary, so one that fails here has not failed the compile.
static void read_binary(cl_program program, Text *binary) {
  size_t size = 0;
  cl_int status = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  if (status != CL_SUCCESS || size == 0 || size > LIMIT_BINARY_BYTES)
    return;
  char *bytes = text_extend(binary, size);
  memset(bytes, 0, size);
  if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
    text_free(binary);
}

static void keep_listing(Artifact *artifact) {
  if (ptx_is_text(&artifact->binary))
    text_add(&artifact->listing, artifact->binary.data);
}

// Intel's binary is an ELF file that libelf refuses. It holds an object, after bitcode in which a
// constant may look like the start of one.
static void check_imports(const Policy *policy, const Text *binary, Caveats *caveats) {
  const char *at = text_string(binary), *end = at + binary->size;
  Text object = {0};
  Elf *elf = NULL;
  while (!elf && at < end && (at = memmem(at + 1, (size_t)(end - at - 1), ELFMAG, SELFMAG))) {
    text_free(&object);
    text_add_bytes(&object, at, (size_t)(end - at));
    elf = object_open(&object, EM_X86_64);
  }
  ObjectSymbol symbol;
  for (size_t i = 0; object_symbol(elf, i, &symbol); i++)
    if (symbol.entry.st_shndx == SHN_UNDEF && symbol.name)
      halves_check_import(policy, symbol.name, caveats);
  elf_end(elf);
  text_free(&object);
}

// PoCL 7.1 can write bitcode that it crashes on reading, so the worker meets that before the
// script.
static void load_first(cl_context context, const Device *device, const CompileInput *input,
                       const Artifact *artifact) {
  LoadInput load = {.artifact = artifact, .policy = input->policy, .options = input->options};
  Error refusal = {0};
  cl_program program = opencl_load_program(context, device, &load, &refusal);
  if (program)
    clReleaseProgram(program);
  error_free(&refusal);
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Device *device = find_target(input->target, error);
  cl_context context = device ? context_for(device, input->policy, error) : NULL;
  cl_program program =
      context ? opencl_compile_program(context, device, input, &out->log, error) : NULL;
  if (!program)
    return false;
  bool ok = opencl_read_symbols(program, out, error);
  if (ok && pocl_is_known(device))
    pocl_skip_general_variants(out, pocl_cache);
  if (ok)
    read_binary(program, &out->binary);
  if (pocl_is_known(device))
    pocl_binary_drop_libraries(&out->binary);
  if (pocl_is_known(device) && out->binary.size)
    load_first(context, device, input, out);
  intel_check(input->policy, &device->target.fp, &out->caveats);
  halves_check(input->policy, &device->target.fp, &out->binary, &out->caveats);
  if (device->target.fp.kind == TOOLCHAIN_INTEL_CPU)
    check_imports(input->policy, &out->binary, &out->caveats);
  intel_casts_repair(input->policy, &device->target.fp,
                     evidence_is_tested(device->toolchain, device->type), &out->binary,
                     &out->caveats);
  amd_judge(input->policy, &device->target.fp, &out->binary, &out->caveats);
  if (ptx_is_text(&out->binary) || device->target.fp.kind == TOOLCHAIN_NVIDIA_OPENCL)
    ptx_repair(input->policy, &out->binary, &out->caveats);
  keep_listing(out);
  clReleaseProgram(program);
  return ok;
}

static bool generate(const CompileInput *input, const CodeRequest *request, Text *code,
                     Error *error) {
  const Device *device = find_target(input->target, error);
  cl_context context = device ? context_for(device, input->policy, error) : NULL;
  return context && pocl_generate(context, device, input, request, pocl_cache, code, error);
}

static bool trial_load(const Target *target, Artifact *foreign, Error *error) {
  const Policy strict = {0};
  const Device *device = find_target(target, error);
  cl_context context = device ? context_for(device, &strict, error) : NULL;
  if (!context)
    return false;
  Screening screening = {0};
  fpguard_screen(&strict, &target->fp, &(Strings){0}, NULL, &screening);
  LoadInput input = {.artifact = foreign, .policy = &strict, .options = &screening.passed};
  cl_program program = opencl_load_program(context, device, &input, error);
  screening_free(&screening);
  if (!program)
    return false;
  bool ok = opencl_read_symbols(program, foreign, error);
  keep_listing(foreign);
  clReleaseProgram(program);
  return ok;
}

const Compiler opencl_compiler = {
    .variables = variables,
    .compile = compile,
    .type_questions = &opencl_type_questions,
    .generate = generate,
    .trial_load = trial_load,
};
