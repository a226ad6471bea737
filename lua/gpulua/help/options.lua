-- What a rule means, and what an option does to the rules.

local backends = require "gpulua.backends"
local core = require "gpulua.core"
local terminal = require "gpulua.terminal"

local options = {}

---@param name string
---@return gpulua.RuleDescription?
local function rule_named(name)
  for _, rule in ipairs(core.rules()) do
    if rule.name == name:lower() then
      return rule
    end
  end
end

---@param name string
---@return string? text nil if there is no such rule
function options.describe_rule(name)
  local rule = rule_named(name)
  return rule
    and ("%s: %s\n  If relaxed: %s\n  Example: %s"):format(
      terminal.paint("bold", rule.name),
      rule.holds,
      rule.consequence,
      rule.example
    )
end

local verdicts = {
  accepted = "relaxes no rule, and is accepted.",
  overridden = "is overridden, with a warning. If it took effect, it would break:",
  refused = "is refused. It breaks:",
}

---@param option string
---@param backend? string tried first
---@return string
function options.explain(option, backend)
  local found = backend and core.explain_option(option, backend) or core.explain_option(option)
  if not found then
    return ("%s is no option that gpulua knows for %s, so it is refused.\n%s\n%s"):format(
      option,
      table.concat(backends.names, ", "),
      options.describe_rule("known_options"),
      ("To vouch for it: gpu.policy{ trust = { %q } }"):format(option)
    )
  end
  local lines = { ("On %s, %s %s"):format(found.backend, option, verdicts[found.verdict]) }
  for _, name in ipairs(found.rules) do
    local rule = assert(rule_named(name))
    lines[#lines + 1] = ("  %s: %s"):format(terminal.paint("bold", name), rule.consequence)
    lines[#lines + 1] = "    " .. rule.example
  end
  return table.concat(lines, "\n")
end

return options
