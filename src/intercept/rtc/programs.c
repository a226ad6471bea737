// The calls of NVRTC and hiprtc. The compiler itself makes each handle and judges the arguments.
#include "intercept/rtc/hooks.h"

#include <string.h>

static LIST(Program *) programs;

static Program *find(const void *handle, bool removes) {
  Program *found = NULL;
  hooks_lock();
  for (size_t i = programs.count; !found && i-- > 0;) {
    found = programs.items[i]->handle == handle ? programs.items[i] : NULL;
    if (found && removes)
      programs.items[i] = programs.items[--programs.count];
  }
  hooks_unlock();
  return found;
}

static int create(const Call *call) {
  int status = (int)call_forward(call);
  if (status != STATUS_OK)
    return status;
  const char *source = call->words[1], *name = call->words[2];
  const char *const *texts = call->words[4], *const *names = call->words[5];
  Program *program = mem_zeroed(sizeof *program);
  program->handle = *(void **)call->words[0];
  program->source = mem_string(source ? source : "");
  program->name = name && *name ? mem_string(name) : NULL;
  for (int i = 0; texts && names && i < call_int(call, 3); i++)
    if (names[i] && texts[i])
      pairs_add(&program->headers, names[i], texts[i]);
  hooks_lock();
  *LIST_ADD(&programs) = program;
  hooks_unlock();
  return status;
}

// Once the compiler has freed the handle, another thread may be given the same.
static int destroy(const Call *call) {
  void **handle = call->words[0];
  Program *program = handle ? find(*handle, true) : NULL;
  if (program) {
    program_clear_result(program);
    free(program->name);
    free(program->source);
    pairs_free(&program->headers);
    strings_free(&program->expressions);
    free(program);
  }
  return (int)call_forward(call);
}

static int add_name(const Call *call, Program *program) {
  int status = program->is_built ? STATUS_NAME_TOO_LATE : (int)call_forward(call);
  if (status == STATUS_OK && !strings_contain(&program->expressions, call->words[1]))
    strings_add(&program->expressions, call->words[1]);
  return status;
}

static int lowered_name(const Program *program, const char *expression, const char **out) {
  if (!out)
    return STATUS_INVALID_INPUT;
  if (!program->is_built)
    return STATUS_NAME_TOO_EARLY;
  *out = pairs_get(&program->lowered, expression);
  return *out ? STATUS_OK : STATUS_NAME_NOT_VALID;
}

static int query(const Call *call, const Program *program) {
  static const Text none;
  Hook hook = call->binding->hook;
  void *out = call->words[1];
  if (!out)
    return STATUS_INVALID_INPUT;
  if (hook == HOOK_LOWERED_NAME)
    return lowered_name(program, call->words[1], call->words[2]);
  const Text *text = hook == HOOK_LOG_SIZE || hook == HOOK_LOG         ? &program->log
                     : hook == HOOK_PTX_SIZE || hook == HOOK_PTX       ? &program->ptx
                     : hook == HOOK_BINARY_SIZE || hook == HOOK_BINARY ? &program->binary
                                                                       : &none;
  // NVRTC counts the NUL of a text, and hiprtc does not.
  size_t size =
      text->size + (!call->binding->is_hip && (text == &program->log || text == &program->ptx));
  if (hook == HOOK_LOG || hook == HOOK_PTX || hook == HOOK_BINARY)
    memcpy(out, text_string(text), size);
  else
    *(size_t *)out = size;
  return STATUS_OK;
}

int answer_compiler(const Call *call) {
  Hook hook = call->binding->hook;
  if (hook == HOOK_CREATE || hook == HOOK_DESTROY)
    return hook == HOOK_CREATE ? create(call) : destroy(call);
  Program *program = find(call->words[0], false);
  if (program && hook == HOOK_ADD_NAME)
    return add_name(call, program);
  if (program && hook == HOOK_COMPILE)
    return answer_compile(call, program);
  return program && program->is_ours ? query(call, program) : (int)call_forward(call);
}
