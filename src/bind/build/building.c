// The calls that make builds. All of them go through one batch: prepare each item, complete them
// together, then give each its build or its error.
#include "bind/types.h"

#define MOST_JOBS 1024
#define ORDER_KEYS "options", "defines", "headers", "policy", "kernels", "timeout"

static const char *const build_keys[] = {ORDER_KEYS, "device", NULL};
static const char *const devices_keys[] = {ORDER_KEYS, "devices", NULL};
static const char *const item_keys[] = {"1", "program", ORDER_KEYS, "device", NULL};

typedef struct {
  size_t count;
  Build **builds;
  Error *errors;
  CompileRequest *request; // That of the item that is being prepared.
  // Stack indices of tables by position: each item's program, its policy object and what its source
  // rules were given, then the results.
  int programs, policies, subjects, built, failed;
  bool only_screens; // It runs no custom rule, and so hands out no build.
} Batch;

static void free_batch(void *block) {
  Batch *batch = block;
  if (batch->count > 1)
    compilations_abandon(bind_session());
  for (size_t i = 0; i < batch->count; i++) {
    build_release(batch->builds[i]);
    error_free(&batch->errors[i]);
  }
  free(batch->builds);
  free(batch->errors);
  compile_request_free(batch->request);
  free(batch->request);
}

static int push_table(lua_State *L) {
  lua_newtable(L);
  return lua_gettop(L);
}

// Leaves the tables of builds and errors on top of the stack.
static Batch *push_batch(lua_State *L, size_t count) {
  Batch *batch = bind_scope(L, sizeof *batch, free_batch);
  batch->builds = mem_zeroed(count * sizeof(Build *));
  batch->errors = mem_zeroed(count * sizeof(Error));
  batch->request = mem_zeroed(sizeof(CompileRequest));
  batch->count = count;
  batch->programs = push_table(L);
  batch->policies = push_table(L);
  batch->subjects = push_table(L);
  batch->built = push_table(L);
  batch->failed = push_table(L);
  return batch;
}

// Pushes the policy in `settings`, or else that of the program's context. That needs no copy, since
// no script can reach it.
static const Policy *push_policy(lua_State *L, int program, int settings, const Ceiling *ceiling) {
  if (bind_field(L, settings, "policy"))
    return bind_push_policy(L, -1);
  lua_getiuservalue(L, program, 1);
  lua_getiuservalue(L, -1, 1);
  const Program *self = bind_check(L, program, &program_type, "the program");
  Error error = {0};
  if (!ceiling_admits(ceiling, &self->context->policy, &error))
    bind_raise(L, &error);
  return &self->context->policy;
}

// Leaves the policy object on top of the stack.
static void read_request(lua_State *L, int program, int settings, const Backend *backend,
                         CompileRequest *request) {
  compile_request_free(request);
  *request = (CompileRequest){0};
  if (bind_field(L, settings, "options"))
    bind_check_options(L, -1, backend, &request->options);
  if (bind_field(L, settings, "kernels"))
    bind_check_strings(L, -1, "kernels", &request->kernels);
  if (bind_field(L, settings, "timeout")) {
    request->timeout = bind_check_number(L, -1, "timeout");
    if (!(request->timeout > 0))
      bind_usage(L, "timeout must be a number of seconds above 0");
  }
  bind_read_defines_and_headers(L, settings, &request->overrides);
  request->ceiling = bind_ceiling(L);
  request->policy = push_policy(L, program, settings, request->ceiling);
}

static void push_merged(lua_State *L, const Pairs *program, const Pairs *overrides) {
  bind_push_pairs(L, program);
  for (size_t i = 0; i < overrides->count; i++)
    bind_set_string(L, overrides->items[i].name, overrides->items[i].value);
}

