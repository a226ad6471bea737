-- How near an experiment's search comes to the best configuration of recorded spaces. It needs no
-- device. Run it from the top of a checkout. See --help.

local Space = require "gpulua.experiment.plan.space"
local argparse = require "argparse"
local dir = require "pl.dir"
local figures = require "bench.harness.figures"
local search = require "gpulua.experiment.plan.search"
local utils = require "pl.utils"

local TARGET = 0.96

local parser = argparse("gpulua bench/search.lua"):description [[
Each NAME.csv.gz has a header, and a line for each allowed configuration: its values, and last its
time, which is empty for a failure. A score is the best time in the file over the best found.]]
parser:argument("folder", "The recorded spaces.")
parser:option("--budget", "The tries of each search.", "100"):convert(math.tointeger)
parser:option("--seeds", "How many searches to average.", "20"):convert(math.tointeger)
parser:option("--first-seed", "The seed of the first.", "1"):convert(math.tointeger)
local options = parser:parse(arg)

---@param path string
---@return gpulua.lab.Space
---@return fun(params: table): number|false|nil time false for a failure, and nil if not allowed
---@return number best
local function read_space(path)
  local file <close> = assert(io.popen("gzip -dc " .. utils.quote_arg(path)))
  local names = utils.split(assert(file:read("l"), "cannot read " .. path), ",")
  table.remove(names)
  local axes, seen, times, best = {}, {}, {}, math.huge
  for line in file:lines() do
    local values, time = line:match("^(.*),(.-)%s*$")
    times[values], best = tonumber(time) or false, math.min(best, tonumber(time) or best)
    for index, value in ipairs(utils.split(values, ",")) do
      local name = names[index]
      axes[name] = axes[name] or {}
      if not seen[name .. "," .. value] then
        seen[name .. "," .. value] = true
        table.insert(axes[name], value)
      end
    end
  end
  local function time_of(params)
    local values = {}
    for index, name in ipairs(names) do
      values[index] = params[name]
    end
    return times[table.concat(values, ",")]
  end
  local space = Space.new(axes, function(params)
    return time_of(params) ~= nil
  end)
  return space, time_of, best
end

---@param path string
---@param is_local boolean
---@return number score the mean over the seeds
---@return number seconds of the processor, for each try
local function measure(path, is_local)
  local space, time_of, best = read_space(path)
  local sum, tries, started = 0, 0, os.clock()
  for seed = options.first_seed, options.first_seed + options.seeds - 1 do
    local found = math.huge
    local plan = { budget = options.budget, seed = seed, is_local = is_local }
    search(space, plan, function(variants)
      return variants
    end, function(tried)
      local time = time_of((tried --[[@as gpulua.lab.Variant]]).params) or nil
      found, tries = math.min(found, time or found), tries + 1
      return time
    end)
    sum = sum + best / found
  end
  return sum / options.seeds, (os.clock() - started) / tries
end

local paths = dir.getfiles(options.folder, "*.csv.gz")
if #paths == 0 then
  parser:error(options.folder .. " has no .csv.gz file")
end
table.sort(paths)
print(("%-28s %7s %7s %9s"):format("space", "search", "chance", "ms a try"))
local mean, mean_of_chance = 0, 0
for _, path in ipairs(paths) do
  local score, seconds = measure(path, true)
  local chance = measure(path, false)
  local name = path:match("([^/]*)%.csv%.gz$")
  print(("%-28s %7.3f %7.3f %9.1f"):format(name, score, chance, 1000 * seconds))
  mean, mean_of_chance = mean + score / #paths, mean_of_chance + chance / #paths
end
print(("%-28s %7.3f %7.3f"):format("mean", mean, mean_of_chance))
local row = { "search", ours = "search", unit = "of the best speed" }
row.at_least = options.budget == 100 and TARGET or nil
os.exit(figures.say(row, { mean }))
