local gpu = require "gpulua"
local launch = require "spec.support.launch"
local lfs = require "lfs"
local python = require "spec.support.python"
local support = require "spec.support"

local directory = support.directory()

local function path(extension)
  return directory .. "/dé jà." .. extension
end

local function load(extension, bytes, options)
  return gpu.load(support.write(path(extension), bytes), options)
end

local function saved(extension, data, options)
  gpu.save(path(extension), data, options)
  return support.read(path(extension))
end

local function refused(kind, extension, bytes, cause, options)
  support.raises(kind, function()
    load(extension, bytes, options)
  end, "dé jà", cause)
end

local function same(expected, actual)
  assert.are.same(
    { tostring(expected.type), expected.shape },
    { tostring(actual.type), actual.shape }
  )
  assert(expected:bytes() == actual:bytes(), tostring(actual))
end

local types = { "bf16", "bool", "c64", "c128", table.unpack(launch.types) }
local matrix = gpu.array("f32", { { 1, 2.5, -0.0 }, { 1e-45, 0.1, math.huge } })

describe("array:save", function()
  it("follows the extension, and writes .npy under any other name", function()
    assert.are.equal("1,2.5,-0\n1.40129846e-45,0.100000001,inf\n", saved("CSV", matrix))
    assert.are.equal(saved("npy", matrix), saved("raw", matrix))
    assert.are.equal(matrix:bytes(), saved("bin", matrix, { format = "raw" }))
    for _, extension in ipairs { "npz", "safetensors" } do
      matrix:save(path(extension))
      same(matrix, gpu.load(path(extension)).arr_0)
      same(matrix, load("renamed", support.read(path(extension))).arr_0)
    end
    assert.are.equal(saved("npy", matrix), saved("bin", matrix))
  end)

  it("leaves files of the first release readable, whatever their names", function()
    for _, extension in ipairs { "csv", "raw", "npz", "safetensors" } do
      same(matrix, load(extension, saved("npy", matrix)))
    end
    matrix:save(path("old"):gsub("old$", "new"))
    same(matrix, gpu.load(assert(path("new"), "a second argument")))
  end)

  it("keeps the old file if the format cannot hold the data, or the disk cannot", function()
    support.write(path("safetensors"), "precious")
    for cause, data in pairs {
      ["no dtype for"] = { z = gpu.array("c128", 1) },
      ["must be UTF-8"] = { ["\xff"] = matrix },
      ["unlike '__metadata__'"] = { __metadata__ = matrix },
      ["'x' must be an array, not table"] = { x = { 1 } },
    } do
      support.raises("usage", function()
        saved("safetensors", data)
      end, cause)
    end
    assert.are.equal("precious", support.read(path("safetensors")))
    support.raises("usage", function()
      saved("npy", { x = matrix })
    end, ".npz or .safetensors")
    for _, format in ipairs { "npz", "safetensors", "csv" } do
      support.raises("usage", function()
        matrix:save("/dev/full", { format = format })
      end, "No space left")
    end
  end)
end)

