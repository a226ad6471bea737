-- Checks the math library on devices, and prints each result as it comes. See --help.

package.path = arg[0]:gsub("device%.lua$", "?.lua;") .. package.path
local argparse = require "argparse"
local core = require "gpulua.core"
local gpu = require "gpulua"
local library = require "library"
local quote = require("pl.utils").quote_arg

local parser = argparse("gpulua scripts/math/device.lua"):description [[
Compares every function with the host's bits. Then runs each function of one f32 on all 2^32
inputs against the vendor's f64 function, and lets MPFR judge those that are near a boundary or
differ. Fails if a result is wrong, or if time runs out.]]
parser:argument("functions", "By default, all."):args("*")
parser:option("--device", "By default, every GPU."):count("*")
parser:option("--checker", "The program math-check.", library.root .. "/build/math-check")
parser:option("--hard", "A folder of hard cases, to compare as well.")
parser:option("--random", "Random inputs to compare.", "30000"):convert(math.tointeger)
parser:option("--step", "Take one f32 in 2^STEP, up to 20.", "0"):convert(math.tointeger)
parser:option("--seconds", "Start nothing after this time.", "3600"):convert(tonumber)
local options = parser:parse(arg)
if options.step < 0 or options.step > 20 then
  parser:error("--step must be from 0 to 20")
end

local MOST_SUSPECTS, PER_ITEM = 1 << 18, 64

-- Where vendors lack a function, or do not keep C's zeros and poles.
local SINPI = "(sinpi(x) == 0 ? copysign(0.0, x) : sinpi(x))"
local COSPI = "(cospi(x) == 0 ? 0.0 : cospi(x))"
local POLE = "(signbit(x) && x != 0 && x == floor(x))"
local REFERENCES = {
  sincos_sin = "sin(x)",
  sincos_cos = "cos(x)",
  sinpi = SINPI,
  cospi = COSPI,
  tanpi = SINPI .. " / " .. COSPI,
  tgamma = POLE .. " ? GPULUA_NAN : signbit(x + 60) && x == x ? 0 * sinpi(x) : tgamma(x)",
  lgamma = POLE .. " ? GPULUA_INFINITY : lgamma(x)",
}

-- The tallies are the suspects, the inputs and a hash of the results. The vendor's f64 function is
-- trusted to 2^-44, which is 256 of its last places.
local SWEEP = [[
KERNEL $subject_sweep(GPU_GLOBAL gpu_u32 *tallies, GPU_GLOBAL gpu_u32 *suspects, gpu_u32 step) {
  gpu_u32 inputs = 0, hash = 0;
  for (gpu_u32 round = 0; round != PER_ITEM; round++, inputs++) {
    gpu_u32 index = (gpu_u32)(round * gpu_global_size(0) + gpu_global_id(0));
    gpu_u32 input = index << step | (index * 2654435761u >> 1 >> (31 - step));
    double x = gpulua_from_bits_f32(input), reference = $reference;
    float result;
    $call
    gpu_u32 output = gpulua_bits_f32(result);
    hash += (output ^ output >> 15) * (2 * input + 1);
    if (reference != reference ? output == 0x7fc00000u
                               : output == gpulua_bits_f32((float)(reference * (1 - 0x1p-44))) &&
                                     output == gpulua_bits_f32((float)(reference * (1 + 0x1p-44))))
      continue;
    gpu_u32 slot = ADD(tallies, 1u);
    if (slot / MOST_SUSPECTS == 0) {
      suspects[2 * slot] = input;
      suspects[2 * slot + 1] = output;
    }
  }
  ADD(tallies + 1, inputs / PER_ITEM);
  ADD(tallies + 2, hash);
}
]]

---@param ctx gpulua.Context
---@param entry math.Function
---@return table item for `gpu.build_all`
local function item_of(ctx, entry)
  local text = library.comparing_kernels(entry)
  for _, subject in ipairs(entry.second and {} or library.subjects(entry)) do
    local words = {
      subject = subject,
      reference = REFERENCES[subject] or subject .. "(x)",
      call = library.call(entry, subject, "f32"),
    }
    text = text .. SWEEP:gsub("%$(%a+)", words)
  end
  local add = ctx.device.backend == "opencl" and "atomic_add" or "atomicAdd"
  local defines = { ADD = add, PER_ITEM = PER_ITEM, MOST_SUSPECTS = MOST_SUSPECTS }
  return { library.program(ctx, { entry }, text), defines = defines }
