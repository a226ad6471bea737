-- Finds the defines of an experiment that can have no effect, which are mostly misspelt ones.

local core = require "gpulua.core"
local maps = require "gpulua.maps"
local variant = require "gpulua.experiment.plan.variant"

local defines = {}

---@param suspects table<string, true> loses each name that the text has as a whole word
---@param text string
local function strike_mentioned(suspects, text)
  for name in pairs(suspects) do
    if text:find(name, 1, true) and text:find("%f[%w_]" .. name .. "%f[^%w_]") then
      suspects[name] = nil
    end
  end
end

---@param suspects table<string, true> loses each name that `##` could make from words of the text
---@param text string
local function strike_pasted(suspects, text)
  if not text:find("##", 1, true) then
    return
  end
  local words = {}
  for word in text:gmatch("[%w_]+") do
    words[word] = true
  end
  for name in pairs(suspects) do
    local is_reached = { [0] = true }
    for last = 1, #name do
      for first = 1, last do
        is_reached[last] = is_reached[last]
          or is_reached[first - 1] and words[name:sub(first, last)]
      end
    end
    suspects[name] = not is_reached[#name] or nil
  end
end

---@param suspects table<string, true> loses each name that the function looks up
---@param setting any
---@param params table
local function strike_read(suspects, setting, params)
  if type(setting) == "function" and next(suspects) then
    local watched = setmetatable({}, {
      __index = function(_, key)
        suspects[key] = nil
        return params[key]
      end,
      -- A function that takes them all may use any.
      __pairs = function()
        for key in pairs(params) do
          suspects[key] = nil
        end
        return next, maps.merge(params)
      end,
    })
    pcall(setting, watched)
  end
end

---@param suspects table<string, true>
---@param build gpulua.Build
---@param seen table<string, true> the texts that have been searched
---@param values string those of the defines
local function strike_built(suspects, build, seen, values)
  -- The toolchain's headers have switches too, such as NDEBUG. A header that has changed since may
  -- have mentioned anything.
  local ok, texts = pcall(core.source_texts, build, true)
  if not ok then
    texts = maps.sorted_keys(suspects)
  end
  for _, text in ipairs(maps.flatten { texts, build.options }) do
    if not seen[text] then
      seen[text] = true
      strike_mentioned(suspects, text)
    end
  end
  -- Only the user's files count here: a toolchain's have words enough to make any name.
  local own = next(suspects) and table.concat(core.source_texts(build), " ")
  if own and not seen[own .. "\0"] then
    seen[own .. "\0"] = true
    strike_pasted(suspects, own .. " " .. values)
  end
end

---The names that no source, header, option or other define mentions, and that neither `launch` nor
---`args` reads. A header may be included under some defines only, so every row is asked.
---@param settings gpulua.lab.Settings
---@param entries gpulua.lab.Entry[]
---@return string[]
function defines.unused(settings, entries)
  local suspects, values, built = {}, {}, {}
  local own = settings.program and settings.program:definition().defines
  for _, entry in ipairs(entries) do
    -- A build that failed tells nothing of its headers.
    built[#built + 1] = entry.builds and entry or nil
    local given = maps.merge(settings.defines, variant.defines(entry.variant.params))
    for key, value in pairs(entry.builds and maps.merge(own, given) or {}) do
      local name = key:match("^[%w_]+") or "_"
      -- Compilers and gpulua's own headers read names of these forms.
      suspects[name] = not (name:find("^_") or name:find("^GPULUA_") or name == "NDEBUG") or nil
      values[variant.show(value)] = true
    end
  end
  local seen, shown = {}, table.concat(maps.sorted_keys(values), " ")
  strike_mentioned(suspects, shown)
  for _, entry in ipairs(built) do
    for _, build in ipairs(next(suspects) and entry.builds or {}) do
      strike_built(suspects, build, seen, shown)
    end
    local params = maps.merge(settings.defines, entry.variant.params)
    strike_read(suspects, settings.launch, params)
    strike_read(suspects, settings.args, params)
  end
  return maps.sorted_keys(suspects)
end

return defines
