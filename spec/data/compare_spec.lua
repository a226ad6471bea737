local gpu = require "gpulua"
local support = require "spec.support"

local function compare(actual, expected, options)
  return gpu.compare(gpu.from_bits("f32", actual), gpu.from_bits("f32", expected), options)
end

describe("gpu.compare", function()
  it("measures distances in ULP, across binades and zero", function()
    assert.are.same({
      count = 4,
      mismatches = 3,
      max_ulp = 5,
      mean_ulp = 2,
      worst = 3,
      nan_changes = 0,
      infinity_changes = 0,
      subnormal_changes = 0,
      zero_sign_changes = 1,
      max_absolute = 5 * 2 ^ -24,
      max_relative = 5 / 3,
    }, compare({ 1, 0x3f7fffff, 0x80000002, 0x80000000 }, { 1, 0x3f800002, 3, 0 }))
  end)

  it("has no worst element without a mismatch", function()
    for _, bits in ipairs { {}, { 1, 2 } } do
      local result = compare(bits, bits)
      assert.are.same({ 0, 0, 0 }, { result.mismatches, result.max_ulp, result.mean_ulp })
      assert.is_nil(result.worst)
    end
  end)

  it("counts changes of class, and leaves infinite errors out of the mean", function()
    local result = compare({ 0, 0x7fc00000, 0x7f800000 }, { 4, 0x3f800000, 0x7f7fffff })
    assert.are.same(
      { 1, 1, 1 },
      { result.subnormal_changes, result.nan_changes, result.infinity_changes }
    )
    assert.are.same({ math.huge, 4, 2 }, { result.max_ulp, result.mean_ulp, result.worst })
  end)

  it("takes any NaN for any other, unless told to compare bits", function()
    assert.are.equal(0, compare({ 0x7fc00000 }, { 0xffc00001 }).mismatches)
    local strict = compare({ 0x7fc00000, 0x7fc00002 }, { 0xffc00001, 0x7fc00002 }, { nan = "bits" })
    assert.are.same({ 1, math.huge }, { strict.mismatches, strict.max_ulp })
  end)

  it("gives fractions of an ULP against f64", function()
    local exact = gpu.array("f64", { 1 + 2 ^ -25, 1 + 3 * 2 ^ -25, 2 ^ -151, 1e300, 0 / 0 })
    local result = gpu.compare(gpu.array("f32", { 1, 1, 0, math.huge, 0 / 0 }), exact)
    assert.are.same({ 1, 2, 0.75 }, { result.mismatches, result.worst, result.max_ulp })
    assert.are.equal((0.25 + 0.75 + 0.25) / 5, result.mean_ulp)
  end)

  it("subtracts integers without overflow", function()
    local least, most = gpu.array("i64", { math.mininteger }), gpu.array("i64", { math.maxinteger })
    assert.are.equal(2.0 ^ 64, gpu.compare(least, most).max_ulp)
    assert.are.equal(1, gpu.compare(least:view("u64"), most:view("u64")).max_ulp)
  end)

  it("refuses unlike arrays", function()
    for cause, other in pairs { ["not i32"] = gpu.array("i32", 2), ["not 3"] = gpu.array("f32", 3) } do
      support.raises("usage", function()
        gpu.compare(gpu.array("f32", 2), other)
      end, cause)
    end
  end)
end)