end

local folder = os.tmpname()
assert(os.remove(folder) and require("lfs").mkdir(folder))
local _ <close> = setmetatable({}, {
  __close = function()
    require("pl.dir").rmtree(folder)
  end,
})

---@param words string[]
---@return boolean passed
---@return string output
local function check(words)
  local process = assert(io.popen(quote(options.checker) .. " " .. quote(words)))
  local output = process:read("a")
  return process:close() == true, output
end

---@param build gpulua.Build
---@param subject string
---@return boolean passed
---@return string text
local function compare(build, subject)
  local total, wrong = 0, 0
  for _, precision in ipairs { "f32", "f64" } do
    local inputs, differences = library.compare(build, folder, subject, precision)
    total, wrong = total + inputs, wrong + #differences
    for index = 1, math.min(#differences, 3) do
      print(differences[index])
    end
  end
  return wrong == 0, ("%d of %d differ from the host"):format(wrong, total)
end

---@param build gpulua.Build
---@param subject string
---@return boolean passed
---@return string text
local function sweep(build, subject)
  local ctx, count = build.program.context, 1 << 32 - options.step
  local tallies <close> = ctx:buffer("u32", 3)
  local suspects <close> = ctx:buffer("u32", 2 * MOST_SUSPECTS)
  local kernel = build:kernel(subject .. "_sweep")
  kernel:launch({ global = count // PER_ITEM }, tallies, suspects, options.step)
  local found, items, hash = table.unpack(tallies:read():totable())
  local file = assert(io.open(folder .. "/suspects", "wb"))
  assert(file:write(suspects:read():bytes():sub(1, 8 * found)) and file:close())
  local passed, output = check { "--judge", folder .. "/suspects", subject }
  io.write(passed and "" or output)
  local verdict = found > MOST_SUSPECTS and "too many" or passed and "all right" or "WRONG"
  return verdict == "all right" and items * PER_ITEM == count,
    ("%d f32 inputs, hash %08x, %d to MPFR: %s"):format(items * PER_ITEM, hash, found, verdict)
end

local started, functions = core.clock(), library.choose(options.functions)
local words = { "--write", folder, "--random", tostring(options.random) }
if options.hard then
  table.move({ "--hard", options.hard }, 1, 2, #words + 1, words)
end
for _, entry in ipairs(functions) do
  table.move(library.subjects(entry), 1, 2, #words + 1, words)
end
assert(check(words), "the checker failed")

io.stdout:setvbuf("line")
local failed, left_out = 0, 0
for _, device in ipairs(library.devices(options.device)) do
  local ctx <close> = gpu.context(device)
  local items = {}
  for index, entry in ipairs(core.clock() - started < options.seconds and functions or {}) do
    items[index] = item_of(ctx, entry)
  end
  local builds, errors = gpu.build_all(items)
  print(("%s: %s, %s"):format(device, ctx.device.name, ctx.device.toolchain))
  for index, entry in ipairs(functions) do
    for _, subject in ipairs(library.subjects(entry)) do
      if errors[index] then
        failed = failed + 1
        print(("FAIL %-10s %s"):format(subject, errors[index].message))
      elseif core.clock() - started >= options.seconds then
        left_out = left_out + 1
      else
        local passed, text = compare(builds[index], subject)
        if not entry.second then
          local swept, more = sweep(builds[index], subject)
          passed, text = passed and swept, text .. "; " .. more
        end
        failed = failed + (passed and 0 or 1)
        print(("%-4s %-10s %s"):format(passed and "ok" or "FAIL", subject, text))
      end
    end
  end
end
print(("%d failed, %d left out, in %.0f s"):format(failed, left_out, core.clock() - started))
os.exit(failed + left_out == 0, true)
