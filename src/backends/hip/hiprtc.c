// hiprtc and comgr, as a worker runs them.
#include "backends/hip/code_object.h"
#include "backends/hip/hip.h"
#include "backends/rtc/signature.h"
#include "backends/rtc/toolchain.h"

#include <string.h>

// hiprtc loads comgr by name: version 2 up to ROCm 6.3, and version 3 since.
char *hiprtc_find_comgr(const char *library, Error *error) {
  int major, minor;
  toolchain_file_version(library, &major, &minor);
  const char *name = major < 0 || (major == 6 && minor < 0)    ? "libamd_comgr.so."
                     : major < 6 || (major == 6 && minor <= 3) ? "libamd_comgr.so.2"
                                                               : "libamd_comgr.so.3";
  char *found = elf_find_dependency(library, name);
  if (!found)
    error_format(error, ERROR_UNAVAILABLE,
                 "%s needs %s*, which was not found: install comgr (Debian's libamd-comgr2)",
                 library, name);
  return found;
}

static bool read_symbols(Artifact *artifact, Error *error) {
  if (!code_object_read_symbols(artifact, error))
    return false;
  signatures_apply(artifact);
  return true;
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

// A worker serves one compiler.
static const Comgr *load_comgr(const Target *target, Error *error) {
  static Comgr comgr;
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
    loaded = load_comgr(target, error) &&
             library_load(target->locator, rtc_symbols, COUNT_OF(rtc_symbols), &rtc.api, error);
  return loaded ? &rtc : NULL;
}

static void prepare(const char *scratch) {
  setenv("TMPDIR", scratch, true);
  setenv("AMD_COMGR_CACHE", "0", true);
}

// comgr compiles a copy of the main text in a directory with a random name, which logs would show.
static void name_main_file(Text *log) {
  Text tidy = {0};
  const char *rest = text_string(log);
  for (const char *found; (found = strstr(rest, "/comgr-"));) {
    const char *start = found, *end = found + strcspn(found, ":\n");
    const char *scratch = getenv("TMPDIR");
    size_t size = scratch ? strlen(scratch) : 0;
    if (size && (size_t)(found - rest) >= size && strncmp(found - size, scratch, size) == 0)
      start -= size;
    const char *name = memrchr(found, '/', (size_t)(end - found));
    text_add_bytes(&tidy, rest, (size_t)(start - rest));
    if (start == found)
      text_add_bytes(&tidy, found, (size_t)(end - found));
    else if (starts_with(name, "/CompileSource"))
      text_add(&tidy, LOG_MAIN_FILE);
    else
      text_add_bytes(&tidy, name + 1, (size_t)(end - name - 1));
    rest = end;
  }
  text_add(&tidy, rest);
  text_free(log);
  *log = tidy;
}

static bool compile(const CompileInput *input, Artifact *out, Error *error) {
  const Rtc *rtc = load_hiprtc(input->target, error);
  bool ok = rtc && rtc_compile(rtc, input, out, error);
  if (ok)
    hip_repair(rtc, load_comgr(input->target, error), input, out);
  name_main_file(&out->log);
  return ok;
}

static bool trial_load(const Target *target, Artifact *foreign, Error *error) {
  if (!driver_check_code(hip_driver.kind, &foreign->binary, target->fp.arch, error) ||
      !read_symbols(foreign, error))
    return false;
  // Without a GPU, the runtime has no say.
  if (!hip_start(target->locator, target->fp.version, error))
    error_free(error);
  return driver_trial_load(&hip_driver, &foreign->binary, error);
}

// comgr takes malformed and repeated features, on which the compiler then crashes.
static bool has_plain_features(const char *arch) {
  static const char *const forms[] = {"",
                                      ":sramecc+",
                                      ":sramecc-",
                                      ":xnack+",
                                      ":xnack-",
                                      ":sramecc+:xnack+",
                                      ":sramecc+:xnack-",
                                      ":sramecc-:xnack+",
                                      ":sramecc-:xnack-"};
  for (size_t i = 0; i < COUNT_OF(forms); i++)
    if (strcmp(strchrnul(arch, ':'), forms[i]) == 0)
      return true;
  return false;
}

static bool has_features(const Comgr *comgr, const char *arch) {
  char *name = mem_format(AMD_TARGET_PREFIX "%s", arch);
  ComgrHandle metadata;
  bool valid = has_plain_features(arch) && comgr->isa_metadata(name, &metadata) == COMGR_OK;
  if (valid)
    comgr->destroy_metadata(metadata);
  free(name);
  return valid;
}

static bool check_arch(const Target *target, Error *error) {
  const Comgr *comgr = load_comgr(target, error);
  if (!comgr)
    return false;
  Strings known = {0};
  size_t count = 0;
  comgr->isa_count(&count);
  const char *name, *arch = target->fp.arch;
  for (size_t i = 0; i < count && comgr->isa_name(i, &name) == COMGR_OK; i++)
    if (starts_with(name, AMD_TARGET_PREFIX))
      strings_add(&known, name + strlen(AMD_TARGET_PREFIX));
  char *processor = mem_substring(arch, strcspn(arch, ":"));
  bool found =
      strings_contain(&known, processor) && (!strchr(arch, ':') || has_features(comgr, arch));
  free(processor);
  if (!found)
    return toolchain_refuse_arch(target, &known, error);
  strings_free(&known);
  return true;
}

static bool disassemble(const Target *target, const Text *binary, Text *listing, Error *error) {
  const Comgr *comgr = load_comgr(target, error);
  return comgr && hip_disassemble(comgr, binary, listing, error);
}

const Compiler hiprtc_compiler = {
    .instantiates = true,
    .prepare = prepare,
    .compile = compile,
    .trial_load = trial_load,
    .check_arch = check_arch,
    .disassemble = disassemble,
};
