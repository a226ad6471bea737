// NVRTC, as a worker runs it.
#include "backends/cuda/cuda.h"
#include "backends/rtc/compile.h"
#include "backends/rtc/toolchain.h"

#include <string.h>

// NVRTC loads the built-ins of its own minor version, by a name that has it.
char *nvrtc_find_builtins(const char *library, Error *error) {
  int major, minor;
  toolchain_file_version(library, &major, &minor);
  char *name = major < 0   ? mem_string("libnvrtc-builtins.so.")
               : minor < 0 ? mem_format("libnvrtc-builtins.so.%d.", major)
                           : mem_format("libnvrtc-builtins.so.%d.%d", major, minor);
  char *directory = library_directory(library);
  char *found = library_in(directory, name);
  if (!found)
    found = library_find_dependency(library, name);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE, "%s needs %s*, which is not beside it", library, name);
  free(directory);
  free(name);
  return found;
}

bool nvrtc_arch_is_among(const char *arch, const int *capabilities, size_t count) {
  const char *suffix;
  int capability = cuda_capability(arch, &suffix);
  bool valid =
      starts_with(arch, "sm_") && (!suffix[0] || (strcmp(suffix, "a") == 0 && capability >= 90) ||
                                   (strcmp(suffix, "f") == 0 && capability >= 100));
  for (size_t i = 0; valid && i < count; i++)
    if (capabilities[i] == capability)
      return true;
  return false;
}

#define SYMBOL(name, cuda, hip, parameters) {#cuda, offsetof(RtcApi, name)},
static const LibrarySymbol symbols[] = {
    {"nvrtcGetErrorString", offsetof(RtcApi, status_name)},
    RTC_FUNCTIONS(SYMBOL) NVRTC_FUNCTIONS(SYMBOL) //
};

// A worker serves one compiler. Loading the built-ins first makes NVRTC use the file that the
// parent identified, even in a directory that the loader does not search.
static const Rtc *load(const Target *target, Error *error) {
  static Rtc rtc = {.read_symbols = cubin_read_symbols};
  static bool loaded;
  if (!loaded) {
    char *builtins = nvrtc_find_builtins(target->locator, error);
    loaded = builtins && library_load(builtins, NULL, 0, NULL, error) &&
             library_load(target->locator, symbols, COUNT_OF(symbols), &rtc.api, error);
    free(builtins);
  }
  return loaded ? &rtc : NULL;
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Rtc *rtc = load(input->target, error);
  return rtc && rtc_compile(rtc, input, out, error);
}

static bool trial_load(const Target *target, Artifact *foreign, Error *error) {
  if (!driver_check_code(cuda_driver.kind, &foreign->binary, target->fp.arch, error) ||
      !cubin_read_symbols(foreign, error))
    return false;
  signatures_apply(foreign);
  if (!starts_with(foreign->binary.data, ELFMAG))
    text_add(&foreign->listing, foreign->binary.data);
  // Without a GPU, the driver has no say.
  if (!cuda_start(error))
    error_free(error);
  return driver_trial_load(&cuda_driver, &foreign->binary, error);
}

static bool has_arch(const Target *target, Strings *known, Error *error) {
  const Rtc *rtc = load(target, error);
  if (!rtc)
    return false;
  int reported = 0;
  size_t count = rtc->api.arch_count(&reported) == RTC_OK && reported > 0 ? (size_t)reported : 0;
  int *capabilities = mem_zeroed(count * sizeof *capabilities);
  rtc->api.archs(capabilities);
  bool found = nvrtc_arch_is_among(target->fp.arch, capabilities, count);
  for (size_t i = 0; i < count; i++)
    strings_adopt(known, mem_format("sm_%d", capabilities[i]));
  free(capabilities);
  return found;
}

const Compiler nvrtc_compiler = {
    .variables = (const char *const[]){"CUDA_CACHE_DISABLE=1", NULL},
    .compile = compile,
    .trial_load = trial_load,
    .has_arch = has_arch,
};
