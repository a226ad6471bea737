-- The deep check's exact arithmetic, against Python's fractions.

local formats = require "gpulua.doctor.deep.formats"
local generate = require "gpulua.doctor.deep.generate"
local inputs = require "gpulua.doctor.deep.inputs"
local new_random = require "gpulua.doctor.deep.random"
local spellings = require "gpulua.doctor.deep.spellings"
local support = require "spec.support"
local tree = require "gpulua.doctor.deep.tree"

local SEED = 1

local function bits(node, lane)
  local value = tree.evaluate(node)[(lane - 1) % tree.LANES + 1]
  return node.type == formats.bool and tostring(value) or formats.bits(node.type, value)
end

-- One operation in one lane, as spec/support/exact.py reads it.
local function line(node, lane)
  local words = { node.step and "loop." .. node.step or node.op, node.type.name, bits(node, lane) }
  for index, operand in ipairs(node) do
    for trip = 0, index == 2 and node.trips and node.trips - 1 or 0 do
      words[#words + 1] = operand.type.name .. ":" .. bits(operand, lane + trip)
    end
  end
  return table.concat(words, " ")
end

local function python(lines)
  local result = support.execute(
    { "/usr/bin/python3", support.root .. "/spec/support/exact.py" },
    { stdin = table.concat(lines, "\n") }
  )
  assert.are.equal(0, result.status, result.stderr)
  return result.stdout
end

describe("the deep check's oracle #tools", function()
  it("agrees with fractions on every kind of operation in random expressions", function()
    local dialect = { backend = "opencl", types = {}, lacks = {} }
    for name, list in pairs(spellings.opencl) do
      dialect.types[name] = list[1]
    end
    local make, lines, seen, kinds = generate(SEED, dialect), {}, {}, {}
    for number = 1, 5000 do
      for _, node in ipairs(tree.nodes(make(number).root)) do
        -- The common operations would crowd out the rest.
        local kind = node[1] and (node.step or node.op)
        local key = kind and kind .. node.type.name .. (node.step and "" or node[1].type.name)
        if key and not seen[key] then
          kinds[#kinds + 1] = not seen[kind] and kind or nil
          seen[key], seen[kind] = true, true
          for lane = 1, node.step and 8 or tree.LANES do
            lines[#lines + 1] = line(node, lane)
          end
        end
      end
    end
    assert.are.equal(29, #kinds)
    assert.are.equal(#lines .. " read\n", python(lines))
  end)

  it("rounds an fma once where it cancels, ties or is subnormal", function()
    local random, stock, lines = new_random(SEED), inputs.stock(SEED, 0), {}
    for _, type in ipairs(formats.floats) do
      for trial = 1, 24 do
        local x, y, z = stock(random, type), stock(random, type), stock(random, type)
        if trial % 2 == 0 then
          z = { op = "negate", type = type, { op = "*", type = type, x, y } }
        end
        local node = { op = "fma", type = type, x, y, z }
        for lane = 1, tree.LANES do
          lines[#lines + 1] = line(node, lane)
        end
      end
    end
    assert.are.equal(#lines .. " read\n", python(lines))
  end)

  it("would be caught with a wrong last bit or a wrong zero", function()
    local wrong = { "+ f16 3c01 f16:3c00 f16:1000", "* bf16 0000 bf16:8001 bf16:0001" }
    local expected = "%s should be 1.0\n%s should be -0.0\n2 read\n"
    assert.are.equal(expected:format(table.unpack(wrong)), python(wrong))
  end)
end)
