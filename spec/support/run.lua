-- Runs applications under gpulua run.

local json = require "gpulua.json"
local split = require("gpulua.core").split_options
local support = require "spec.support"

---Gives what support.execute does, with the decoded `report` if one was written.
return function(flags, words, options)
  local report = support.directory() .. "/report.json"
  local line = split(flags .. " --")
  table.move(words, 1, #words, #line + 1, line)
  local result = support.gpulua({ "run", "--report", report, table.unpack(line) }, options)
  local text = require("pl.utils").readfile(report) or ""
  result.report = text ~= "" and json.decode(text) or nil
  return result
end
