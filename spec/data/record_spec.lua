local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local launch = require "spec.support.launch"
local support = require "spec.support"

local Item = gpu.record { { "tag", "u8" }, { "v", "f32", 3 } }
local Packed = gpu.record { { "tag", "u8" }, { "v", "f32", 3 }, packed = true }

local function items()
  return gpu.array(Item, { { tag = 1, v = { 1, 2, 3 } }, { tag = 2 } })
end

local function usage(action, ...)
  support.raises("usage", action, ...)
end

-- Random structs, each with checks that fail to compile unless the record has its layout.
local function layout_checks(backend, count)
  local names = { i8 = "char", u16 = "short", f32 = "float", i64 = "long", f64 = "double" }
  local types = { "i8", "u16", "f32", "i64", "f64" }
  local widths = backend == "opencl" and { 2, 3, 4, 8, 16 } or { 2, 3, 4 }
  local records, lines = {}, {}
  math.randomseed(1)
  for number = 1, count do
    local definition, members = { backend = backend }, {}
    for index = 1, math.random(5) do
      local inner = number > 1 and math.random(6) == 1 and math.random(number - 1)
      local type = types[math.random(#types)]
      local field =
        { "f" .. index, inner and records[inner] or type, ({ 1, 2, 3 })[math.random(8)] }
      field.lanes = not inner and math.random(3) == 1 and widths[math.random(#widths)] or nil
      field.align = math.random(12) == 1 and 16 or nil
      definition[index], members[index] =
        field,
        ("%s%s %s%s%s;"):format(
          inner and "S" .. inner or names[type],
          field.lanes or "",
          field[1],
          field[3] and "[" .. field[3] .. "]" or "",
          field.align and " __attribute__((aligned(16)))" or ""
        )
      definition.packed = (index == 1 and number % 5 == 0 or definition.packed)
        and not field.lanes
        and not inner
    end
    local record = gpu.record(definition)
    records[number] = record
    local tests =
      { ("sizeof(S) == %d && __alignof__(S) == %d"):format(record.size, record.alignment) }
    for _, field in ipairs(record.fields) do
      tests[#tests + 1] = ("OFFSET(S, %s) == %d"):format(field.name, field.offset)
    end
    lines[number] = ("typedef struct %s { %s } S; typedef char is_S[%s ? 1 : -1];")
      :format(
        definition.packed and "__attribute__((packed))" or "",
        table.concat(members, " "),
        table.concat(tests, " && ")
      )
      :gsub("S%f[%W]", "S" .. number)
  end
  local offset = backend == "cuda" and "((size_t)__INTADDR__(&((T *)0)->f))"
    or "__builtin_offsetof(T, f)"
  return "#define OFFSET(T, f) " .. offset .. "\n" .. table.concat(lines, "\n") .. "\n"
end

describe("a record", function()
  for backend, other in pairs { opencl = "hip", hip = "cuda", cuda = "hip" } do
    local compiler = compilers[backend]
    it("is laid out as the compiler lays out its struct " .. compiler.tag, function()
      local function build(checks)
        return compiler.context():program(checks .. compiler.kernel .. " {}"):build()
      end
      assert.are.equal(1, #build(layout_checks(backend, 60)):symbols())
      local wrong = gpu.record {
        { "a", "u8" },
        { "b", "f64", lanes = backend == "opencl" and 3 or 4 },
        backend = other,
      }
      support.raises("compile", function()
        local vector = backend == "opencl" and "double3" or "double4"
        build(
          ("struct S { char a; %s b; }; typedef char is[sizeof(struct S) == %d ? 1 : -1];\n"):format(
            vector,
            wrong.size
          )
        )
      end)
    end)
  end

  it("names what is wrong with its declaration", function()
    for cause, definition in pairs {
      ["at least one field"] = {},
      ["two fields are called 'a'"] = { { "a", "u8" }, { "a", "u8" } },
      ["field 2: its type must be one of"] = { { "a", "u8" }, { "b", "float" } },
      ["did you mean 'lanes'"] = { { "a", "u8", lane = 2 } },
      ["add backend"] = { { "a", "f32", lanes = 3 } },
      ["cuda has no vector of 8"] = { { "a", "f32", lanes = 8 }, backend = "cuda" },
      ["those before it take 4"] = { { "a", "f32" }, { "b", "u8", offset = 2 } },
      ["more than the record's 4"] = { { "a", "f32", 2 }, size = 4 },
      ["power of two"] = { { "a", "u8" }, align = 3 },
      ["control characters"] = { { "a\n", "u8" } },
    } do
      usage(function()
        gpu.record(definition)
      end, cause)
    end
    support.raises("limit", function()
      gpu.record { { "a", "f64", { math.maxinteger, math.maxinteger } } }
    end)
    support.raises("limit", function()
      local inner = Item
      for _ = 1, 16 do
        inner = gpu.record { { "a", inner } }
      end
    end, "16 deep")
  end)
end)

describe("an array of records", function()
  it("is read and written by the names of its fields", function()
    local a = items()
    assert.are.equal(("<Bxxxfff"):rep(2):pack(1, 1, 2, 3, 2, 0, 0, 0), a:bytes())
    a[2].tag, a[2].v[3] = 9, 0.5
    a[1].v = a[2].v
    assert.are.same({ { tag = 1, v = { 0, 0, 0.5 } }, { tag = 9, v = { 0, 0, 0.5 } } }, a:totable())
    a[1] = a[2]
    a[2] = { v = { 4, 5, 6 } }
    assert.are.equal("{ tag = 9, v = { 0, 0, 0.5 } }", tostring(a[1]))
    assert.are.same({ 9, 0 }, a:field("tag"):totable())
    assert.are.same({ 2, 3 }, a:field("v").shape)
    assert.are.equal(8, a:set_field("tag", { 7, 8 })[2].tag)
    assert.are.same({ tag = 3, v = { 0, 0, 0 } }, a:fill({ tag = 3 }):totable()[2])
    assert.is_true(a.type == Item and a:view("u8"):view(Item).type == Item and Item ~= Packed)
  end)

  it("nests, and outlives its record and its array", function()
    local Outer = gpu.record { { "on", "bool" }, { "items", Item, { 2, 1 } }, { "z", "c64" } }
    local a = gpu.array(Outer, { { {}, { items = { {}, { tag = 5 } }, z = gpu.c64(1, 2) } } })
    assert.are.same({ 1, 2 }, a.shape)
    local place, names = a[2], {}
    Outer:close()
    a:close()
    collectgarbage()
    for name in pairs(place) do
      names[#names + 1] = name
    end
    assert.are.same({ "on", "items", "z" }, names)
    assert.are.same({ false, 5, { 1, 2 } }, { place.on, place.items[2].tag, place.z.value })
  end)

  it("is left as it was by a value that does not fit", function()
    local a = items()
    for cause, value in pairs {
      ["no field 'tga'"] = { tga = 1 },
      ["field 'tag' of an element must be an integer from 0 to 255"] = {
        tag = 256,
        v = { 7, 7, 7 },
      },
      ["field 'v' of an element must have 3 elements, not 2"] = { v = { 7, 7 } },
      ["element 3 of field 'v'"] = { v = { 7, 7, "7" } },
      ["a table of fields, not number"] = 1,
      ["must hold record("] = gpu.array(Packed, 1)[1],
    } do
      usage(function()
        a[1] = value
      end, cause)
    end
    assert.are.equal(items():bytes(), a:bytes())
    for _, method in ipairs { "bits", "random", "random_bits", "range" } do
      usage(function()
        a[method](a, 1)
      end, "records have no")
    end
  end)

  it("is refused if few but large records would pass the machine's memory", function()
    support.raises("limit", function()
      gpu.array(gpu.record { { "v", "u8", 1 << 20 } }, 1 << 21)
    end, "more than this machine's")
  end)

  it("takes a field from a view of itself", function()
    local bytes = gpu.array("u8", 8):range()
    local records = bytes:view(gpu.record { { "x", "u8" }, { "y", "u8" } })
    assert.are.same({ 0, 1, 2, 3 }, records:set_field("y", bytes:slice(1, 4)):field("y"):totable())
  end)

  it("converts by name, and compares field by field", function()
    local Other = gpu.record { { "v", "f64", 3 }, { "tag", "i32" } }
    assert.are.same(items():totable(), gpu.array(Other, gpu.array(Packed, items())):totable())
    usage(function()
      gpu.array(gpu.record { { "tag", "u8" } }, items())
    end, "no field 'v'")
    local changed = items()
    changed:view("u8")[2] = 0xff
    assert.are.equal(0, gpu.compare(changed, items()).mismatches)
    changed[2].v = { -0.0, 2 ^ -148, 0 }
    local result = gpu.compare(changed, items())
    assert.are.same(
      { 1, 2, 2, 1 },
      { result.mismatches, result.worst, result.max_ulp, result.zero_sign_changes }
    )
  end)
end)

describe("a buffer of records", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)
  local source = [[
    #include <gpulua.h>
    typedef struct { unsigned char tag; float v[3]; } Item;
    GPU_KERNEL void add(GPU_GLOBAL Item *items, Item more) {
      items[gpu_global_id(0)].tag += more.tag;
      items[gpu_global_id(0)].v[2] += more.v[0];
    }]]
  local more = gpu.struct(items():slice(1, 1))

  spec("is the kernel's array of structs, if the sizes agree #opencl", function(ctx)
    local add = ctx:program(source):build():kernel("add")
    local buffer = ctx:buffer(Item, { { tag = 7, v = { 1, 2, 3 } }, { tag = 8 }, {} })
    buffer:slice(3):fill { tag = 4, v = { 0, 0, 9 } }
    add:launch({ global = 3 }, buffer, more)
    local result = buffer:read()
    assert.are.same({ 8, 9, 5 }, result:field("tag"):totable())
    assert.are.same({ 4, 1, 10 }, { result[1].v[3], result[2].v[3], result[3].v[3] })
    assert.are.equal(("\0"):rep(48), buffer:fill(0):read():bytes())
    usage(function()
      add:launch({ global = 1 }, ctx:buffer(Packed, 2), more)
    end, "argument 1", "structs of 16 bytes", "13 bytes")
  end)

  spec("does not pass for numbers", function(ctx, kernels)
    usage(function()
      kernels.axpy:launch({ global = 1 }, 1, ctx:buffer(Item, 1), ctx:buffer("f32", 1), 1)
    end, "not a buffer of record(")
  end)

  it("is a buffer of a pipeline", function()
    local ctx = gpu.context(support.opencl)
    local stage = {
      name = "add",
      program = ctx:program(source),
      kernel = "add",
      launch = { global = 2 },
      args = { "items", more },
    }
    local pipeline = ctx:pipeline {
      buffers = { items = { Item, 2 } },
      stages = { { name = "clear", fill = "items", value = 0 }, stage },
    }
    pipeline:run { items = items() }
    assert.are.same({ 1, 1 }, pipeline:read("items"):field("tag"):totable())
  end)

  it("is no condition to stop on, and nor is a complex number", function()
    local ctx = gpu.context(support.opencl)
    for _, type in ipairs { Item, "c64" } do
      local stages = { { name = "clear", fill = "x", value = 0 } }
      local loop = { name = "loop", stages = stages, stop = { buffer = "x", at_most = 1 } }
      usage(function()
        ctx:pipeline { buffers = { x = { type, 1 } }, stages = { loop } }
      end, "stop tests a real number")
    end
  end)

  it("is an input and an output of an experiment", function()
    local result = gpu.experiment {
      program = gpu.context(support.opencl):program(source),
      kernel = "add",
      launch = { global = 2 },
      args = { gpu.out(items()), more },
      repeats = 1,
      store = false,
      reference = { { tag = 2, v = { 1, 2, 4 } }, { tag = 4, v = { 0, 0, 1 } } },
    }
    assert.are.same({ "ok", 1 }, { result.rows[1].status, result.rows[1].mismatches })
    assert.matches(
      "element 2 is { tag = 3, v = { 0, 0, 1 } }, not { tag = 4",
      tostring(result),
      1,
      true
    )
  end)
end)
