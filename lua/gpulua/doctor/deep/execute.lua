-- Runs a program of expressions, and compares each result with the exact one.

local claims = require "gpulua.doctor.deep.claims"
local formats = require "gpulua.doctor.deep.formats"
local gpu = require "gpulua"
local syntax = require "gpulua.doctor.deep.syntax"
local tree = require "gpulua.doctor.deep.tree"

local LANES = tree.LANES

---@param case gpulua.DeepCase
---@param fp table<string, string>
---@param bytes string
---@param offset integer
---@return gpulua.DeepFault? fault one that has no excuse, if there is any
local function compare(case, fp, bytes, offset)
  local type, expected, fault = case.root.type, assert(tree.evaluate(case.root)), nil
  -- Vectors read their inputs' lanes several times over, so their results repeat.
  for part = 0, case.width - 1 do
    local actual = formats.unpack(type, bytes, offset + part * LANES * type.size, LANES)
    for lane = 1, LANES do
      local x, y = actual[lane], expected[lane]
      if (x ~= y or x == 0) and not formats.same(x, y) then
        fault = { lane = lane, actual = x, excused = claims.excuse(fp, case.root, lane) ~= nil }
        if not fault.excused then
          return fault
        end
      end
    end
  end
  return fault
end

---@param context gpulua.Context
---@param build gpulua.Build
---@param program gpulua.DeepProgram
---@return table<gpulua.DeepCase, gpulua.DeepFault>
return function(context, build, program)
  local input <close> = context:buffer("i8", gpu.from_bytes("i8", program.input .. "\0"))
  -- A result that is never written must not pass for a zero or a NaN.
  local output <close> = context:buffer("i8", program.output_size):fill(0x55)
  for _, entry in ipairs(program.kernels) do
    local kernel <close> = build:kernel(entry.name)
    local group = entry.group <= kernel.max_group and entry.group or nil
    kernel:launch({ global = LANES, group = group }, input, output, gpu.i32(syntax.LONG_LOOP))
  end
  local results <close> = output:read()
  local bytes, fp, faults = results:bytes(), build.fp, {}
  for case, offset in pairs(program.offsets) do
    faults[case] = compare(case, fp, bytes, offset)
  end
  return faults
end
