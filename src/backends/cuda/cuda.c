#include "backends/cuda/cuda.h"
#include "backends/rtc/toolchain.h"

#include <unistd.h>

static bool has_arch(const Toolchain *toolchain, const char *arch) {
  static const int in_12[] = {50, 52, 60, 61, 70, 75, 80, 86, 87, 89, 90};
  static const int in_13[] = {75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};
  return (toolchain->major == 12 && nvrtc_arch_is_among(arch, in_12, COUNT_OF(in_12))) ||
         (toolchain->major == 13 && nvrtc_arch_is_among(arch, in_13, COUNT_OF(in_13)));
}

static char *headers_under(const char *prefix, const char *relative) {
  char *probe = mem_format("%s/%sinclude/cuda_fp16.h", prefix, relative);
  char *found = access(probe, R_OK) == 0 ? library_directory(probe) : NULL;
  free(probe);
  return found;
}

// Only the headers that came with the library are sure to suit it.
static void add_headers(const Toolchain *toolchain, Device *device) {
  char *directory = library_directory(toolchain->library);
  char *headers = headers_under(directory, "../");
  if (!headers)
    headers = headers_under(directory, "../../");
  if (!headers)
    headers = mem_format("%s/../include", directory);
  strings_adopt(&device->system_dirs, headers);
  // CUDA 13 moved CUB, Thrust and libcu++ here.
  strings_adopt(&device->system_dirs, mem_format("%s/cccl", headers));
  free(directory);
}

static Driver *start(Inventory *inventory, const Toolchain *toolchain, Error *error) {
  (void)inventory, (void)toolchain;
  return cuda_start(error) ? &cuda_driver : NULL;
}

static const ToolchainSearch nvrtc = {
    .kind = TOOLCHAIN_NVRTC,
    .compiler = "NVRTC",
    .vendor = "NVIDIA",
    .variable = "GPULUA_NVRTC",
    .libraries = (const char *const[]){"libnvrtc.so.", NULL},
    .prefixes =
        (const char *const[]){"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "/usr/local/cuda", NULL},
    .advice = "install the CUDA toolkit or conda-forge's cuda-nvrtc",
    .find_companion = nvrtc_find_builtins,
    .has_arch = has_arch,
    .add_headers = add_headers,
    .start = start,
};

const Backend cuda_backend = {
    .name = "cuda",
    .extension = "cu",
    .sample_arch = "sm_90",
    .option_table = &cuda_option_table,
    .front_end = {LANGUAGE_CUDA, .is_cpp = true},
    .search = &nvrtc,
    .available = toolchain_available,
    .list_devices = toolchain_list,
    .for_arch = toolchain_for_arch,
    .compiler = &nvrtc_compiler,
    .runtime = &stream_runtime,
};
