local gpu = require "gpulua"
local launch = require "spec.support.launch"
local lfs = require "lfs"
local python = require "spec.support.python"
local support = require "spec.support"

local function npy(dictionary, data)
  return "\x93NUMPY\1\0" .. string.pack("<s2", dictionary .. "\n") .. (data or "")
end

local function with_dtype(dtype, shape, data)
  return npy(("{'descr': %s, 'fortran_order': False, 'shape': %s, }"):format(dtype, shape), data)
end

local directory = support.directory()

local function load(bytes)
  return gpu.load(support.write(directory .. "/dé jà.npy", bytes))
end

local function refused(kind, bytes, cause)
  support.raises(kind, function()
    load(bytes)
  end, "dé jà.npy", cause)
end

describe("a .npy file", function()
  it("loads however its header is spelt", function()
    local array = load(
      npy('{"shape":(2L,\n3L),"fortran_order":True,"descr":">u2"}', "\0\1\0\4\0\2\0\5\0\3\0\6")
    )
    assert.are.same({ "u16", { 2, 3 } }, { array.type, array.shape })
    assert.are.same({ 1, 2, 3, 4, 5, 6 }, array:totable())
  end)

  it("is refused when cut short at any byte", function()
    local whole = with_dtype("'<f4'", "(2,)", "12345678")
    assert.are.equal(2, #load(whole))
    for size = 0, #whole - 1 do
      refused("usage", whole:sub(1, size), "truncated")
    end
    refused("usage", with_dtype("'<f8'", "(1000000000000,)"), "truncated")
  end)

  it("names what it cannot hold", function()
    refused("usage", with_dtype("'<c32'", "(1,)"), "extended-precision floats of dtype '<c32'")
    refused("usage", with_dtype("'|O'", "(1,)"), "Python objects")
    refused("usage", with_dtype("[('a', '<U4')]", "(1,)"), "strings")
    refused("limit", with_dtype(("[('a', "):rep(5000), "(1,)"), "nested")
    refused("usage", with_dtype("'<f4'", "(-1,)"), "malformed")
    refused("limit", with_dtype("'<f4'", "(4294967296, 4294967296)"), "memory")
    refused("limit", with_dtype("'<f4'", "(" .. ("1,"):rep(33) .. ")"), "dimensions")
    refused("usage", "1, 2, 3\n", "not a .npy file")
    refused("usage", "\x93NUMPY\4\0\0\0\0\0", "version 4.0")
    for _, path in ipairs { directory, "/dev/zero" } do
      support.raises("usage", function()
        gpu.load(path)
      end, "not a regular file")
    end
  end)

  it("gives an array or an error when damaged", function()
    local whole = with_dtype("'<i2'", "(2, 3)", ("x"):rep(12))
    math.randomseed(1)
    for _ = 1, 300 do
      local at = math.random(#whole)
      local ok, result =
        pcall(load, whole:sub(1, at - 1) .. string.char(math.random(0, 255)) .. whole:sub(at + 1))
      assert.is_true(ok and #result:bytes() <= 12 or result.kind == "usage", tostring(result))
    end
  end)

  it("is saved through a link, with the permissions that it had", function()
    local place = support.directory { real = "old" }
    assert(lfs.link(place .. "/real", place .. "/link", true))
    support.execute { "chmod", "640", place .. "/real" }
    gpu.array("i8", { 5 }):save(place .. "/link")
    assert.are.equal(5, gpu.load(place .. "/real")[1])
    assert.are.equal("rw-r-----", lfs.attributes(place .. "/real", "permissions"))
  end)

  it("survives a save that fails", function()
    local place = support.directory { ["a.npy"] = "precious" }
    local save = 'require("gpulua").array("u8", 1 << 20):save("a.npy")'
    local limited = 'trap "" XFSZ; ulimit -f 8; exec "$0" -e "$1"'
    local result = support.execute(
      { "sh", "-c", limited, support.executable, save },
      { cwd = place }
    )
    assert.matches("cannot save a.npy: File too large", result.stderr)
    assert.are.equal("precious", support.read(place .. "/a.npy"))
    assert.are.same({ place .. "/a.npy" }, require("pl.dir").getallfiles(place))
  end)
end)

describe("NumPy #tools", function()
  local cases = [=[
import itertools, numpy as np
def cases():
    random = np.random.default_rng(1)
    dtypes = "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8 b1 c8 c16".split()
    small = itertools.product(dtypes, "<>", "CF", [(), (0, 3), (5,), (3, 4), (2, 3, 4, 5)])
    tiled = [("u2", "<", "F", shape) for shape in [(4200, 70), (3, 100000), (70, 61, 67)]]
    for number, (code, ends, order, shape) in enumerate([*small, *tiled]):
        raw = random.bytes(int(np.prod(shape)) * int(code[1:]))
        plain = np.frombuffer(raw, "<" + code).reshape(shape)
        stored = plain.byteswap().view(">" + code) if ends == ">" else plain
        yield number, plain, stored.copy(order=order)
]=]

  it("round-trips every dtype, version, byte order and memory order, bit for bit", function()
    local listing = python(directory, cases .. [[
for number, plain, stored in cases():
    with open(f"{number}.npy", "wb") as file:
        np.lib.format.write_array(file, stored, version=(number % 3 + 1, 0))
    print(number)
]])
    local types, count = {}, 0
    for number in listing:gmatch("%d+") do
      local array <close> = gpu.load(("%s/%s.npy"):format(directory, number))
      array:save(("%s/%s.out.npy"):format(directory, number))
      types[array.type], count = true, count + 1
    end
    assert.are.equal(#launch.types + 3, require("pl.tablex").size(types))
    local same = python(directory, cases .. [[
def same(a, b):
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
print(sum(same(np.load(f"{number}.out.npy"), plain) for number, plain, _ in cases()))
]])
    assert.are.equal(count, tonumber(same))
  end)
end)
