// What experiments need of the core beyond the public interface. All go into "gpulua.core".
#include "base/file.h"
#include "bind/launch/launch.h"
#include "cache/settings.h"

// Saved results hold these bytes.
static int export_value(lua_State *L) {
  lua_settop(L, 1);
  Text *out = bind_scope(L, sizeof *out, bind_free_text);
  const Value *value = bind_test_value(L, 1);
  if (!value)
    bind_type_error(L, 1, "value", "a typed value");
  wire_put_u32(out, value->kind);
  wire_put_u32(out, value->type);
  wire_put_u32(out, (uint32_t)value->lanes);
  wire_put_u32(out, (uint32_t)value->alignment);
  wire_put_u64(out, value->size);
  if (value->kind < VALUE_SHARED)
    text_add_bytes(out, value->bytes, value->size);
  lua_pushlstring(L, out->data, out->size);
  return 1;
}

static int import_value(lua_State *L) {
  void **slot = bind_result(L, 1, &value_type);
  size_t size = 0;
  const char *bytes = bind_check_bytes(L, 1, "the exported value", &size);
  Reader in = wire_reader(bytes, size);
  Value head = {.references = 1, .kind = wire_get_below(&in, VALUE_NULL + 1)};
  head.type = wire_get_below(&in, SCALAR_COUNT);
  head.lanes = wire_get_u32(&in);
  head.alignment = wire_get_u32(&in);
  head.size = wire_get_u64(&in);
  if (in.failed || in.left != (head.kind < VALUE_SHARED ? head.size : 0))
    bind_usage(L, "these bytes are not an exported value");
  Value *value = *slot = mem_zeroed(sizeof head + in.left);
  *value = head;
  wire_get_raw(&in, value->bytes, in.left);
  return 1;
}

static void free_pairs(void *pairs) {
  pairs_free(pairs);
}

// A compiler's own headers differ between machines, so they are left out. A file that it found
// absent has an empty digest.
static int included_files(lua_State *L) {
  lua_settop(L, 1);
  Pairs *files = bind_scope(L, sizeof *files, free_pairs);
  const Build *checked = bind_check(L, 1, &build_type, "the build");
  const Compilation *build = checked->compilation;
  const Unit *unit = &build->inputs->unit;
  for (size_t i = 0; i < build->manifest.paths.count; i++) {
    const SeenPath *seen = &build->manifest.paths.items[i];
    const UnitRoot *root = seen->root < unit->roots.count ? &unit->roots.items[seen->root] : NULL;
    if (seen->kind == SEEN_DIRECTORY || (root && root->system) || manifest_is_quick(seen))
      continue;
    char *path = mem_format("%s%s%s", root ? root->directory : "", root ? "/" : "", seen->path);
    DigestHex hex = digest_hex(&seen->digest);
    pairs_add(files, path, seen->kind == SEEN_FILE ? hex.string : "");
    free(path);
  }
  bind_push_pairs(L, files);
  return 1;
}

static int writable_cache_directory(lua_State *L) {
  session_lock(bind_session());
  const Settings *settings = cache_settings(session_cache(bind_session()));
  session_unlock(bind_session());
  lua_pushstring(L, settings->mode == CACHE_ON ? settings->directory : NULL);
  return 1;
}

static int make_directories(lua_State *L) {
  const char *path = bind_check_string(L, 1, "path");
  return luaL_fileresult(L, file_make_directories(path), path);
}

static int warn(lua_State *L) {
  session_warn(bind_session(), bind_check_string(L, 1, "message"));
  return 0;
}

static int device_address(lua_State *L) {
  Buffer *buffer = bind_check(L, 1, &buffer_type, "the buffer");
  const Lane *lane = &buffer->context->lanes[buffer_lane(buffer)];
  if (!lane->runtime->address)
    bind_usage(L, "on %s, a struct cannot hold the address of a buffer", lane->device->id);
  Error error = {0};
  DeviceMemory *memory = NULL;
  if (!buffer_memory(buffer, buffer_lane(buffer), &memory, &error))
    bind_raise(L, &error);
  lua_pushinteger(L, memory ? (lua_Integer)lane->runtime->address(memory) : 0);
  return 1;
}

static int read_size(lua_State *L) {
  const char *text = bind_check_string(L, 1, "the size"), *what = bind_check_string(L, 2, "what");
  Error error = {0};
  uint64_t size = 0;
  if (!parse_size(text, what, &size, &error))
    bind_raise(L, &error);
  lua_pushinteger(L, size < LUA_MAXINTEGER ? (lua_Integer)size : LUA_MAXINTEGER);
  return 1;
}

void bind_open_experiment(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"device_address", device_address},
      {"export_value", export_value},
      {"import_value", import_value},
      {"included_files", included_files},
      {"make_directories", make_directories},
      {"parse_size", read_size},
      {"warn", warn},
      {"writable_cache_directory", writable_cache_directory},
      {NULL, NULL},
  };
  bind_add_internals(L, functions);
}
