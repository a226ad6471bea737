-- A script that uses gpulua badly, at random: gpulua misuse.lua SEED DEVICE. It must run in a
-- scratch directory, since any of its strings may be taken for a file's name. It prints what it did,
-- and a line for each error that is not one of gpulua's.

local core = require "gpulua.core"
local gpu = require "gpulua"

local seed, device = tonumber(arg[1]), arg[2]
math.randomseed(seed)

-- It touches no memory, so that no arguments can make it go out of bounds.
local source = "__kernel void k(__global float *x, int n) {}"

local function pick(list)
  return list[math.random(#list)]
end

local function sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys, function(a, b)
    return tostring(a) < tostring(b)
  end)
  return keys
end

local faults = {}

local function attempt(name, action, ...)
  local ok, result = pcall(action, ...)
  if not ok and not core.is_error(result) then
    faults[name] = tostring(result)
  end
  return ok and result or nil
end

-- The live objects by class. `get` gives an open one, which it makes if it must.
local objects, open, makers = {}, {}, {}

local function make(class)
  local object = makers[class]()
  objects[class] = objects[class] or {}
  table.insert(objects[class], object)
  open[object] = true
  return object
end

local function get(class)
  local object = objects[class] and #objects[class] > 0 and pick(objects[class])
  return open[object] and object or make(class)
end

-- A new kernel, and its context.
local function family()
  local ctx = get "context"
  return ctx:program(source):build():kernel "k", ctx
end

function makers.context()
  return gpu.context(device)
end
function makers.policy()
  return gpu.policy { waive = { "contraction" }, reason = "none" }
end
function makers.program()
  return get("context"):program(source)
end
function makers.build()
  return get("program"):build()
end
function makers.kernel()
  return get("build"):kernel "k"
end
function makers.array()
  local type = math.random(3) == 1 and get "record" or "f32"
  local array = math.random(2) == 1 and gpu.array(type, 3) or get("context"):pinned_array(type, 3)
  return math.random(2) == 1 and array or array:slice(1)
end
function makers.buffer()
  local buffer = get("context"):buffer(math.random(3) == 1 and get "record" or "f32", 3)
  return math.random(2) == 1 and buffer or buffer:slice(1)
end
function makers.record()
  return gpu.record { { "k", "u8" }, { "global", "f32", 3 } }
end
function makers.image()
  return get("context"):image { width = 3, height = 1 }
end
function makers.sampler()
  return get("context"):sampler()
end
function makers.value()
  return pick { gpu.i32(1), gpu.vec("f32", 1, 2), gpu.struct(gpu.u8(1)), gpu.shared(4) }
end
function makers.null()
  return gpu.null
end
function makers.event()
  local kernel, ctx = family()
  return kernel:launch({ global = 1 }, ctx:buffer("f32", 1030):slice(1025), 1)
end
function makers.sequence()
  local kernel, ctx = family()
  local sequence, buffer = core.sequence(ctx), ctx:buffer("f32", 3)
  sequence:launch(kernel, { global = 1 }, buffer, gpu.i32(1))
  sequence:fill(buffer, 1)
  sequence:run()
  return sequence
end
function makers.builder()
  return get("context"):builder()
end
function makers.pipeline()
  local stages = { { name = "k", fill = "k", value = 1 } }
  return get("context"):pipeline { buffers = { k = { "f32", 3 } }, stages = stages }
end
function makers.operator()
  return gpu.op.binary("f32", "a + b")
end

local classes = sorted_keys(makers)

local function forget(class, close)
  local list = objects[class] or {}
  local object = #list > 0 and table.remove(list, math.random(#list))
  if object and close then
    object:close()
    open[object] = nil
    table.insert(list, math.random(2) == 1 and object or nil)
  elseif object then
    open[object] = nil
  end
end

for _ = 1, 600 do
  local choice = math.random(20)
  if choice <= 8 then
    make(pick(classes))
  elseif choice < 20 then
    forget(pick(classes), choice % 2 == 0)
  else
    collectgarbage()
  end
end

local cycle = {}
cycle[1], cycle.source = cycle, cycle
local plain = table.pack(
  nil,
  true,
  false,
  0,
  1,
  3,
  -1,
  0.5,
  0 / 0,
  math.huge,
  math.maxinteger,
  math.mininteger,
  "",
  "k",
  "f32",
  "a\0b",
  "\xff%s%n",
  {},
  { 1, 2, 3 },
  { "k" },
  { {} },
  { [2] = true },
  { global = 1 },
  { grid = 2, block = 1, cluster = 2, cooperative = true, offset = 1 << 62 },
  cycle,
  print,
  coroutine.create(print),
  io.stdin,
  select(2, pcall(gpu.array))
)

local function any_value()
  if math.random(4) > 1 then
    return plain[math.random(plain.n)]
  end
  local class = pick(classes)
  return math.random(4) == 1 and objects[class] and objects[class][1] or get(class)
end

local function any_values(count)
  if count > 0 then
    return any_value(), any_values(count - 1)
  end
end

local called = 0

-- Tries each plain value as the first argument, then random lists. `self` gives the object.
local function misuse(name, action, self)
  called = called + 1
  for round = 1, plain.n + 40 do
    local arguments = table.pack(any_values(math.random(1, 4)))
    if round <= plain.n then
      arguments[1] = plain[round]
    end
    if name == "gpu.doctor" and (arguments[1] == nil or core.type(arguments[1]) == "table") then
      arguments[1] = { devices = arguments[1] and { arguments[1] } or 1 } -- A right call is slow.
    end
    local result
    if self and round % 10 ~= 0 then
      result = attempt(name, action, self(), table.unpack(arguments, 1, arguments.n))
    else
      result = attempt(name, action, table.unpack(arguments, 1, arguments.n))
    end
    attempt(name .. "'s result", tostring, result)
  end
end

local function walk(prefix, module)
  for _, key in ipairs(sorted_keys(module)) do
    local value = module[key]
    if type(value) == "function" then
      misuse(prefix .. key, value)
    elseif type(value) == "table" and not getmetatable(value) then
      walk(prefix .. key .. ".", value)
    end
  end
end

walk("gpu.", gpu)

-- Classes that are written in Lua appear once their module has loaded, as it now has.
for _, class in ipairs(sorted_keys(core.classes)) do
  local methods = core.classes[class].methods
  local function self()
    return makers[class] and get(class) or any_value()
  end
  for _, name in ipairs(sorted_keys(methods)) do
    misuse(class .. ":" .. name, function(object, ...)
      if name == "close" and object ~= nil and object == object then
        open[object] = nil
      end
      return methods[name](object, ...)
    end, self)
  end
  for _, object in ipairs(objects[class] or {}) do
    for _, field in ipairs(core.classes[class].fields) do
      attempt(class .. "." .. field, function()
        return object[field]
      end)
    end
    attempt(class .. "[]", function()
      object[any_value() or 1] = object[any_value() or 1]
    end)
  end
end

-- Random arguments seldom pass a function's first check, so these calls are right but for one value.
local function right_calls()
  local kernel, ctx = family()
  local buffer, array = ctx:buffer("f32", 3), gpu.array("f32", 3)
  local program, sequence = ctx:program(source), core.sequence(ctx)
  local range = { global = { 1 }, group = 1, shared = 0, offset = { 1 }, cooperative = false }
  local stage = { name = "k", kernel = "k", program = program, launch = range, args = { "k", 1 } }
  sequence:launch(kernel, range, buffer, 1)
  array:save("k.raw", { format = "raw" })
  return {
    ["array:random"] = { array.random, array, 1, 0, 1 },
    ["array:range"] = { array.range, array:view "i8", 0, 1 },
    ["array:reshape"] = { array.reshape, array, { 3, 1 } },
    ["buffer:slice"] = { buffer.slice, buffer, 1, 2 },
    ["context:buffer"] = { ctx.buffer, ctx, "f32", { { 1 }, { 2 } } },
    ["context:image"] = {
      ctx.image,
      ctx,
      { data = array, width = 3, height = 1, depth = 1, dimensions = 3, channels = 1 },
    },
    ["context:pipeline"] = { ctx.pipeline, ctx, { buffers = { k = buffer }, stages = { stage } } },
    ["context:program"] = { ctx.program, ctx, { source = "", name = "k", defines = { A = 1 } } },
    ["gpu.build_all"] = { gpu.build_all, { program, { program, options = {} } }, { jobs = 1 } },
    ["gpu.compare"] = { gpu.compare, array, array, { nan = "bits", tolerance = { absolute = 1 } } },
    ["gpu.context"] = { gpu.context, { devices = { device }, policy = {}, cache = true } },
    ["gpu.policy"] = { gpu.policy, { waive = { "atomics" }, reason = "k", trust = { "-k" } } },
    ["gpu.record"] = {
      gpu.record,
      { { "k", "f32", { 2 }, lanes = 2, align = 8, offset = 8 }, size = 32 },
    },
    ["gpu.array"] = { gpu.array, get "record", { { k = 1, global = { 1, 2, 3 } } } },
    ["gpu.save"] = { gpu.save, "k.safetensors", { k = array }, { metadata = { k = "k" } } },
    ["gpu.load"] = { gpu.load, "k.raw", { type = "f32", shape = { 2 }, skip = 4 } },
    ["gpu.struct"] = { gpu.struct, { array, gpu.f32(1) } },
    ["gpu.vec"] = { gpu.vec, "u8", { 1, 2 } },
    ["kernel:launch"] = { kernel.launch, kernel, range, buffer, 1 },
    ["program:build"] = { program.build, program, { options = {}, device = 1, policy = {} } },
    ["sequence:launch"] = { sequence.launch, sequence, kernel, range, buffer, 1 },
    ["sequence:set"] = { sequence.set, sequence, 1, 2, 1 },
  }
end

-- A copy of the table in which one value, at any depth, is replaced.
local function spoil(original)
  local copy, key = {}, pick(sorted_keys(original))
  for name, value in pairs(original) do
    copy[name] = value
  end
  local inner = copy[key]
  if type(inner) == "table" and next(inner) and math.random(4) > 1 then
    copy[key] = spoil(inner)
  else
    copy[key] = any_value()
  end
  return copy
end

local calls = right_calls()
for _, name in ipairs(sorted_keys(calls)) do
  local action, arguments = calls[name][1], { table.unpack(calls[name], 2) }
  action(table.unpack(arguments))
  for _ = 1, 60 do
    attempt(name, action, table.unpack(spoil(arguments), 1, #arguments))
  end
end

for _, name in ipairs(sorted_keys(faults)) do
  print(("FAULT %s: %s"):format(name, faults[name]))
end
print(("misused %d functions"):format(called))
