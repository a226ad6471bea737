// CUDA's driver, for the stream runtime.
#include "backends/cuda/cuda.h"

#include <string.h>

#define SYMBOL(name, cuda, hip, parameters) {#cuda, offsetof(StreamApi, name)},
static const LibrarySymbol symbols[] = {
    {"cuGetErrorName", offsetof(StreamApi, cuda_error_name)},
    STREAM_FUNCTIONS(SYMBOL) //
};
static const LibrarySymbol later_symbols[] = {
    STREAM_LATER_FUNCTIONS(SYMBOL)   //
    STREAM_CLUSTER_FUNCTIONS(SYMBOL) //
};

static const char *status_name(const StreamApi *api, int status) {
  const char *name = NULL;
  return api->cuda_error_name(status, &name) == STREAM_OK ? name : NULL;
}

static char *describe_version(int version) {
  return mem_format("CUDA %d.%d", version / 1000, version % 1000 / 10);
}

static char *gpu_arch(const StreamApi *api, int handle) {
  int major, minor;
  bool known = api->device_attribute(&major, STREAM_CUDA_CAPABILITY_MAJOR, handle) == STREAM_OK &&
               api->device_attribute(&minor, STREAM_CUDA_CAPABILITY_MINOR, handle) == STREAM_OK;
  return known ? mem_format("sm_%d%d", major, minor) : NULL;
}

int cuda_capability(const char *arch, const char **suffix) {
  const char *digits = strchrnul(arch, '_');
  digits += *digits == '_';
  size_t count = strspn(digits, "0123456789");
  *suffix = digits + count;
  return count && count <= 3 && digits[0] != '0' ? (int)strtol(digits, NULL, 10) : 0;
}

// A cubin runs on the later GPUs of its generation, and PTX on any later one.
static bool runs_on(const char *code_arch, const char *device_arch) {
  const char *suffix;
  int code = cuda_capability(code_arch, &suffix), device = cuda_capability(device_arch, &suffix);
  return code <= device && (code / 10 == device / 10 || starts_with(code_arch, "compute_"));
}

#define ATTRIBUTE(name, cuda_value, cuda, hip_value, hip) [name] = (cuda_value),
static const DriverKind kind = {
    .name = "CUDA",
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .later_symbols = later_symbols,
    .later_symbol_count = COUNT_OF(later_symbols),
    .most_items = SIZE_MAX,
    .checks_context = true,
    .attributes = {STREAM_ATTRIBUTES(ATTRIBUTE)},
    .status_name = status_name,
    .describe_version = describe_version,
    .gpu_arch = gpu_arch,
    .code_arch = cubin_arch,
    .runs_on = runs_on,
};

Driver cuda_driver = {.kind = &kind};

bool cuda_start(Error *error) {
  if (driver_start(&cuda_driver, "libcuda.so.1", error))
    return true;
  error_prefix(error, "there is no NVIDIA GPU with a working driver: ");
  return false;
}
