// NVRTC, as a worker runs it.
#include "backends/cuda/cuda.h"
#include "backends/rtc/compile.h"
#include "backends/rtc/toolchain.h"
#include "fpguard/nvidia/jit.h"
#include "fpguard/options/table.h"

#include <string.h>

// CUDA 13 calls this one sm_110, so it is no forerunner of sm_103.
#define RENAMED_CAPABILITY 101

// NVRTC loads the built-ins of its own minor version, by a name that has it.
char *nvrtc_find_builtins(const char *library, Error *error) {
  int major, minor;
  toolchain_file_version(library, &major, &minor);
  // Every version from 11.2 to 11.8 has this name, and pip's file has no other.
  if (ends_with(library, ".so.11.2"))
    minor = -1;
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

int nvrtc_capability(const char *arch, int version) {
  const char *suffix;
  int capability = cuda_capability(arch, &suffix);
  bool allowed =
      !suffix[0] ||
      (strcmp(suffix, "a") == 0 && capability >= 90 && version >= NVRTC_VERSION(12, 0)) ||
      (strcmp(suffix, "f") == 0 && capability >= 100 && version >= NVRTC_VERSION(12, 9));
  return allowed && starts_with(arch, "sm_") ? capability : 0;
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

static int loaded_version(const Rtc *rtc) {
  int major = 0, minor = 0;
  rtc->api.version(&major, &minor);
  return NVRTC_VERSION(major, minor);
}

// `wanted`, if NVRTC has that architecture. Otherwise the newest whose PTX such a GPU can run, or
// 0. It appends all that NVRTC has to `known`.
static int nearest_capability(const RtcApi *api, int wanted, Strings *known) {
  int reported = 0, nearest = 0;
  size_t count = api->arch_count(&reported) == RTC_OK && reported > 0 ? (size_t)reported : 0;
  int *all = mem_zeroed(count * sizeof *all);
  api->archs(all);
  for (size_t i = 0; i < count; i++) {
    strings_adopt(known, mem_format("sm_%d", all[i]));
    if (all[i] > nearest && (all[i] == wanted || (all[i] < wanted && all[i] != RENAMED_CAPABILITY)))
      nearest = all[i];
  }
  free(all);
  return nearest;
}

// Whether `later` leaves `option` with no effect: it is the same, or sets the same switch.
static bool supersedes(const Option *later, const Option *option) {
  static const char *const switches[] = {"fmad=", "ftz=", "prec-div=", "prec-sqrt=", "std="};
  const char *first = option->attached + strspn(option->attached, "-");
  const char *second = later->attached + strspn(later->attached, "-");
  for (size_t i = 0; i < COUNT_OF(switches); i++)
    if (starts_with(first, switches[i]))
      return starts_with(second, switches[i]);
  return option->row && !option->relaxes && !option->value && strcmp(first, second) == 0;
}

// The options for `target`, whose architecture replaces the request's. Up to version 12.4 at least,
// NVRTC refuses an option that comes twice, as --ftz=false does when the caller gives it too.
static bool adapt_options(const Strings *given, const FpTarget *target, Strings *out,
                          Error *error) {
  Options options = {0};
  bool ok = options_parse(target->table, given, false, &options, error);
  for (size_t i = 0; i < options.count; i++) {
    const Option *option = &options.items[i];
    bool superseded = false;
    for (size_t later = i + 1; target->version < 13 && later < options.count; later++)
      superseded |= supersedes(&options.items[later], option);
    if (option_kind(option) == OPTION_ARCH)
      strings_adopt(out, mem_format("%s%s", target->table->arch_option, target->arch));
    else if (!superseded)
      strings_add_all(out, &option->words);
  }
  options_free(&options);
  return ok;
}

// For a GPU that is newer than NVRTC, the binary is PTX, which the driver compiles as it loads it.
// The key needs nothing more, since the compiler and the GPU's architecture decide this.
static void adopt_ptx(const CompileInput *input, const char *arch, Artifact *out) {
  jit_forbid_contraction(input->policy, &out->listing, &out->caveats);
  text_add(&out->binary, out->listing.data);
  text_format(&out->log, "note: this NVRTC has no %s, so it made PTX for %s\n",
              input->target->fp.arch, arch);
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Rtc *rtc = load(input->target, error);
  if (!rtc)
    return false;
  Target target = *input->target;
  const char *suffix;
  Strings known = {0}, options = {0};
  int wanted = cuda_capability(target.fp.arch, &suffix);
  int nearest = nearest_capability(&rtc->api, wanted, &known);
  strings_free(&known);
  if (!nearest)
    return FAIL(error, ERROR_UNAVAILABLE,
                "NVRTC %d no longer compiles for %s: install an earlier one too, and unset "
                "GPULUA_NVRTC or have it name that one",
                target.fp.version, target.fp.arch);
  char *portable = nearest == wanted ? NULL : mem_format("compute_%d", nearest);
  target.fp.arch = portable ? portable : target.fp.arch;
  // It would start the driver, as version 13 would. The required options know no minor version.
  if (loaded_version(rtc) == NVRTC_VERSION(12, 9))
    strings_add(&options, "--no-cache");
  CompileInput adapted = *input;
  adapted.target = &target;
  adapted.options = &options;
  bool ok = adapt_options(input->options, &target.fp, &options, error) &&
            rtc_compile(rtc, &adapted, out, error);
  if (ok && portable)
    adopt_ptx(input, portable, out);
  strings_free(&options);
  free(portable);
  return ok;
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
  int wanted = nvrtc_capability(target->fp.arch, loaded_version(rtc));
  return nearest_capability(&rtc->api, wanted, known) == wanted && wanted;
}

const Compiler nvrtc_compiler = {
    .variables = (const char *const[]){"CUDA_CACHE_DISABLE=1", NULL},
    .compile = compile,
    .type_questions = &rtc_type_questions,
    .trial_load = trial_load,
    .has_arch = has_arch,
};
