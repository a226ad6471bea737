#include "bind/launch/launch.h"

#include "runtime/launch/event.h"

static Kernel *self(lua_State *L) {
  return bind_check(L, 1, &kernel_type, "self");
}

static int build_kernel(lua_State *L) {
  void **slot = bind_result(L, 2, &kernel_type);
  Build *build = bind_check(L, 1, &build_type, "self");
  Error error = {0};
  *slot = kernel_new(build, bind_check_string(L, 2, "the kernel's name"), &error);
  if (!*slot)
    bind_raise(L, &error);
  bind_note_range_keys(L, &((Kernel *)*slot)->call);
  return 1;
}

static __attribute__((noinline)) void run(lua_State *L, Kernel *kernel, void **event) {
  Call *call = &kernel->call;
  DeviceTimer *timer = NULL;
  Error error = {0};
  if ((!call->is_bound && !call_bind(call, &error)) ||
      !call_run(call, event ? &timer : NULL, &error))
    bind_raise(L, &error);
  if (event)
    *event = event_new(kernel->context, kernel->build->lane, timer);
}

// Timing a launch costs as much as the launch itself, so one whose event is dropped is not timed.
HOT static int method_launch(lua_State *L) {
  int last = lua_gettop(L);
  if (last < 2)
    lua_settop(L, last = 2);
  void **event = bind_result_is_used(L) ? bind_new(L, &event_type) : NULL;
  const BindHandle *handle = bind_to_handle(L, 1);
  Kernel *kernel =
      handle && handle->type == &kernel_type && handle->object ? handle->object : self(L);
  bind_read_call(L, kernel, 2, last, last + (event != NULL));
  if (event || !kernel_repeat(kernel))
    run(L, kernel, event);
  return event != NULL;
}

static int context_wait(lua_State *L) {
  Error error = {0};
  if (!context_finish(bind_check(L, 1, &context_type, "self"), &error))
    bind_raise(L, &error);
  return 0;
}

static int field_name(lua_State *L) {
  lua_pushstring(L, self(L)->symbol->name);
  return 1;
}

static int field_max_group(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->max_group);
  return 1;
}

static void release(void *kernel) {
  kernel_release(kernel);
}

static void describe(const void *object, Text *out) {
  const Kernel *kernel = object;
  text_format(out, "%s(", kernel->symbol->name);
  for (size_t i = 0; i < kernel->symbol->params.count; i++) {
    const Param *param = &kernel->symbol->params.items[i];
    text_format(out, "%s%s%s%s", i ? ", " : "", param->type_name ? param->type_name : "?",
                param->name ? " " : "", param->name ? param->name : "");
  }
  text_format(out, ") on %s", kernel->lane->device->id);
}

const BindType kernel_type = {
    .name = "kernel",
    .methods = (const luaL_Reg[]){{"launch", method_launch}, {0}},
    .fields = (const luaL_Reg[]){{"name", field_name}, {"max_group", field_max_group}, {0}},
    .release = release,
    .describe = describe,
    .has_fixed_fields = true,
};

void bind_open_kernel(lua_State *L) {
  static const luaL_Reg of_build[] = {{"kernel", build_kernel}, {0}};
  static const luaL_Reg of_context[] = {{"finish", context_wait}, {0}};
  bind_probe_results(L);
  bind_publish_range_keys(L);
  bind_register(L, &kernel_type);
  bind_register(L, &event_type);
  bind_add_methods(L, &build_type, of_build);
  bind_add_methods(L, &context_type, of_context);
}
