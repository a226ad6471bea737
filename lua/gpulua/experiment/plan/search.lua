-- Spends a budget on a space: first at random, then in rounds that a model chooses. Choices depend
-- only on the seed, the budget and the rows already measured, and not on the number of ranks or
-- cores. So a resumed search retraces its path, and ranks that see the same rows agree.

local Space = require "gpulua.experiment.plan.space"
local model = require "gpulua.experiment.plan.model"
local shuffle = require "gpulua.experiment.plan.shuffle"
local variant = require "gpulua.experiment.plan.variant"

---Measures variants on one target.
---@alias gpulua.lab.Evaluate fun(variants: gpulua.lab.Variant[]): gpulua.lab.Entry[]

---Gives a row's cost, or nil if it cannot win, and whether it tells nothing about its neighbours.
---@alias gpulua.lab.Score fun(entry: gpulua.lab.Entry): number?, boolean?

---@class gpulua.lab.Try
---@field point integer
---@field cost number infinite if the row is no candidate
---@field number integer how many tries there were with this one

-- A round is built in parallel and shared among ranks, but the model learns only between rounds.
local ROUNDS, SMALLEST_ROUND, LARGEST_ROUND = 25, 4, 32
local RANDOM_ROUNDS = 3
-- The model chooses among the neighbours of this many of the best tries, and some random points.
local LEADERS, MOST_NEIGHBOURS = 16, 500
local RANDOM_CANDIDATES, RANDOM_DRAWS = 50, 2000
-- Its time grows with the square of what it knows, so it knows this many best and newest tries.
local REMEMBERED = 64

---@param tries gpulua.lab.Try[]
---@param count integer of all tries so far
---@return gpulua.lab.Try[] the best first
local function worth_remembering(tries, count)
  table.sort(tries, function(a, b)
    return a.cost < b.cost or (a.cost == b.cost and a.number < b.number)
  end)
  local kept = {}
  for place, try in ipairs(tries) do
    local is_kept = #tries <= 2 * REMEMBERED
      or place <= REMEMBERED
      or try.number > count - REMEMBERED
    kept[#kept + 1] = is_kept and try or nil
  end
  return kept
end

---@param space gpulua.lab.Space
---@param tries gpulua.lab.Try[] the best first
---@param visited table<integer, true>
---@param seed integer
---@return integer[] points
local function candidates_for(space, tries, visited, seed)
  local points, seen, leaders = {}, {}, 0
  local function offer(point)
    points[#points + 1] = not (visited[point] or seen[point]) and space:at(point) and point or nil
    seen[point] = true
  end
  for _, try in ipairs(tries) do
    if leaders == LEADERS or #points >= MOST_NEIGHBOURS or try.cost == math.huge then
      break
    end
    local before = #points
    for _, point in ipairs(space:neighbours(try.point)) do
      offer(point)
    end
    leaders = leaders + (#points > before and 1 or 0)
  end
  local enough, draw = #points + RANDOM_CANDIDATES, shuffle(space.size, seed)
  for _ = 1, math.min(RANDOM_DRAWS, space.size) do
    if #points < enough then
      offer(draw())
    end
  end
  return points
end

---@param space gpulua.lab.Space
---@param plan { budget: integer, seed: integer, is_local: boolean } all at random unless local
---@param evaluate gpulua.lab.Evaluate
---@param score gpulua.lab.Score
return function(space, plan, evaluate, score)
  local round = math.min(math.max(plan.budget // ROUNDS, SMALLEST_ROUND), LARGEST_ROUND)
  local draw, draws_left = shuffle(space.size, plan.seed), math.min(space.size, Space.MOST_TRIES)
  local tries, visited, count = {}, {}, 0
  while count < plan.budget do
    local size = not plan.is_local and plan.budget or count == 0 and RANDOM_ROUNDS * round or round
    size = math.min(size, plan.budget - count)
    local points, variants = {}, {}
    if tries[1] and tries[1].cost < math.huge then
      local candidates = candidates_for(space, tries, visited, plan.seed ~ count << 32)
      points = model.choose(space, tries, candidates, size)
    end
    for _, point in ipairs(points) do
      visited[point] = true
    end
    while #points < size and draws_left > 0 do
      local point = draw() --[[@as integer]]
      if not visited[point] and space:at(point) then
        points[#points + 1], visited[point] = point, true
      end
      draws_left = draws_left - 1
    end
    if #points == 0 then
      return
    end
    for index, point in ipairs(points) do
      variants[index] = variant.of(space:params(point))
    end
    for index, entry in ipairs(evaluate(variants)) do
      local cost, is_ignored = score(entry)
      count = count + 1
      local try = { point = points[index], cost = cost or math.huge, number = count }
      tries[#tries + 1] = not is_ignored and try or nil
    end
    tries = worth_remembering(tries, count)
  end
end
