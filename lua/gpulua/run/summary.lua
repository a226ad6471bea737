-- The closing summary of gpulua run.

local summary = {}

local verdicts = { "conformant", "waived", "unsupported", "unverified", "refused", "failed" }
local KERNELS_SHOWN = 3

---@param program gpulua.RunProgram
---@return string
local function label(program)
  local kernels = program.kernels
  local shown = table.concat(kernels, ", ", 1, math.min(#kernels, KERNELS_SHOWN))
  if #kernels > KERNELS_SHOWN then
    shown = ("%s and %d more"):format(shown, #kernels - KERNELS_SHOWN)
  end
  if program.name and shown ~= "" then
    return ("%s (%s)"):format(program.name, shown)
  end
  return program.name or shown ~= "" and shown or "a program of " .. program.process
end

---@param program gpulua.RunProgram
---@return string?
local function detail(program)
  if program.error or program.reason then
    return program.reason or (program.error.message:match("[^\n]*"):gsub(":$", ""))
  end
  local rules = {}
  for rule, state in pairs(program.rules) do
    rules[#rules + 1] = state == program.verdict and rule or nil
  end
  table.sort(rules)
  return rules[1] and table.concat(rules, ", ")
end

---@param programs gpulua.RunProgram[]
---@return table<string, integer> totals of `programs`, of those `compiled`, and of each verdict
function summary.totals(programs)
  local totals = { programs = 0, compiled = 0 }
  for _, verdict in ipairs(verdicts) do
    totals[verdict] = 0
  end
  for _, program in ipairs(programs) do
    local was_compiled = program.cache == "miss" or program.cache == "off"
    totals.programs = totals.programs + program.count
    totals.compiled = totals.compiled + (was_compiled and program.count or 0)
    totals[program.verdict] = totals[program.verdict] + program.count
  end
  return totals
end

---@param programs gpulua.RunProgram[]
---@return string
local function headline(programs)
  if #programs == 0 then
    return "no program was seen, so nothing was checked"
  end
  local totals, parts = summary.totals(programs), {}
  for _, verdict in ipairs(verdicts) do
    parts[#parts + 1] = totals[verdict] > 0 and ("%d %s"):format(totals[verdict], verdict) or nil
  end
  local noun = totals.programs == 1 and "program" or "programs"
  local counts = table.concat(parts, ", ")
  return ("%d %s: %s; %d compiled"):format(totals.programs, noun, counts, totals.compiled)
end

---@param programs gpulua.RunProgram[]
---@param notes string[]
---@return string
function summary.text(programs, notes)
  local lines = { headline(programs) }
  for _, program in ipairs(programs) do
    local why = detail(program)
    lines[#lines + 1] = ("  %-11s %-11s %-6s %s%s%s"):format(
      program.verdict,
      program.cache or "-",
      program.api,
      label(program),
      program.count > 1 and (", %d times"):format(program.count) or "",
      why and ": " .. why or ""
    )
  end
  for _, note in ipairs(notes) do
    lines[#lines + 1] = "  " .. note
  end
  return table.concat(lines, "\n")
end

return summary
