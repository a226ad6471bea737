// Finds the OpenCL devices, and what tells each one's compiler from every other.
#include "backends/elf.h"
#include "backends/opencl/intel.h"
#include "backends/opencl/opencl.h"
#include "base/digest.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <string.h>

#define DEVICE_VALUE(id, what, variable)                                                           \
  clGetDeviceInfo(id, what, sizeof(variable), &(variable), NULL)

static char *device_string(cl_device_id id, cl_device_info what) {
  size_t size = 0;
  clGetDeviceInfo(id, what, 0, NULL, &size);
  char *string = mem_zeroed(size + 1);
  clGetDeviceInfo(id, what, size, string, NULL);
  return string;
}

static char *platform_string(cl_platform_id platform, cl_platform_info what) {
  size_t size = 0;
  clGetPlatformInfo(platform, what, 0, NULL, &size);
  char *string = mem_zeroed(size + 1);
  clGetPlatformInfo(platform, what, size, string, NULL);
  return string;
}

// Without doubles, a compiler makes a float of a literal such as 0.1.
static RuleSet unsupported_rules(cl_device_id id, bool has_f64) {
  cl_device_fp_config config = 0;
  DEVICE_VALUE(id, CL_DEVICE_SINGLE_FP_CONFIG, config);
  return (config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? 0 : RULE_BIT(RULE_DIV_SQRT)) |
         (config & CL_FP_DENORM ? 0 : RULE_BIT(RULE_DENORMALS)) |
         (config & CL_FP_INF_NAN ? 0 : RULE_BIT(RULE_FINITE_MATH)) |
         (has_f64 ? 0 : RULE_BIT(RULE_PRECISION));
}

static void read_limits(cl_device_id id, Device *device) {
  cl_device_type type = 0;
  cl_bool images = CL_FALSE;
  cl_uint alignment_bits = 0;
  size_t group_sizes[16] = {0};
  DEVICE_VALUE(id, CL_DEVICE_TYPE, type);
  DEVICE_VALUE(id, CL_DEVICE_IMAGE_SUPPORT, images);
  DEVICE_VALUE(id, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits);
  DEVICE_VALUE(id, CL_DEVICE_MAX_WORK_ITEM_SIZES, group_sizes);
  DEVICE_VALUE(id, CL_DEVICE_GLOBAL_MEM_SIZE, device->memory_bytes);
  DEVICE_VALUE(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, device->max_buffer_bytes);
  DEVICE_VALUE(id, CL_DEVICE_LOCAL_MEM_SIZE, device->shared_bytes);
  DEVICE_VALUE(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, device->max_group);
  DEVICE_VALUE(id, CL_DEVICE_MAX_COMPUTE_UNITS, device->compute_units);
  memcpy(device->max_group_sizes, group_sizes, sizeof device->max_group_sizes);
  // Oclgrind claims every type at once.
  device->type = type & CL_DEVICE_TYPE_CPU   ? "cpu"
                 : type & CL_DEVICE_TYPE_GPU ? "gpu"
                                             : "accelerator";
  device->slice_alignment = alignment_bits / 8;
  device->has_images = images;
}

// Every object of an installable driver starts with a pointer to that driver's own functions.
const char *opencl_driver_library(cl_device_id id) {
  const cl_icd_dispatch *functions = *(const cl_icd_dispatch *const *)id;
  Dl_info library;
  return dladdr((void *)functions->clGetDeviceInfo, &library) ? library.dli_fname : NULL;
}

// A driver can be rebuilt and keep its version, so its library counts too.
static char *driver_fingerprint(Inventory *inventory, cl_device_id id) {
  const char *library = opencl_driver_library(id);
  return library ? elf_fingerprint(library, inventory->hashes) : NULL;
}

static void add_fact(Device *device, const char *label, char *value) {
  pairs_add(&device->identity, label, value ? value : "unknown");
  free(value);
}

static char *digest_string(const char *string) {
  Digest digest = digest_of(string, strlen(string));
  return mem_string(digest_hex(&digest).string);
}

static char *make_locator(const Device *device) {
  Text facts = {0};
  wire_put_pairs(&facts, &device->identity);
  Digest digest = digest_of(facts.data, facts.size);
  text_free(&facts);
  return mem_format("%s %s", device->id, digest_hex(&digest).string);
}