describe("an archive", function()
  local arrays = { ['a/b é"\\'] = matrix, empty = gpu.array("f32", 0):reshape { 0, 3 } }
  for seed, type in ipairs(types) do
    arrays[type] = type ~= "c128" and gpu.array(type, 3):random_bits(seed) or nil
  end

  for _, case in ipairs { { "npz" }, { "npz", { compress = true } }, { "safetensors" } } do
    local extension, options = case[1], case[2]
    local name = (options and "compressed " or "") .. extension

    it("keeps every bit and name, as " .. name, function()
      local loaded = load(extension, saved(extension, arrays, options))
      for key, array in pairs(arrays) do
        same(array, loaded[key])
      end
      assert.are.equal(saved(extension, arrays, options), saved(extension, loaded, options))
      assert.are.same({}, load(extension, saved(extension, {}, options)))
      local chosen = load(extension, saved(extension, arrays, options), { names = { "u8" } })
      assert.are.same({ "u8" }, require("pl.tablex").keys(chosen))
      refused(
        "usage",
        extension,
        saved(extension, arrays),
        "no array called 'x'",
        { names = { "x" } }
      )
    end)

    it("is refused when cut short at any byte, as " .. name, function()
      local whole = saved(extension, { x = matrix }, options)
      for size = 0, #whole - 1 do
        refused("usage", extension, whole:sub(1, size), "truncated")
      end
    end)
  end

  for _, extension in ipairs { "npz", "safetensors" } do
    it("has each large array read at its first use, as " .. extension, function()
      local large = { big = gpu.array("u8", 17 << 20), one = matrix, two = matrix, three = matrix }
      gpu.save(path(extension), large)
      local loaded = gpu.load(path(extension))
      assert.are.same({ "u8", 17 << 20 }, { loaded.big.type, #loaded.big })
      assert.matches("not read yet", tostring(loaded.big))
      same(matrix, loaded.one)

      assert(lfs.link(path(extension), path("old")))
      gpu.save(path(extension), {})
      same(matrix, loaded.two)
      support.write(path("old"), "overwritten")
      os.remove(path("old"))
      support.raises("usage", function()
        return loaded.three[1]
      end, "'three'", "has changed")
    end)
  end
end)

describe("an .npz file", function()
  -- Sets a field of the first entry in the archive's directory.
  local function claiming(bytes, offset, value)
    local at = bytes:find("PK\1\2", 1, true) + offset
    return bytes:sub(1, at - 1) .. ("<I4"):pack(value) .. bytes:sub(at + 4)
  end

  it("cuts no name short", function()
    local name = ("n"):rep(65531)
    same(matrix, load("npz", saved("npz", { [name] = matrix }))[name])
    support.raises("usage", function()
      saved("npz", { [name .. "n"] = matrix })
    end, "too long")
  end)

  it("is refused if it lies", function()
    local stored, packed =
      saved("npz", { x = matrix }), saved("npz", { x = matrix }, { compress = true })
    refused("usage", "npz", claiming(stored, 16, 1), "CRC")
    refused("usage", "npz", claiming(packed, 16, 1), "CRC")
    refused("usage", "npz", claiming(stored, 24, 1 << 30), "too small for the size")
    refused("usage", "npz", claiming(packed, 24, 1 << 30), "too small for the size")
    refused("usage", "npz", claiming(packed, 24, 140), "truncated")
    refused("usage", "npz", stored:gsub("%(2, 3%)", "(2, 2)"), "more bytes than its shape")
    refused(
      "usage",
      "npz",
      saved("npz", { x = matrix, y = matrix }):gsub("y%.npy", "x.npy"),
      "two arrays"
    )
  end)
end)

describe("a .safetensors file", function()
  local function file(header, data)
    return ("<s8"):pack(header) .. (data or "")
  end

  local function tensor(name, dtype, shape, offsets)
    return ('"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s]}'):format(
      name,
      dtype,
      shape,
      offsets
    )
  end

  it("is what its specification says", function()
    local header = '{"__metadata__":{"k":"\\"é"},"b":{"data_offsets":[4,6],"dtype":"BF16","shape":[]},'
      .. '"w":{"data_offsets":[0,4],"dtype":"I32","shape":[1,1]}}'
    local bytes = file(header .. (" "):rep(-#header % 8), "\xfe\xff\xff\xff\xc0\x3f")
    local tensors, metadata = load("safetensors", bytes)
    assert.are.same(
      { 1.5, {}, -2, { k = '"é' } },
      { tensors.b[1], tensors.b.shape, tensors.w[1], metadata }
    )
    assert.are.equal(bytes, saved("safetensors", tensors, { metadata = metadata }))
  end)

  it("is refused if it lies", function()
    local first = tensor("a", "U8", 2, "0,2")
    for cause, members in pairs {
      ["shape needs 8 bytes"] = tensor("a", "F32", 2, "0,4"),
      ["overlap"] = first .. "," .. tensor("b", "U8", 3, "1,4"),
      ["too long"] = first,
      ["truncated"] = tensor("a", "U8", 1 << 40, "0," .. (1 << 40)),
      ["duplicate"] = first .. "," .. first,
      ["no list of lengths"] = tensor("a", "U8", "-2,-2", "0,4"),
      ["in order"] = tensor("a", "U8", 4, "4,0"),
      ["no type for 'F8_E4M3'"] = tensor("a", "F8_E4M3", 4, "0,4"),
      ["other than strings"] = '"__metadata__":{"k":1}',
    } do
      refused("usage", "safetensors", file("{" .. members .. "}", "1234"), cause)
    end
    refused(
      "limit",
      "safetensors",
      file("{" .. tensor("a", "F64", (1 << 62) .. ",4", "0,0") .. "}"),
      "memory"
    )
    local mixed = file("{" .. first .. "," .. tensor("b", "F8_E4M3", 2, "2,4") .. "}", "1234")
    assert.are.equal("12", load("safetensors", mixed, { names = { "a" } }).a:bytes())
  end)
end)

describe("a .npy file", function()
  it("may have the escapes that Python puts in a field's name", function()
    local bytes = saved("npy", gpu.array(gpu.record { { "0123456789", "u8" } }, 1))
    local loaded = load("npy", (bytes:gsub("0123456789", "\\ufeff\\xa0")))
    assert.are.equal("\u{feff}\u{a0}", loaded.type.fields[1].name)
    refused("usage", "npy", (bytes:gsub("0123", "\\x00")), "malformed")
  end)
end)

describe("a raw file", function()
  it("needs its type, and a size that fits", function()
    same(
      matrix,
      load("bin", "head" .. matrix:bytes(), { type = "f32", shape = { 2, 3 }, skip = 4 })
    )
    assert.are.same({ 6 }, load("raw", matrix:bytes(), { type = "f32" }).shape)
    refused("usage", "raw", "1234", "needs its type")
    refused("usage", "raw", "12345", "whole number of f32", { type = "f32" })
    refused("usage", "raw", "1234", "need 8 bytes, and it has 4", { type = "f32", shape = { 2 } })
    refused("usage", "raw", saved("npy", matrix), "format is npy", { type = "f32" })
  end)
end)

describe("CSV", function()
  it("keeps every value of every type", function()
    for seed, type in ipairs(types) do
      local array = gpu.array(type, 600):random_bits(seed):reshape { 200, 3 }
      local loaded = load("csv", saved("csv", array), { type = type })
      assert.are.same({ 0, array.shape }, { gpu.compare(loaded, array).mismatches, loaded.shape })
    end
  end)

  it("gives a record a title for each column, which no spreadsheet runs", function()
    local inner = gpu.record { { "on", "bool" } }
    local Row = gpu.record { { '=a,"b"', "i8" }, { "v", "c64", 2 }, { "in", inner } }
    local rows =
      gpu.array(Row, { { ['=a,"b"'] = -1, v = { gpu.c64(1, -2), 3 }, ["in"] = { on = true } } })
    local text = '"\'=a,""b""",v[1],v[2],in.on\n-1,1-2j,3+0j,1\n'
    assert.are.equal(text, saved("csv", rows))
    same(rows, load("csv", text, { type = Row }))
    refused(
      "usage",
      "csv",
      text:gsub("v%[1", "w[1"),
      "column 2 must have the title 'v[1]'",
      { type = Row }
    )
  end)

  it("loads as people save it", function()
    local expected = gpu.array("f64", { { 1, 2.5 }, { -3, 400 } })
    same(expected, load("csv", '\xef\xbb\xbf# a, b\r\n 1 ,"2.5"\r\n,\r\n\r\n-3,+4E2'))
    same(expected, load("csv", "a;b\r1;2.5;\r-3;400;\r", { delimiter = ";", skip = 1 }))
    same(expected, load("txt", "  1   2.5 \n-3 400\n", { format = "csv", delimiter = " " }))
    same(expected, load("csv", "1\n2.5\n-3\n400\n", { shape = { 2, 2 } }))
  end)

  it("rounds an f32 once, and no integer at all", function()
    local above_tie = "1.00000005960464477539062500001"
    assert.are.equal(0x3f800001, load("csv", above_tie, { type = "f32" }):bits(1))
    assert.are.equal(0x3f800000, gpu.array("f32", load("csv", above_tie)):bits(1))
    assert.are.equal(9007199254740993, load("csv", "9007199254740993", { type = "i64" })[1])
    refused("usage", "csv", "9007199254740993", "f64 would round")
  end)

  it("names the line, the value and the fix", function()
    refused(
      "usage",
      "csv",
      "x,y\n1,2\n",
      "line 1, column 1 has 'x', which is no f64 value; pass over"
    )
    refused("usage", "csv", "1,5;2,5\n", "'5;2', which is no f64 value; give the delimiter")
    refused("usage", "csv", "1,2\n\n,4\n", "line 3, column 1 has ''")
    refused("usage", "csv", "1,2\n#N/A,4\n", "line 2, column 1 has '#N/A'")
    refused("usage", "csv", "", "no numbers")
    for _, cell in ipairs { '"1"2', '1"2"', '"12' } do
      refused("usage", "csv", cell, "which is no f64 value")
    end
    refused("usage", "csv", "1,2\n3\n", "line 2 has 1 values")
    refused("usage", "csv", "1\n256\n", "no u8 value", { type = "u8" })
    refused("usage", "csv", "\xff\xfe1\0", "UTF-16")
  end)
end)

describe("NumPy #tools", function()
  local cases = [=[
import numpy as np, zipfile
random = np.random.default_rng(1)
def noise(dtype, *shape):
    dtype = np.dtype(dtype)
    return np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
fields = [("tag", "u1"), ("v", "<f4", (3,)), ("it's \\é", [("z", "<c16"), ("h", "<V2")], (2, 2))]
cases = {code: noise(code, 2, 3) for code in "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 ? c8 c16 V2".split()}
cases.update({
    "packed": noise(fields, 3), "aligned": noise(np.dtype(fields, align=True), 3),
    "greek λ": noise([("λ", "<i2")]), "titled": noise([(("title", "x"), "<i2")], 2),
    "swapped": noise([("a", ">i4"), ("b", [("c", ">c8", (2,))]), ("d", "<u2")], 2),
    "columns": noise(fields, 5, 4).T, "wide": noise("<c16", 2, 70000).T, "tall": noise(">u2", 5000, 3).T,
})
def leaves(a):
    if a.dtype.names:
        return [(name, a.dtype.fields[name][1], leaves(a[name])) for name in a.dtype.names]
    little = a.byteswap() if a.dtype.byteorder == ">" else a
    return a.dtype.str[1:], a.shape, little.tobytes()
]=]

  it("exchanges archives, records and CSV, bit for bit", function()
    python(directory, cases .. [[
np.savez("plain.npz", **cases)
np.savez_compressed("compressed.npz", **cases)
np.savetxt("complex.csv", [1+2j, -3.5j], delimiter=",", header="z")
np.savez("labels.npz", x=np.ones(1), label=np.array("text"))
zipfile.ZIP64_LIMIT = 100
np.savez("zip64.npz", **cases)
with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as bomb:
    bomb.writestr("x.npy", "")
    bomb.filelist[0].file_size = 1 << 60
]])
    for _, name in ipairs { "plain", "compressed", "zip64" } do
      local arrays = gpu.load(("%s/%s.npz"):format(directory, name))
      gpu.save(("%s/%s.out.npz"):format(directory, name), arrays, { compress = name == "plain" })
      assert.are.same({ "bf16", 13 + 4 * 18 }, { arrays.V2.type, arrays.packed.type.size })
      for _, code in ipairs { "f2", "f4", "f8", "i8", "u8", "c8", "c16" } do
        arrays[code]:save(("%s/%s.csv"):format(directory, code))
      end
    end
    assert.are.same(
      { 1, 2, -0.0, -3.5 },
      gpu.load(directory .. "/complex.csv", { type = "c64" }):view("f32"):totable()
    )
    assert.are.equal(1, gpu.load(directory .. "/labels.npz", { names = { "x" } }).x[1])
    refused(
      "usage",
      "npz",
      support.read(directory .. "/labels.npz"),
      "at 'label', it holds strings"
    )
    refused("limit", "npz", support.read(directory .. "/bomb.npz"), "past this machine's memory")
    python(directory, cases .. [[
for name in "plain", "compressed", "zip64":
    back = np.load(name + ".out.npz")
    assert sorted(back.files) == sorted(cases)
    for key, array in cases.items():
        assert leaves(back[key]) == leaves(array) and back[key].itemsize == array.itemsize, (name, key)
for code in "f2 f4 f8 i8 u8 c8 c16".split():
    assert np.array_equal(np.loadtxt(code + ".csv", code, delimiter=","), cases[code], equal_nan=True), code
]])
  end)
end)
