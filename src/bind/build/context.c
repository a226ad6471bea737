// gpu.context. A context's user value is its policy object.
#include "bind/types.h"

static void add_device(lua_State *L, const char *id, const char *arch, Devices *devices) {
  Error error = {0};
  const Device *device = device_find(bind_session(), id, arch, &error);
  if (!device)
    bind_raise(L, &error);
  for (size_t i = 0; i < devices->count; i++)
    if (devices->items[i] == device)
      bind_usage(L, "devices names %s twice", device->id);
  *LIST_ADD(devices) = device;
}

static void read_devices(lua_State *L, int settings, Devices *devices) {
  const char *arch = bind_field(L, settings, "arch") ? bind_check_string(L, -1, "arch") : NULL;
  const char *id = bind_field(L, settings, "device") ? bind_check_device_id(L, -1) : NULL;
  if (!bind_field(L, settings, "devices")) {
    add_device(L, id, arch, devices);
    return;
  }
  size_t count = bind_check_list(L, -1, "devices");
  if (id || count == 0)
    bind_usage(L, "gpu.context takes either device, or devices with at least one item");
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, -1, (lua_Integer)i);
    add_device(L, bind_check_device_id(L, -1), arch, devices);
    lua_pop(L, 1);
  }
}

static int gpu_context(lua_State *L) {
  static const char *const keys[] = {"device", "devices", "arch", "policy", "cache", NULL};
  lua_settop(L, 1);
  if (!lua_istable(L, 1) || bind_field(L, 1, "id")) {
    lua_newtable(L);
    lua_pushvalue(L, 1);
    lua_setfield(L, -2, "device");
    lua_replace(L, 1);
  }
  bind_check_keys(L, 1, "gpu.context", keys);
  bool use_cache = !bind_field(L, 1, "cache") || bind_check_boolean(L, -1, "cache");
  Devices *devices = bind_scope(L, sizeof *devices, bind_free_devices);
  read_devices(L, 1, devices);

  void **slot = bind_new(L, &context_type);
  int handle = lua_gettop(L);
  if (!bind_field(L, 1, "policy"))
    lua_pushnil(L);
  *slot = context_new(bind_session(), devices, bind_push_policy(L, -1), use_cache);
  lua_setiuservalue(L, handle, 1);
  lua_settop(L, handle);
  return 1;
}

static int context_devices(lua_State *L) {
  bind_push_devices(L, bind_check(L, 1, &context_type, "self"));
  return 1;
}

static int context_device(lua_State *L) {
  const Context *context = bind_check(L, 1, &context_type, "self");
  bind_push_device(L, context->lanes[0].device);
  return 1;
}

// A copy, which the script may close.
static int context_policy(lua_State *L) {
  bind_check(L, 1, &context_type, "self");
  lua_getiuservalue(L, 1, 1);
  bind_push_policy(L, -1);
  return 1;
}

static void release(void *context) {
  context_release(context);
}

static void describe(const void *object, Text *out) {
  const Context *context = object;
  for (size_t i = 0; i < context->lane_count; i++) {
    const Device *device = context->lanes[i].device;
    text_format(out, "%s %s (%s)", i ? "," : "on", device->id, device->name);
  }
}

static const luaL_Reg fields[] = {
    {"devices", context_devices}, {"device", context_device}, {"policy", context_policy}, {0}};

const BindType context_type = {
    .name = "context", .fields = fields, .release = release, .describe = describe};

void bind_open_context(lua_State *L) {
  bind_register(L, &context_type);
  lua_pushcfunction(L, gpu_context);
  lua_setfield(L, -2, "context");
}
