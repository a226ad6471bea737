-- The cases of exact_sums.py. scripts/sums sets SUM_ROUNDS and SUM_SEED for more, or others.

local assert = require "luassert"
local gpu = require "gpulua"
local support = require "spec.support"

local oracle = {
  seed = tonumber(os.getenv("SUM_SEED")) or 1,
  rounds = tonumber(os.getenv("SUM_ROUNDS")) or 1,
}
oracle.is_long = oracle.rounds > 1
local cases

function oracle.from_hex(hex)
  return (hex:gsub("..", function(byte)
    return string.char(tonumber(byte, 16))
  end))
end

-- Each has `kind`, `type`, the `digits` of its condition number, `expected`, and one or two `inputs`.
function oracle.cases()
  if cases then
    return cases
  end
  local script = support.root .. "/spec/support/exact_sums.py"
  local result =
    support.execute { "/usr/bin/python3", script, oracle.seed .. "", oracle.rounds .. "" }
  assert.are.equal(0, result.status, result.stderr)
  cases = {}
  for kind, type, digits, rest in result.stdout:gmatch("(%S+) (%S+) (%S+) ([^\n]+)") do
    local case = { kind = kind, type = type, digits = tonumber(digits), inputs = {} }
    for hex in rest:gmatch("%x+") do
      table.insert(case.inputs, gpu.from_bytes(type, oracle.from_hex(hex)))
    end
    case.expected = table.remove(case.inputs, 1)[1]
    cases[#cases + 1] = case
  end
  assert.are.equal(64 * oracle.rounds, #cases)
  return cases
end

return oracle
