-- A build in one line, for the command line and the REPL.

local summary = {}

---Such as "conformant", or "waived: contraction, denormals; unsupported: div_sqrt". If the policy
---asks for it, this also tells whether the build is reproducible.
---@param build gpulua.Build
---@return string
function summary.verdict(build)
  local parts = {}
  for _, state in ipairs { "waived", "unsupported", "unverified" } do
    local rules = {}
    for rule, actual in pairs(build.fp) do
      rules[#rules + 1] = actual == state and rule or nil
    end
    table.sort(rules)
    parts[#parts + 1] = #rules > 0 and state .. ": " .. table.concat(rules, ", ") or nil
  end
  local templates = {}
  for index, template in ipairs(build.uninstantiated) do
    templates[index] = template.name
  end
  parts[#parts + 1] = #templates > 0 and "templates not checked: " .. table.concat(templates, ", ")
    or nil
  local verdict = #parts == 0 and "conformant" or table.concat(parts, "; ")
  local first = build.differences[1]
  if not first then
    return verdict .. ", reproducible"
  elseif first.name == "reproducible" then
    return verdict
  end
  local place = first.file and (" at %s:%d"):format(first.file, first.line) or ""
  return ("%s; not reproducible: %s%s"):format(verdict, first.name, place)
end

---Such as "miss (compiled in 0.31 s)" or "disk".
---@param build gpulua.Build
---@return string
function summary.cache(build)
  local compiled = build.cache == "miss" or build.cache == "off"
  return build.cache .. (compiled and (" (compiled in %.2f s)"):format(build.compile_seconds) or "")
end

---@param build gpulua.Build
---@return string
function summary.build(build)
  local kernels = #build:symbols()
  return ("%d kernel%s for %s, cache %s, %s"):format(
    kernels,
    kernels == 1 and "" or "s",
    build.device.id,
    summary.cache(build),
    summary.verdict(build)
  )
end

return summary
