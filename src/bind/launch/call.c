// The range and arguments of a launch. This is the hot path: it allocates nothing.
#include "bind/launch/launch.h"

// Of the value on top of the stack.
static size_t check_size(lua_State *L, RangeKey key) {
  lua_Integer least = key == RANGE_GROUP || key == RANGE_BLOCK || key == RANGE_CLUSTER;
  return (size_t)bind_check_integer(L, -1, range_keys[key], least, LUA_MAXINTEGER);
}

static Extent read_extent(lua_State *L, RangeKey key) {
  const char *name = range_keys[key];
  if (key == RANGE_COOPERATIVE)
    return (Extent){1, {bind_check_boolean(L, lua_gettop(L), name)}};
  if (key == RANGE_SHARED || !lua_istable(L, -1))
    return (Extent){1, {check_size(L, key)}};
  size_t count = lua_rawlen(L, -1), seen = 0;
  if (count < 1 || count > 3)
    bind_usage(L, "%s must have 1 to 3 dimensions, not %zu", name, count);
  Extent extent = {.dimensions = count};
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1), seen++) {
    size_t axis = lua_isinteger(L, -2) ? (size_t)lua_tointeger(L, -2) - 1 : count;
    if (axis >= count)
      bind_usage(L, "%s must be a list, with no other keys", name);
    extent.sizes[axis] = check_size(L, key);
  }
  if (seen != count)
    bind_usage(L, "%s must be a list, with no gaps", name);
  return extent;
}

// Of the key at `index`. Lua has one copy of each short string, so an address tells it.
static RangeKey find_key(lua_State *L, int index, const void *const names[RANGE_KEY_COUNT]) {
  const void *name = lua_topointer(L, index);
  RangeKey key = 0;
  while (key < RANGE_KEY_COUNT && names[key] != name)
    key++;
  return key;
}

// Whether the value at `index` is the integer that passed read_extent before.
static bool is_as_before(lua_State *L, int index, RangeKey key, const Extent *before) {
  return before->dimensions == 1 && key != RANGE_COOPERATIVE && lua_isinteger(L, index) &&
         (size_t)lua_tointeger(L, index) == before->sizes[0];
}

// From the value on top of the stack.
__attribute__((noinline)) static void read_field(lua_State *L, RangeKey key, Call *call) {
  Extent extent = read_extent(L, key), *before = &call->fields.extents[key];
  if (memcmp(&extent, before, sizeof extent) != 0)
    call->is_range_bound = call->is_bound = false;
  *before = extent;
}

static void read_range(lua_State *L, int index, int top, Call *call) {
  if (!lua_istable(L, index))
    bind_type_error(L, index, "the range", "a table such as { global = n }");
  unsigned given = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_settop(L, top + 1)) {
    RangeKey key = find_key(L, top + 1, call->key_addresses);
    if (key == RANGE_KEY_COUNT) {
      bind_check_keys(L, index, "the range", range_keys);
      bind_usage(L, "the range has an unknown key");
    }
    given |= 1U << key;
    if (!is_as_before(L, top + 2, key, &call->fields.extents[key]))
      read_field(L, key, call);
  }
  if (given != call->fields.given)
    call->is_range_bound = call->is_bound = false;
  call->fields.given = given;
}

void bind_note_range_keys(lua_State *L, Call *call) {
  lua_rawgetp(L, LUA_REGISTRYINDEX, range_keys);
  for (RangeKey key = 0; key < RANGE_KEY_COUNT; key++) {
    lua_rawgeti(L, -1, key + 1);
    call->key_addresses[key] = lua_topointer(L, -1);
    lua_pop(L, 1);
  }
  lua_pop(L, 1);
}

// The registry's list keeps the strings where they are.
void bind_publish_range_keys(lua_State *L) {
  const Strings keys = {.items = (char **)range_keys, .count = RANGE_KEY_COUNT};
  bind_push_strings(L, &keys);
  lua_rawsetp(L, LUA_REGISTRYINDEX, range_keys);
  bind_push_core(L);
  bind_push_strings(L, &keys);
  lua_setfield(L, -2, "range_keys");
  lua_pop(L, 1);
}