static char *toolchain_name(const char *platform, const char *driver) {
  if (starts_with(driver, platform))
    return mem_string(driver);
  const char *name = strcmp(platform, "Portable Computing Language") == 0 ? "PoCL"
                     : strcmp(platform, "NVIDIA CUDA") == 0               ? "NVIDIA OpenCL"
                                                                          : platform;
  return mem_format("%s %s", name, driver);
}

static const Device *describe(Inventory *inventory, cl_platform_id platform, cl_device_id id,
                              size_t number) {
  Device *device = mem_zeroed(sizeof *device);
  char *platform_name = platform_string(platform, CL_PLATFORM_NAME);
  device->native = id;
  device->id = mem_format("opencl:%zu", number);
  device->name = device_string(id, CL_DEVICE_NAME);
  device->vendor = device_string(id, CL_DEVICE_VENDOR);
  device->driver = device_string(id, CL_DRIVER_VERSION);
  device->toolchain = toolchain_name(platform_name, device->driver);
  read_limits(id, device);

  char *extensions = device_string(id, CL_DEVICE_EXTENSIONS);
  device->has_f16 = strstr(extensions, "cl_khr_fp16") != NULL;
  device->has_f64 = strstr(extensions, "cl_khr_fp64") != NULL;
  pairs_add(&device->identity, "device", device->name);
  pairs_add(&device->identity, "driver", device->driver);
  pairs_add(&device->identity, "platform", platform_name);
  add_fact(device, "platform version", platform_string(platform, CL_PLATFORM_VERSION));
  add_fact(device, "device version", device_string(id, CL_DEVICE_VERSION));
  add_fact(device, "device extensions", digest_string(extensions));
  add_fact(device, "driver build", driver_fingerprint(inventory, id));
  free(extensions);

  device->target = (Target){.backend = &opencl_backend,
                            .locator = make_locator(device),
                            .fp = {.table = &opencl_option_table,
                                   .compiler = platform_name,
                                   .unsupported = unsupported_rules(id, device->has_f64)}};
  if (intel_is_cpu_runtime(device))
    device->target.fixed_at_start = RULE_BIT(RULE_REASSOCIATION);
  return device;
}

static void add_platform(Inventory *inventory, cl_platform_id platform, Devices *devices) {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0)
    return;
  cl_device_id *ids = mem_zeroed(count * sizeof(cl_device_id));
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) == CL_SUCCESS)
    for (cl_uint i = 0; i < count; i++) {
      const Device *device = describe(inventory, platform, ids[i], devices->count);
      *LIST_ADD(devices) = device;
    }
  free(ids);
}

static const Devices *all_devices(Inventory *inventory) {
  static Devices devices;
  static bool searched;
  if (searched)
    return &devices;
  searched = true;
  cl_uint count = 0;
  if (clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS || count == 0)
    return &devices;
  cl_platform_id *platforms = mem_zeroed(count * sizeof(cl_platform_id));
  if (clGetPlatformIDs(count, platforms, NULL) == CL_SUCCESS)
    for (cl_uint i = 0; i < count; i++)
      add_platform(inventory, platforms[i], &devices);
  free(platforms);
  return &devices;
}

static bool available(Inventory *inventory, Error *error) {
  return all_devices(inventory)->count > 0 ||
         FAIL(error, ERROR_UNAVAILABLE,
              "no OpenCL device was found; install your GPU's OpenCL driver, or pocl-opencl-icd "
              "to run on the CPU");
}

static bool list_devices(Inventory *inventory, Devices *out, Error *error) {
  const Devices *devices = all_devices(inventory);
  for (size_t i = 0; i < devices->count; i++)
    *LIST_ADD(out) = devices->items[i];
  return available(inventory, error);
}

const Device *opencl_find_target(const Target *target, Error *error) {
  static Hashes hashes;
  const Devices *devices = all_devices(&(Inventory){.hashes = &hashes});
  for (size_t i = 0; i < devices->count; i++)
    if (strcmp(devices->items[i]->target.locator, target->locator) == 0)
      return devices->items[i];
  error_format(error, ERROR_DRIVER,
               "the compiler's process finds another OpenCL driver than this one did; start again "
               "if the driver was updated, and use absolute paths in OCL_ICD_VENDORS");
  return NULL;
}

const Backend opencl_backend = {
    .name = "opencl",
    .option_table = &opencl_option_table,
    .available = available,
    .list_devices = list_devices,
    .compiler = &opencl_compiler,
    .runtime = &opencl_runtime,
    .loads_source = true,
};
