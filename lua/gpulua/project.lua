-- Answers the C library, which has no Lua, about the project's policy. The other end is
-- src/compile/library/project.c.

local core = require "gpulua.core"
local gpu = require "gpulua"

---@return gpulua.Setting[] settings
---@return string has_rules
local function describe_policy()
  local policy, settings = core.default_policy(), {}
  for _, key in ipairs { "waive", "reason", "trust", "on_conflict", "intrinsics", "warnings" } do
    for _, value in ipairs(type(policy[key]) == "table" and policy[key] or { policy[key] }) do
      local quoted = "'" .. value:gsub("'", [['\'']]) .. "'"
      settings[#settings + 1] = { key, key == "trust" and quoted or value }
    end
  end
  settings[#settings + 1] = { "reproducible", tostring(policy.reproducible) }
  return settings, next(policy.rules) and "yes" or ""
end

---@param settings gpulua.Setting[] already checked by the library
---@return gpulua.Setting[] none
---@return string key
local function build(settings)
  local given, policy = {}, {}
  local program = { sources = {}, defines = {}, headers = {}, include_dirs = {} }
  local order = { options = {}, kernels = {} }
  local lists = { include = program.include_dirs, kernel = order.kernels, waive = {}, trust = {} }
  for _, setting in ipairs(settings) do
    local key, value = table.unpack(setting)
    local map, name = key:match("^(%a+):(.*)")
    given[key] = value
    if map then
      program[map .. "s"][name] = value
    elseif key == "source" or key == "file" then
      table.insert(program.sources, { [key == "file" and key or "text"] = value })
    elseif key == "options" then
      local words = core.split_options(value)
      table.move(words, 1, #words, #order.options + 1, order.options)
    elseif lists[key] then
      table.insert(lists[key], value)
    elseif key == "on_conflict" or key == "intrinsics" or key == "warnings" or key == "reason" then
      policy[key] = value
    elseif key == "reproducible" then
      policy[key] = value:lower() == "true"
    end
  end
  for _, key in ipairs { "waive", "trust" } do
    policy[key] = policy[key] or given[key] and lists[key]
  end
  for _, part in ipairs(program.sources) do
    part.name = part.text and given.name
  end
  program.compiler = given.compiler
  program.name, order.timeout = given.name, tonumber(given.timeout)
  if given.library then
    core.setenv(
      given.device:lower():find("^hip") and "GPULUA_HIPRTC" or "GPULUA_NVRTC",
      given.library
    )
  end
  local context = gpu.context {
    device = given.device,
    policy = next(policy) and policy or nil,
    cache = (given.cache or ""):lower() ~= "off",
  }
  return {}, context:program(program):build(order).key
end

---@param question gpulua.Setting[] the policy's file, and then any settings of a build
---@return gpulua.Setting[]
---@return string
return function(question)
  core.setenv("GPULUA_POLICY", table.remove(question, 1)[2])
  return (#question == 0 and describe_policy or build)(question)
end
