// hiprtc and comgr, as a worker runs them.
#include "backends/hip/hip.h"
#include "backends/rtc/toolchain.h"
#include "base/file.h"

#include <string.h>

// hiprtc loads comgr by name: version 2 up to ROCm 6.3, and version 3 since.
char *hiprtc_find_comgr(const char *library, Error *error) {
  int major, minor;
  toolchain_file_version(library, &major, &minor);
  const char *name = major < 0 || (major == 6 && minor < 0)    ? "libamd_comgr.so."
                     : major < 6 || (major == 6 && minor <= 3) ? "libamd_comgr.so.2"
                                                               : "libamd_comgr.so.3";
  char *found = library_find_dependency(library, name);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE,
                 "%s needs %s*, which was not found: install comgr (Debian's libamd-comgr2)",
                 library, name);
  return found;
}

// A worker serves one compiler.
static Comgr comgr;

static bool read_symbols(Artifact *artifact, Error *error) {
  return code_object_read_symbols(&comgr, artifact, error);
}

#define COMGR_SYMBOL(name, symbol, parameters) {#symbol, offsetof(Comgr, name)},
static const LibrarySymbol comgr_symbols[] = {
    {"amd_comgr_get_version", offsetof(Comgr, version)},
    COMGR_FUNCTIONS(COMGR_SYMBOL) //
};

#define RTC_SYMBOL(name, cuda, hip, parameters) {#hip, offsetof(RtcApi, name)},
static const LibrarySymbol rtc_symbols[] = {
    {"hiprtcGetErrorString", offsetof(RtcApi, status_name)},
    RTC_FUNCTIONS(RTC_SYMBOL) //
};

const Comgr *hip_load_comgr(const Target *target, Error *error) {
  static bool loaded;
  if (!loaded) {
    char *path = hiprtc_find_comgr(target->locator, error);
    loaded = path && library_load(path, comgr_symbols, COUNT_OF(comgr_symbols), &comgr, error);
    free(path);
  }
  return loaded ? &comgr : NULL;
}

// With comgr loaded first, hiprtc uses the file that the parent identified.
static const Rtc *load_hiprtc(const Target *target, Error *error) {
  static Rtc rtc = {.read_symbols = read_symbols, .find_lowered = code_object_find_lowered};
  static bool loaded;
  if (!loaded)
    loaded = hip_load_comgr(target, error) &&
             library_load(target->locator, rtc_symbols, COUNT_OF(rtc_symbols), &rtc.api, error);
  return loaded ? &rtc : NULL;
}

// comgr compiles a copy of the main text in a directory with a random name, which logs would show.
static void name_main_file(Text *log) {
  char *whole = text_take(log), *directory = mem_format("%s/comgr-", file_temporary_root());
  const char *rest = whole;
  for (const char *found; (found = strstr(rest, directory));) {
    text_add_bytes(log, rest, (size_t)(found - rest));
    rest = found + strlen(directory) + strcspn(found + strlen(directory), ":\n");
    const char *name = (const char *)memrchr(found, '/', (size_t)(rest - found)) + 1;
    if (starts_with(name, "CompileSource"))
      text_add(log, LOG_MAIN_FILE);
    else
      rest = name;
  }
  text_add(log, rest);
  free(directory);
  free(whole);
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Rtc *rtc = load_hiprtc(input->target, error);
  bool ok = rtc && hip_compile(rtc, &comgr, input, out, error);
  name_main_file(&out->log);
  return ok;
}

static bool trial_load(const Target *target, Artifact *foreign, Error *error) {
  if (!driver_check_code(hip_driver.kind, &foreign->binary, target->fp.arch, error) ||
      !hip_load_comgr(target, error) || !read_symbols(foreign, error))
    return false;
  signatures_apply(foreign);
  // Without a GPU, the runtime has no say.
  if (!hip_start(target->locator, target->fp.version, error))
    error_free(error);
  return driver_trial_load(&hip_driver, &foreign->binary, error);
}

// comgr takes malformed and repeated features, on which the compiler then crashes.
static bool has_features(const char *arch) {
  const char *rest = strchr(arch, ':');
  if (starts_with(rest, ":sramecc+") || starts_with(rest, ":sramecc-"))
    rest += strlen(":sramecc+");
  bool plain = !*rest || strcmp(rest, ":xnack+") == 0 || strcmp(rest, ":xnack-") == 0;
  char *name = mem_format(AMD_TARGET_PREFIX "%s", arch);
  ComgrHandle metadata;
  bool valid = plain && comgr.isa_metadata(name, &metadata) == COMGR_OK;
  if (valid)
    comgr.destroy_metadata(metadata);
  free(name);
  return valid;
}

static bool has_arch(const Target *target, Strings *known, Error *error) {
  if (!hip_load_comgr(target, error))
    return false;
  size_t count = 0;
  comgr.isa_count(&count);
  const char *name, *arch = target->fp.arch;
  for (size_t i = 0; i < count && comgr.isa_name(i, &name) == COMGR_OK; i++)
    if (starts_with(name, AMD_TARGET_PREFIX))
      strings_add(known, name + strlen(AMD_TARGET_PREFIX));
  char *processor = mem_substring(arch, strcspn(arch, ":"));
  bool found = strings_contain(known, processor) && (!strchr(arch, ':') || has_features(arch));
  free(processor);
  return found;
}

bool hip_disassemble_for(const Target *target, const Text *binary, Text *listing, Error *error) {
  return hip_load_comgr(target, error) && hip_disassemble(&comgr, binary, listing, error);
}

const Compiler hiprtc_compiler = {
    .variables = (const char *const[]){"AMD_COMGR_CACHE=0", NULL},
    .compile = compile,
    .type_questions = &rtc_type_questions,
    .trial_load = trial_load,
    .has_arch = has_arch,
    .disassemble = hip_disassemble_for,
};
