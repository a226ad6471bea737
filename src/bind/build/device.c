// Devices, which scripts see as plain tables.
#include "bind/types.h"

#include <string.h>
#include <strings.h>

// One table for each device, so that they compare equal.
void bind_push_device(lua_State *L, const Device *device) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, device) == LUA_TTABLE)
    return;
  lua_pop(L, 1);
  lua_newtable(L);
  bind_set_string(L, "id", device->id);
  bind_set_string(L, "backend", device->target.backend->name);
  bind_set_string(L, "name", device->name);
  bind_set_string(L, "vendor", device->vendor);
  bind_set_string(L, "driver", device->driver);
  bind_set_string(L, "toolchain", device->toolchain);
  bind_set_boolean(L, "tested", evidence_is_tested(device->toolchain, device->type));
  bind_set_string(L, "type", device->type);
  bind_set_string(L, "arch", device->target.fp.arch);
  if (strcmp(device->type, "target") != 0) {
    bind_set_integer(L, "memory_bytes", (lua_Integer)device->memory_bytes);
    bind_set_integer(L, "max_buffer_bytes", (lua_Integer)device->max_buffer_bytes);
    bind_set_integer(L, "shared_bytes", (lua_Integer)device->shared_bytes);
    bind_set_integer(L, "max_group", (lua_Integer)device->max_group);
    bind_set_integer(L, "compute_units", device->compute_units);
    bind_set_boolean(L, "f16", device->has_f16);
    bind_set_boolean(L, "f64", device->has_f64);
    bind_set_boolean(L, "images", device->has_images);
    bind_set_boolean(L, "cooperative", device->has_cooperative);
    bind_set_boolean(L, "clusters", device->has_clusters);
  }
  luaL_setmetatable(L, "gpulua.device");
  lua_pushvalue(L, -1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, device);
}

void bind_push_devices(lua_State *L, const Context *context) {
  lua_createtable(L, (int)context->lane_count, 0);
  for (size_t i = 0; i < context->lane_count; i++) {
    bind_push_device(L, context->lanes[i].device);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
}

const char *bind_check_device_id(lua_State *L, int index) {
  if (lua_type(L, index) == LUA_TSTRING)
    return bind_check_string(L, index, "a device's id");
  if (!lua_istable(L, index) || !bind_field(L, index, "id"))
    bind_type_error(L, index, "a device", "an id such as \"opencl:0\", or one of gpu.devices()");
  // The table keeps the string alive.
  const char *id = bind_check_string(L, -1, "a device's id");
  lua_pop(L, 1);
  return id;
}

size_t bind_check_lane(lua_State *L, int index, const Context *context) {
  if (lua_isnoneornil(L, index))
    return 0;
  if (lua_type(L, index) == LUA_TNUMBER)
    return (size_t)bind_check_integer(L, index, "a device's position in the context", 1,
                                      (lua_Integer)context->lane_count) -
           1;
  const char *id = bind_check_device_id(L, index);
  for (size_t i = 0; i < context->lane_count; i++) {
    const Device *device = context->lanes[i].device;
    if (strcasecmp(device->id, id) == 0 || strcasecmp(device->target.backend->name, id) == 0)
      return i;
  }
  bind_usage(L, "the device '%s' is not in this context", id);
}

void bind_free_devices(void *devices) {
  free(((Devices *)devices)->items);
}

static int gpu_devices(lua_State *L) {
  Devices *devices = bind_scope(L, sizeof *devices, bind_free_devices);
  devices_list(bind_session(), devices);
  lua_createtable(L, (int)devices->count, 0);
  for (size_t i = 0; i < devices->count; i++) {
    bind_push_device(L, devices->items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int gpu_available(lua_State *L) {
  Error error = {0};
  const char *name = lua_type(L, 1) == LUA_TSTRING ? lua_tostring(L, 1) : bind_type_name(L, 1);
  const Backend *backend = backend_named(name, &error);
  bool available = backend && devices_can_compile(bind_session(), backend, &error);
  lua_pushboolean(L, available);
  if (available)
    return 1;
  bind_push_message(L, &error);
  return 2;
}

static int core_backends(lua_State *L) {
  lua_newtable(L);
  for (int i = 0; backends[i]; i++) {
    lua_newtable(L);
    bind_set_string(L, "name", backends[i]->name);
    bind_set_string(L, "extension", backends[i]->extension);
    bind_set_string(L, "sample_arch", backends[i]->sample_arch);
    lua_rawseti(L, -2, i + 1);
  }
  return 1;
}

static int core_skip_probing(lua_State *L) {
  (void)L;
  bind_session()->skips_probing = true;
  return 0;
}

static int device_tostring(lua_State *L) {
  const char *id = bind_check_device_id(L, 1);
  bool named = lua_istable(L, 1) && bind_field(L, 1, "name");
  lua_pushfstring(L, "%s (%s)", id, named ? luaL_tolstring(L, -1, NULL) : "");
  return 1;
}

void bind_open_device(lua_State *L) {
  static const luaL_Reg functions[] = {{"devices", gpu_devices}, {"available", gpu_available}, {0}};
  luaL_setfuncs(L, functions, 0);
  luaL_newmetatable(L, "gpulua.device");
  lua_pushcfunction(L, device_tostring);
  lua_setfield(L, -2, "__tostring");
  bind_add_internals(
      L, (const luaL_Reg[]){{"backends", core_backends}, {"skip_probing", core_skip_probing}, {0}});
}
