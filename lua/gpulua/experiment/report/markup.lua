-- HTML and SVG in which text can only ever be text: a string is escaped wherever it goes, and only
-- an element made here is markup.

local codec = require "gpulua.experiment.codec"
local maps = require "gpulua.maps"
local text = require "gpulua.text"
local words = require "gpulua.experiment.report.words"

local markup = {}

---@class gpulua.lab.Markup
---@field markup string

local entities = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }

---@param value string|number
---@return string
local function escape(value)
  if math.type(value) == "float" then
    return words.decimal("%.6g", value --[[@as number]])
  end
  local printable = text.valid_utf8(tostring(value)):gsub("[\0-\8\11-\31\127]", " ")
  return (printable:gsub('[&<>"]', entities))
end

---@param source string gpulua's own
---@return gpulua.lab.Markup
function markup.raw(source)
  return { markup = source }
end

---@param content any text, markup, a list of those, or false for nothing
---@return string
function markup.render(content)
  if type(content) ~= "table" then
    return content and escape(content) or ""
  elseif content.markup then
    return content.markup
  end
  return table.concat(maps.convert(content, markup.render))
end

---@param tag string
---@param parts table attributes by name, and the content as a list
---@return gpulua.lab.Markup
function markup.element(tag, parts)
  local attributes = {}
  for _, name in ipairs(codec.sorted_keys(parts)) do
    if type(name) == "string" and parts[name] then
      attributes[#attributes + 1] = (' %s="%s"'):format(name:gsub("_", "-"), escape(parts[name]))
    end
  end
  local opening = "<" .. tag .. table.concat(attributes) .. ">"
  return markup.raw(opening .. markup.render(parts) .. "</" .. tag .. ">")
end

---@param clause string with no full stop, and perhaps no capital
---@return gpulua.lab.Markup
function markup.sentence(clause)
  return markup.element("p", { (clause:gsub("^%l", string.upper)), "." })
end

return markup
