#include "backends/hip/hip.h"
#include "backends/rtc/toolchain.h"

#include <dlfcn.h>
#include <string.h>

static bool has_arch(const Toolchain *toolchain, const char *arch) {
  static const struct {
    int major, minor;
    const char *arch;
  } since[] = {
      {5, 0, "gfx900"},  {5, 0, "gfx906"},  {5, 0, "gfx908"},  {5, 0, "gfx90a"},
      {5, 0, "gfx1010"}, {5, 0, "gfx1030"}, {5, 0, "gfx1031"}, {5, 0, "gfx1032"},
      {6, 0, "gfx942"},  {6, 0, "gfx1100"}, {6, 0, "gfx1101"}, {6, 0, "gfx1102"},
      {6, 3, "gfx1150"}, {6, 3, "gfx1151"}, {6, 3, "gfx1200"}, {6, 3, "gfx1201"},
  };
  for (size_t i = 0; i < COUNT_OF(since); i++)
    if (strcmp(arch, since[i].arch) == 0)
      return toolchain->major > since[i].major ||
             (toolchain->major == since[i].major &&
              (since[i].minor == 0 || toolchain->minor >= since[i].minor));
  return false;
}

// hiprtc has what these declare built in, and the installed ones clash with that.
static void add_headers(const Toolchain *toolchain, Device *device) {
  (void)toolchain;
  pairs_add(&device->system_headers, "hip/hip_fp16.h", "");
  pairs_add(&device->system_headers, "hip/hip_runtime.h", "");
}

// The runtime loads comgr. Where that shares its LLVM with an OpenCL driver, both register the same
// options in it, and whichever comes second aborts the process. So OpenCL is loaded first, now,
// while HIP can still be refused.
static bool check_llvm_is_free(Inventory *inventory, const Toolchain *toolchain, Error *error) {
  char *llvm = library_entry(toolchain->companion, DT_NEEDED, "libLLVM");
  void *loaded = NULL;
  if (llvm) {
    opencl_backend.available(&opencl_backend, inventory, error);
    error_free(error);
    loaded = dlopen(llvm, RTLD_LAZY | RTLD_NOLOAD);
  }
  if (loaded) {
    dlclose(loaded);
    error_format(error, ERROR_UNAVAILABLE,
                 "the HIP runtime would abort this process, because an OpenCL driver such as PoCL "
                 "uses the same %s; to run on the AMD GPU, set OCL_ICD_VENDORS to a directory "
                 "without that driver (targets such as hip:gfx90a still compile)",
                 llvm);
  }
  free(llvm);
  return !loaded;
}

static Driver *start(Inventory *inventory, const Toolchain *toolchain, Error *error) {
  // A runtime that found no GPU, as is usual under WSL2, has loaded that LLVM itself.
  bool ok = hip_driver.gpus.count ||
            ((hip_driver.api.init || check_llvm_is_free(inventory, toolchain, error)) &&
             hip_start(toolchain->library, toolchain->major, error));
  return ok ? &hip_driver : NULL;
}

static const ToolchainSearch hiprtc = {
    .kind = TOOLCHAIN_HIPRTC,
    .compiler = "hiprtc",
    .vendor = "AMD",
    .variable = "GPULUA_HIPRTC",
    // Up to ROCm 5.2, hiprtc is part of the runtime.
    .libraries = (const char *const[]){"libhiprtc.so.", "libamdhip64.so.", NULL},
    .prefixes = (const char *const[]){"ROCM_PATH", "CONDA_PREFIX", "/opt/rocm", NULL},
    .advice = "install ROCm, Debian's libamdhip64-dev and libamd-comgr-dev, or conda-forge's "
              "hip-runtime-amd",
    .find_companion = hiprtc_find_comgr,
    .has_arch = has_arch,
    .add_headers = add_headers,
    .has_gpu = hip_has_gpu,
    .start = start,
};

const Backend hip_backend = {
    .name = "hip",
    .extension = "hip",
    .sample_arch = "gfx90a",
    .option_table = &hip_option_table,
    .front_end = {LANGUAGE_HIP, .is_clang = true, .is_cpp = true},
    .search = &hiprtc,
    .available = toolchain_available,
    .list_devices = toolchain_list,
    .for_arch = toolchain_for_arch,
    .compiler = &hiprtc_compiler,
    .offline = &hipcc_offline,
    .runtime = &stream_runtime,
};
