-- Decides whether a build promises the exact result of an expression.

local tree = require "gpulua.doctor.deep.tree"

local claims = {}

---The rules that bear on arithmetic, each with the nodes that rely on it. `magnitude` is that of a
---float in one lane. It is nil when any lane is meant, and for a loop, whose steps are not kept.
---@type { [1]: string, [2]: (fun(node: gpulua.DeepNode, magnitude: number?): boolean)? }[]
local RULES = {
  { "contraction" },
  { "reassociation" },
  { "precision" },
  {
    "div_sqrt",
    function(node)
      return (node.op == "/" or node.op == "sqrt") and node.type.size < 8
    end,
  },
  {
    "denormals",
    function(node, magnitude)
      return not magnitude or (magnitude > 0 and magnitude <= node.type.least_normal)
    end,
  },
  {
    "finite_math",
    function(_, magnitude)
      return not magnitude or magnitude - magnitude ~= 0
    end,
  },
  {
    "signed_zeros",
    function(_, magnitude)
      return not magnitude or magnitude == 0
    end,
  },
}

---@param fp table<string, string> what a build says
---@param root gpulua.DeepNode
---@param lane? integer only this one, once the expression has been evaluated
---@return string? excuse a rule that the expression relies on and its state, unless all are enforced
function claims.excuse(fp, root, lane)
  for _, row in ipairs(RULES) do
    local rule, relies = row[1], row[2]
    -- `precision` is unsupported only on a device without f64, which then gets none.
    if fp[rule] ~= "enforced" and (rule ~= "precision" or fp[rule] ~= "unsupported") then
      for _, node in ipairs(tree.nodes(root)) do
        local known = lane and node.type.precision and node.op ~= "loop"
        if
          node.type.precision
          and (not relies or relies(node, known and math.abs(node.values[lane]) or nil))
        then
          return rule .. " " .. fp[rule]
        end
      end
    end
  end
end

---Whether something in a build's source cost it a claim.
---@param fp table<string, string>
---@param usual table<string, string> what the build of a plain sum says
---@return boolean
function claims.any_lost(fp, usual)
  for _, row in ipairs(RULES) do
    local state = fp[row[1]]
    if usual[row[1]] == "enforced" and state ~= "enforced" and state ~= "waived" then
      return true
    end
  end
  return false
end

return claims