static ArgumentKind read_object(lua_State *L, int index, Argument *argument) {
  argument->buffer = bind_test(L, index, &buffer_type);
  if (argument->buffer)
    return ARGUMENT_BUFFER;
  argument->value = bind_test_value(L, index);
  if (argument->value)
    return ARGUMENT_VALUE;
  argument->image = bind_test(L, index, &image_type);
  if (argument->image)
    return ARGUMENT_IMAGE;
  argument->sampler = bind_test(L, index, &sampler_type);
  if (argument->sampler)
    return ARGUMENT_SAMPLER;
  // Accumulators keep their buffer under the key `true`, which can be read without allocating.
  if (lua_istable(L, index)) {
    lua_pushboolean(L, true);
    lua_rawget(L, index);
    argument->buffer = bind_test(L, -1, &buffer_type);
    lua_pop(L, 1);
    if (argument->buffer)
      return ARGUMENT_BUFFER;
  }
  argument->type_name = bind_type_name(L, index);
  return ARGUMENT_OTHER;
}

static inline bool read_number(lua_State *L, int index, Number *number) {
  if (lua_isinteger(L, index))
    *number = (Number){.kind = NUMBER_SIGNED, .integer = lua_tointeger(L, index)};
  else if (lua_type(L, index) == LUA_TNUMBER)
    *number = (Number){.kind = NUMBER_REAL, .real = lua_tonumber(L, index)};
  else
    return false;
  return true;
}

const void *bind_read_argument(lua_State *L, int index, Argument *argument) {
  const BindHandle *handle = bind_to_handle(L, index);
  void *object = handle ? handle->object : NULL;
  if (object && handle->type == &buffer_type) {
    argument->kind = ARGUMENT_BUFFER;
    argument->buffer = object;
  } else if (object && handle->type == &value_type) {
    argument->kind = ARGUMENT_VALUE;
    argument->value = object;
  } else if (read_number(L, index, &argument->number)) {
    argument->kind = ARGUMENT_NUMBER;
  } else if (lua_isboolean(L, index)) {
    argument->kind = ARGUMENT_BOOLEAN;
    argument->number = (Number){.kind = NUMBER_SIGNED, .integer = lua_toboolean(L, index)};
  } else {
    argument->kind = read_object(L, index, argument);
  }
  return handle;
}

RARE static void forget_sources(Call *call, size_t count) {
  memset((void *)call->sources, 0, call_capacity(call) * sizeof *call->sources);
  call->sources_as_of = bind_handles_ended;
  call->argument_count = count;
  call->is_bound = false;
}

// Most loops pass the same objects again, and numbers where they passed numbers.
static void read_arguments(lua_State *L, int first, size_t count, Call *call) {
  if (call->sources_as_of != bind_handles_ended || count != call->argument_count)
    forget_sources(call, count);
  if (count > call_capacity(call))
    count = call_capacity(call);
  const void **source = call->sources;
  for (int index = first, end = first + (int)count; index < end; index++, source++) {
    if (*source && *source == lua_touserdata(L, index))
      continue;
    size_t position = (size_t)(source - call->sources);
    Argument *argument = &call->arguments[position];
    if (argument->kind == ARGUMENT_NUMBER && read_number(L, index, &argument->number)) {
      call_note_number(call, position);
      continue;
    }
    call->is_bound = false;
    *source = NULL; // Reading may raise half-way.
    *source = bind_read_argument(L, index, argument);
  }
}

HOT Call *bind_read_call(lua_State *L, Kernel *kernel, int index, int last, int top) {
  Call *call = &kernel->call;
  read_range(L, index, top, call);
  read_arguments(L, index + 1, (size_t)(last - index), call);
  return call;
}
