// The range and arguments of a launch. This is the hot path: it allocates nothing.
#include "bind/launch/launch.h"

typedef enum {
  KEY_GLOBAL,
  KEY_GROUP,
  KEY_GRID,
  KEY_BLOCK,
  KEY_SHARED,
  KEY_OFFSET,
  KEY_CLUSTER,
  KEY_COOPERATIVE,
  KEY_COUNT,
} Key;

static const char *const keys[] = {"global", "group",   "grid",        "block", "shared",
                                   "offset", "cluster", "cooperative", NULL};

typedef struct {
  unsigned dimensions; // 0 if it was not given.
  size_t sizes[3];
} Extent;

// Of the value on top of the stack.
static size_t check_size(lua_State *L, Key key) {
  lua_Integer least = key == KEY_GROUP || key == KEY_BLOCK || key == KEY_CLUSTER;
  return (size_t)bind_check_integer(L, -1, keys[key], least, LUA_MAXINTEGER);
}

static void read_extent(lua_State *L, Key key, Extent *extent) {
  size_t unused = key != KEY_OFFSET;
  *extent = (Extent){.dimensions = 1, .sizes = {unused, unused, unused}};
  if (key == KEY_COOPERATIVE) {
    extent->sizes[0] = bind_check_boolean(L, lua_gettop(L), keys[key]);
    return;
  }
  if (key == KEY_SHARED || !lua_istable(L, -1)) {
    extent->sizes[0] = check_size(L, key);
    return;
  }
  size_t count = lua_rawlen(L, -1), seen = 0;
  if (count < 1 || count > 3)
    bind_usage(L, "%s must have 1 to 3 dimensions, not %zu", keys[key], count);
  extent->dimensions = (unsigned)count;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1), seen++) {
    size_t axis = lua_isinteger(L, -2) ? (size_t)lua_tointeger(L, -2) - 1 : count;
    if (axis >= count)
      bind_usage(L, "%s must be a list, with no other keys", keys[key]);
    extent->sizes[axis] = check_size(L, key);
  }
  if (seen != count)
    bind_usage(L, "%s must be a list, with no gaps", keys[key]);
}

// Of the key below the top of the stack; KEY_COUNT if it is not one of them.
static Key find_key(lua_State *L) {
  size_t length = 0;
  const char *name = lua_type(L, -2) == LUA_TSTRING ? lua_tolstring(L, -2, &length) : "";
#define IS(word) (length == sizeof(word) - 1 && memcmp(name, word, sizeof(word) - 1) == 0)
  return IS("global")        ? KEY_GLOBAL
         : IS("group")       ? KEY_GROUP
         : IS("grid")        ? KEY_GRID
         : IS("block")       ? KEY_BLOCK
         : IS("shared")      ? KEY_SHARED
         : IS("offset")      ? KEY_OFFSET
         : IS("cluster")     ? KEY_CLUSTER
         : IS("cooperative") ? KEY_COOPERATIVE
                             : KEY_COUNT;
#undef IS
}

static void read_extents(lua_State *L, int index, Extent *extents) {
  if (!lua_istable(L, index))
    bind_type_error(L, index, "the range", "a table such as { global = n }");
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
    Key key = find_key(L);
    if (key == KEY_COUNT) {
      bind_check_keys(L, index, "the range", keys);
      bind_usage(L, "the range has an unknown key");
    }
    read_extent(L, key, &extents[key]);
  }
}

static void read_range(lua_State *L, int index, Range *range) {
  Extent extents[KEY_COUNT] = {0};
  read_extents(L, index, extents);
  bool in_blocks = extents[KEY_GRID].dimensions || extents[KEY_BLOCK].dimensions;
  const Extent *all = &extents[in_blocks ? KEY_GRID : KEY_GLOBAL];
  const Extent *group = &extents[in_blocks ? KEY_BLOCK : KEY_GROUP];
  if (!all->dimensions || (in_blocks && (!group->dimensions || extents[KEY_GLOBAL].dimensions ||
                                         extents[KEY_GROUP].dimensions)))
    bind_usage(L, "the range needs `global` and perhaps `group`, or else both `grid` and `block`");

  range->dimensions = all->dimensions > group->dimensions ? all->dimensions : group->dimensions;
  range->shared_bytes = extents[KEY_SHARED].sizes[0];
  range->is_cooperative = extents[KEY_COOPERATIVE].sizes[0];
  for (Key key = KEY_OFFSET; key <= KEY_CLUSTER; key++)
    if (extents[key].dimensions > range->dimensions)
      bind_usage(L, "%s has %u dimensions, but the launch has %u", keys[key],
                 extents[key].dimensions, range->dimensions);
  const size_t *offset = extents[KEY_OFFSET].sizes;
  range->has_offset = offset[0] | offset[1] | offset[2];
  for (size_t i = 0; i < 3; i++) {
    range->offset[i] = offset[i];
    range->cluster[i] = extents[KEY_CLUSTER].sizes[i];
    range->group[i] = group->sizes[i];
    if (__builtin_mul_overflow(all->sizes[i], in_blocks ? group->sizes[i] : 1, &range->global[i]))
      range->global[i] = SIZE_MAX; // call_bind refuses it.
  }
}

void bind_publish_range_keys(lua_State *L) {
  bind_push_core(L);
  bind_push_strings(L, &(Strings){.items = (char **)keys, .count = KEY_COUNT});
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

void bind_read_argument(lua_State *L, int index, Argument *argument) {
  int type = lua_type(L, index);
  if (type == LUA_TNUMBER) {
    argument->kind = ARGUMENT_NUMBER;
    argument->number = bind_to_number(L, index);
  } else if (type == LUA_TBOOLEAN) {
    argument->kind = ARGUMENT_BOOLEAN;
    argument->number = (Number){.kind = NUMBER_SIGNED, .integer = lua_toboolean(L, index)};
  } else {
    argument->kind = read_object(L, index, argument);
  }
}

Call *bind_read_call(lua_State *L, Kernel *kernel, int index, int last) {
  Call *call = &kernel->call;
  read_range(L, index, &call->asked);
  call->argument_count = (size_t)(last - index);
  for (size_t i = 0; i < call->argument_count && i < call_capacity(call); i++)
    bind_read_argument(L, index + 1 + (int)i, &call->arguments[i]);
  return call;
}
