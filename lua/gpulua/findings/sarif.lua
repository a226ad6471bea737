-- Findings as a SARIF 2.1.0 log.

local gpu = require "gpulua"
local json = require "gpulua.json"

local SCHEMA =
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

---@param file string
---@return table
local function location_of(file)
  local uri = file:gsub("[^A-Za-z0-9/._~-]", function(byte)
    return ("%%%02X"):format(byte:byte())
  end)
  return uri:find("^/") and { uri = "file://" .. uri } or { uri = uri, uriBaseId = "%SRCROOT%" }
end

---A viewer takes {0} for a placeholder, and [a](b) for a link.
---@param text string
---@return table
local function message_of(text)
  return { text = (text:gsub("[{}]", "%0%0"):gsub("%[([^%[%]]*)%]%(", "\\[%1\\](")) }
end

---@param list gpulua.PlacedFinding[]
---@return string
return function(list)
  local rules, indices, results = {}, {}, {}
  for index, finding in ipairs(list) do
    if not indices[finding.rule] then
      indices[finding.rule] = #rules
      rules[#rules + 1] = { id = finding.rule }
    end
    local place =
      { artifactLocation = location_of(finding.file), region = { startLine = finding.line } }
    results[index] = {
      ruleId = finding.rule,
      ruleIndex = indices[finding.rule],
      level = finding.level,
      message = message_of(finding.message),
      locations = { { physicalLocation = place } },
    }
  end
  local driver = { name = "gpulua", version = gpu.version, rules = rules }
  local run = { tool = { driver = driver }, results = results }
  local log = { ["$schema"] = SCHEMA, version = "2.1.0", runs = { run } }
  return json.encode(log, { indent = true }) .. "\n"
end
