-- What the math library's checks and its benchmark share: its functions, and programs that call
-- them on any back end.

local gpu = require "gpulua"
local path = require "pl.path"

local library = {}

library.root = path.abspath(debug.getinfo(1, "S").source:match("^@(.*)library%.lua$") .. "../..")

---@class math.Function
---@field name string
---@field family string its folder
---@field second? "float"|"int" its second argument
---@field low number where the benchmark's first arguments start
---@field high number

---@type math.Function[]
library.functions = {}
for _, row in ipairs {
  { "exp", "exp exp2 exp10 expm1", -10, 10 },
  { "log", "log log2 log10 log1p", 0.01, 100 },
  { "trig", "sin cos tan sincos sinpi cospi tanpi", -10, 10 },
  { "arc", "asin acos", -1, 1 },
  { "arc", "atan", -10, 10 },
  { "arc", "atan2", -10, 10, "float" },
  { "hyperbolic", "sinh cosh tanh asinh", -5, 5 },
  { "hyperbolic", "acosh", 1, 10 },
  { "hyperbolic", "atanh", -1, 1 },
  { "power", "pow powr hypot", 0.01, 100, "float" },
  { "power", "pown rootn", 0.01, 100, "int" },
  { "power", "cbrt rsqrt", 0.01, 100 },
  { "special", "erf erfc", -4, 4 },
  { "special", "tgamma lgamma", 0.01, 30 },
} do
  for name in row[2]:gmatch("%S+") do
    local entry = { name = name, family = row[1], low = row[3], high = row[4], second = row[5] }
    table.insert(library.functions, entry)
  end
end

---The functions with these names, or all for an empty list.
---@param names string[]
---@return math.Function[]
function library.choose(names)
  local by_name, chosen = {}, {}
  for _, entry in ipairs(library.functions) do
    by_name[entry.name] = entry
  end
  for index, name in ipairs(names) do
    chosen[index] = by_name[name] or error("there is no function " .. name, 0)
  end
  return #names > 0 and chosen or library.functions
end

---The devices with these ids, or every GPU for an empty list.
---@param ids string[]
---@return string[]
function library.devices(ids)
  local found = { table.unpack(ids) }
  for _, device in ipairs(#ids == 0 and gpu.devices() or {}) do
    found[#found + 1] = device.type == "gpu" and device.id or nil
  end
  return #found > 0 and found or error("there is no GPU; name a device", 0)
end

---A program of these functions' files and then `text`, where KERNEL starts a kernel.
---@param ctx gpulua.Context
---@param functions math.Function[]
---@param text string
---@return gpulua.Program
function library.program(ctx, functions, text)
  local lines = { "#include <gpulua.h>" }
  for _, entry in ipairs(functions) do
    lines[#lines + 1] = ('#include "%s/%s.h"'):format(entry.family, entry.name)
  end
  local linkage = ctx.device.backend == "opencl" and "" or 'extern "C" '
  lines[#lines + 1] = "#define KERNEL " .. linkage .. "GPU_KERNEL void\n" .. text
  return ctx:program {
    source = table.concat(lines, "\n"),
    include_dirs = { library.root .. "/kernels/math" },
  }
end

---The checker has two subjects for sincos, and one for every other function.
---@param entry math.Function
---@return string[]
function library.subjects(entry)
  return entry.name == "sincos" and { "sincos_sin", "sincos_cos" } or { entry.name }
end

---C that sets `result` to a subject's value at `x` and `y`.
---@param entry math.Function
---@param subject string
---@param precision "f32"|"f64"
---@return string
function library.call(entry, subject, precision)
  local call = ("gpulua_%s_%s((gpu_%s)x"):format(entry.name, precision, precision)
  if subject == "sincos_sin" then
    return ("gpu_%s other; result = %s, &other);"):format(precision, call)
  elseif subject == "sincos_cos" then
    return call .. ", &result);"
  end
  local second = { float = ", (gpu_" .. precision .. ")y", int = ", (int)y" }
  return "result = " .. call .. (second[entry.second] or "") .. ");"
end

local RECOMPUTE = [[
KERNEL %s_%s(GPU_GLOBAL gpu_u64 *rows) {
  GPU_GLOBAL gpu_u64 *row = rows + 3 * gpu_global_id(0);
  double x = gpulua_from_bits(row[0]), y = gpulua_from_bits(row[1]);
  gpu_%s result;
  (void)y;
  %s
  row[2] ^= %s(result);
}
]]

---Kernels SUBJECT_f32 and SUBJECT_f64, for `library.compare`.
---@param entry math.Function
---@return string
function library.comparing_kernels(entry)
  local text = ""
  for _, subject in ipairs(library.subjects(entry)) do
    for _, precision in ipairs { "f32", "f64" } do
      local bits = precision == "f32" and "gpulua_bits_f32" or "gpulua_bits"
      local call = library.call(entry, subject, precision)
      text = text .. RECOMPUTE:format(subject, precision, precision, call, bits)
    end
  end
  return text
end

---Runs one of those kernels on what `math-check --write` put in the folder.
---@param build gpulua.Build
---@param folder string
---@param subject string
---@param precision "f32"|"f64"
---@return integer inputs
---@return string[] differences from the host's bits
function library.compare(build, folder, subject, precision)
  local file <close> = assert(io.open(("%s/%s-%s"):format(folder, subject, precision), "rb"))
  local host = gpu.from_bytes("u64", file:read("a"))
  local rows <close> = build.program.context:buffer("u64", host)
  build:kernel(subject .. "_" .. precision):launch({ global = #host // 3 }, rows)
  local changed, arguments, differences = rows:read(), host:view("f64"), {}
  for last = 3, #host, 3 do
    if changed[last] ~= 0 then
      local x, y, bits = arguments[last - 2], arguments[last - 1], host[last]
      differences[#differences + 1] = ("%s %s (%a, %a) has the bits %x, not %x"):format(
        subject,
        precision,
        x,
        y,
        bits ~ changed[last],
        bits
      )
    end
  end
  return #host // 3, differences
end

return library
