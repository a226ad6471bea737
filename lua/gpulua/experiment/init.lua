-- gpu.experiment: takes each target through the variants, alone or with other ranks.

local Evaluator = require "gpulua.experiment.run.evaluator"
local Store = require "gpulua.experiment.distribute.store"
local Ranks = require "gpulua.experiment.distribute.ranks"
local bisect = require "gpulua.experiment.run.bisect"
local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local options = require "gpulua.experiment.plan.options"
local rank = require "gpulua.experiment.distribute.rank"
local read_settings = require "gpulua.experiment.plan.settings"
local result = require "gpulua.experiment.report.result"
local search = require "gpulua.experiment.plan.search"
local subject = require "gpulua.experiment.plan.subject"
local terminal = require "gpulua.terminal"

local experiment = {}

---What the parts of one experiment share.
---@class gpulua.lab.Study
---@field settings gpulua.lab.Settings
---@field subject gpulua.lab.Subject
---@field method string a digest of how rows are timed and compared
---@field place? gpulua.lab.Rank
---@field store? gpulua.lab.Store
---@field is_store_wanted boolean false if it is only there by default, as part of the cache
---@field check? gpulua.check.Report
---@field anchor? gpulua.lab.Bench the first that can run, whose strict build is the reference
---@field expected? { arrays: gpulua.Array[], digest: string, inputs: string } the user's reference

-- Ranks run the same script, so this count tells its experiments apart in all of them.
local distributed = 0

---@param name string
---@return string?
local function variable(name)
  local value = os.getenv(name)
  return value ~= "" and value or nil
end

---@param study gpulua.lab.Study
---@return gpulua.lab.Store?
local function open_store(study)
  local wanted = study.settings.store
  local root = type(wanted) == "string" and wanted or variable("GPULUA_RESULTS_DIR")
  study.is_store_wanted = (root or wanted or study.place) ~= nil
  root = root or Store.default_root()
  if wanted == false or not root then
    if study.place then
      errors.usage(
        "ranks meet in a directory of results, and there is none with `store = false` or a cache "
          .. "that is not on: give `store` or GPULUA_RESULTS_DIR, or say `distribute = false`"
      )
    end
    return nil
  end
  return Store.open(root .. "/" .. study.subject.content:sub(1, 32))
end

---A target that names no particular GPU takes that of the local rank.
---@param study gpulua.lab.Study
---@param target string|gpulua.Context|gpulua.Device|nil nil for the subject's own
---@return gpulua.Context
local function open_target(study, target)
  local context, place = study.subject.context, study.place
  local policy = context.policy
  ---@type any
  local id = type(target) == "table" and target.id or target or variable("GPULUA_DEVICE")
  if core.type(target) == "context" then
    return target --[[@as gpulua.Context]]
  elseif target then
    context = gpu.context { device = id, policy = policy }
  end
  local is_free = place and not tostring(id):find(":")
  local own = is_free and rank.device(place --[[@as gpulua.lab.Rank]], context.device)
    or context.device.id
  return own == context.device.id and context or gpu.context { device = own, policy = policy }
end

---@param device gpulua.Device
---@param counts table<string, integer> of each kind among the targets so far
---@return gpulua.lab.DeviceKind
local function kind_of(device, counts)
  local kind = { name = device.name, toolchain = device.toolchain, driver = device.driver }
  local model = codec.digest { kind, device.backend, device.arch }
  -- Two like devices that are both listed as targets are each to be measured.
  counts[model] = (counts[model] or 0) + 1
  kind.key = codec.digest { model, counts[model] }
  return kind
end

---@param study gpulua.lab.Study
---@param evaluator gpulua.lab.Evaluator
---@param position integer
---@return gpulua.lab.Ranks?
local function join_ranks(study, evaluator, position)
  local place, settings = study.place, study.settings
  if not place then
    return nil
  end
  local device, policy = evaluator.context.device, settings.policy or evaluator.context.policy
  local name = codec.digest {
    job = place.job and { place.job, distributed },
    -- Ranks may have unlike devices, but a compile-only target is the same for all.
    target = device.type == "target" and device.id or device.backend,
    anchor = study.anchor and study.anchor.reference.row.device:match("^%a+"),
    position = position,
    policy = { policy.on_conflict, policy.trust, policy.intrinsics, policy.warnings },
    reproducible = policy.reproducible or nil,
    build = { study.subject.content, settings.options, settings.defines, settings.waive },
    strict = { evaluator:describe(settings.strict), settings.strict, evaluator.strict.row.waived },
    method = { study.method, settings.tolerance, settings.timeout },
  }
  return Ranks.new(study, evaluator, name)
