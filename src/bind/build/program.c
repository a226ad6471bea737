// Programs. A program's user value is its context.
#include "bind/types.h"

static void **push_program(lua_State *L, int context) {
  void **slot = bind_new(L, &program_type);
  lua_pushvalue(L, context);
  lua_setiuservalue(L, -2, 1);
  return slot;
}

static void free_source(void *source) {
  source_free(source);
}

static int context_program(lua_State *L) {
  bind_check(L, 1, &context_type, "self");
  lua_settop(L, 2);
  Source *source = bind_scope(L, sizeof *source, free_source);
  bind_read_source(L, 2, source);
  size_t bytes = source->bytes;
  void **slot = push_program(L, 1);
  *slot = program_from_source(bind_check(L, 1, &context_type, "self"), source);
  bind_account(L, bytes);
  return 1;
}

// The texts borrow their bytes from the strings, which the argument keeps alive.
static const Text *check_binaries(lua_State *L, int index, size_t lanes) {
  Text *binaries = lua_newuserdatauv(L, lanes * sizeof *binaries, 0);
  bool is_list = lua_istable(L, index);
  size_t count = is_list ? bind_check_list(L, index, "the binaries") : 1;
  if (count != lanes)
    bind_usage(L, "the context has %zu devices, so it needs as many binaries, not %zu", lanes,
               count);
  for (size_t i = 0; i < lanes; i++) {
    if (is_list)
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    else
      lua_pushvalue(L, index);
    binaries[i] = (Text){0};
    binaries[i].data = (char *)bind_check_bytes(L, -1, "a binary", &binaries[i].size);
    lua_pop(L, 1);
  }
  return binaries;
}

static int context_program_from_binary(lua_State *L) {
  size_t lanes = ((Context *)bind_check(L, 1, &context_type, "self"))->lane_count;
  lua_settop(L, 2);
  Error error = {0};
  if (!ceiling_admits_binaries(bind_ceiling(L), &error))
    bind_raise(L, &error);
  void **slot = push_program(L, 1);
  const Text *binaries = check_binaries(L, 2, lanes);
  *slot = program_from_binaries(bind_check(L, 1, &context_type, "self"), binaries, &error);
  lua_pop(L, 1);
  if (*slot)
    return 1;
  if (error.kind == ERROR_INTERRUPTED)
    bind_raise(L, &error);
  lua_pushnil(L);
  bind_push_message(L, &error);
  return 2;
}

static Program *check_self(lua_State *L) {
  return bind_check(L, 1, &program_type, "self");
}

static const Outcome *check_outcome(lua_State *L) {
  const Program *program = check_self(L);
  return &program->outcomes[bind_check_lane(L, 2, program->context)];
}

static int program_status(lua_State *L) {
  static const char *const names[] = {"none", "success", "error"};
  lua_pushstring(L, names[check_outcome(L)->status]);
  return 1;
}

static int program_log(lua_State *L) {
  const Outcome *outcome = check_outcome(L);
  lua_pushstring(L, outcome->log ? outcome->log : "");
  return 1;
}

static int program_options(lua_State *L) {
  bind_push_strings(L, &check_outcome(L)->options);
  return 1;
}

// A program made from binaries has them before any build.
static Artifact *latest_artifact(const Program *program, size_t lane) {
  return program->binaries ? program->binaries[lane] : program->outcomes[lane].artifact;
}

static int program_binary(lua_State *L) {
  const Program *program = check_self(L);
  bind_push_binary(L, latest_artifact(program, bind_check_lane(L, 2, program->context)));
  return 1;
}

static void release_artifact(void *held) {
  artifact_release(*(Artifact **)held);
}

static int program_symbols(lua_State *L) {
  lua_settop(L, 2);
  // A finalizer may build the program again while the list is being made.
  Artifact **held = bind_scope(L, sizeof(Artifact *), release_artifact);
  const Program *program = check_self(L);
  Artifact *artifact = latest_artifact(program, bind_check_lane(L, 2, program->context));
  for (size_t i = 0; !artifact && lua_isnoneornil(L, 2) && i < program->context->lane_count; i++)
    artifact = latest_artifact(program, i);
  *held = artifact ? artifact_retain(artifact) : NULL;
  bind_push_symbols(L, artifact);
  return 1;
}

static int program_live_kernels(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)check_self(L)->live_kernels);
  return 1;
}

static int program_definition(lua_State *L) {
  const Program *program = check_self(L);
  if (program->binaries)
    bind_usage(L, "a program made from a binary has no source to define it by");
  bind_push_source(L, &program->source);
  return 1;
}

static int program_context(lua_State *L) {
  check_self(L);
  lua_getiuservalue(L, 1, 1);
  return 1;
}

static int program_name(lua_State *L) {
  lua_pushstring(L, check_self(L)->source.name);
  return 1;
}

static int program_has_source(lua_State *L) {
  lua_pushboolean(L, !check_self(L)->binaries);
  return 1;
}

static int program_source(lua_State *L) {
  const Program *program = check_self(L);
  if (program->binaries)
    return 0;
  bind_push_owned(L, source_joined(&program->source));
  return 1;
}

static int program_devices(lua_State *L) {
  bind_push_devices(L, check_self(L)->context);
  return 1;
}

static void release(void *program) {
  program_release(program);
}

static void describe(const void *object, Text *out) {
  const Program *program = object;
  text_format(out, "%s on %s%s", program->source.name, program->context->lanes[0].device->id,
              program->context->lane_count > 1 ? " and more" : "");
}

static const luaL_Reg methods[] = {
    {"status", program_status},         {"log", program_log},
    {"options", program_options},       {"binary", program_binary},
    {"symbols", program_symbols},       {"live_kernels", program_live_kernels},
    {"definition", program_definition}, {0}};

static const luaL_Reg fields[] = {{"context", program_context},       {"name", program_name},
                                  {"has_source", program_has_source}, {"source", program_source},
                                  {"devices", program_devices},       {0}};

const BindType program_type = {.name = "program",
                               .methods = methods,
                               .fields = fields,
                               .release = release,
                               .describe = describe};

void bind_open_program(lua_State *L) {
  static const luaL_Reg makers[] = {
      {"program", context_program}, {"program_from_binary", context_program_from_binary}, {0}};
  bind_register(L, &program_type);
  bind_add_methods(L, &context_type, makers);
}
