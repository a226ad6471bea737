#include "bind/launch/launch.h"

#include "runtime/launch/event.h"

static const BindType event_type;

void **bind_new_event(lua_State *L) {
  return bind_new(L, &event_type);
}

void bind_set_event(void **slot, const Kernel *kernel, DeviceTimer *timer) {
  Event *event = mem_zeroed(sizeof *event);
  *event = event_of(kernel->context, kernel->build->lane, timer);
  *slot = event;
}

static const Event *wait_for_self(lua_State *L) {
  Event *event = bind_check(L, 1, &event_type, "self");
  Error error = {0};
  if (!event_wait(event, &error))
    bind_raise(L, &error);
  return event;
}

static int method_wait(lua_State *L) {
  wait_for_self(L);
  lua_settop(L, 1);
  return 1;
}

static int method_seconds(lua_State *L) {
  lua_pushnumber(L, wait_for_self(L)->seconds);
  return 1;
}

static void release(void *event) {
  event_free(event);
  free(event);
}

static void describe(const void *object, Text *out) {
  const Event *event = object;
  text_format(out, "on %s", event->context->lanes[event->lane].device->id);
  if (!event->timer)
    text_format(out, ", took %.3g s", event->seconds);
}

static const BindType event_type = {
    .name = "event",
    .methods = (const luaL_Reg[]){{"wait", method_wait}, {"seconds", method_seconds}, {0}},
    .release = release,
    .describe = describe,
};

void bind_open_event(lua_State *L) {
  bind_register(L, &event_type);
}
