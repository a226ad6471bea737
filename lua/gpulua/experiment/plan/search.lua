-- Spends a budget on a space. Choices depend only on the seed and on rows already measured, so a
-- resumed search retraces its path, and ranks that see the same rows agree.

local Space = require "gpulua.experiment.plan.space"
local shuffle = require "gpulua.experiment.plan.shuffle"
local variant = require "gpulua.experiment.plan.variant"

---Measures variants on one target. A row has a `score` if it may be ranked; lower is better.
---@alias gpulua.lab.Evaluate fun(variants: gpulua.lab.Variant[]): gpulua.lab.Entry[]

-- The share of the budget that a local search spends on finding places to start from.
local SCOUTING_SHARE = 1 / 3

---@param scores table<integer, number> by point
---@return integer? point the best, which is removed
local function take_best(scores)
  local best
  for point, score in pairs(scores) do
    if not best or score < scores[best] or (score == scores[best] and point < best) then
      best = point
    end
  end
  scores[best or -1] = nil
  return best
end

---@param space gpulua.lab.Space
---@param plan { budget: integer, seed: integer, is_local: boolean }
---@param evaluate gpulua.lab.Evaluate
---@param score fun(entry: gpulua.lab.Entry): number? lower is better; nil if it is no candidate
return function(space, plan, evaluate, score)
  local left, visited, scores = plan.budget, {}, {}
  local draw, tries = shuffle(space.size, plan.seed), 0

  local function next_random()
    tries = tries + 1
    return tries <= Space.MOST_TRIES and draw() or nil
  end

  ---@param next_point fun(): integer?
  ---@param most integer
  ---@return integer measured
  local function visit(next_point, most)
    local points, variants = {}, {}
    for point in next_point do
      local params = not visited[point] and space:at(point)
      visited[point] = true
      if params then
        points[#points + 1], variants[#variants + 1] = point, variant.of(params)
      end
      if #points == math.min(most, left) then
        break
      end
    end
    for index, entry in ipairs(evaluate(variants)) do
      scores[points[index]] = score(entry)
    end
    left = left - #points
    return #points
  end

  local scouts = plan.is_local and math.ceil(left * SCOUTING_SHARE) or left
  while left > 0 do
    local best = take_best(scores)
    if best then
      local around = space:neighbours(best)
      visit(function()
        return table.remove(around)
      end, left)
    elseif visit(next_random, scouts) == 0 then
      return
    end
  end
end
