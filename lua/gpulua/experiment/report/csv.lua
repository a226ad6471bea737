-- An experiment as RFC 4180 text, with exact numbers and a column for each parameter.

local codec = require "gpulua.experiment.codec"
local maps = require "gpulua.maps"
local text = require "gpulua.text"
local variant = require "gpulua.experiment.plan.variant"

-- A dot steps into a table of the row.
local FIELDS = [[
  name status device device_name options waived conformant seconds spread runs speedup count
  mismatches max_ulp mean_ulp nan_changes infinity_changes subnormal_changes zero_sign_changes
  worst.output worst.index worst.input worst.actual worst.expected within_tolerance repeatable
  same_as cause waiver.seconds waiver.mismatches waiver.max_ulp sweep_seconds code.added
  code.removed code.fused code.approximate code.flushing code.registers code.spills message
  max_absolute max_relative outliers first_outlier.output first_outlier.index reference_nans
  reference_infinities unrelaxed.seconds relaxing_speedup
]]

---@param value any
---@return string
local function cell(value)
  local shown = value == nil and "" or text.valid_utf8(variant.show(value))
  -- A spreadsheet would run text such as "-ffast-math" or "-inf" as a formula.
  local is_negative = shown:find("^%-%d[%d.e+-]*$") and tonumber(shown)
  if shown:find("^%s*[=+@-]") and not is_negative or shown:find("^[\t\r]") then
    shown = "'" .. shown
  end
  -- Some locales split at semicolons, and some readers at tabs.
  return shown:find('[",;\t\r\n]') and '"' .. shown:gsub('"', '""') .. '"' or shown
end

---@param rows gpulua.Row[]
---@return string[][] paths
local function column_paths(rows)
  local paths, params = {}, {}
  for outer, inner in FIELDS:gmatch("([%w_]+)%.?([%w_]*)") do
    paths[#paths + 1] = { outer, inner ~= "" and inner or nil }
  end
  for _, row in ipairs(rows) do
    for key in pairs(row.params) do
      params[key] = key ~= "options" and key ~= "waive" or nil
    end
  end
  for index, key in ipairs(codec.sorted_keys(params)) do
    table.insert(paths, index + 1, { "params", key })
  end
  return paths
end

---@param report gpulua.lab.Report
---@return string
return function(report)
  local paths = column_paths(report.rows)
  local titles = maps.convert(paths, table.concat, ".")
  local lines = { table.concat(maps.convert(titles, cell), ",") }
  for _, row in ipairs(report.rows) do
    local cells = {}
    for index, path in ipairs(paths) do
      local value = row[path[1]]
      if value and path[2] then
        value = value[path[2]]
      end
      cells[index] = cell(value)
    end
    lines[#lines + 1] = table.concat(cells, ",")
  end
  return table.concat(lines, "\r\n") .. "\r\n"
end
