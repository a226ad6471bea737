local core = require "gpulua.core"
local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

local function usage(action, ...)
  support.raises("usage", action, ...)
end

describe("an array", function()
  it("holds zeros or a list, in every type", function()
    for _, type in ipairs(launch.types) do
      assert.are.same({ 0, 0 }, gpu.array(type, 2):totable())
      local array = gpu.array(type, { 1, 2, 3 })
      array[2] = 7
      assert.are.same({ type, 3, { 3 } }, { array.type, #array, array.shape })
      assert.are.same({ 1, 7, 3 }, { array[1], array[2], array[3], array[4], array[0] })
      assert.are.equal(type:match("^f") and "float" or "integer", math.type(array[1]))
      assert.are.same({}, gpu.array(type, {}):totable())
    end
  end)

  it("takes its shape from nested lists", function()
    local array = gpu.array("i32", { { 1, 2, 3 }, { 4, 5, 6 } })
    assert.are.same({ 2, 3 }, array.shape)
    assert.are.same({ 1, 2, 3, 4, 5, 6 }, array:totable())
    assert.are.same({ 3, 1, 2 }, array:reshape({ 3, 1, 2 }).shape)
    assert.are.equal("array i32[2, 3] { 1, 2, 3, 4, 5, 6 }", tostring(array))
    usage(function()
      array:reshape { 4, 2 }
    end, "6 elements, not 8")
  end)

  it("refuses tables that are not regular lists of numbers", function()
    for cause, data in pairs {
      ["must be alike"] = { { 1, 2 }, { 3 } },
      ["no other keys"] = { 1, 2, n = 2 },
      ["no gaps"] = { 1, nil, 3 },
      ["element 2 must be a number"] = { 1, "2" },
      ["not i32"] = { gpu.i32(1) },
    } do
      usage(function()
        gpu.array("f32", data)
      end, cause)
    end
    local cycle = {}
    cycle[1] = cycle
    support.raises("limit", function()
      gpu.array("f32", cycle)
    end, "nested")
  end)

  it("holds each integer type's whole range and nothing past it", function()
    for type, bounds in pairs {
      i8 = { -128, 127 },
      u8 = { 0, 255 },
      i16 = { -32768, 32767 },
      u16 = { 0, 65535 },
      i32 = { -1 << 31, (1 << 31) - 1 },
      u32 = { 0, (1 << 32) - 1 },
    } do
      assert.are.same(bounds, gpu.array(type, bounds):totable())
      for _, outside in ipairs { bounds[1] - 1, bounds[2] + 1, 0.5, 0 / 0, math.huge } do
        usage(function()
          gpu.array(type, { 0, outside })
        end, "element 2", ("from %d to %d"):format(bounds[1], bounds[2]))
      end
    end
    local wide = { math.mininteger, math.maxinteger }
    assert.are.same(wide, gpu.array("i64", wide):totable())
    usage(function()
      gpu.i64(2.0 ^ 63)
    end, "i64")
  end)

  it("keeps a large u64 as the bits of a Lua integer", function()
    local array = gpu.array("u64", { 0xffffffffffffffff, 2.0 ^ 63 })
    assert.are.same({ -1, math.mininteger }, array:totable())
    assert.matches("18446744073709551615", tostring(array))
    assert.are.same({ 2.0 ^ 64, 2.0 ^ 63 }, gpu.array("f64", array):totable())
    usage(function()
      gpu.array("i64", array)
    end, "element 1", "18446744073709551615")
  end)

  it("rounds once", function()
    -- Each is just over a tie, and would land on it if it were first rounded to a wider type.
    assert.are.equal(0x3c01, gpu.array("f16", { 1 + 2 ^ -11 + 2 ^ -40 }):bits(1))
    assert.are.equal(0x5d800001, gpu.array("f32", { (1 << 60) + (1 << 36) + 1 }):bits(1))
    assert.are.equal(0x3c00, gpu.array("f16", { 1 + 2 ^ -11 }):bits(1))
  end)

  it("keeps every bit through from_bits, bytes, copies and views", function()
    local patterns = { 0x7f800001, 0x80000000, 0x00000001, 0xffc12345 }
    local array = gpu.from_bits("f32", patterns)
    assert.are.equal(string.pack("<I4I4I4I4", table.unpack(patterns)), array:bytes())
    for _, same in ipairs { array, gpu.array("f32", array), gpu.from_bytes("f32", array:bytes()) } do
      assert.are.same(patterns, same:view("u32"):totable())
      assert.are.equal(patterns[1], same:bits(1))
    end
    usage(function()
      gpu.from_bits("f16", { 0x10000 })
    end, "65535")
    usage(function()
      gpu.from_bytes("f32", "12345")
    end, "5 bytes")
  end)

  it("converts every f16 to f64 and back", function()
    local halves = gpu.array("u16", 65536):range():view("f16")
    assert.are.equal(0, gpu.compare(gpu.array("f16", gpu.array("f64", halves)), halves).mismatches)
  end)

  it("shares its elements with slices, which outlive it", function()
    local array = gpu.array("i16", { 1, 2, 3, 4, 5 })
    local middle = array:slice(2, 4)
    middle:slice(2):fill(9)
    assert.are.same({ 1, 2, 9, 9, 5 }, array:totable())
    array:slice(2):write(array:slice(1, 4))
    assert.are.equal(0, #array:slice(6))
    array:close()
    assert.are.same({ 1, 2, 9 }, middle:totable())
    usage(function()
      middle:slice(2, 4)
    end, "last")
    usage(function()
      middle[4] = 1
    end, "from 1 to 3")
    support.raises("closed", function()
      return array[1]
    end)
  end)

  it("is left as it was by a write that fails", function()
    local array = gpu.array("u8", { 1, 2 })
    usage(function()
      array:write { 3, 256 }
    end, "element 2")
    usage(function()
      array:write { 3 }
    end, "2 elements, not 1")
    assert.are.same({ 1, 2 }, array:totable())
  end)

  it("refuses a size that the machine cannot hold", function()
    for _, count in ipairs { 1 << 45, math.maxinteger } do
      support.raises("limit", function()
        gpu.array("f64", count)
      end)
    end
  end)

  it("is collected soon enough when large", function()
    local alive = setmetatable({}, { __mode = "k" })
    for _ = 1, 40 do
      alive[gpu.array("u8", 32 << 20)] = true
    end
    assert.is_true(require("pl.tablex").size(alive) < 10)
  end)

  it("has the digest of its bytes", function()
    local abc = "bddd813c634239723171ef3fee98579b94964e3bb1cb3e427262c8c068d52319"
    assert.are.equal(abc, core.digest("abc"))
    assert.are.equal(abc, core.digest(gpu.from_bytes("u8", "xabc"):slice(2)))
  end)
end)

describe("a generated array", function()
  it("counts from a start by a step", function()
    assert.are.same({ 0, 1, 2 }, gpu.array("f32", 3):range():totable())
    assert.are.same({ 1, 0.75, 0.5 }, gpu.array("f16", 3):range(1, -0.25):totable())
    assert.are.same({ 200, 100, 0 }, gpu.array("u8", 3):range(200, -100):totable())
    local large = 1 << 62
    assert.are.same({ large, large + 1 }, gpu.array("i64", 2):range(large):totable())
    usage(function()
      gpu.array("u8", 257):range()
    end, "u8")
  end)

  -- The first outputs of SplitMix64 from the state 0.
  local stream = { 0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4, 0x06c45d188009454f }

  it("draws from SplitMix64, as documented", function()
    assert.are.same(stream, gpu.array("f64", 3):random_bits(0):view("u64"):totable())
    assert.are.same(stream, gpu.array("u64", 3):random(0):totable())
    assert.are.same({ 0xaf, 0xf4, 0x4f }, gpu.array("u8", 3):random_bits(0):totable())
    assert.are.same({ 10 + 4 }, gpu.array("i32", 1):random(0, 10, 15):totable())
    local fraction = (stream[1] >> 11) * 2.0 ^ -53
    assert.are.equal(fraction, gpu.array("f64", 1):random(0)[1])
    local scaled = gpu.f32(-2 * (1 - fraction) + 5 * fraction).value
    assert.are.equal(scaled, gpu.array("f32", 1):random(0, -2, 5)[1])
  end)

  it("reaches its bounds and stays within them", function()
    local function extremes(array)
      local values = array:totable()
      table.sort(values)
      return { values[1], values[#values] }
    end
    assert.are.same({ -3, 2 }, extremes(gpu.array("i8", 500):random(1, -3, 2)))
    assert.are.same({ 1, 1 + 2 ^ -10 }, extremes(gpu.array("f16", 500):random(1, 1, 1 + 2 ^ -9)))
    usage(function()
      gpu.array("f16", 1):random(1, 1, 1.0001)
    end, "less than high")
  end)
end)
