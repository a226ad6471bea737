#include "runtime/variable.h"

#include "data/record.h"

#define LISTED_VARIABLES 20

static const Lane *lane_of(const Build *build) {
  return &build->program->context->lanes[build->lane];
}

static void list(const Build *build, Loaded *loaded) {
  if (loaded->is_listed)
    return;
  Variables all = {0};
  lane_of(build)->runtime->list_variables(loaded->fresh ? loaded->fresh : loaded->of->artifact,
                                          &all);
  for (size_t i = 0; i < all.count; i++)
    LIST_ADD(&loaded->variables)->variable = all.items[i];
  free(all.items);
  loaded->is_listed = true;
}

static LoadedVariable *find(const Build *build, Loaded *loaded, const char *name) {
  list(build, loaded);
  for (size_t i = 0; i < loaded->variables.count; i++) {
    LoadedVariable *own = &loaded->variables.items[i];
    if (strcmp(own->variable.name, name) == 0 || strcmp(own->variable.lowered, name) == 0)
      return own;
  }
  return NULL;
}

static bool locate(const Build *build, const Loaded *loaded, LoadedVariable *own, Error *error) {
  const Lane *lane = lane_of(build);
  if (!own->memory)
    own->memory =
        lane->runtime->find_variable(lane->queue->handle, loaded->module, &own->variable, error);
  return own->memory != NULL;
}

// Such as the tables of the math library.
static bool is_gpuluas(const Variable *variable) {
  return strstr(variable->name, "gpulua_") != NULL;
}

// Gives its home, which is in the module whose kernels may have changed it, if there is one.
static const LoadedVariable *share(Build *build, Loaded *loaded, LoadedVariable *own,
                                   Error *error) {
  const char *name = own->variable.name;
  for (size_t i = 0; i < build->shared.count; i++)
    if (strcmp(build->shared.items[i]->variable.name, name) == 0)
      return build->shared.items[i];
  size_t have_run = 0;
  for (size_t i = 0; i < build->loaded.count; i++) {
    Loaded *other = build->loaded.items[i];
    LoadedVariable *theirs = other->has_run ? find(build, other, name) : NULL;
    if (theirs && theirs->variable.is_writable) {
      loaded = other, own = theirs;
      have_run++;
    }
  }
  if (have_run > 1) {
    error_format(error, ERROR_USAGE,
                 "kernels that were instantiated apart have each had their own copy of '%s'; call "
                 "build:global before launching them, or name them in the build's `kernels`",
                 name);
    return NULL;
  }
  if (!locate(build, loaded, own, error))
    return NULL;
  own->home = own->memory;
  *LIST_ADD(&build->shared) = own;
  build->program->context->variables_shared++;
  return own;
}

bool variables_share_all(Build *build, Loaded *loaded, Error *error) {
  list(build, loaded);
  for (size_t i = 0; i < loaded->variables.count; i++) {
    LoadedVariable *own = &loaded->variables.items[i];
    if (own->variable.is_writable && !own->variable.holds_address && !is_gpuluas(&own->variable) &&
        !share(build, loaded, own, error))
      return false;
  }
  return true;
}

static bool copy_all(const Build *build, const Loaded *loaded, bool back, Error *error) {
  const Lane *lane = lane_of(build);
  for (size_t i = 0; i < loaded->variables.count; i++) {
    const LoadedVariable *own = &loaded->variables.items[i];
    if (!own->home || own->home == own->memory || (back && !own->variable.is_writable))
      continue;
    if (!queue_make_room(lane->queue, error) ||
        !lane->runtime->copy(lane->queue->handle, back ? own->home : own->memory, 0,
                             back ? own->memory : own->home, 0, own->variable.size, NULL, error))
      return false;
  }
  return true;
}

bool variables_copy_in(Build *build, Loaded *loaded, Error *error) {
  for (; loaded->shared_seen < build->shared.count; loaded->shared_seen++) {
    const LoadedVariable *home = build->shared.items[loaded->shared_seen];
    LoadedVariable *own = find(build, loaded, home->variable.name);
    if (!own || own->variable.size != home->variable.size)
      continue;
    if (!locate(build, loaded, own, error))
      return false;
    own->home = home->memory;
  }
  return copy_all(build, loaded, false, error);
}

bool variables_copy_back(const Build *build, const Loaded *loaded, Error *error) {
  return copy_all(build, loaded, true, error);
}

