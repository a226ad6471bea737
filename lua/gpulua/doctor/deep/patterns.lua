-- Where nothing can run: finds, in a kernel of one expression, instructions that are known to give
-- wrong bits and that the expression does not explain.

local formats = require "gpulua.doctor.deep.formats"
local tree = require "gpulua.doctor.deep.tree"

---Right PTX that NVIDIA's assembler gets wrong when a value is NaN. The second capture of each
---pattern is the instruction to name.
local MISASSEMBLED = {
  -- It takes a magnitude to be no less than zero, or than a negative constant.
  "abs%.f32%s+(%%%w+),.-(setp%.g[et]%.f32)%s+%%%w+, %1, 0f[89A-F]%x+;",
  "abs%.f32%s+(%%%w+),.-(setp%.ge%.f32)%s+%%%w+, %1, 0f0+;",
  -- It makes a saturation of these, which gives 0 where they give 1.
  "min%.f%d+%s+(%%%w+), %%%w+, 0[fd]3F[8F]0+;.-(max%.f%d+)%s+%%%w+, %1, 0[fd]0+;",
}

---@param x number
---@param y number
---@return number least as a GPU gives it: -0 is below +0, and a NaN loses
local function minimum(x, y)
  return (x < y or y ~= y or (x == y and 1 / x < 0)) and x or y
end

---Whether an expression keeps its bits in every lane when one of its nodes has other values.
---@param root gpulua.DeepNode
---@param node gpulua.DeepNode
---@param values number[]
---@return boolean
local function is_indifferent(root, node, values)
  local results = tree.evaluate(tree.rewrite(root, { [node] = tree.input(node.type, values) }))
  for lane, expected in ipairs(assert(tree.evaluate(root))) do
    if not results or not formats.same(results[lane], expected) then
      return false
    end
  end
  return true
end

---Whether an expression has just one select, which no minimum or maximum of its arms can replace.
---@param root gpulua.DeepNode
---@param census table<string, integer>
---@return boolean
local function forbids_extremum(root, census)
  local select
  for _, node in ipairs(tree.nodes(root)) do
    select = node.op == "select" and node or select
  end
  if census.select ~= 1 or census.loop or census.to_integer then
    return false
  end
  local xs, ys = assert(tree.evaluate(select[2])), assert(tree.evaluate(select[3]))
  for _, sign in ipairs { 1, -1 } do
    for _, nan_wins in ipairs { false, true } do
      local extrema = {}
      for lane, x in ipairs(xs) do
        local y = ys[lane]
        extrema[lane] = nan_wins and (x ~= x or y ~= y) and x + y
          or sign * minimum(sign * x, sign * y)
      end
      if is_indifferent(root, select, extrema) then
        return false
      end
    end
  end
  return true
end

---@param census table<string, integer>
---@param ptx string
---@return boolean
local function may_fuse(census, ptx)
  -- Division, roots and 64-bit conversions are made of multiply-adds, and so is NVIDIA's bf16.
  local made_of_them = census["/"] or census.sqrt or census.i64 or census.u64
  return (census.fma or made_of_them or (ptx ~= "" and census.bf16 or nil)) ~= nil
end

---@param case gpulua.DeepCase
---@param kernel gpulua.KernelAudit
---@param ptx string its text, or "" on AMD
---@return string? rule
---@return string? instruction
local function inspect(case, kernel, ptx)
  for _, pattern in ipairs(MISASSEMBLED) do
    local _, instruction = ptx:match(pattern)
    if instruction then
      return "finite_math", instruction
    end
  end
  local census, opcodes = tree.census(case.root), {}
  for opcode in pairs(kernel.instructions) do
    opcodes[#opcodes + 1] = opcode
  end
  -- Backwards, to name a `v_min` rather than the `v_max` that only quiets its operand.
  table.sort(opcodes, function(x, y)
    return x > y
  end)
  for _, opcode in ipairs(opcodes) do
    local rule
    if opcode:find("^m[ia][nx]%..*f%d%d") or opcode:find("^v_m[ia][nx]_f%d%d") then
      rule = forbids_extremum(case.root, census) and "signed_zeros"
    elseif opcode:find("^v_%l+_mix[lh]") then
      rule = not census["f16 fma"] and "contraction"
    elseif
      opcode:find("^v_div_fixup_f16")
      or opcode:find("^v_rcp_f16")
      or opcode:find("^v_rsq_f16")
    then
      rule = not census["f16 /"] and "div_sqrt"
    end
    if rule then
      return rule, opcode
    end
  end
  if kernel.fused[1] and not may_fuse(census, ptx) then
    return "contraction", kernel.fused[1]
  end
  local finding = kernel.violations[1] or kernel.relaxations[1]
  return finding and finding.rule, finding and finding.instruction
end

---@param build gpulua.Build
---@param program gpulua.DeepProgram with one expression in each kernel
---@return table<gpulua.DeepCase, gpulua.DeepFault>
return function(build, program)
  local audits, texts, faults = {}, {}, {}
  for symbol, text in build:disassemble():gmatch("%.entry ([%w_]+)(.-)\n\tret;") do
    texts[symbol] = text
  end
  for _, kernel in ipairs(build:audit().kernels) do
    audits[kernel.name] = kernel
  end
  for _, kernel in ipairs(program.kernels) do
    local audit = audits[kernel.name]
    local rule, instruction = inspect(kernel.cases[1], audit, texts[audit.symbol] or "")
    faults[kernel.cases[1]] = rule
      and { instruction = instruction, excused = build.fp[rule] ~= "enforced" }
  end
  return faults
end
