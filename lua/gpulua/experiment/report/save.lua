-- Writes a report in the format that its file's name asks for.

local core = require "gpulua.core"
local errors = require "gpulua.errors"

local save = {}

---@param path any
---@param formats string[] the extensions that are allowed
---@return string
function save.format_of(path, formats)
  errors.check_type(path, "path", "string")
  local extension = path:lower():gsub("%.htm$", ".html"):match("^[^\0]*%.(%w+)$")
  for _, format in ipairs(formats) do
    if format == extension then
      return format
    end
  end
  local listed = table.concat(formats, ", .", 1, #formats - 1) .. " or ." .. formats[#formats]
  error(errors.new("usage", ("the name '%s' must end in .%s"):format(path, listed)))
end

---@param path string
---@param text string
function save.write(path, text)
  local ok, message = core.save(path, text)
  if not ok then
    errors.usage("cannot write %s", message)
  end
end

return save