static void push_source_subject(lua_State *L, const Build *build, const CompileRequest *request) {
  const Source *source = &build->program->source;
  lua_newtable(L);
  bind_set_string(L, "name", source->name);
  bind_push_owned(L, source_joined(source));
  lua_setfield(L, -2, "source");
  push_merged(L, &source->defines, &request->overrides.defines);
  lua_setfield(L, -2, "defines");
  push_merged(L, &source->headers, &request->overrides.headers);
  lua_setfield(L, -2, "headers");
  lua_newtable(L);
  lua_setfield(L, -2, "included");
  bind_push_strings(L, &build->compilation->inputs->screening.effective);
  lua_setfield(L, -2, "options");
  bind_push_device(L, build->compilation->device);
  lua_setfield(L, -2, "device");
}

// Takes the error that a custom rule left on top of the stack.
static void reject(lua_State *L, Batch *batch, size_t item) {
  Build *build = batch->builds[item];
  lua_rawseti(L, batch->failed, (lua_Integer)item + 1);
  lua_rawgeti(L, batch->failed, (lua_Integer)item + 1);
  program_record(build->program, build->lane, &build->compilation->inputs->screening.effective,
                 luaL_tolstring(L, -1, NULL), NULL);
  batch->builds[item] = NULL;
  build_release(build);
}

// Called with the program, the settings, the device, the item's position from 0, the batch, and
// its five tables. A call of its own lets each item's values go as soon as they have been read.
static int prepare_item(lua_State *L) {
  size_t item = (size_t)lua_tointeger(L, 4);
  Batch batch = *(Batch *)lua_touserdata(L, 5);
  batch.programs = 6, batch.policies = 7, batch.subjects = 8, batch.built = 9, batch.failed = 10;
  const Context *context = ((Program *)bind_check(L, 1, &program_type, "the program"))->context;
  size_t lane = bind_check_lane(L, 3, context);
  CompileRequest *request = batch.request;
  read_request(L, 1, 2, context->lanes[lane].device->target.backend, request);
  int policy = lua_gettop(L);
  Program *program = bind_check(L, 1, &program_type, "the program");
  Build *build = batch.builds[item] = build_prepare(program, lane, request, &batch.errors[item]);

  lua_pushvalue(L, 1);
  lua_rawseti(L, batch.programs, (lua_Integer)item + 1);
  lua_pushvalue(L, policy);
  lua_rawseti(L, batch.policies, (lua_Integer)item + 1);
  if (build && !program->binaries && !batch.only_screens &&
      bind_has_custom_rules(L, policy, "source")) {
    push_source_subject(L, build, request);
    lua_pushvalue(L, -1);
    lua_rawseti(L, batch.subjects, (lua_Integer)item + 1);
    if (!bind_run_custom_rules(L, policy, "source", lua_gettop(L), 0))
      reject(L, &batch, item);
  }
  if (batch.count > 1 && batch.builds[item])
    compilation_expect(batch.builds[item]->compilation, batch.count - item - 1);
  return 0;
}

// Pops the program, the settings and the device.
static void prepare(lua_State *L, Batch *batch, size_t item) {
  lua_pushcfunction(L, prepare_item);
  lua_insert(L, -4);
  lua_pushinteger(L, (lua_Integer)item);
  lua_pushlightuserdata(L, batch);
  for (int table = batch->programs; table <= batch->failed; table++)
    lua_pushvalue(L, table);
  lua_call(L, 10, 0);
}

static void deliver(lua_State *L, Batch *batch, size_t item) {
  lua_Integer position = (lua_Integer)item + 1;
  Build *build = batch->builds[item];
  if (batch->errors[item].kind != ERROR_NONE) {
    bind_push_error(L, &batch->errors[item]);
    lua_rawseti(L, batch->failed, position);
    return;
  }
  if (!build || batch->only_screens)
    return;
  lua_rawgeti(L, batch->policies, position);
  int policy = lua_gettop(L);
  if (lua_rawgeti(L, batch->subjects, position) != LUA_TNIL &&
      !bind_run_rules_on_headers(L, policy, policy + 1, build->compilation)) {
    reject(L, batch, item);
    return;
  }
  lua_settop(L, policy);
  void **slot = bind_new(L, &build_type);
  *slot = build_retain(build);
  lua_rawgeti(L, batch->programs, position);
  lua_setiuservalue(L, -2, 1);
  if (bind_has_custom_rules(L, policy, "build") &&
      !bind_run_custom_rules(L, policy, "build", policy + 1, 0)) {
    reject(L, batch, item);
    return;
  }
  lua_pushvalue(L, policy + 1);
  lua_rawseti(L, batch->built, position);
}

