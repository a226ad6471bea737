// Telling whether data is the same: gpu.compare and core.digest.
#include "bind/launch/launch.h"

#include "base/digest.h"
#include "data/compare.h"

static bool check_nan_bits(lua_State *L, int index) {
  static const char *const keys[] = {"nan", NULL};
  static const char *const modes[] = {"equal", "bits", NULL};
  if (lua_isnoneornil(L, index))
    return false;
  bind_check_keys(L, index, "the options", keys);
  return bind_field(L, index, "nan") && bind_check_choice(L, lua_gettop(L), "nan", modes) == 1;
}

static int gpu_compare(lua_State *L) {
  lua_settop(L, 3);
  bool nan_bits = check_nan_bits(L, 3);
  const Array *actual = bind_check(L, 1, &array_type, "actual");
  const Array *expected = bind_check(L, 2, &array_type, "expected");
  Comparison result;
  Error error = {0};
  if (!compare_arrays(actual, expected, nan_bits, &result, &error))
    bind_raise(L, &error);
  lua_newtable(L);
  bind_set_integer(L, "count", (lua_Integer)result.count);
  bind_set_integer(L, "mismatches", (lua_Integer)result.mismatches);
  bind_set_number(L, "max_ulp", result.max_ulp);
  bind_set_number(L, "mean_ulp", result.mean_ulp);
  if (result.mismatches > 0)
    bind_set_integer(L, "worst", (lua_Integer)result.worst + 1);
  bind_set_integer(L, "nan_changes", (lua_Integer)result.nan_changes);
  bind_set_integer(L, "infinity_changes", (lua_Integer)result.infinity_changes);
  bind_set_integer(L, "subnormal_changes", (lua_Integer)result.subnormal_changes);
  bind_set_integer(L, "zero_sign_changes", (lua_Integer)result.zero_sign_changes);
  return 1;
}

static int core_digest(lua_State *L) {
  const Array *array = bind_test(L, 1, &array_type);
  size_t size = array ? layout_bytes(&array->layout) : 0;
  const char *bytes = array ? array->data : bind_check_bytes(L, 1, "the data", &size);
  Digest digest = digest_of(bytes, size);
  DigestHex hex = digest_hex(&digest);
  lua_pushstring(L, hex.string);
  return 1;
}

void bind_open_compare(lua_State *L) {
  lua_pushcfunction(L, gpu_compare);
  lua_setfield(L, -2, "compare");
  bind_add_internals(L, (const luaL_Reg[]){{"digest", core_digest}, {0}});
}
