local gpu = require "gpulua"
local json = require "gpulua.json"
local python = require "spec.support.python"
local support = require "spec.support"

-- Errors straddle the bounds, and a fifth of the values are special.
local ORACLE = [[
import json, numpy as np
np.seterr(all="ignore")
rng, cases = np.random.default_rng(12), []
def spoil(x):
    special = rng.choice([0, -0.0, np.nan, np.inf, -np.inf, 1e-40, 1e-310], len(x))
    return np.where(rng.random(len(x)) < 0.2, special, x)
pairs = [(t, t) for t in "f2 f4 f8 c8 c16 i1 u2 i4".split()] + [("f4", "f8"), ("c8", "c16")]
for index, (narrow, wide) in enumerate(pairs * 6):
    n, is_special = 300, index % 3 == 0 and narrow[0] in "fc"
    atol, rtol = (float(rng.choice([0, 1, 10 ** rng.uniform(-4, 0)])) for _ in "ar")
    def part():
        e = rng.normal(size=n) * 10 ** rng.uniform(-3, 2, n)
        e = spoil(e) if is_special else e
        a = e + (atol + rtol * abs(e) + 1e-5) * rng.choice([0, 1, -1, 0.7, 1.3, -0.999], n)
        return (spoil(np.where(np.isfinite(e), a, e)) if is_special else a), e
    a, e = part()
    if narrow[0] == "c":
        a, e = a.astype(complex), e.astype(complex)
        a.imag, e.imag = part()
    a, e = a.astype(narrow), e.astype(wide)
    np.save(f"a{index}", a), np.save(f"e{index}", e)
    a, e = (x.astype(complex if narrow[0] == "c" else float) for x in (a, e))
    far = ~np.isclose(a, e, rtol=rtol, atol=atol, equal_nan=True)
    # Before NumPy 2, isclose makes a NaN of a complex infinity.
    if narrow[0] == "c":
        far = np.where(np.isinf(a) | np.isinf(e), (a != e) & ~(np.isnan(a) & np.isnan(e)), far)
    case = dict(absolute=atol, relative=rtol, outliers=int(far.sum()))
    case.update(nans=int(np.isnan(e).sum()), infinities=int(np.isinf(e).sum()))
    if far.any():
        case["first"] = int(far.argmax()) + 1
    if not is_special:
        error = abs(a - e)
        case["largest"] = [repr(float(x.max())) for x in (error, (error / abs(e))[error > 0], ) if len(x)]
    cases.append(case)
print(json.dumps(cases))
]]

local function within(actual, expected, tolerance, nan)
  local options = { tolerance = tolerance, nan = nan }
  return gpu.compare(gpu.array("f32", actual), gpu.array("f32", expected), options).within_tolerance
end

describe("an absolute and relative tolerance", function()
  it("finds the outliers that numpy.isclose does #tools", function()
    local directory, mixed = support.directory(), 0
    for index, case in ipairs(json.decode(python(directory, ORACLE))) do
      local actual = gpu.load(("%s/a%d.npy"):format(directory, index - 1))
      local expected = gpu.load(("%s/e%d.npy"):format(directory, index - 1))
      local tolerance = { absolute = case.absolute, relative = case.relative }
      local found = gpu.compare(actual, expected, { tolerance = tolerance })
      assert.are.same(
        { case.outliers, case.outliers == 0, case.first },
        { found.outliers, found.within_tolerance, found.first_outlier },
        index
      )
      assert.are.same(
        { case.nans, case.infinities },
        { require("gpulua.core").count_nonfinite(expected) }
      )
      for at, digits in ipairs(case.largest or {}) do
        local wanted, largest =
          tonumber(digits), at == 1 and found.max_absolute or found.max_relative
        assert.is_true(
          wanted and math.abs(largest - wanted) <= wanted * 1e-15
            or largest == math.huge and digits == "inf",
          index
        )
      end
      mixed = mixed + (case.outliers > 0 and case.outliers < #actual and 1 or 0)
    end
    assert.is_true(mixed > 40)
  end)

  it("includes its bound, and scales by the expected value only", function()
    assert.is_true(within({ 6 }, { 4 }, { absolute = 1, relative = 0.25 }))
    assert.is_false(within({ 4 }, { 2 }, { relative = 0.5 }))
    assert.is_true(within({ 2 }, { 4 }, { relative = 0.5 }))
  end)

  it("must hold together with the other bounds", function()
    assert.is_true(within({ 1e-9 }, { 0 }, { absolute = 1e-6 }))
    assert.is_false(within({ 1e-9 }, { 0 }, { absolute = 1e-6, ulp = 4 }))
    assert.is_false(within({ 1 + 2 ^ -23 }, { 1 }, { absolute = 1e-9, ulp = 4 }))
    assert.is_nil(within({ 1 }, { 1 }))
  end)

  it("passes no change of NaN or infinity, however wide it is", function()
    local any = { absolute = math.huge, relative = math.huge }
    assert.is_true(within({ 0 / 0, math.huge, 1 }, { -(0 / 0), math.huge, 0 }, any))
    assert.is_false(within({ 0 / 0 }, { -(0 / 0) }, any, "bits"))
    assert.is_false(within({ 0 / 0 }, { 1 }, any))
    assert.is_false(within({ 1 }, { math.huge }, any))
  end)

  it("judges each number of a record, and counts the record once", function()
    local type = gpu.record { { "id", "i32" }, { "at", "f32", 2 } }
    local expected =
      gpu.array(type, { { id = 1, at = { 1, 2 } }, { id = 2, at = { 0 / 0, 0 / 0 } } })
    local actual = gpu.array(type, { { id = 1, at = { 1, 2.5 } }, { id = 4, at = { 0 / 0, 1 } } })
    local found = gpu.compare(actual, expected, { tolerance = { absolute = 0.5 } })
    assert.are.same({ 2, 1, 2 }, { found.mismatches, found.outliers, found.first_outlier })
    assert.are.same({ 1, 0 }, { require("gpulua.core").count_nonfinite(expected) })
  end)

  it("names a bound that is wrong", function()
    for fragment, tolerance in pairs {
      absolute = { absolut = 1 },
      ["at least 0"] = { relative = -1 },
      ["needs a bound"] = {},
    } do
      support.raises("usage", function()
        within({ 1 }, { 1 }, tolerance)
      end, fragment)
    end
  end)
end)
