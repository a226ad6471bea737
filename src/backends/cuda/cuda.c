#include "backends/cuda/cuda.h"
#include "backends/rtc/toolchain.h"

#include <limits.h>
#include <unistd.h>

// Each architecture, with the first NVRTC that has it and the first that has dropped it. This only
// chooses among compilers without loading them. A compile asks the one that was chosen.
#define LAST_LISTED NVRTC_VERSION(13, 2)
static const struct {
  int first, dropped;
  int capabilities[9];
} architectures[] = {
    {0, NVRTC_VERSION(12, 0), {35, 37}},
    {0, NVRTC_VERSION(13, 0), {50, 52, 53, 60, 61, 62, 70, 72}},
    {0, INT_MAX, {75, 80, 86}},
    {NVRTC_VERSION(11, 5), INT_MAX, {87}},
    {NVRTC_VERSION(11, 8), INT_MAX, {89, 90}},
    {NVRTC_VERSION(12, 8), INT_MAX, {100, 120}},
    {NVRTC_VERSION(12, 8), NVRTC_VERSION(13, 0), {101}},
    {NVRTC_VERSION(12, 9), INT_MAX, {103, 121}},
    {NVRTC_VERSION(13, 0), INT_MAX, {88, 110}},
};

static int version_of(const Toolchain *toolchain) {
  return NVRTC_VERSION(toolchain->major, toolchain->minor < 0 ? 0 : toolchain->minor);
}

// `otherwise` is the answer for an architecture that has no row.
static Fit listed_fit(int version, const char *arch, Fit otherwise) {
  int capability = nvrtc_capability(arch, version);
  for (size_t row = 0; capability && row < COUNT_OF(architectures); row++)
    for (const int *listed = architectures[row].capabilities; *listed; listed++)
      if (*listed == capability)
        return version >= architectures[row].dropped ? FIT_NONE
               : version < architectures[row].first  ? FIT_PORTABLE
                                                     : FIT_EXACT;
  return otherwise;
}

// A new major version may drop any.
static bool has_arch(const Toolchain *toolchain, const char *arch) {
  return NVRTC_VERSION(toolchain->major, 0) <= LAST_LISTED &&
         listed_fit(version_of(toolchain), arch, FIT_NONE) == FIT_EXACT;
}

// A driver loads the cubins of its own major version and of earlier ones.
static Fit fit(const Toolchain *toolchain, const char *arch, const Gpu *gpu) {
  int version = version_of(toolchain);
  Fit listed = listed_fit(version, arch, version > LAST_LISTED ? FIT_EXACT : FIT_PORTABLE);
  bool outruns_driver = gpu && NVRTC_VERSION(toolchain->major, 0) > gpu->driver->version_number;
  return listed != FIT_NONE && outruns_driver ? FIT_OLD_DRIVER : listed;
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
  // Before CUDA 13, pip gives each package a directory of its own.
  char *of_pip = headers ? NULL : headers_under(directory, "../../cuda_runtime/");
  if (!headers)
    headers = of_pip ? of_pip : mem_format("%s/../include", directory);
  strings_adopt(&device->system_dirs, headers);
  // CUB, Thrust and libcu++, where they are not among the others.
  strings_adopt(&device->system_dirs,
                mem_format(of_pip ? "%s/../../cuda_cccl/include" : "%s/cccl", headers));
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
    .libraries = (const char *const[]){"libnvrtc.so.", "libnvrtc.so.13", "libnvrtc.so.12",
                                       "libnvrtc.so.11.2", NULL},
    .prefixes = (const char *const[]){"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "/usr/local/cuda",
                                      "VIRTUAL_ENV", "/usr/local", NULL},
    .deeper =
        (const char *const[]){
            "{lib/python*/{site,dist}-packages/nvidia,nvidia,.}/{cuda_nvrtc,cu[0-9]*}/lib",
            "cuda-*/lib64", NULL},
    .advice = "install the CUDA toolkit, Debian's nvidia-cuda-dev, conda-forge's cuda-nvrtc and "
              "cuda-cudart-dev, or pip's nvidia-cuda-nvrtc and nvidia-cuda-runtime",
    .find_companion = nvrtc_find_builtins,
    .has_arch = has_arch,
    .fit = fit,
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
    .offline = &nvcc_offline,
    .runtime = &stream_runtime,
};
