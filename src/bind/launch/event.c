#include "bind/launch/launch.h"

#include "runtime/launch/event.h"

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
}

static void describe(const void *object, Text *out) {
  const Event *event = object;
  text_format(out, "on %s", event->context->lanes[event->lane].device->id);
  if (!event->timer)
    text_format(out, ", took %.3g s", event->seconds);
}

const BindType event_type = {
    .name = "event",
    .methods = (const luaL_Reg[]){{"wait", method_wait}, {"seconds", method_seconds}, {0}},
    .release = release,
    .describe = describe,
};
