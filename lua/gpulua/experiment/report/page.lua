-- The frame of a report: one HTML file that loads nothing else.

local core = require "gpulua.core"
local gpu = require "gpulua"
local markup = require "gpulua.experiment.report.markup"

local element = markup.element

local HEAD = [[
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
]]

---@param name string
---@return gpulua.lab.Markup
local function asset(name)
  return markup.raw(assert(core.embedded("gpulua/experiment/report/" .. name)))
end

---@param parts { name: string, kind: string, lead: table?, body: table, method: string? }
---@return string
return function(parts)
  return markup.render {
    markup.raw(HEAD),
    element("title", { parts.name, " · gpulua ", parts.kind }),
    element("style", { asset("page.css") }),
    element("main", {
      element("header", { element("h1", { parts.name }), parts.lead }),
      parts.body,
      element("footer", { parts.method or "", "Written by gpulua " .. gpu.version .. "." }),
    }),
    element("script", { asset("sort.js") }),
    "\n",
  }
end
