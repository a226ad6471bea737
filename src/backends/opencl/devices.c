// Finds the OpenCL devices, and what tells each one's compiler from every other.
#include "backends/library.h"
#include "backends/opencl/pocl.h"
#include "base/digest.h"
#include "fpguard/repairs/intel.h"

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <string.h>

#define PCI_VENDOR_AMD 0x1002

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

static RuleSet unsupported_rules(cl_device_id id, bool has_f64) {
  cl_device_fp_config config = 0;
  DEVICE_VALUE(id, CL_DEVICE_SINGLE_FP_CONFIG, config);
  return verdict_unsupported(
      (FpAbilities){.rounds_div_sqrt = config & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
                    .has_subnormals = config & CL_FP_DENORM,
                    .has_inf_nan = config & CL_FP_INF_NAN,
                    .has_f64 = has_f64});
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
  return dladdr((void *)functions->clGetDeviceInfo, &library) ? library.dli_fname : "";
}

static void add_fact(Device *device, const char *label, char *value) {
  pairs_add(&device->identity, label, value ? value : "unknown");
  free(value);
}

static char *make_locator(const Device *device) {
  Text facts = {0};
  wire_put_pairs(&facts, &device->identity);
  Digest digest = digest_of(facts.data, facts.size);
  text_free(&facts);
  return mem_format("%s %s", device->id, digest_hex(&digest).string);
}

static ToolchainKind kind_of(const char *platform, const Device *device) {
  if (starts_with(platform, "Intel") && strcmp(device->type, "cpu") == 0)
    return TOOLCHAIN_INTEL_CPU;
  return strcmp(platform, POCL_PLATFORM) == 0   ? TOOLCHAIN_POCL
         : strcmp(platform, "NVIDIA CUDA") == 0 ? TOOLCHAIN_NVIDIA_OPENCL
                                                : TOOLCHAIN_OTHER_OPENCL;
}

// PoCL's version reads "OpenCL 3.0 PoCL 7.1  Linux, Release, LLVM 19.1.7, SLEEF".
static int llvm_version(const Device *device) {
  const char *llvm = strstr(pairs_get(&device->identity, "platform version"), ", LLVM ");
  return llvm ? (int)strtol(llvm + strlen(", LLVM "), NULL, 10) : 0;
}

static bool is_amd_gpu(const Device *device) {
  cl_uint vendor = 0;
  DEVICE_VALUE(opencl_device_id(device), CL_DEVICE_VENDOR_ID, vendor);
  return vendor == PCI_VENDOR_AMD && strcmp(device->type, "gpu") == 0;
}

static char *toolchain_name(const FpTarget *target, const char *driver) {
  const char *name = target->kind == TOOLCHAIN_POCL            ? "PoCL"
                     : target->kind == TOOLCHAIN_NVIDIA_OPENCL ? "NVIDIA OpenCL"
                                                               : target->compiler;
  return starts_with(driver, target->compiler) ? mem_string(driver)
                                               : mem_format("%s %s", name, driver);
}

static void add_device(Inventory *inventory, const Backend *backend, cl_platform_id platform,
                       cl_device_id id) {
  Device *device = mem_zeroed(sizeof *device);
  char *platform_name = platform_string(platform, CL_PLATFORM_NAME);
  device->native = id;
  device->id = mem_format("%s:%zu", backend->name, inventory->opencl.count);
  device->name = device_string(id, CL_DEVICE_NAME);
  device->vendor = device_string(id, CL_DEVICE_VENDOR);
  device->driver = device_string(id, CL_DRIVER_VERSION);
  read_limits(id, device);

  char *extensions = device_string(id, CL_DEVICE_EXTENSIONS);
  device->has_f16 = strstr(extensions, "cl_khr_fp16") != NULL;
  device->has_f64 = strstr(extensions, "cl_khr_fp64") != NULL;
  pairs_add(&device->identity, "device", device->name);
  pairs_add(&device->identity, "driver", device->driver);
  pairs_add(&device->identity, "platform", platform_name);
  add_fact(device, "platform version", platform_string(platform, CL_PLATFORM_VERSION));
  add_fact(device, "device version", device_string(id, CL_DEVICE_VERSION));
  Digest digest = digest_of(extensions, strlen(extensions));
  pairs_add(&device->identity, "device extensions", digest_hex(&digest).string);
  // A driver can be rebuilt and keep its version, so its library counts too.
  add_fact(device, "driver build",
           library_fingerprint(opencl_driver_library(id), inventory->hashes));
  free(extensions);

  device->target = (Target){.backend = backend,
                            .locator = make_locator(device),
                            .fp = {.table = backend->option_table,
                                   .kind = kind_of(platform_name, device),
                                   .compiler = platform_name,
                                   .llvm_version = llvm_version(device),
                                   .is_amd_gpu = is_amd_gpu(device),
                                   .unsupported = unsupported_rules(id, device->has_f64)}};
  device->target.fixed_at_start = intel_rules(&(Policy){0}, &device->target.fp);
  device->toolchain = toolchain_name(&device->target.fp, device->driver);
  *LIST_ADD(&inventory->opencl) = device;
}

static void add_platform(Inventory *inventory, const Backend *backend, cl_platform_id platform) {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count) != CL_SUCCESS || count == 0)
    return;
  cl_device_id *ids = mem_zeroed(count * sizeof(cl_device_id));
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, ids, NULL) == CL_SUCCESS)
    for (cl_uint i = 0; i < count; i++)
      add_device(inventory, backend, platform, ids[i]);
  free(ids);
}

const Devices *opencl_devices(Inventory *inventory, const Backend *backend) {
  // PoCL shows no devices to a thread that asks while another is starting it.
  library_lock();
  pocl_cache_locate();
  cl_uint count = 0;
  if (!inventory->opencl.count && clGetPlatformIDs(0, NULL, &count) == CL_SUCCESS && count > 0) {
    cl_platform_id *platforms = mem_zeroed(count * sizeof(cl_platform_id));
    if (clGetPlatformIDs(count, platforms, NULL) == CL_SUCCESS)
      for (cl_uint i = 0; i < count; i++)
        add_platform(inventory, backend, platforms[i]);
    free(platforms);
  }
  library_unlock();
  return &inventory->opencl;
}
