#include "bind/launch/launch.h"

#include "runtime/launch/sequence.h"

static const BindType sequence_type;

static Sequence *self(lua_State *L) {
  return bind_check(L, 1, &sequence_type, "self");
}

static int core_sequence(lua_State *L) {
  void **slot = bind_result(L, 1, &sequence_type);
  *slot = sequence_new(bind_check(L, 1, &context_type, "the context"));
  return 1;
}

static int meta_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->steps.count);
  return 1;
}

static int give_step(lua_State *L, bool added, Error *error) {
  if (!added)
    bind_raise(L, error);
  return meta_length(L);
}

static int method_launch(lua_State *L) {
  Sequence *sequence = self(L);
  Kernel *kernel = bind_check(L, 2, &kernel_type, "the kernel");
  const Call *call = bind_read_call(L, kernel, 3, lua_gettop(L), lua_gettop(L));
  Error error = {0};
  return give_step(L, sequence_add_launch(sequence, call, &error), &error);
}

static int method_copy(lua_State *L) {
  Sequence *sequence = self(L);
  Buffer *to = bind_check(L, 2, &buffer_type, "the destination");
  Buffer *from = bind_check(L, 3, &buffer_type, "the source");
  Error error = {0};
  return give_step(L, sequence_add_copy(sequence, to, from, &error), &error);
}

static int method_fill(lua_State *L) {
  Sequence *sequence = self(L);
  Buffer *to = bind_check(L, 2, &buffer_type, "the destination");
  Element bits = bind_check_fill(L, 3, &to->layout);
  Error error = {0};
  return give_step(L, sequence_add_fill(sequence, to, bits, &error), &error);
}

static int method_set(lua_State *L) {
  Sequence *sequence = self(L);
  lua_Integer number = bind_check_integer(L, 2, "the step", 1, (lua_Integer)sequence->steps.count);
  Step *step = &sequence->steps.items[number - 1];
  size_t count = step->kind == STEP_FILL ? 1 : step->call.argument_count;
  size_t position = (size_t)bind_check_integer(L, 3, "the position", 1, (lua_Integer)count) - 1;
  if (step->kind == STEP_FILL) {
    sequence_set_fill(sequence, step, bind_check_fill(L, 4, &step->to->layout));
    return 0;
  }
  Argument argument;
  bind_read_argument(L, 4, &argument);
  Error error = {0};
  if (!sequence_set_argument(sequence, step, position, &argument, &error))
    bind_raise(L, &error);
  return 0;
}

static int method_run(lua_State *L) {
  Sequence *sequence = self(L);
  Error error = {0};
  if (!sequence_run(sequence, &error))
    bind_raise(L, &error);
  lua_pushboolean(L, sequence->graph != NULL);
  return 1;
}

static int method_run_timed(lua_State *L) {
  Error error = {0};
  if (!sequence_run_timed(self(L), &error))
    bind_raise(L, &error);
  lua_newtable(L);
  for (size_t i = 0; i < self(L)->steps.count; i++) {
    Step step = self(L)->steps.items[i];
    lua_createtable(L, 0, 2);
    bind_set_number(L, "start", step.start);
    bind_set_number(L, "seconds", step.seconds);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static void release(void *sequence) {
  sequence_free(sequence);
}

static void describe(const void *sequence, Text *out) {
  text_format(out, "of %zu steps", ((const Sequence *)sequence)->steps.count);
}

static const BindType sequence_type = {
    .name = "sequence",
    .methods = (const luaL_Reg[]){{"launch", method_launch},
                                  {"copy", method_copy},
                                  {"fill", method_fill},
                                  {"set", method_set},
                                  {"run", method_run},
                                  {"run_timed", method_run_timed},
                                  {0}},
    .metamethods = (const luaL_Reg[]){{"__len", meta_length}, {0}},
    .release = release,
    .describe = describe,
};

void bind_open_sequence(lua_State *L) {
  bind_register(L, &sequence_type);
  bind_add_internals(L, (const luaL_Reg[]){{"sequence", core_sequence}, {0}});
}
