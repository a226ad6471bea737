// Images and their samplers.
#include "bind/launch/launch.h"

#include <limits.h>

#define SETTINGS 2

static Image *self(lua_State *L) {
  return bind_check(L, 1, &image_type, "self");
}

// These leave what they read on the stack.

static size_t size_setting(lua_State *L, const char *key, size_t otherwise) {
  if (!bind_field(L, SETTINGS, key))
    return otherwise;
  return (size_t)bind_check_integer(L, lua_gettop(L), key, 1, INT_MAX);
}

static bool flag_setting(lua_State *L, const char *key) {
  return bind_field(L, SETTINGS, key) && bind_check_boolean(L, lua_gettop(L), key);
}

static int choice_setting(lua_State *L, const char *key, const char *const *choices,
                          int otherwise) {
  return bind_field(L, SETTINGS, key) ? bind_check_choice(L, lua_gettop(L), key, choices)
                                      : otherwise;
}

static ScalarType read_pixels(lua_State *L, Array **held) {
  int data = bind_field(L, SETTINGS, "data") ? lua_gettop(L) : 0;
  const Array *array = data ? bind_test(L, data, &array_type) : NULL;
  ScalarType type = array ? bind_check_scalars(L, &array->layout, "pixels") : SCALAR_F32;
  if (bind_field(L, SETTINGS, "type"))
    type = bind_check_scalar_type(L, lua_gettop(L), "type");
  if (data)
    bind_check_data(L, data, &(Layout){.type = type}, "data", held);
  return type;
}

// Data of rank 3 is a 2-D image with channels, unless the settings say otherwise.
static unsigned read_dimensions(lua_State *L, size_t rank) {
  bool has_height = bind_field(L, SETTINGS, "height"), has_depth = bind_field(L, SETTINGS, "depth");
  if (!bind_field(L, SETTINGS, "dimensions"))
    return has_depth || (rank == 4 && !has_height) ? 3 : has_height || rank > 1 ? 2 : 1;
  unsigned dimensions = (unsigned)bind_check_integer(L, lua_gettop(L), "dimensions", 1, 3);
  if ((has_depth && dimensions < 3) || (has_height && dimensions < 2))
    bind_usage(L, "a %u-D image has no %s", dimensions, has_depth ? "depth" : "height");
  return dimensions;
}

static ImageFormat read_format(lua_State *L, ScalarType type, const Array *pixels) {
  size_t rank = pixels ? pixels->layout.rank : 0;
  unsigned count = read_dimensions(L, rank);
  const size_t *shape =
      pixels && (rank == count || rank == count + 1) ? pixels->layout.lengths : NULL;
  ImageFormat format = {.dimensions = count, .scalar = type};
  format.width = size_setting(L, "width", shape ? shape[count - 1] : 0);
  format.height = size_setting(L, "height", count < 2 ? 1 : shape ? shape[count - 2] : 0);
  format.depth = size_setting(L, "depth", count < 3 ? 1 : shape ? shape[0] : 0);
  format.channels = (unsigned)size_setting(L, "channels", shape && rank > count ? shape[count] : 1);
  format.normalized = flag_setting(L, "normalized");
  return format;
}

static void describe_format(const ImageFormat *format, Text *out) {
  text_format(out, "%zu", format->width);
  for (unsigned d = 1; d < format->dimensions; d++)
    text_format(out, " x %zu", d == 1 ? format->height : format->depth);
  text_format(out, ", %u of %s%s", format->channels, format->normalized ? "normalized " : "",
              scalar_name(format->scalar));
}

// The format may have been guessed, so the error tells it.
static bool check_pixels(const ImageFormat *format, const Layout *layout, const Array *pixels,
                         Error *error) {
  if (layout_match(layout, &pixels->layout, "data", error))
    return true;
  Text shown = {0};
  describe_format(format, &shown);
  error_prefix(error, "for a %u-D image (%s), ", format->dimensions, text_string(&shown));
  text_free(&shown);
  return false;
}

static int context_image(lua_State *L) {
  static const char *const keys[] = {"type",     "width",      "height", "depth", "dimensions",
                                     "channels", "normalized", "data",   NULL};
  Array **held = bind_array_scope(L, SETTINGS);
  void **slot = bind_new(L, &image_type);
  int result = lua_gettop(L);
  bind_check_keys(L, SETTINGS, "the image's settings", keys);
  ScalarType type = read_pixels(L, held);
  ImageFormat format = read_format(L, type, *held);
  Context *context = bind_check(L, 1, &context_type, "self");
  Layout layout;
  Error error = {0};
  if (image_layout(&format, &layout, &error) &&
      (!*held || check_pixels(&format, &layout, *held, &error)))
    *slot = image_new(context, &format, *held ? (*held)->data : NULL, &error);
  if (!*slot)
    bind_raise(L, &error);
  lua_settop(L, result);
  bind_account(L, layout_bytes(&layout));
  return 1;
}

