-- The time of each correctly rounded function, as a ratio to the vendor's in the same run. See
-- --help.

package.path = arg[0]:gsub("math%.lua$", "../scripts/math/?.lua;") .. package.path
local argparse = require "argparse"
local core = require "gpulua.core"
local gpu = require "gpulua"
local library = require "library"

local parser = argparse("gpulua bench/math.lua"):description [[
Times each function with one call for each element, and with 64. Fails if a GPU misses a target.]]
parser:argument("functions", "By default, all."):args("*")
parser:option("--device", "By default, every GPU."):count("*")
parser
  :option("--size", "Take 2^SIZE elements, and 1/16 as many for 64 calls: 26 on a GPU, or else 19.")
  :convert(math.tointeger)
parser:option("--seconds", "Start nothing after this time.", "3600"):convert(tonumber)
local options = parser:parse(arg)

local TRIALS, MANY = 5, 64
-- With one call the target is for each function, and with many for the geometric mean.
local COLUMNS = {
  { precision = "f32", calls = 1, target = 1.15 },
  { precision = "f64", calls = 1, target = 1.5 },
  { precision = "f32", calls = MANY, target = 2 },
  { precision = "f64", calls = MANY, target = 3 },
}

-- Each call has a new argument, and every trial new data, so that rare paths get their share. The
-- second argument is from 1 to 5.
local TIMED = [[
KERNEL $side_$precision_$calls(GPU_GLOBAL const $real *in, GPU_GLOBAL $real *out, $real start,
                               $real width, $real stride) {
  $real unit = in[gpu_global_id(0)], x = start + unit * width, y = 5 - 4 * unit, total = 0;
  _Pragma("unroll 1")
  for (int call = 0; call != $calls; call++, x += stride, y += ($real)0.001f) {
    $real result$cosine;
    result = $call;
    total += $sum;
  }
  out[gpu_global_id(0)] = total;
}
]]

-- What a program would write where CUDA and HIP lack the function.
local STAND_INS = {
  tanpi = "sinpi$f(x) / cospi$f(x)",
  powr = "pow$f(x, y)",
  pown = "pow$f(x, ($real)(int)y)",
  rootn = "pow$f(x, 1 / ($real)(int)y)",
  sincos = "(sincos$f(x, &result, &cosine), result)",
}

---@param ctx gpulua.Context
---@param entry math.Function
---@return gpulua.Program
local function program_of(ctx, entry)
  local is_opencl = ctx.device.backend == "opencl"
  local second = { float = ", y", int = ", (int)y" }
  local arguments = "(x"
    .. (entry.name == "sincos" and ", &cosine" or second[entry.second] or "")
    .. ")"
  local calls = {
    own = "gpulua_" .. entry.name .. "_$precision" .. arguments,
    vendor = not is_opencl and STAND_INS[entry.name] or entry.name .. "$f" .. arguments,
  }
  local text = ""
  for _, column in ipairs(COLUMNS) do
    for _, side in ipairs { "own", "vendor" } do
      local is_f32 = column.precision == "f32"
      local words = {
        side = side,
        cosine = entry.name == "sincos" and ", cosine" or "",
        sum = entry.name == "sincos" and "result + cosine" or "result",
        precision = column.precision,
        calls = column.calls,
        real = is_f32 and "float" or "double",
        f = is_f32 and not is_opencl and "f" or "",
      }
      words.call = calls[side]:gsub("%$(%a+)", words)
      text = text .. TIMED:gsub("%$(%a+)", words)
    end
  end
  return library.program(ctx, { entry }, text)
end

---@param build gpulua.Build
---@param entry math.Function
---@param column table
---@param buffers gpulua.Buffer[] the input and the output
---@return number ratio of the mean times
---@return number seconds the vendor's
local function measure(build, entry, column, buffers)
  local count = column.calls == 1 and #buffers[1] or #buffers[1] // 16
  local span, seconds = entry.high - entry.low, { own = 0, vendor = 0 }
  for trial = 0, TRIALS do
    for side, sum in pairs(seconds) do
      local kernel = build:kernel(("%s_%s_%d"):format(side, column.precision, column.calls))
      local start = entry.low + span * trial / 997
      local range = { global = count, group = math.min(256, kernel.max_group) }
      local before = os.clock()
      local event =
        kernel:launch(range, buffers[1], buffers[2], start, 0.92 * span, span / 1009):wait()
      -- On a CPU, the process's own time does not depend on what else the machine is doing.
      local taken = build.device.type == "cpu" and os.clock() - before or event:seconds()
      seconds[side] = sum + math.min(trial, 1) * taken
    end
  end
  return seconds.own / seconds.vendor, seconds.vendor / TRIALS
end

local started, functions = core.clock(), library.choose(options.functions)

---@param device string
---@return boolean met
local function run(device)
  local ctx <close> = gpu.context(device)
  local is_gpu, programs, buffers = ctx.device.type == "gpu", {}, {}
  for index, entry in ipairs(functions) do
    programs[index] = program_of(ctx, entry)
  end
  local builds, errors = gpu.build_all(programs)
  local count = 1 << (options.size or is_gpu and 26 or 19)
  for _, precision in ipairs { "f32", "f64" } do
    local data <close> = gpu.array(precision, count):random(1)
    buffers[precision] = { ctx:buffer(precision, data), ctx:buffer(precision, count) }
  end
  print(("%s: %s, %s; %d elements"):format(device, ctx.device.name, ctx.device.toolchain, count))
  print("ratio (vendor's ms)  f32, 1 call      f64, 1 call     f32, 64 calls    f64, 64 calls")
  local products, worst, done = { 1, 1, 1, 1 }, { 0, 0, 0, 0 }, 0
  for index, entry in ipairs(functions) do
    if core.clock() - started >= options.seconds then
      break
    end
    local build, line = builds[index] or error(errors[index]), ("%-15s"):format(entry.name)
    for place, column in ipairs(COLUMNS) do
      local ratio, seconds = measure(build, entry, column, buffers[column.precision])
      products[place], worst[place] = products[place] * ratio, math.max(worst[place], ratio)
      line = line .. (" %6.2f (%7.3f)"):format(ratio, 1000 * seconds)
    end
    done = done + 1
    print(line)
  end
  local met = done == #functions
  for place, column in ipairs(done > 0 and COLUMNS or {}) do
    local mean = products[place] ^ (1 / done)
    local meets = (column.calls == 1 and worst[place] or mean) <= column.target
    local verdict = is_gpu
      and ("; the target %g is %s"):format(column.target, meets and "met" or "missed")
    print(
      ("%s, %2d calls, %d functions: geometric mean %.2f, worst %.2f%s"):format(
        column.precision,
        column.calls,
        done,
        mean,
        worst[place],
        verdict or ""
      )
    )
    met = met and (meets or not is_gpu)
  end
  return met
end

io.stdout:setvbuf("line")
local met = true
for _, device in ipairs(library.devices(options.device)) do
  met = core.clock() - started < options.seconds and run(device) and met
end
os.exit(met, true)
