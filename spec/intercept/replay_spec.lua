-- gpu.replay, on a sample of each version of the format and on captures that are written here.

local core = require "gpulua.core"
local gpu = require "gpulua"
local json = require "gpulua.json"
local support = require "spec.support"

local sample = support.root .. "/spec/fixtures/capture-1"

-- A copy of the sample. `change` edits its record, or gives the text to replace that.
local function edited(change)
  local folder = support.directory() .. "/copy"
  assert.are.equal(0, support.execute({ "cp", "-r", sample, folder }).status)
  local path = folder .. "/launch-000001.json"
  local text = support.read(path)
  local record = json.decode(text)
  support.write(path, change(record, folder, text) or json.encode(record))
  return folder
end

local function assert_replays(launch)
  local outputs = launch:run()
  assert.are.equal(#launch.expected, #outputs)
  for index, output in ipairs(outputs) do
    assert.are.equal(0, gpu.compare(output, launch.expected[index], { nan = "bits" }).mismatches)
  end
end

describe("a capture of version 1", function()
  it("replays on any OpenCL device #opencl", function()
    local launch = gpu.replay(sample, { device = support.opencl })[1]
    assert.are.equal(256, #launch.expected[1])
    assert_replays(launch)
  end)

  it("keeps a global offset", function()
    local launch = gpu.replay(edited(function(record)
      record.range.global, record.range.offset, record.range.group = { 128 }, { 128 }, nil
    end))[1]
    local output, expected = launch:run()[1], launch.expected[1]
    assert.are.equal(expected:slice(129):bytes(), output:slice(129):bytes())
    assert.are_not.equal(expected:slice(1, 128):bytes(), output:slice(1, 128):bytes())
  end)

  it("is read with a byte-order mark and CRLF", function()
    local folder = edited(function(_, _, text)
      return "\u{FEFF}" .. text:gsub("\n", "\r\n")
    end)
    assert.are.equal("axpy", gpu.replay(folder)[1].kernel)
  end)

  it("brings its options to an experiment that is given only its program and arguments", function()
    local folder = edited(function(record, copy)
      local source = "#if __OPENCL_C_VERSION__ != 110\n#error the option is lost\n#endif\n"
        .. support.read(copy .. "/data/" .. record.source)
      record.source, record.options[1] = core.digest(source), "-cl-std=CL1.1"
      support.write(copy .. "/data/" .. record.source, source)
    end)
    local l = gpu.replay(folder)[1]
    local settings = { program = l.program, kernel = l.kernel, launch = l.launch, args = l.args }
    settings.reference, settings.repeats = l.expected, 1
    assert.are.equal(0, gpu.experiment(settings).rows[1].mismatches)
  end)

  it("has no `expected` if the launch never ended", function()
    local folder = edited(function(record)
      record.regions[1].after, record.regions[2].after = nil, nil
    end)
    local launch = gpu.replay(folder)[1]
    assert.is_nil(launch.expected)
    assert.are.equal(gpu.replay(sample)[1].expected[1]:bytes(), launch:run()[1]:bytes())
  end)
end)

describe("gpu.replay", function()
  local function set(field, value, ...)
    local way = { ... }
    return function(record)
      for _, key in ipairs(way) do
        record = record[key]
      end
      record[field] = value
    end
  end

  local function replace_data(bytes)
    return function(record, folder)
      local path = folder .. "/data/" .. record.regions[1].before
      assert(bytes and support.write(path, bytes) or os.remove(path))
    end
  end

  local function refuses(kind, cases)
    for message, change in pairs(cases) do
      support.raises(kind, function()
        gpu.replay(edited(change))
      end, message)
    end
  end

  it("refuses a capture that is newer, cut short or untrue", function()
    refuses("usage", {
      ["has version 2 of the capture format, and this gpulua reads up to 1"] = set("version", 2),
      ["does not name the format"] = set("format", "other"),
      ["launch-000001.json is damaged: it is cut short"] = function(_, _, text)
        return text:sub(1, #text // 2)
      end,
      ["has 3 bytes, not 1024"] = replace_data("abc"),
      ["do not have the digest"] = replace_data(("x"):rep(1024)),
      ["is missing"] = replace_data(nil),
      ["has 1024 bytes, not 1099511627776"] = set("size", 1 << 40, "regions", 1),
      ["`source` is missing or malformed"] = set("source", "../launch-000001.json"),
      ["`range.global[1]` is missing or malformed"] = set("global", { -1 }, "range"),
      ["1 to 3 dimensions"] = set("global", { 8, 8 }, "range"),
      ["argument 1 is of no known kind, or lacks"] = set("bytes", "abc", "arguments", 1),
      ["argument 2 points outside"] = set("offset", 4, "arguments", 2, "pointers", 1),
      ["argument 3 points outside"] = set("region", 9, "arguments", 3, "pointers", 1),
      ["outside its own bytes"] = set("pointers", { { region = 1, offset = 0 } }, "arguments", 1),
    })
  end)

  it("says why a launch cannot be replayed", function()
    refuses("unavailable", {
      ["a value of 2 bytes, which does not fit"] = set("bytes", "0000", "arguments", 1),
      ["it has 2 arguments, but its kernel takes 3"] = set(3, nil, "arguments"),
      ["no kernel of that name"] = set("kernel", "other"),
      ["not all of one size"] = set("group", { 7 }, "range"),
      ["includes /gone.h by its place on disk"] = function(record)
        record.headers[2] = { name = "/gone.h", text = record.source }
      end,
    })
  end)

  it("refuses what is no capture, and wrong settings", function()
    local empty = support.directory()
    for message, call in pairs {
      ["is no capture"] = { empty },
      ["No such file"] = { empty .. "/none" },
      ["must be of type string"] = {},
      ["kernel"] = { sample, { kernal = "axpy" } },
      ["f33"] = { sample, { types = { "f33" } } },
    } do
      support.raises("usage", function()
        gpu.replay(table.unpack(call))
      end, message)
    end
  end)
end)

describe("addresses into one allocation", function()
  -- Eight floats, of which the kernel adds the first and third pairs to give the fourth.
  local function written(backend, source, arguments)
    local before = gpu.array("f32", { 1, 2, 3, 4, 5, 6, 7, 8 }):bytes()
    local after = gpu.array("f32", { 1, 2, 3, 4, 5, 6, 6, 8 }):bytes()
    return edited(function(record, folder)
      for _, bytes in ipairs { source, before, after } do
        support.write(folder .. "/data/" .. core.digest(bytes), bytes)
      end
      record.backend, record.kernel, record.source = backend, "add", core.digest(source)
      record.options, record.headers, record.arguments = {}, {}, arguments
      record.range = { global = { 2 }, group = { 2 }, shared = 0 }
      record.regions = { { size = 32, before = core.digest(before), after = core.digest(after) } }
    end)
  end

  local function cuda_capture()
    local source = [[
      template <typename T> struct View { int step; T *data; };
      extern "C" __global__ void add(const float *x, View<float> y, void *z) {
        y.data[threadIdx.x * y.step] = x[(int)threadIdx.x - 2] + ((float *)z)[threadIdx.x];
      }]]
    local view = "01" .. ("0"):rep(30)
    return written("cuda", source, {
      { kind = "pointer", pointers = { { region = 1, offset = 8 } } },
      { kind = "value", bytes = view, pointers = { { region = 1, offset = 24, at = 8 } } },
      { kind = "pointer", pointers = { { region = 1, offset = 16 } } },
    })
  end

  it("reach to the next, and take the user's types where the kernel has none #cuda", function()
    local settings = { device = "cuda:sm_90", types = { [2] = "f32", [3] = "f32" } }
    local expected = gpu.replay(cuda_capture(), settings)[1].expected
    assert.are.same({ 5, 6 }, expected[#expected - 1]:totable())
    assert.are.same({ 6, 8 }, expected[#expected]:totable())
    support.raises("unavailable", function()
      gpu.replay(sample, { device = "cuda:sm_90" })
    end, "it is opencl code, and cuda:sm_90 cannot run that")
  end)

  it("replay, also from inside a struct #gpu", function()
    if not support.gpu("cuda") then
      return pending("needs a CUDA device")
    end
    assert_replays(gpu.replay(cuda_capture())[1])
  end)
end)
