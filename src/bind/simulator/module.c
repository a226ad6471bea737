// The plug-in's Lua module, which only lua/gpulua/check/ loads. Lua calls it while no kernel runs.
#include "simulator/check.h"

#include <lauxlib.h>

static void set_number(lua_State *L, const char *name, double value) {
  lua_pushnumber(L, value);
  lua_setfield(L, -2, name);
}

static void set_integer(lua_State *L, const char *name, int64_t value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

// NULL sets nothing.
static void set_string(lua_State *L, const char *name, const char *value) {
  lua_pushstring(L, value);
  lua_setfield(L, -2, name);
}

static void push_moment(lua_State *L, const Moment *moment) {
  const Step *step = step_numbered(moment->step);
  lua_newtable(L);
  set_string(L, "file", step->file);
  set_integer(L, "line", step->line);
  set_string(L, "kernel", step->kernel);
  set_string(L, "operation", step->operation);
  set_string(L, "variable", step->variable);
  set_integer(L, "stage", moment->stage);
  lua_newtable(L);
  for (int d = 0; d < 3; d++) {
    lua_pushinteger(L, d == 2 ? moment->item[d] & ~GROUP_MARK : moment->item[d]);
    lua_rawseti(L, -2, d + 1);
  }
  lua_setfield(L, -2, "work_item");
}

static void set_access(lua_State *L, const Access *access) {
  static const char *const spaces[] = {"private", "global", "constant", "local"};
  set_string(L, "access", access->is_write ? "write" : "read");
  set_string(L, "memory", spaces[access->place.space]);
  set_integer(L, "offset", access->place.offset);
  set_integer(L, "size", (int64_t)access->place.size);
  set_integer(L, "capacity", (int64_t)access->place.capacity);
}

static void set_numbers(lua_State *L, const Finding *finding) {
  lua_newtable(L);
  for (size_t i = 0; i < finding->operand_count; i++) {
    lua_pushnumber(L, finding->operands[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  lua_setfield(L, -2, "operands");
  set_number(L, "result", finding->result);
  if (finding->lane)
    set_integer(L, "lane", finding->lane - 1);
  if (finding->kind == KIND_CANCELLATION || finding->is_aftermath)
    set_number(L, "exact", finding->exact);
  if (finding->kind == KIND_CANCELLATION)
    set_number(L, "error", finding->error);
}

static void push_finding(lua_State *L, const Finding *finding) {
  static const char *const kinds[] = {"nan",           "infinity", "cancellation",
                                      "out_of_bounds", "race",     "uninitialized"};
  push_moment(L, &finding->moment);
  set_string(L, "kind", kinds[finding->kind]);
  set_integer(L, "count", (int64_t)finding->count);
  set_string(L, "complaint", finding->message);
  if (finding->operand_count)
    set_numbers(L, finding);
  if (finding->access.place.size)
    set_access(L, &finding->access);
  if (finding->other.step) {
    push_moment(L, &finding->other);
    lua_setfield(L, -2, "other");
  }
}

static size_t integer_at(lua_State *L, int list, size_t position) {
  lua_rawgeti(L, list, (lua_Integer)position + 1);
  size_t value = (size_t)lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

static int begin(lua_State *L) {
  check_reset();
  check.limit = countdown_start(luaL_checknumber(L, 1));
  check.threshold_ulps = luaL_checknumber(L, 2);
  for (size_t i = 0; lua_istable(L, 3) && i < lua_rawlen(L, 3); i++)
    *LIST_ADD(&check.chosen) = integer_at(L, 3, i);
  for (size_t d = 0; lua_istable(L, 4) && d < 3; d++)
    check.group_counts[d] = integer_at(L, 4, d);
  return 0;
}

static int set_stage(lua_State *L) {
  check.stage = (uint32_t)luaL_checkinteger(L, 1);
  return 0;
}

static int read_outputs(lua_State *L) {
  (void)L;
  check.reads_outputs = true;
  return 0;
}

static int progress(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check.groups_begun);
  lua_pushstring(L, check.failure);
  lua_pushboolean(L, check_is_attached);
  return 3;
}

static int findings(lua_State *L) {
  lua_newtable(L);
  for (size_t i = 0; i < check.findings.count; i++) {
    push_finding(L, &check.findings.items[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

__attribute__((visibility("default"))) int luaopen_gpulua_simulator(lua_State *L);

int luaopen_gpulua_simulator(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"begin", begin},       {"set_stage", set_stage}, {"read_outputs", read_outputs},
      {"progress", progress}, {"findings", findings},   {0}};
  luaL_newlib(L, functions);
  return 1;
}