static void complete(lua_State *L, Batch *batch, size_t jobs) {
  Error error = {0};
  if (!builds_complete(bind_session(), batch->builds, batch->errors, batch->count, jobs, &error))
    bind_raise(L, &error);
  size_t bytes = 0;
  for (size_t i = 0; i < batch->count; i++) {
    deliver(L, batch, i);
    lua_settop(L, batch->failed);
    if (batch->builds[i] && batch->builds[i]->compilation->artifact)
      bytes += build_footprint(batch->builds[i]);
  }
  // Once for all, since no cycle of the collector could free any of them meanwhile.
  bind_account(L, bytes);
}

// Leaves just the program and a table of settings on the stack.
static Program *check_settings(lua_State *L, const char *what, const char *const *keys) {
  lua_settop(L, 2);
  if (lua_isnil(L, 2)) {
    lua_newtable(L);
    lua_replace(L, 2);
  }
  Program *program = bind_check(L, 1, &program_type, "self");
  bind_check_keys(L, 2, what, keys);
  return program;
}

static void push_field_or_nil(lua_State *L, int table, const char *key) {
  if (!bind_field(L, table, key))
    lua_pushnil(L);
}

static Batch *prepare_one(lua_State *L, const char *what) {
  check_settings(L, what, build_keys);
  Batch *batch = push_batch(L, 1);
  lua_pushvalue(L, 1);
  lua_pushvalue(L, 2);
  push_field_or_nil(L, 2, "device");
  prepare(L, batch, 0);
  return batch;
}

static void raise_if_failed(lua_State *L, Batch *batch) {
  if (batch->errors[0].kind != ERROR_NONE)
    bind_raise(L, &batch->errors[0]);
  if (lua_rawgeti(L, batch->failed, 1) != LUA_TNIL)
    lua_error(L);
}

static int program_build(lua_State *L) {
  Batch *batch = prepare_one(L, "program:build");
  complete(L, batch, 0);
  raise_if_failed(L, batch);
  lua_rawgeti(L, batch->built, 1);
  return 1;
}

static int program_explain(lua_State *L) {
  Batch *batch = prepare_one(L, "program:explain");
  raise_if_failed(L, batch);
  Strings *reasons = bind_scope(L, sizeof *reasons, bind_free_strings);
  Error error = {0};
  if (!compilation_predict(batch->builds[0]->compilation, reasons, &error))
    bind_raise(L, &error);
  bind_push_reasons(L, reasons);
  return 1;
}

static int program_build_devices(lua_State *L) {
  size_t count = check_settings(L, "program:build_devices", devices_keys)->context->lane_count;
  bool listed = bind_field(L, 2, "devices");
  Batch *batch = push_batch(L, listed ? bind_check_list(L, 3, "devices") : count);
  for (size_t i = 0; i < batch->count; i++) {
    lua_pushvalue(L, 1);
    lua_pushvalue(L, 2);
    lua_pushinteger(L, (lua_Integer)i + 1);
    if (listed)
      lua_rawget(L, 3);
    prepare(L, batch, i);
  }
  complete(L, batch, 0);
  return 2;
}

