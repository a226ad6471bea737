// gpulua-audit.so, which LD_AUDIT puts into every process of the application. It diverts some
// functions of the vendors' libraries, and loads gpulua-rtc.so at the first call of one. So a
// process that makes no such call gets none of gpulua's dependencies.
#include "base/process.h"
#include "intercept/rtc/audit/exports.h"
#include "intercept/rtc/call.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Each row has NVIDIA's name and AMD's, less any ending for a version or for per-thread streams.
static const struct {
  Hook hook;
  const char *names[2];
} functions[] = {
    {HOOK_CREATE, {"nvrtcCreateProgram", "hiprtcCreateProgram"}},
    {HOOK_DESTROY, {"nvrtcDestroyProgram", "hiprtcDestroyProgram"}},
    {HOOK_ADD_NAME, {"nvrtcAddNameExpression", "hiprtcAddNameExpression"}},
    {HOOK_COMPILE, {"nvrtcCompileProgram", "hiprtcCompileProgram"}},
    {HOOK_LOWERED_NAME, {"nvrtcGetLoweredName", "hiprtcGetLoweredName"}},
    {HOOK_LOG_SIZE, {"nvrtcGetProgramLogSize", "hiprtcGetProgramLogSize"}},
    {HOOK_LOG, {"nvrtcGetProgramLog", "hiprtcGetProgramLog"}},
    {HOOK_BINARY_SIZE, {"nvrtcGetCUBINSize", "hiprtcGetCodeSize"}},
    {HOOK_BINARY, {"nvrtcGetCUBIN", "hiprtcGetCode"}},
    {HOOK_PTX_SIZE, {"nvrtcGetPTXSize"}},
    {HOOK_PTX, {"nvrtcGetPTX"}},
    {HOOK_IR_SIZE, {"nvrtcGetLTOIRSize", "hiprtcGetBitcodeSize"}},
    {HOOK_IR_SIZE, {"nvrtcGetNVVMSize"}},
    {HOOK_IR_SIZE, {"nvrtcGetOptiXIRSize"}},
    {HOOK_LOAD_IMAGE, {"cuModuleLoadData", "hipModuleLoadData"}},
    {HOOK_LOAD_IMAGE, {"cuModuleLoadDataEx", "hipModuleLoadDataEx"}},
    {HOOK_LOAD_IMAGE, {"cuModuleLoadFatBinary", "hipModuleLoadFatBinary"}},
    {HOOK_LOAD_IMAGE, {"cuLibraryLoadData", "hipLibraryLoadData"}},
    {HOOK_LOAD_FILE, {"cuModuleLoad", "hipModuleLoad"}},
    {HOOK_LOAD_FILE, {"cuLibraryLoadFromFile", "hipLibraryLoadFromFile"}},
    {HOOK_REGISTER, {"__cudaRegisterFatBinary", "__hipRegisterFatBinary"}},
    {HOOK_FIND, {"cuGetProcAddress", "hipGetProcAddress"}},
    {HOOK_GET_FUNCTION, {"cuModuleGetFunction"}},
    {HOOK_GET_FUNCTION, {"cuLibraryGetKernel"}},
    {HOOK_GET_TWIN, {"cuKernelGetFunction"}},
    {HOOK_GET_TWIN, {"cuLibraryGetModule"}},
    {HOOK_GET_VARIABLE, {"cuModuleGetGlobal"}},
    {HOOK_GET_VARIABLE, {"cuLibraryGetGlobal"}},
    {HOOK_GET_VARIABLE, {"cuLibraryGetManaged"}},
    {HOOK_LAUNCH, {"cuLaunchKernel"}},
    {HOOK_LAUNCH_COOPERATIVE, {"cuLaunchCooperativeKernel"}},
    {HOOK_LAUNCH_EX, {"cuLaunchKernelEx"}},
};

// Python's packages may add a hash to a library's name, as in libnvrtc-672ee683.so.11.2.
static const char *const libraries[] = {"libnvrtc", "libhiprtc", "libcuda", "libcudart",
                                        "libamdhip64"};

static char hooks_path[PATH_MAX];
static bool is_capturing;

// Each binding has a function of its own, so that several copies of a library can be told apart.
#define SLOT_COUNT 256
static Binding bindings[SLOT_COUNT];
// The library that a slot serves. NULL while it is free, and `claimed` while it is being filled.
static _Atomic(const char *) owners[SLOT_COUNT];
static const char claimed[] = "";

static intptr_t dispatch(const Call *call);

// clang-format off
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
                      X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define SLOTS(X) SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
                 SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
                 SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
                 SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
