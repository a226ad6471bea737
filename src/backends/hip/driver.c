// The HIP runtime, for the stream runtime.
#include "backends/hip/hip.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define KERNEL_DEVICE "/dev/kfd"
// WSL2 has this instead, for a GPU of any maker.
#define WSL_DEVICE "/dev/dxg"

#define SYMBOL(name, cuda, hip, parameters) {#hip, offsetof(StreamApi, name)},
static const LibrarySymbol symbols[] = {
    {"hipGetErrorName", offsetof(StreamApi, hip_error_name)},
    {"hipGetDeviceProperties", offsetof(StreamApi, hip_properties)},
    STREAM_FUNCTIONS(SYMBOL) //
};
static const LibrarySymbol later_symbols[] = {
    STREAM_LATER_FUNCTIONS(SYMBOL) //
};

static const char *status_name(const StreamApi *api, int status) {
  return api->hip_error_name(status);
}

static char *describe_version(int version) {
  return mem_format("HIP %d.%d.%d", version / 10000000, version / 100000 % 100, version % 100000);
}

static char *gpu_arch(const StreamApi *api, int handle) {
  HipProperties properties = {0};
  bool known = api->hip_properties(&properties, handle) == STREAM_OK &&
               strncmp(properties.arch, "gfx", strlen("gfx")) == 0;
  return known ? mem_substring(properties.arch, sizeof properties.arch) : NULL;
}

// Code that fixes a feature, as ":xnack-" does, runs only where the device has not fixed the other.
static bool features_agree(const char *code, const char *device) {
  while (*code == ':') {
    size_t size = 1 + strcspn(code + 1, ":");
    const char *theirs = memmem(device, strlen(device), code, size - 1);
    if (theirs && theirs[size - 1] != code[size - 1])
      return false;
    code += size;
  }
  return true;
}

// Only the runtime knows which processors a generic target covers.
static bool runs_on(const char *code, const char *device) {
  size_t size = strcspn(code, ":");
  bool same = size == strcspn(device, ":") && strncmp(code, device, size) == 0;
  return (same || strstr(code, "-generic")) && features_agree(code + size, device);
}

#define ATTRIBUTE(name, cuda_value, cuda, hip_value, hip) [name] = (hip_value),
static const DriverKind kind = {
    .name = "HIP",
    .symbols = symbols,
    .symbol_count = COUNT_OF(symbols),
    .later_symbols = later_symbols,
    .later_symbol_count = COUNT_OF(later_symbols),
    .most_items = UINT32_MAX, // An AMD GPU takes the size of a grid in work-items, in 32 bits.
    .attributes = {STREAM_ATTRIBUTES(ATTRIBUTE)},
    .status_name = status_name,
    .describe_version = describe_version,
    .gpu_arch = gpu_arch,
    .code_arch = code_object_arch,
    .runs_on = runs_on,
};

Driver hip_driver = {.kind = &kind};

bool hip_has_gpu(Error *error) {
  if (access(KERNEL_DEVICE, R_OK | W_OK) == 0)
    return true;
  if (errno != ENOENT)
    return FAIL(error, ERROR_UNAVAILABLE,
                "cannot open " KERNEL_DEVICE " (%s); its group, usually render, may use it",
                strerror(errno));
  return access(WSL_DEVICE, F_OK) == 0 ||
         FAIL(error, ERROR_UNAVAILABLE,
              "there is no AMD GPU: " KERNEL_DEVICE " is missing, and so is WSL2's " WSL_DEVICE);
}

bool hip_start(const char *hiprtc, int version, Error *error) {
  if (!hip_has_gpu(error))
    return false;
  char *name = mem_format("libamdhip64.so.%d", version);
  char *directory = library_directory(hiprtc);
  char *beside = library_in(directory, name);
  bool ok = driver_start(&hip_driver, beside ? beside : name, error);
  free(beside);
  free(directory);
  free(name);
  return ok;
}
