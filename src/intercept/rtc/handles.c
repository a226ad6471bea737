// Under --capture, what each of the driver's handles stands for. A handle that the driver gives out
// again takes its new meaning. Nothing is freed, since another thread may be saving a launch.
#include "intercept/rtc/hooks.h"

#include <string.h>

typedef struct {
  const void *handle;
  Module *module;     // NULL if gpulua did not build it.
  const Pair *kernel; // NULL for a module or a library.
} Meaning;

static LIST(Meaning) meanings;

static Meaning *entry_of(const void *handle) {
  for (size_t i = meanings.count; i-- > 0;)
    if (meanings.items[i].handle == handle)
      return &meanings.items[i];
  return NULL;
}

static Meaning meaning_of(const void *handle) {
  hooks_lock();
  const Meaning *entry = entry_of(handle);
  Meaning meaning = entry ? *entry : (Meaning){0};
  hooks_unlock();
  return meaning;
}

static void assign(const void *handle, Module *module, const Pair *kernel) {
  hooks_lock();
  Meaning *entry = entry_of(handle);
  if (entry || module)
    *(entry ? entry : LIST_ADD(&meanings)) = (Meaning){handle, module, kernel};
  hooks_unlock();
}

void handles_add_module(void *handle, const Pairs *kept) {
  Module *module = kept->count ? mem_zeroed(sizeof *module) : NULL;
  for (size_t i = 0; module && i < kept->count; i++)
    pairs_add(&module->kept, kept->items[i].name, kept->items[i].value);
  assign(handle, module, NULL);
}

static const Pair *kernel_of(const Module *module, const char *lowered) {
  for (size_t i = 0; module && i < module->kept.count; i++) {
    const char *name = module->kept.items[i].name;
    if (starts_with(name, KEPT_KERNEL) && strcmp(name + strlen(KEPT_KERNEL), lowered) == 0)
      return &module->kept.items[i];
  }
  return NULL;
}

int answer_handle(const Call *call) {
  Hook hook = call->binding->hook;
  int status = (int)call_forward(call);
  if (status != STATUS_OK)
    return status;
  Meaning from = meaning_of(call->words[hook == HOOK_GET_VARIABLE ? 2 : 1]);
  if (hook != HOOK_GET_VARIABLE)
    assign(*(void **)call->words[0], from.module,
           hook == HOOK_GET_TWIN ? from.kernel : kernel_of(from.module, call->words[2]));
  else if (from.module)
    from.module->shares_variables = true;
  return status;
}

bool handles_find_kernel(const void *handle, const Module **module, const Pair **kernel) {
  Meaning meaning = meaning_of(handle);
  *module = meaning.module;
  *kernel = meaning.kernel;
  return meaning.module && meaning.kernel;
}