end

---What one target gave.
---@class gpulua.lab.Outcome
---@field strict gpulua.lab.Entry[] one from each rank, the lowest first
---@field entries gpulua.lab.Entry[]
---@field evaluator gpulua.lab.Evaluator
---@field culprit? gpulua.Row

---@param study gpulua.lab.Study
---@param evaluator gpulua.lab.Evaluator
---@param ranks gpulua.lab.Ranks?
---@param listed gpulua.lab.Variant[]? unless they depend on the results
---@return gpulua.lab.Outcome
local function explore(study, evaluator, ranks, listed)
  local settings, outcome = study.settings, { entries = {}, evaluator = evaluator }
  local function evaluate(variants)
    local entries = (ranks or evaluator):evaluate(variants)
    table.move(entries, 1, #entries, #outcome.entries + 1, outcome.entries)
    return entries
  end

  if listed then
    evaluate(listed)
  elseif settings.bisect then
    outcome.culprit =
      bisect(options.join(evaluator.context.device.backend, settings.bisect), evaluate)
  else
    -- Shards do not wait for each other, so they cannot follow the same leads.
    local is_local = settings.search ~= "random" and not (study.place and not study.place.job)
    local plan = { budget = settings.budget, seed = settings.seed, is_local = is_local }
    search(settings.configurations, plan, evaluate, function(entry)
      -- Every rank times the strict build, so its time would lead a resumed search elsewhere.
      local counts = entry.device.key == outcome.entries[1].device.key and not entry.is_strict_twin
      return counts and entry.row.within_tolerance and entry.row.seconds or nil, not counts
    end)
  end
  outcome.strict = ranks and ranks:strict_entries() or { evaluator.strict }
  return outcome
end

---@param settings gpulua.lab.Settings
---@return gpulua.lab.Study
local function new_study(settings)
  local study = { settings = settings }
  study.subject = settings.program and subject.of_kernel(settings) or subject.of_pipeline(settings)
  study.method = codec.digest {
    warmup = settings.warmup,
    repeats = settings.repeats,
    nan = settings.nan == "bits",
    compare = codec.fingerprint(settings.compare),
  }
  if settings.distribute ~= false and not settings.bisect then
    study.place = rank.detect(os.getenv)
    distributed = distributed + 1
  end
  study.store = open_store(study)
  return study
end

---@param given gpulua.ExperimentSettings
---@return gpulua.Experiment
function experiment.run(given)
  local settings = read_settings(given, "gpu.experiment")
  local study = new_study(settings)
  local name = settings.name or study.subject.name
  local listed = not (settings.budget or settings.bisect)
      and (settings.named or settings.space and settings.configurations:all() or {})
    or nil
  local contexts = {}
  for position = 1, settings.targets and #settings.targets or 1 do
    contexts[position] = open_target(study, settings.targets and settings.targets[position])
  end

  -- It comes first, since it refuses bad settings, and may explain a crash of the strict row.
  local wishes = settings.check == true and {} or settings.check --[[@as gpulua.CheckScope]]
  if wishes and not (study.place and study.place.job and study.place.index > 0) then
    study.check = require("gpulua.check").report(settings, wishes)
  end

  local expected = listed and #listed
    or settings.budget
    or #options.join(contexts[1].device.backend, settings.bisect) + 1
  local progress <close> = terminal.progress(name, #contexts * (expected + 1))
  local done = 0
  local function on_row(row)
    done = done + (row and 1 or 0)
    progress:update(done, row and row.name)
  end

  local outcomes, counts = {}, {}
  for position, context in ipairs(contexts) do
    on_row(nil)
    local evaluator = Evaluator.open(study, context, kind_of(context.device, counts), on_row)
    outcomes[position] = explore(study, evaluator, join_ranks(study, evaluator, position), listed)
  end
  return result.new(name, study, outcomes)
end

return experiment
