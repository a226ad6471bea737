// Telling whether data is the same, and how far apart it is if not.
#include "bind/launch/launch.h"

#include "base/digest.h"
#include "data/closeness.h"
#include "data/compare.h"

static double read_bound(lua_State *L, int index, const char *key) {
  return bind_field(L, index, key) ? bind_check_number(L, lua_gettop(L), key) : 0;
}

static int core_compare(lua_State *L) {
  static const char *const modes[] = {"equal", "bits", NULL};
  lua_settop(L, 4);
  bool nan_bits = !lua_isnil(L, 3) && bind_check_choice(L, 3, "nan", modes) == 1;
  bool has_allowance = lua_istable(L, 4);
  Allowance allowance = {has_allowance ? read_bound(L, 4, "absolute") : 0,
                         has_allowance ? read_bound(L, 4, "relative") : 0, nan_bits};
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
  Closeness closeness = closeness_of(actual, expected, allowance);
  bind_set_number(L, "max_absolute", closeness.max_absolute);
  bind_set_number(L, "max_relative", closeness.max_relative);
  if (has_allowance)
    bind_set_integer(L, "outliers", (lua_Integer)closeness.outliers);
  if (has_allowance && closeness.outliers > 0)
    bind_set_integer(L, "first_outlier", (lua_Integer)closeness.first_outlier + 1);
  return 1;
}

static int count_nonfinite(lua_State *L) {
  Nonfinite found = nonfinite_in(bind_check(L, 1, &array_type, "the array"));
  lua_pushinteger(L, (lua_Integer)found.nans);
  lua_pushinteger(L, (lua_Integer)found.infinities);
  return 2;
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
  static const luaL_Reg internals[] = {{"compare", core_compare},
                                       {"count_nonfinite", count_nonfinite},
                                       {"digest", core_digest},
                                       {0}};
  bind_add_internals(L, internals);
}
