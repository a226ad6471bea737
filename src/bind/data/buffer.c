#include "bind/launch/launch.h"

#include "runtime/variable.h"

static Buffer *self(lua_State *L) {
  return bind_check(L, 1, &buffer_type, "self");
}

static Buffer *try_allocate(lua_State *L, const Layout *layout, const Array *data, Error *error) {
  return buffer_new(bind_check(L, 1, &context_type, "self"), layout, data ? data->data : NULL,
                    error);
}

static int context_buffer(lua_State *L) {
  Array **held = bind_array_scope(L, 3);
  void **slot = bind_new(L, &buffer_type);
  bind_check(L, 1, &context_type, "self");
  Layout type = bind_check_type(L, 2, "the type");
  Layout layout = bind_check_layout(L, 3, &type, "the data");
  if (lua_type(L, 3) != LUA_TNUMBER)
    bind_check_data(L, 3, &type, "the data", held);
  Error error = {0};
  *slot = try_allocate(L, &layout, *held, &error);
  if (!*slot && error.kind == ERROR_DRIVER) {
    // The device may be full of buffers that nothing refers to.
    error_free(&error);
    lua_gc(L, LUA_GCCOLLECT);
    *slot = try_allocate(L, &layout, *held, &error);
  }
  if (!*slot)
    bind_raise(L, &error);
  bind_account(L, layout_bytes(&layout));
  return 1;
}

static int build_global(lua_State *L) {
  void **slot = bind_result(L, 3, &buffer_type);
  Build *build = bind_check(L, 1, &build_type, "self");
  const char *name = bind_check_string(L, 2, "the variable's name");
  bool has_type = !lua_isnil(L, 3);
  Layout type = has_type ? bind_check_type(L, 3, "the type") : (Layout){0};
  Error error = {0};
  *slot = variable_buffer(build, name, has_type ? &type : NULL, &error);
  if (!*slot)
    bind_raise(L, &error);
  return 1;
}

static const Layout *layout_of_self(lua_State *L) {
  return &self(L)->layout;
}

static bool read_self(lua_State *L, void *host, Error *error) {
  return buffer_read(self(L), host, error);
}

static int method_read(lua_State *L) {
  return bind_read_method(L, layout_of_self, read_self);
}

static int method_write(lua_State *L) {
  Array **held = bind_array_scope(L, 2);
  Buffer *buffer = self(L), *source = bind_test(L, 2, &buffer_type);
  Error error = {0};
  bool ok =
      source
          ? buffer_check_copy(buffer, source, &error) && buffer_copy(buffer, source, NULL, &error)
          : buffer_write(buffer, bind_check_contents(L, 2, &buffer->layout, held)->data, &error);
  return bind_self_or_raise(L, ok, &error);
}

static int method_fill(lua_State *L) {
  Buffer *buffer = self(L);
  Error error = {0};
  if (!buffer->layout.record || lua_type(L, 2) == LUA_TNUMBER) {
    Element bits = bind_check_fill(L, 2, &buffer->layout);
    return bind_self_or_raise(L, buffer_fill(buffer, bits, NULL, &error), &error);
  }
  // Drivers fill only with patterns of a few sizes.
  const Array *records = bind_repeat_record(L, 2, &buffer->layout, bind_array_scope(L, 2));
  return bind_self_or_raise(L, buffer_write(buffer, records->data, &error), &error);
}

static int give_view(lua_State *L, void **slot, size_t offset, const Layout *layout) {
  Error error = {0};
  *slot = buffer_view(self(L), offset, layout, &error);
  if (!*slot)
    bind_raise(L, &error);
  return 1;
}

static int method_slice(lua_State *L) {
  void **slot = bind_result(L, 3, &buffer_type);
  size_t offset;
  Layout layout = bind_check_slice(L, 2, &self(L)->layout, &offset);
  return give_view(L, slot, offset, &layout);
}

static int method_view(lua_State *L) {
  void **slot = bind_result(L, 2, &buffer_type);
  Layout layout = bind_check_retype(L, 2, &self(L)->layout);
  return give_view(L, slot, 0, &layout);
}

static int is_unaligned(lua_State *L) {
  const Buffer *buffer = self(L);
  size_t alignment = buffer->context->lanes[0].device->slice_alignment;
  lua_pushboolean(L, alignment && buffer->layout.count && buffer->offset % alignment);
  return 1;
}

static int field(lua_State *L) {
  return bind_layout_field(L, self(L)->layout);
}

static int meta_length(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)self(L)->layout.count);
  return 1;
}

static int meta_index(lua_State *L) {
  bind_usage(L, "a buffer's elements are on the device; index the array that buffer:read() gives");
}

static void release(void *buffer) {
  buffer_release(buffer);
}

static void describe(const void *object, Text *out) {
  const Buffer *buffer = object;
  layout_describe(&buffer->layout, out);
  text_format(out, " on %s", buffer->context->lanes[buffer_lane(buffer)].device->id);
}

const BindType buffer_type = {
    .name = "buffer",
    .methods = (const luaL_Reg[]){{"fill", method_fill},
                                  {"read", method_read},
                                  {"slice", method_slice},
                                  {"view", method_view},
                                  {"write", method_write},
                                  {0}},
    .fields = (const luaL_Reg[]){{"type", field}, {"shape", field}, {0}},
    .metamethods = (const luaL_Reg[]){{"__len", meta_length}, {"__index", meta_index}, {0}},
    .release = release,
    .describe = describe,
};

void bind_open_buffer(lua_State *L) {
  static const luaL_Reg of_context[] = {{"buffer", context_buffer}, {0}};
  bind_register(L, &buffer_type);
  bind_add_methods(L, &context_type, of_context);
  bind_add_internals(L, (const luaL_Reg[]){{"is_unaligned", is_unaligned}, {0}});
  bind_add_methods(L, &build_type, (const luaL_Reg[]){{"global", build_global}, {0}});
}
