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

-- The names tried, and the least cost found, in a bowl whose bottom is where every value is 3.
local function explore(space, plan)
  local names, least = {}, math.huge
  search(space, plan, function(variants)
    return variants
  end, function(variant)
    local cost = 0
    for _, value in pairs(variant.params) do
      cost = cost + (value - 3) ^ 2
    end
    names[#names + 1], least = variant.name, math.min(least, cost)
    return cost
  end)
  return names, least
end

describe("a search", function()
  it("spends its budget on distinct configurations, in an order that its seed fixes", function()
    local space = Space.new(axes(15, 10), everything)
    for _, is_local in ipairs { false, true } do
      local names = explore(space, { budget = 50, seed = 1, is_local = is_local })
      assert.are.equal(50, Set.len(Set(names)))
      assert.are.equal(50, #names)
      assert.are.same(names, (explore(space, { budget = 50, seed = 1, is_local = is_local })))
      assert.are_not.same(names, (explore(space, { budget = 50, seed = 2, is_local = is_local })))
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

  it("that is local reaches the bottom of a bowl that a random one misses", function()
    local space = Space.new(axes(5, 10), everything)
    for seed = 1, 5 do
      assert.are.equal(
        0,
        (select(2, explore(space, { budget = 150, seed = seed, is_local = true })))
      )
      assert.is_true(select(2, explore(space, { budget = 150, seed = seed, is_local = false })) > 0)
    end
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
