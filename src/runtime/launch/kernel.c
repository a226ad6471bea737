#include "runtime/launch/kernel.h"

Kernel *kernel_new(Build *build, const char *name, Error *error) {
  Context *context = build->program->context;
  Compilation *owner = build->compilation;
  const Symbol *compiled = compilation_find_symbol(&owner, name, error);
  Loaded *loaded = compiled ? build_load(build, owner, error) : NULL;
  const Symbol *symbol = loaded ? compilation_typed_symbol(build->compilation, name, error) : NULL;
  if (!symbol)
    return NULL;
  const Lane *lane = &context->lanes[build->lane];
  size_t max_group = 0;
  DeviceFunction *function = lane->runtime->find_function(lane->queue->handle, loaded->module,
                                                          compiled, &max_group, error);
  if (!function)
    return NULL;

  Kernel *kernel = mem_zeroed(sizeof *kernel);
  *kernel = (Kernel){.references = 1,
                     .build = build_retain(build),
                     .context = context,
                     .lane = lane,
                     .symbol = symbol,
                     .owner = owner,
                     .plain = {.loaded = loaded, .function = function},
                     .max_group = max_group};
  call_init(&kernel->call, kernel);
  build->program->live_kernels++;
  return kernel;
}

Kernel *kernel_retain(Kernel *kernel) {
  kernel->references++;
  return kernel;
}

void kernel_release(Kernel *kernel) {
  if (!kernel || --kernel->references > 0)
    return;
  call_free(&kernel->call);
  queue_retire(kernel->lane->queue, kernel->lane->runtime->release_function, kernel->plain.function,
               0);
  if (kernel->shifted.function)
    queue_retire(kernel->lane->queue, kernel->lane->runtime->release_function,
                 kernel->shifted.function, 0);
  kernel->build->program->live_kernels--;
  build_release(kernel->build);
  free(kernel);
}
