-- Finds out which types and operations a toolchain has, by building small kernels.

local formats = require "gpulua.doctor.deep.formats"
local spellings = require "gpulua.doctor.deep.spellings"
local syntax = require "gpulua.doctor.deep.syntax"
local tree = require "gpulua.doctor.deep.tree"

---@param op string
---@param type gpulua.DeepFormat
---@param from gpulua.DeepFormat
---@param operands integer
---@return gpulua.DeepCase
local function single(op, type, from, operands)
  local root = { op = op, type = type }
  for index = 1, operands do
    root[index] = tree.input(from, { 1 })
  end
  return { root = root, width = 1, group = 1, number = 0 }
end

---Gives the dialect the first spelling of a float that builds.
---@param tester gpulua.DeepTester
---@param type gpulua.DeepFormat
---@return string? failure of the last spelling, if none builds
local function find_spelling(tester, type)
  local dialect, failure = tester.dialect, nil
  for _, spelling in ipairs(spellings[dialect.backend][type.name]) do
    dialect.types[type.name] = spelling
    local build <close>, result = tester:build { single("+", type, type, 2) }
    if build then
      dialect.usual = dialect.usual or build.fp
      return nil
    end
    dialect.types[type.name], failure = nil, result --[[@as string]]
  end
  return failure
end

---A toolchain may have a 16-bit float, yet lack a function for it, such as a conversion.
---@param tester gpulua.DeepTester
---@param type gpulua.DeepFormat
---@param width integer
local function find_gaps(tester, type, width)
  local dialect, cases = tester.dialect, {}
  local function add(case)
    case.width = width
    cases[#cases + 1] = syntax.can_write(dialect, case) and case or nil
  end
  for op, operands in pairs { abs = 1, sqrt = 1, fma = 3 } do
    add(single(op, type, type, operands))
    if not dialect.types[type.name][op] then
      dialect.lacks[type.name .. " " .. op] = true
    end
  end
  for _, other in ipairs(formats.floats) do
    if other ~= type then
      add(single("convert", type, other, 1))
      add(single("convert", other, type, 1))
    end
  end
  for _, other in ipairs(formats.integers) do
    add(single("from_integer", type, other, 1))
    add(single("to_integer", other, type, 1))
  end
  -- Intel's compiler aborts on these.
  for _, step in ipairs(type == formats.bf16 and width == 1 and { "least", "greatest" } or {}) do
    local case = single("loop", type, type, 2)
    case.root.step, case.root.trips = step, 2
    add(case)
  end
  tester:build_in_parts(cases, false, function(part, build)
    for _, case in ipairs(build and {} or part) do
      dialect.lacks[syntax.construct(case.root, width)] = true
    end
  end)
end

---@param tester gpulua.DeepTester
---@return gpulua.DeepDialect
return function(tester)
  local device = tester.context.device
  local dialect = { backend = device.backend, types = {}, lacks = {}, not_covered = {} }
  -- A control must get the same expressions, so its settings are not used.
  tester.dialect, tester.settings = dialect, {}
  for _, type in ipairs(formats.integers) do
    dialect.types[type.name] = spellings[dialect.backend][type.name][1]
  end
  local failure = find_spelling(tester, formats.f32)
  if failure then
    error("a sum of floats does not build: " .. failure, 0)
  end
  for _, type in ipairs { formats.f64, formats.f16, formats.bf16 } do
    if (type == formats.f64 and device.f64 == false) or find_spelling(tester, type) then
      dialect.lacks[type.name] = true
    end
  end
  for _, type in ipairs(formats.floats) do
    local spelling = dialect.types[type.name]
    if spelling and type.size == 2 then
      find_gaps(tester, type, 1)
      find_gaps(tester, type, 2)
    end
    if spelling and not spelling.vectors and not spelling.pair then
      dialect.lacks[type.name .. " vectors"] = true
    end
  end
  for construct in pairs(dialect.lacks) do
    table.insert(dialect.not_covered, construct)
  end
  table.sort(dialect.not_covered)
  return dialect
end