// The header may have been included within a namespace.
DeviceMemory *variable_of_offset(const Build *build, Loaded *loaded, const Symbol *kernel,
                                 Error *error) {
  list(build, loaded);
  for (size_t i = 0; i < loaded->variables.count; i++) {
    LoadedVariable *own = &loaded->variables.items[i];
    if (ends_with(own->variable.name, OFFSET_VARIABLE) &&
        lane_of(build)->runtime->may_read(loaded->of->artifact, kernel, &own->variable))
      return locate(build, loaded, own, error) ? own->memory : NULL;
  }
  error_format(
      error, ERROR_USAGE,
      "kernel %s would ignore `offset`: on HIP and CUDA only gpu_global_id of <" PORTABLE_HEADER
      "> adds it, and the kernel does not use that",
      kernel->name);
  return NULL;
}

static void no_such_variable(const Loaded *loaded, const char *name, Error *error) {
  Text known = {0};
  size_t count = 0;
  for (size_t i = 0; i < loaded->variables.count; i++) {
    const Variable *variable = &loaded->variables.items[i].variable;
    if (!is_gpuluas(variable) && count++ < LISTED_VARIABLES)
      text_format(&known, "%s%s", known.size ? ", " : "", variable->name);
  }
  error_format(error, ERROR_USAGE,
               "%s has no __constant__ or __device__ variable named '%s'; it has %s%s",
               loaded->of->inputs->name, name, count ? known.data : "none",
               count > LISTED_VARIABLES ? " and more" : "");
  text_free(&known);
}

// `own` points to the variable's elements, as far as the compiler has told their type.
static bool check_type(const char *name, const Param *own, const Layout *type, Error *error) {
  if (own->read_only)
    return FAIL(error, ERROR_USAGE,
                "'%s' is const, so its values may have been compiled into the kernels", name);
  if (own->scalar != SCALAR_NONE)
    return type->type == own->scalar ||
           (own->lanes == 2 && scalar_part(type->type) == own->scalar) ||
           (own->scalar == SCALAR_U8 && type->type == SCALAR_BOOL) ||
           FAIL(error, ERROR_USAGE,
                "'%s' holds %s, not %s; buffer:view(type) reads the same bytes as another type",
                name, scalar_name(own->scalar), layout_type_name(type));
  return !type->record || own->resolved.size == 0 || own->resolved.size == type->record->size ||
         FAIL(error, ERROR_USAGE, "'%s' holds structs of %u bytes, not %s", name,
              own->resolved.size, type->record->name);
}

static bool choose_layout(const Build *build, const Variable *variable, const Layout *type,
                          Layout *layout, Error *error) {
  Param own;
  if (!compilation_variable_type(build->compilation, variable->name, &own, error))
    return false;
  Layout bytes = layout_flat(SCALAR_U8, variable->size);
  Layout declared = {.type = own.scalar == SCALAR_NONE ? SCALAR_U8 : own.scalar};
  type = type ? type : &declared;
  if (!check_type(variable->name, &own, type, error))
    return false;
  if (layout_retype(&bytes, type, layout, error))
    return true;
  error_prefix(error, "'%s': ", variable->name);
  return false;
}

static void release_build(void *build) {
  build_release(build);
}

Buffer *variable_buffer(Build *build, const char *name, const Layout *type, Error *error) {
  const Lane *lane = lane_of(build);
  if (!lane->runtime->list_variables) {
    error_format(error, ERROR_UNAVAILABLE,
                 "OpenCL gives the host no way to a program's variables; pass a buffer to a "
                 "__constant or __global parameter in their place");
    return NULL;
  }
  Loaded *whole = build_load(build, build->compilation, error), *loaded = whole;
  if (!whole)
    return NULL;
  // Only an instance has a variable that nothing but a template uses.
  LoadedVariable *own = find(build, whole, name);
  for (size_t i = 0; !own && i < build->loaded.count; i++) {
    loaded = build->loaded.items[i];
    own = find(build, loaded, name);
  }
  if (!own || is_gpuluas(&own->variable)) {
    no_such_variable(whole, name, error);
    return NULL;
  }
  Layout layout;
  const LoadedVariable *home = choose_layout(build, &own->variable, type, &layout, error)
                                   ? share(build, loaded, own, error)
                                   : NULL;
  DeviceMemory *memory =
      home ? lane->runtime->slice(lane->queue->handle, home->memory, 0, home->variable.size, error)
           : NULL;
  return memory ? buffer_wrap(build->program->context, build->lane, memory, &layout,
                              build_retain(build), release_build)
                : NULL;
}