static const Layout *layout_of_self(lua_State *L) {
  return &self(L)->layout;
}

static bool read_self(lua_State *L, void *host, Error *error) {
  return image_read(self(L), host, error);
}

static int method_read(lua_State *L) {
  return bind_read_method(L, layout_of_self, read_self);
}

static int method_write(lua_State *L) {
  Array **held = bind_array_scope(L, 2);
  Image *image = self(L);
  const Array *pixels = bind_check_contents(L, 2, &image->layout, held);
  Error error = {0};
  return bind_self_or_raise(L, image_write(image, pixels->data, &error), &error);
}

static int field(lua_State *L) {
  ImageFormat format = self(L)->format;
  lua_newtable(L);
  bind_set_string(L, "type", scalar_name(format.scalar));
  bind_set_integer(L, "width", (lua_Integer)format.width);
  if (format.dimensions > 1)
    bind_set_integer(L, "height", (lua_Integer)format.height);
  if (format.dimensions > 2)
    bind_set_integer(L, "depth", (lua_Integer)format.depth);
  bind_set_integer(L, "dimensions", format.dimensions);
  bind_set_integer(L, "channels", format.channels);
  bind_set_boolean(L, "normalized", format.normalized);
  return bind_pick_field(L);
}

static void release_image(void *image) {
  image_release(image);
}

static void describe_image(const void *object, Text *out) {
  describe_format(&((const Image *)object)->format, out);
}

const BindType image_type = {
    .name = "image",
    .methods = (const luaL_Reg[]){{"read", method_read}, {"write", method_write}, {0}},
    .fields = (const luaL_Reg[]){{"type", field},
                                 {"width", field},
                                 {"height", field},
                                 {"depth", field},
                                 {"dimensions", field},
                                 {"channels", field},
                                 {"normalized", field},
                                 {0}},
    .release = release_image,
    .describe = describe_image,
};

// In the order of Addressing.
static const char *const addressings[] = {"none",   "clamp_to_edge",   "clamp",
                                          "repeat", "mirrored_repeat", NULL};
static const char *const filters[] = {"nearest", "linear", NULL};

static int context_sampler(lua_State *L) {
  static const char *const keys[] = {"addressing", "filter", "normalized", NULL};
  void **slot = bind_result(L, SETTINGS, &sampler_type);
  SamplerSettings settings = {.addressing = ADDRESS_CLAMP_TO_EDGE};
  if (!lua_isnil(L, SETTINGS)) {
    bind_check_keys(L, SETTINGS, "the sampler's settings", keys);
    settings.addressing = choice_setting(L, "addressing", addressings, ADDRESS_CLAMP_TO_EDGE);
    settings.linear = choice_setting(L, "filter", filters, 0) == 1;
    settings.normalized = flag_setting(L, "normalized");
    lua_settop(L, SETTINGS + 1);
  }
  Error error = {0};
  *slot = sampler_new(bind_check(L, 1, &context_type, "self"), &settings, &error);
  if (!*slot)
    bind_raise(L, &error);
  return 1;
}

static void release_sampler(void *sampler) {
  sampler_release(sampler);
}

static void describe_sampler(const void *object, Text *out) {
  const SamplerSettings *settings = &((const Sampler *)object)->settings;
  text_format(out, "%s, %s%s", filters[settings->linear], addressings[settings->addressing],
              settings->normalized ? ", normalized" : "");
}

static int sampler_field(lua_State *L) {
  SamplerSettings settings = ((const Sampler *)bind_check(L, 1, &sampler_type, "self"))->settings;
  lua_newtable(L);
  bind_set_string(L, "addressing", addressings[settings.addressing]);
  bind_set_string(L, "filter", filters[settings.linear]);
  bind_set_boolean(L, "normalized", settings.normalized);
  return bind_pick_field(L);
}

const BindType sampler_type = {
    .name = "sampler",
    .fields = (const luaL_Reg[]){{"addressing", sampler_field},
                                 {"filter", sampler_field},
                                 {"normalized", sampler_field},
                                 {0}},
    .release = release_sampler,
    .describe = describe_sampler,
};

void bind_open_image(lua_State *L) {
  static const luaL_Reg of_context[] = {
      {"image", context_image}, {"sampler", context_sampler}, {0}};
  bind_register(L, &image_type);
  bind_register(L, &sampler_type);
  bind_add_methods(L, &context_type, of_context);
}
