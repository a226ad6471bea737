#include "bind/launch/launch.h"

void bind_open_launch(lua_State *L) {
  bind_open_elements(L);
  bind_open_value(L);
  bind_open_value_makers(L);
  bind_open_array(L);
  bind_open_compare(L);
  bind_open_buffer(L);
  bind_open_image(L);
  bind_open_kernel(L);
  bind_open_sequence(L);
}
