// Works out which variant of a kernel PoCL will want for a launch, and gets it there first.
#include "backends/opencl/pocl.h"

#include <dlfcn.h>
#include <string.h>

// A launch that is narrower than this gets a variant of its own.
#define SMALL_GRID 65535

// PoCL's own choice of a group, which OpenCL has no call for. Each version has other parameters.
#define GROUP_CHOOSER "pocl_default_local_size_optimizer"
typedef void GroupChooser3(cl_device_id, size_t, size_t, size_t, size_t *, size_t *, size_t *);
typedef void GroupChooser7(cl_device_id, cl_kernel, unsigned device_index, size_t max_group, size_t,
                           size_t, size_t, size_t *, size_t *, size_t *);

typedef struct {
  const Symbol *symbol;
  size_t group[3];
  bool is_small, has_offset;
} Variant;

struct PoclProgram {
  const Device *device;
  void *group_chooser;
  const Text *binary;
  CodeSource source;
  Digest name;
  char *directory;
  LIST(Variant) ready;
};

// A build between two releases, such as 7.1-pre, may differ from both.
static bool has_version(const Device *device, const char *version) {
  return starts_with(device->driver, version) && strchr("+ ", device->driver[strlen(version)]);
}

bool pocl_is_known(const Device *device) {
  return device->target.fp.kind == TOOLCHAIN_POCL && strcmp(device->type, "cpu") == 0 &&
         (has_version(device, "3.1") || has_version(device, "7.1"));
}

void *pocl_find_function(const Device *device, const char *name) {
  if (!pocl_is_known(device))
    return NULL;
  void *pocl = dlopen(opencl_driver_library(opencl_device_id(device)), RTLD_LAZY | RTLD_NOLOAD);
  void *function = pocl ? dlsym(pocl, name) : NULL;
  if (pocl)
    dlclose(pocl);
  return function;
}

// PoCL's own name for a program covers the preprocessed text, so it tells two values of __TIME__
// apart. But it leaves out the lines that __builtin_LINE sees and most of the variables that change
// the code, and a foreign binary can claim any name.
static Digest name_of(const Device *device, const LoadInput *input, const PoclBinary *binary) {
  Text facts = {0};
  wire_put_bytes(&facts, binary->name.next, binary->name.left);
  wire_put_bytes(&facts, input->key->bytes, DIGEST_SIZE);
  wire_put_pairs(&facts, &device->identity);
  wire_put_strings(&facts, input->options);
  wire_put_pairs(&facts, input->environment);
  Digest name = digest_of(facts.data, facts.size);
  text_free(&facts);
  return name;
}

cl_program pocl_load_program(cl_context context, const Device *device, const LoadInput *input,
                             PoclProgram **pocl, Error *error) {
  PoclBinary binary;
  void *chooser = pocl_find_function(device, GROUP_CHOOSER);
  if (!chooser || input->source || !pocl_binary_open(&input->artifact->binary, &binary))
    return opencl_load_program(context, device, input, error);

  Digest name = name_of(device, input, &binary);
  char *directory = pocl_program_directory(pocl_cache_directory(), &name);
  Artifact renamed = {0};
  pocl_binary_rewrite(&binary, &name, NULL, &renamed.binary);
  LoadInput load = *input;
  load.artifact = &renamed;
  cl_program program = pocl_cache_unpack(directory, &binary, error)
                           ? opencl_load_program(context, device, &load, error)
                           : NULL;
  text_free(&renamed.binary);
  if (!program) {
    free(directory);
    return NULL;
  }
  *pocl = mem_zeroed(sizeof **pocl);
  **pocl = (PoclProgram){.device = device,
                         .group_chooser = chooser,
                         .binary = &input->artifact->binary,
                         .source = input->code,
                         .name = name,
                         .directory = directory};
  return program;
}

void pocl_program_free(PoclProgram *pocl) {
  if (!pocl)
    return;
  free(pocl->directory);
  free(pocl->ready.items);
  free(pocl);
}

static void choose_group(const PoclProgram *pocl, cl_kernel kernel, const size_t global[3],
                         size_t group[3]) {
  cl_device_id id = opencl_device_id(pocl->device);
  if (has_version(pocl->device, "3.1"))
    ((GroupChooser3 *)pocl->group_chooser)(id, global[0], global[1], global[2], &group[0],
                                           &group[1], &group[2]);
  else
    ((GroupChooser7 *)pocl->group_chooser)(id, kernel, 0, pocl->device->max_group, global[0],
                                           global[1], global[2], &group[0], &group[1], &group[2]);
}

// "goffs0" says that the launch has no offset.
static char *spell_variant(const Variant *variant) {
  const char *specialises = getenv("POCL_WORK_GROUP_SPECIALIZATION");
  if (specialises && *specialises != '1')
    return mem_string(POCL_GENERAL_VARIANT);
  const size_t *group = variant->group;
  return mem_format("%zu-%zu-%zu%s%s", group[0], group[1], group[2],
                    variant->has_offset ? "" : "-goffs0", variant->is_small ? "-smallgrid" : "");
}

static bool provide(const PoclProgram *pocl, const Variant *variant, Error *error) {
  char *spelt = spell_variant(variant);
  CodeRequest request = {pocl->name, pocl->binary, variant->symbol->lowered, spelt};
  char *path = pocl_library_path(pocl->directory, request.kernel, spelt);
  Text code = {0};
  bool ok = pocl_cache_has_library(path) ||
            (pocl_cache_can_run(pocl_cache_directory(), "POCL_CACHE_DIR", error) &&
             pocl->source.get(pocl->source.owner, &request, &code, error) &&
             pocl_cache_keep_code(pocl->directory, &code, error));
  if (!ok && error->kind != ERROR_INTERRUPTED)
    error_prefix(error,
                 "cannot launch kernel %s in groups of { %zu, %zu, %zu }: ", variant->symbol->name,
                 variant->group[0], variant->group[1], variant->group[2]);
  text_free(&code);
  free(path);
  free(spelt);
  return ok;
}

bool pocl_prepare_launch(PoclProgram *pocl, cl_kernel kernel, const Symbol *symbol,
                         const Range *range, size_t group[3], Error *error) {
  const size_t *global = range->global;
  if (!global[0] || !global[1] || !global[2])
    return true;
  if (!group[0])
    choose_group(pocl, kernel, global, group);
  // PoCL really does measure the third dimension so.
  bool is_small =
      global[0] < SMALL_GRID && global[1] < SMALL_GRID && group[2] * group[2] < SMALL_GRID;
  for (size_t i = pocl->ready.count; i-- > 0;) {
    const Variant *ready = &pocl->ready.items[i];
    if (ready->symbol == symbol && ready->is_small == is_small &&
        ready->has_offset == range->has_offset &&
        memcmp(ready->group, group, sizeof ready->group) == 0)
      return true;
  }
  Variant variant = {symbol, {group[0], group[1], group[2]}, is_small, range->has_offset};
  if (!provide(pocl, &variant, error))
    return false;
  *LIST_ADD(&pocl->ready) = variant;
  return true;
}