// Replaces the item on top of the stack with its program, settings and device.
static void unpack_item(lua_State *L) {
  if (!lua_istable(L, -1)) {
    bind_check(L, -1, &program_type, "an item of gpu.build_all");
    lua_newtable(L);
    lua_pushnil(L);
    return;
  }
  int item = lua_gettop(L);
  bind_check_keys(L, item, "an item of gpu.build_all", item_keys);
  if (!bind_field(L, item, "program"))
    lua_rawgeti(L, item, 1);
  lua_insert(L, item);
  push_field_or_nil(L, item + 1, "device");
}

static int build_all(lua_State *L, bool only_screens) {
  static const char *const keys[] = {"jobs", NULL};
  lua_settop(L, 2);
  size_t jobs = 0;
  if (!lua_isnil(L, 2)) {
    bind_check_keys(L, 2, "gpu.build_all", keys);
    if (bind_field(L, 2, "jobs"))
      jobs = (size_t)bind_check_integer(L, -1, "jobs", 1, MOST_JOBS);
  }
  Batch *batch = push_batch(L, bind_check_list(L, 1, "the programs"));
  batch->only_screens = only_screens;
  for (size_t i = 0; i < batch->count; i++) {
    lua_rawgeti(L, 1, (lua_Integer)i + 1);
    unpack_item(L);
    prepare(L, batch, i);
  }
  complete(L, batch, jobs);
  return 2;
}

static int gpu_build_all(lua_State *L) {
  return build_all(L, false);
}

static int core_screen_all(lua_State *L) {
  return build_all(L, true);
}

static void free_screening(void *screening) {
  screening_free(screening);
}

static void free_request(void *request) {
  compile_request_free(request);
}

// Only a request that is prepared in full finds the compiler that a program names.
static int push_options_of_named_compiler(lua_State *L) {
  CompileRequest *request = bind_scope(L, sizeof *request, free_request);
  request->ceiling = bind_ceiling(L);
  const Context *context = ((Program *)bind_check(L, 1, &program_type, "self"))->context;
  request->device = context->lanes[bind_check_lane(L, 3, context)].device;
  bind_check_options(L, 2, request->device->target.backend, &request->options);
  Program *program = bind_check(L, 1, &program_type, "self");
  request->policy = &program->context->policy;
  request->source = &program->source;
  Error error = {0};
  Compilation *compilation = compilation_prepare(program->context->session, request, &error);
  if (!compilation)
    bind_raise(L, &error);
  strings_free(&request->options);
  strings_add_all(&request->options, &compilation->inputs->screening.effective);
  compilation_free(compilation);
  bind_push_strings(L, &request->options);
  return 1;
}

static int program_effective_options(lua_State *L) {
  lua_settop(L, 3);
  if (((Program *)bind_check(L, 1, &program_type, "self"))->source.compiler)
    return push_options_of_named_compiler(L);
  const Context *context = ((Program *)bind_check(L, 1, &program_type, "self"))->context;
  const Target *target = &context->lanes[bind_check_lane(L, 3, context)].device->target;
  Strings *options = bind_scope(L, sizeof *options, bind_free_strings);
  Screening *screening = bind_scope(L, sizeof *screening, free_screening);
  bind_check_options(L, 2, target->backend, options);
  const Program *program = bind_check(L, 1, &program_type, "self");
  fpguard_screen(&program->context->policy, &target->fp, options, &program->source.defines,
                 screening);
  Error error = {0};
  if (!screening_passes(screening, bind_ceiling(L), &error))
    bind_raise(L, &error);
  bind_push_strings(L, &screening->effective);
  return 1;
}

void bind_open_building(lua_State *L) {
  static const luaL_Reg methods[] = {{"build", program_build},
                                     {"build_devices", program_build_devices},
                                     {"explain", program_explain},
                                     {"effective_options", program_effective_options},
                                     {0}};
  bind_add_methods(L, &program_type, methods);
  lua_pushcfunction(L, gpu_build_all);
  lua_setfield(L, -2, "build_all");
  bind_add_internals(L, (const luaL_Reg[]){{"screen_all", core_screen_all}, {0}});
}
