// gpu.cache: looking into the local cache, and looking after it.
#include "bind/types.h"
#include "cache/local/upkeep.h"

// Nothing between these two may raise an error.
static Cache *lock_cache(void) {
  session_lock(bind_session());
  return session_cache(bind_session());
}

static void unlock_and_check(lua_State *L, bool ok, Error *error) {
  session_unlock(bind_session());
  if (!ok)
    bind_raise(L, error);
}

static void set_count(lua_State *L, const char *key, uint64_t count) {
  bind_set_integer(L, key, (lua_Integer)count);
}

static void push_counts(lua_State *L, const Counts *counts) {
  const uint64_t *builds = counts->builds;
  lua_newtable(L);
  set_count(L, "hits", builds[FOUND_IN_MEMORY] + builds[FOUND_ON_DISK] + builds[FOUND_REMOTELY]);
  set_count(L, "memory_hits", builds[FOUND_IN_MEMORY]);
  set_count(L, "disk_hits", builds[FOUND_ON_DISK]);
  set_count(L, "remote_hits", builds[FOUND_REMOTELY]);
  set_count(L, "misses", builds[FOUND_NOWHERE]);
  bind_set_number(L, "saved_seconds", counts->saved_seconds);
  bind_set_number(L, "compile_seconds", counts->compile_seconds);
}

static int push_amount(lua_State *L, const Amount *amount) {
  lua_newtable(L);
  set_count(L, "entries", amount->entries);
  set_count(L, "bytes", amount->bytes);
  return 1;
}

static int stats(lua_State *L) {
  Statistics statistics;
  Error error = {0};
  Cache *cache = lock_cache();
  unlock_and_check(L, upkeep_statistics(cache, &statistics, &error), &error);
  const Settings *settings = cache_settings(cache);
  push_counts(L, &statistics.all);
  bind_set_string(L, "directory", settings->directory);
  bind_set_string(L, "mode", cache_mode_names[settings->mode]);
  bind_set_string(L, "remote", settings->server.address);
  set_count(L, "entries", statistics.stored.entries);
  set_count(L, "bytes", statistics.stored.bytes);
  set_count(L, "disk_bytes", statistics.disk_bytes);
  set_count(L, "limit_bytes", settings->size_limit);
  push_counts(L, &statistics.own);
  lua_setfield(L, -2, "process");
  return 1;
}

static void release_summaries(void *summaries) {
  summaries_free(summaries);
}

static int list(lua_State *L) {
  Summaries *summaries = bind_scope(L, sizeof *summaries, release_summaries);
  Error error = {0};
  unlock_and_check(L, upkeep_list(lock_cache(), summaries, &error), &error);
  lua_newtable(L);
  for (size_t i = 0; i < summaries->count; i++) {
    const Summary *summary = &summaries->items[i];
    lua_newtable(L);
    bind_set_string(L, "key", digest_hex(&summary->key).string);
    bind_set_string(L, "name", summary->name);
    bind_set_string(L, "device", summary->device);
    set_count(L, "bytes", summary->bytes);
    set_count(L, "stored", (uint64_t)summary->stored_at);
    set_count(L, "used", (uint64_t)summary->used_at);
    bind_set_number(L, "compile_seconds", summary->compile_seconds);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int verify(lua_State *L) {
  Verdict verdict = {0};
  Error error = {0};
  unlock_and_check(L, upkeep_verify(lock_cache(), &verdict, &error), &error);
  lua_newtable(L);
  set_count(L, "entries", verdict.entries);
  bind_set_boolean(L, "damaged", verdict.damaged);
  bind_set_boolean(L, "mended", verdict.mended);
  return 1;
}

static int prune(lua_State *L) {
  uint64_t bytes = UINT64_MAX;
  Error error = {0};
  if (lua_type(L, 1) == LUA_TSTRING) {
    if (!parse_size(bind_check_string(L, 1, "the size"), "the size", &bytes, &error))
      bind_raise(L, &error);
  } else if (!lua_isnoneornil(L, 1)) {
    bytes = (uint64_t)bind_check_integer(L, 1, "the size", 0, LUA_MAXINTEGER);
  }
  Amount removed = {0};
  unlock_and_check(L, upkeep_prune(lock_cache(), bytes, &removed, &error), &error);
  return push_amount(L, &removed);
}

static int clear(lua_State *L) {
  Amount removed = {0};
  Error error = {0};
  unlock_and_check(L, upkeep_clear(lock_cache(), &removed, &error), &error);
  return push_amount(L, &removed);
}

static const Strings *check_selection(lua_State *L, int index) {
  size_t count = bind_check_list(L, index, "the selection");
  Strings *selection = bind_scope(L, sizeof *selection, bind_free_strings);
  for (size_t i = 1; i <= count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i);
    const Build *build = bind_test(L, -1, &build_type);
    if (!build && lua_type(L, -1) != LUA_TSTRING)
      bind_type_error(L, -1, "an item of the selection", "a build or a string");
    strings_add(selection, build ? digest_hex(&build->compilation->key).string
                                 : bind_check_string(L, -1, "an item of the selection"));
    lua_pop(L, 1);
  }
  return selection;
}

static int export_bundle(lua_State *L) {
  const char *path = bind_check_string(L, 1, "the file");
  const Strings *selection = lua_isnoneornil(L, 2) ? NULL : check_selection(L, 2);
  Amount written = {0};
  Error error = {0};
  unlock_and_check(L, upkeep_export(lock_cache(), path, selection, &written, &error), &error);
  return push_amount(L, &written);
}

static int import_bundle(lua_State *L) {
  const char *path = bind_check_string(L, 1, "the file");
  Amount added = {0};
  Error error = {0};
  unlock_and_check(L, upkeep_import(lock_cache(), path, &added, &error), &error);
  return push_amount(L, &added);
}

void bind_open_cache(lua_State *L) {
  static const luaL_Reg functions[] = {{"stats", stats},          {"list", list},
                                       {"verify", verify},        {"prune", prune},
                                       {"clear", clear},          {"export", export_bundle},
                                       {"import", import_bundle}, {0}};
  luaL_newlib(L, functions);
  lua_setfield(L, -2, "cache");
}