// clang-format on
#define DEFINE_SLOT(n)                                                                             \
  static intptr_t slot_##n(CALL_PARAMETERS) {                                                      \
    return dispatch(&(Call){&bindings[n], {a, b, c, d, e, f, g, h, i, j, k}});                     \
  }
#define NAME_SLOT(n) slot_##n,
SLOTS(DEFINE_SLOT)
static Function *const slots[SLOT_COUNT] = {SLOTS(NAME_SLOT)};

// An application that went on would seem to be under the policy.
static _Noreturn void give_up(const char *library, const char *cause) {
  dprintf(STDERR_FILENO, "gpulua: cannot follow the calls of %s: %s\n", library, cause);
  _exit(EXIT_FAILURE);
}

static void *slot_for(Binding binding) {
  for (size_t i = 0; i < SLOT_COUNT; i++)
    if (slots[i] == binding.real ||
        (owners[i] == binding.library && bindings[i].real == binding.real &&
         bindings[i].hook == binding.hook))
      return (void *)slots[i];
  for (size_t i = 0; i < SLOT_COUNT; i++)
    if (atomic_compare_exchange_strong(&owners[i], &(const char *){NULL}, claimed)) {
      bindings[i] = binding;
      owners[i] = binding.library;
      return (void *)slots[i];
    }
  give_up(binding.library, "too many copies of the vendors' libraries are loaded");
}

static bool is_variant(const char *name, const char *plain) {
  size_t size = plain ? strlen(plain) : 0;
  return size && strncmp(name, plain, size) == 0 &&
         (!name[size] || strcmp(name + size, "_v2") == 0 || strcmp(name + size, "_ptsz") == 0);
}

static void *divert(const char *name, void *address, const char *library) {
  for (size_t row = 0; row < COUNT(functions); row++)
    for (int is_hip = 0; is_hip < 2; is_hip++)
      if (is_variant(name, functions[row].names[is_hip]) &&
          (is_capturing || functions[row].hook < HOOK_FIRST_OF_CAPTURE))
        return slot_for((Binding){functions[row].hook, is_hip, (Function *)address, library});
  return address;
}

static intptr_t find(const Call *call) {
  intptr_t status = call_forward(call);
  void **found = call->words[1];
  if ((int)status == 0 && call->words[0] && found && *found)
    *found = divert(call->words[0], *found, call->binding->library);
  return status;
}

static intptr_t dispatch(const Call *call) {
  static _Atomic(__typeof__(gpulua_answer) *) answer;
  if (call->binding->hook == HOOK_FIND)
    return find(call);
  if (!answer) {
    // This library has a namespace and a C library to itself. The hooks need the application's.
    void *hooks = dlmopen(LM_ID_BASE, hooks_path, RTLD_NOW);
    void *found = hooks ? dlsym(hooks, "gpulua_answer") : NULL;
    if (!found)
      give_up(call->binding->library, dlerror());
    answer = (__typeof__(gpulua_answer) *)found;
  }
  return answer(call);
}

EXPORTED unsigned la_version(unsigned version) {
  Dl_info self;
  if (!getenv(RUN_VARIABLE) || !dladdr(hooks_path, &self))
    return 0;
  snprintf(hooks_path, sizeof hooks_path, "%.*sgpulua-rtc.so",
           (int)(basename(self.dli_fname) - self.dli_fname), self.dli_fname);
  is_capturing = getenv("GPULUA_CAPTURE_DIR") != NULL;
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTBEGIN(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
EXPORTED unsigned la_objopen(struct link_map *map, Lmid_t namespace, uintptr_t *cookie) {
  (void)namespace;
  const char *name = basename(map->l_name);
  size_t size = strcspn(name, ".-");
  *cookie = 0;
  for (size_t i = 0; i < COUNT(libraries); i++) {
    if (size != strlen(libraries[i]) || strncmp(name, libraries[i], size) != 0)
      continue;
    *cookie = (uintptr_t)map->l_name;
    if (!exports_replace(map, divert))
      give_up(map->l_name, "its table of symbols cannot be changed");
  }
  return 0;
}

// The bindings stay as they are, since at exit another library's destructor may yet use them.
EXPORTED unsigned la_objclose(uintptr_t *cookie) {
  for (size_t i = 0; *cookie && i < SLOT_COUNT; i++)
    if ((uintptr_t)owners[i] == *cookie)
      owners[i] = NULL;
  return 0;
}
// NOLINTEND(readability-non-const-parameter,readability-inconsistent-declaration-parameter-name)
