-- The two ways to put probes to a toolchain: run them, or read their code.

local core = require "gpulua.core"
local gpu = require "gpulua"

---`check` gives, for each probe that fails, what was seen.
---@class gpulua.ProbeMethod
---@field evidence string
---@field source fun(probes: gpulua.Probe[]): string
---@field check fun(build: gpulua.Build, probes: gpulua.Probe[]): table<gpulua.Probe, string>

local LANES = 1024

---@param probes gpulua.Probe[]
---@return string
local function preamble(probes)
  local texts, seen = { core.embedded("probes/preamble.h") }, {}
  for _, probe in ipairs(probes) do
    if probe.header and not seen[probe.header] then
      texts[#texts + 1], seen[probe.header] = core.embedded(probe.header), true
    end
  end
  return table.concat(texts)
end

---@type gpulua.ProbeMethod
local execution = {
  evidence = "execution",

  source = function(probes)
    local statements = {}
    for index, probe in ipairs(probes) do
      statements[index] = ("PROBE(%d, %s)\n"):format((index - 1) * LANES, probe.expression)
    end
    return preamble(probes)
      .. ("PROBES(probes, gpu_global_id(0), %s)"):format(table.concat(statements))
  end,

  check = function(build, probes)
    local random = gpu.array("f32", 2 * LANES):random(1, 1, 1e6)
    local inputs, exact = {}, {}
    for index = 0, #probes * LANES - 1 do
      local lane = index % LANES + 1
      local a, b, c, result = probes[index // LANES + 1].case(random[lane], random[LANES + lane])
      table.move({ a, b, c }, 1, 3, #inputs + 1, inputs)
      exact[index + 1] = result
    end
    local context = build.program.context
    local kernel <close> = build:kernel("probes")
    local input <close> = context:buffer("f32", inputs)
    local output <close> = context:buffer("f32", #exact)
    kernel:launch({ global = LANES }, input, output)
    local actual, expected, failures = output:read(), gpu.array("f32", exact), {}
    for index, probe in ipairs(probes) do
      local first, last = (index - 1) * LANES + 1, index * LANES
      local errors = gpu.compare(actual:slice(first, last), expected:slice(first, last))
      if errors.mismatches > 0 and not (probe.ulp and errors.max_ulp <= probe.ulp) then
        local at = first + errors.worst - 1
        failures[probe] = ("%s gave %08x, not %08x"):format(
          probe.text,
          actual:bits(at),
          expected:bits(at)
        )
      end
    end
    return failures
  end,
}

---@param kernel gpulua.KernelAudit
---@return string
local function float_instructions(kernel)
  local opcodes = {}
  for opcode in pairs(kernel.instructions) do
    if opcode:find("[._]f[136]") and not opcode:find("^ld%.") and not opcode:find("^st%.") then
      opcodes[#opcodes + 1] = opcode
    end
  end
  table.sort(opcodes)
  local listed = #opcodes > 0 and table.concat(opcodes, ", ") or "no arithmetic"
  return kernel.denormals == "kept" and listed or listed .. ", flushing subnormals"
end

---@type gpulua.ProbeMethod
local machine_code = {
  evidence = "machine code",

  source = function(probes)
    local kernels = {}
    for index, probe in ipairs(probes) do
      kernels[index] = ("PROBES(%s, threadIdx.x, PROBE(0, %s))\n"):format(
        probe.name,
        probe.expression
      )
    end
    return preamble(probes) .. table.concat(kernels)
  end,

  check = function(build, probes)
    local kernels, failures = {}, {}
    for _, kernel in ipairs(build:audit().kernels) do
      kernels[kernel.name] = kernel
    end
    for _, probe in ipairs(probes) do
      local kernel = kernels[probe.name]
      if not probe.code(kernel) then
        failures[probe] = ("%s became %s"):format(probe.text, float_instructions(kernel))
      end
    end
    return failures
  end,
}

return { execution = execution, machine_code = machine_code }
