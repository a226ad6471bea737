-- The strategies alone, over made-up costs. experiment_spec.lua runs them on a device.

local Set = require "pl.Set"
local Space = require "gpulua.experiment.plan.space"
local bisect = require "gpulua.experiment.run.bisect"
local ranking = require "gpulua.experiment.report.ranking"
local search = require "gpulua.experiment.plan.search"
local support = require "spec.support"

local function axes(count, length)
  local definition, values = {}, {}
  for value = 1, length do
    values[value] = value
  end
  for axis = 1, count do
    definition[string.char(64 + axis)] = values
  end
  return definition
end

local function everything()
  return true
end

-- Its bottom is where every value is 3.
local function bowl(params)
  local cost = 0
  for _, value in pairs(params) do
    cost = cost + (value - 3) ^ 2
  end
  return cost
end

-- The names tried, and the least cost found.
local function explore(space, plan, cost_of)
  local names, least = {}, math.huge
  search(space, plan, function(variants)
    return variants
  end, function(variant)
    local cost = (cost_of or bowl)(variant.params)
    names[#names + 1], least = variant.name, math.min(least, cost or least)
    return cost
  end)
  return names, least
end

describe("a search", function()
  it("spends its budget on distinct configurations, in an order that its seed fixes", function()
    local space = Space.new(axes(15, 10), everything)
    for _, is_local in ipairs { false, true } do
      local names = explore(space, { budget = 24, seed = 1, is_local = is_local })
      assert.are.equal(24, Set.len(Set(names)))
      assert.are.equal(24, #names)
      assert.are.same(names, (explore(space, { budget = 24, seed = 1, is_local = is_local })))
      assert.are_not.same(names, (explore(space, { budget = 24, seed = 2, is_local = is_local })))
    end
    support.raises("limit", function()
      space:all()
    end, "budget")
  end)

  it("covers a space that is smaller than its budget, within the constraint", function()
    local space = Space.new(axes(2, 4), function(params)
      return params.A < params.B
    end)
    local names = explore(space, { budget = 100, seed = 1, is_local = true })
    table.sort(names)
    assert.are.same({ "A=1 B=2", "A=1 B=3", "A=1 B=4", "A=2 B=3", "A=2 B=4", "A=3 B=4" }, names)
  end)

  it("reaches the bottom of a bowl that a random one misses", function()
    local space = Space.new(axes(4, 10), everything)
    for seed = 1, 2 do
      local _, least = explore(space, { budget = 80, seed = seed, is_local = true })
      local _, by_chance = explore(space, { budget = 80, seed = seed, is_local = false })
      assert.is_true(least == 0 and by_chance > 0)
    end
  end)

  it("finds the best among words, lists and unsorted numbers, beside rows that fail", function()
    local space = Space.new({
      LAYOUT = { "rows", "tiles", "columns", "morton" },
      TILE = { 64, 1, 16, 256, 4, 32, 2, 128, 8 },
      UNROLL = { 1, 2, 3, 4, 5, 6, 7, 8 },
      SHARED = { false, true },
      group = { { 4, 4 }, { 8, 8 }, { 16, 16 }, { 32, 32 } },
    }, function(params)
      return params.TILE >= params.UNROLL
    end)
    local function cost(params)
      local time = (params.LAYOUT == "tiles" and 1 or 2) * (params.SHARED and 1 or 1.5)
      time = time * (1 + math.abs(params.UNROLL - 4) / 4) * (1 + 8 / params.TILE)
      return params.TILE * params.group[1] <= 512 and time * (1 + 8 / params.group[1]) or nil
    end
    for seed = 1, 3 do
      local _, least = explore(space, { budget = 72, seed = seed, is_local = true }, cost)
      assert.are.equal(1.25 * 1.5, least)
    end
  end)

  it("goes on while every row fails, and ends when the constraint leaves no more", function()
    local plan = { budget = 40, seed = 1, is_local = true }
    assert.are.equal(40, #explore(Space.new(axes(3, 10), everything), plan, function() end))
    local diagonal = Space.new(axes(2, 30), function(params)
      return params.A == params.B
    end)
    assert.are.equal(30, #explore(diagonal, plan))
  end)

  it("covers a space with more rows than its model keeps", function()
    local plan = { budget = 1000, seed = 1, is_local = true }
    assert.are.equal(400, Set.len(Set((explore(Space.new(axes(2, 20), everything), plan)))))
  end)
end)

describe("bisect", function()
  -- A result changes when the options hold all of any one cause.
  local function culprit(words, ...)
    local causes = { ... }
    local row = bisect(words, function(variants)
      local options, is_within = variants[1].params.options, true
      for _, cause in ipairs(causes) do
        is_within = is_within and not Set.issubset(Set(cause), Set(options))
      end
      return { { row = { status = "ok", options = options, within_tolerance = is_within } } }
    end)
    return row and table.concat(row.options, " ")
  end

  it("finds the smallest set, also where options act only together", function()
    local words = { "-a", "-b", "-c", "-d", "-e", "-f" }
    assert.are.equal("-e", culprit(words, { "-a", "-b" }, { "-e" }))
    assert.are.equal("-e -f", culprit(words, { "-a", "-b", "-c" }, { "-e", "-f" }))
    assert.are.equal("-a -c -f", culprit(words, { "-a", "-c", "-f" }))
    assert.is_nil(culprit(words))
  end)

  it("keeps an option with its argument", function()
    local words = { "-D", "X=1", "-Xclang", "-menable-no-nans", "-w" }
    assert.are.equal("-D X=1", culprit(words, { "X=1" }))
    assert.are.equal("-Xclang -menable-no-nans", culprit(words, { "-menable-no-nans" }))
  end)
end)

describe("the best row", function()
  local function best_of(...)
    local entries = {}
    for index, figures in ipairs { ... } do
      local row = { name = "row " .. index, seconds = figures[1], spread = figures[2] }
      row.within_tolerance = not figures.wrong
      entries[index] = { row = row, identity = figures.binary }
    end
    local best = ranking.rank(entries)
    return { best.name, best.runner_up, best.within_noise }
  end

  it("is the fastest within tolerance, and says when its lead may be noise", function()
    assert.are.same(
      { "row 2", "row 1", false },
      best_of({ 10, 1 }, { 5, 1 }, { 1, 0, wrong = true })
    )
    assert.are.same({ "row 2", "row 1", true }, best_of({ 10, 3 }, { 5, 3 }))
    assert.are.same({ "row 1", "row 2", true }, best_of({ 10, 0 }, { 10.1, 0 }))
  end)

  it("has no rival in the same binary", function()
    assert.are.same({ "row 1" }, best_of({ 10, 0, binary = "x" }, { 9, 0, binary = "x" }))
  end)
end)
