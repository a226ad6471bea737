-- result:save_winners: for each device, the fastest row under each set of waivers that gains by it.

local codec = require "gpulua.experiment.codec"
local errors = require "gpulua.errors"
local file = require "gpulua.tuning.file"
local json = require "gpulua.json"
local maps = require "gpulua.maps"
local options = require "gpulua.experiment.plan.options"
local ranking = require "gpulua.experiment.report.ranking"
local variant = require "gpulua.experiment.plan.variant"

---@param a gpulua.Row
---@param b gpulua.Row
---@return boolean whether `a` waives some of what `b` does, and nothing else
local function waives_less(a, b)
  local theirs = " " .. table.concat(b.waived, " ") .. " "
  for _, rule in ipairs(a.waived) do
    if not theirs:find(" " .. rule .. " ", 1, true) then
      return false
    end
  end
  return #a.waived < #b.waived
end

---@param device gpulua.ExperimentDevice
---@return gpulua.Row[]
local function winning_rows(device)
  local by_waivers, fastest, winning = {}, {}, {}
  for _, row in ipairs(device.rows) do
    local rules = table.concat(row.waived or {}, " ")
    by_waivers[rules] = by_waivers[rules] or {}
    table.insert(by_waivers[rules], row)
  end
  local strict = table.concat(device.rows[1].waived or {}, " ")
  for rules, rows in pairs(by_waivers) do
    fastest[rules] = ranking.fastest(rules == strict and device.rows or rows, function(row)
      return table.concat(row.waived, " ") == rules
    end)
  end
  fastest[""] = device.best_conformant or fastest[""]
  for _, row in pairs(fastest) do
    local gains = true
    for _, other in pairs(fastest) do
      gains = gains and not (waives_less(other, row) and not ranking.is_ahead(row, other))
    end
    winning[#winning + 1] = gains and row or nil
  end
  return winning
end

---A row may come from another rank, or its build may have been let go, so it is built again.
---@param evaluator gpulua.lab.Evaluator
---@param study gpulua.lab.Study
---@param row gpulua.Row
---@return string
local function source_of(evaluator, study, row)
  local strict, again =
    table.unpack(evaluator:build { study.settings.strict, variant.of(row.params) })
  local function keys(entry)
    return table.concat(maps.pluck(entry.builds or {}, "key"))
  end
  if keys(strict) ~= keys(evaluator.strict) then
    errors.usage("the source has changed since the experiment began, so its winners are not saved")
  elseif not again.builds then
    errors.raise(again.row.kind, "cannot save the winner '%s': %s", row.name, again.row.message)
  end
  return file.source_digest(again.builds[1], study.settings.program)
end

---@param evaluator gpulua.lab.Evaluator
---@param study gpulua.lab.Study
---@param row gpulua.Row
---@return table fields those of a winner that are not its key
local function describe(evaluator, study, row)
  local settings = study.settings
  local params = maps.merge(settings.defines, row.params)
  local task = study.subject.task(params)
  local launch = json.object(maps.merge(task.work.launch))
  -- gpu.every launches in chunks, whose size means nothing to another script.
  launch.global = not task.has_domain and launch.global or nil
  local defines = maps.merge(settings.defines, variant.defines(row.params))
  local plain = file.plain_defines(defines)
  if codec.digest(file.live_defines(json.decode(json.encode(plain)))) ~= codec.digest(defines) then
    errors.usage("the defines of '%s' cannot be written exactly as JSON", row.name)
  end
  return {
    waived = row.waived,
    kernel = task.work.kernel,
    defines = plain,
    options = options.join(evaluator.context.device.backend, settings.options, row.options),
    launch = launch,
    conformant = row.conformant == true,
    reproducible = row.reproducible ~= nil,
    source = source_of(evaluator, study, row),
    seconds = tonumber((("%.3g"):format(row.seconds):gsub(",", "."))),
  }
end

---@param old gpulua.tuning.Winner[]
---@param fresh table<string, gpulua.tuning.Winner|false> false where the experiment found no gain
---@return gpulua.tuning.Winner[]
local function merge(old, fresh)
  local merged = {}
  for _, winner in ipairs(old) do
    local key = file.key(winner)
    local new = fresh[key]
    -- A new time alone is no reason for a diff.
    if
      new
      and json.encode(maps.merge(winner, maps.merge(new, { seconds = winner.seconds })))
        == json.encode(winner)
    then
      fresh[key] = winner
    end
    merged[#merged + 1] = new == nil and winner or nil
  end
  for _, winner in pairs(fresh) do
    merged[#merged + 1] = winner or nil
  end
  return merged
end

---@param report gpulua.lab.Report
---@param path string
---@param settings gpulua.WinnerSettings
---@return boolean
return function(report, path, settings)
  file.check_path(path, "path")
  errors.check_keys(settings, "the settings of save_winners", { "size", "name" })
  errors.check_type(settings.name, "name", "string", "nil")
  local study, size = report.study, file.size_text(settings.size)
  if not study.settings.program then
    errors.usage("save_winners takes an experiment on a kernel, not on a pipeline")
  elseif not (report.leader and report.complete) then
    return false
  elseif not report.best then
    errors.raise("unavailable", "there is no winner to save, since no row ran within tolerance")
  end
  local fresh = {}
  for _, device in ipairs(report.devices) do
    local evaluator = report.evaluators[device]
    local place = { name = settings.name or study.subject.name, size = size, device = device.name }
    place.backend, place.toolchain = evaluator.context.device.backend, device.toolchain
    -- An earlier winner gives way only where rows with its waivers have now been measured.
    for _, row in ipairs(device.rows) do
      if row.seconds then
        local key = file.key(maps.merge(place, { waived = row.waived }))
        fresh[key] = fresh[key] or false
      end
    end
    for _, row in ipairs(winning_rows(device)) do
      local winner = maps.merge(place, describe(evaluator, study, row))
      -- JSON would change such text, and the winner would never be found or built.
      if not utf8.len(table.concat(maps.flatten { { place.name, size }, winner.options }, " ")) then
        errors.usage("the name, size and options of a winner must be UTF-8")
      end
      fresh[file.key(winner)] = winner
    end
  end
  file.update(path, function(old)
    return merge(old, fresh)
  end)
  return true
end
