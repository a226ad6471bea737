-- Splits variants among ranks, which meet only in the store. Each publishes the rows of its share
-- under names that every rank can work out without building, and collects the others'.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local maps = require "gpulua.maps"
local shuffle = require "gpulua.experiment.plan.shuffle"

---An entry as other ranks see it, with what they need to tell whether it is still true.
---@class gpulua.lab.Published: gpulua.lab.Entry
---@field files table<string, string> the digest of each header, by path; empty if it was absent
---@field location string where headers were looked for
---@field basis string a digest of the keys of its rank's strict builds

---All the ranks of a distributed sweep, as this one sees them.
---@class gpulua.lab.Ranks
---@field private evaluator gpulua.lab.Evaluator
---@field private store gpulua.lab.Store
---@field private place gpulua.lab.Rank
---@field private patience number
---@field private name string the same in every rank, for one target of one experiment
---@field private digests table<string, string> of included files, by path
---@field private location string
---@field private basis string
---@field private dealt integer how many variants have been split so far
---@field private is_helping? boolean set once a rank has been given up for dead
local Ranks = {}
Ranks.__index = Ranks

-- Every rank reads every rank's file, so more of them must look less often.
local POLL_SECONDS, FILES_PER_SECOND = 0.2, 2000

---@param study gpulua.lab.Study
---@param evaluator gpulua.lab.Evaluator
---@param name string
---@return gpulua.lab.Ranks
function Ranks.new(study, evaluator, name)
  local self = { evaluator = evaluator, store = study.store, place = study.place, name = name }
  self.patience, self.location = study.settings.patience, study.subject.location
  local keys = maps.pluck(evaluator.strict.builds or {}, "key")
  self.basis, self.digests, self.dealt = codec.digest(keys), {}, 0
  setmetatable(self, Ranks)
  self:publish(self:key_of(evaluator.strict.variant) .. " strict", evaluator.strict)
  return self
end

---@param variant gpulua.lab.Variant
---@return string
function Ranks:key_of(variant)
  return codec.digest { self.name, variant, self.evaluator:describe(variant) }
end

---@param key string
---@param entry gpulua.lab.Entry
function Ranks:publish(key, entry)
  local files = {}
  for _, build in ipairs(entry.builds or self.evaluator.strict.builds or {}) do
    for path, digest in pairs(core.included_files(build)) do
      files[path] = digest
    end
  end
  entry.row.rank = self.place.index
  local shared = { row = entry.row, device = entry.device, identity = entry.identity }
  shared.variant, shared.keys, shared.files = entry.variant, entry.keys, files
  shared.location, shared.basis = self.location, self.basis
  shared.is_strict_twin = entry.is_strict_twin
  self.store:save(key, shared, tostring(self.place.index))
end

---Whether this rank would build the same. On a like device the strict builds tell of the
---environment too; on any, the headers must be the same ones, and unchanged.
---@param entry gpulua.lab.Published
---@return boolean
function Ranks:is_current(entry)
  if entry.device.key == self.evaluator.device.key and entry.basis ~= self.basis then
    return false
  elseif next(entry.files) and entry.location ~= self.location then
    return false
  end
  for path, digest in pairs(entry.files) do
    if self.digests[path] == nil then
      local file <close> = io.open(path, "rb")
      self.digests[path] = file and core.digest(file:read("a") or "") or ""
    end
    if self.digests[path] ~= digest then
      return false
    end
  end
  return true
end

---@param key string
---@return gpulua.lab.Entry[] newest first
function Ranks:published(key)
  local entries = {}
  for _, entry in ipairs(self.store:find(key)) do
    entries[#entries + 1] = self:is_current(entry) and entry or nil
  end
  return entries
end

---The strict row of each rank that has one, lowest rank first, and last this one's in any case.
---@return gpulua.lab.Entry[]
function Ranks:strict_entries()
  local entries = self:published(self:key_of(self.evaluator.strict.variant) .. " strict")
  table.sort(entries, function(a, b)
    return a.row.rank < b.row.rank
  end)
  entries[#entries + 1] = self.evaluator.strict
  return entries
end

---A variant's place in the sweep, and its entry once it has one.
---@alias gpulua.lab.Slot { variant: gpulua.lab.Variant, key: string, entry: gpulua.lab.Entry? }

---@param slots gpulua.lab.Slot[]
function Ranks:measure(slots)
  self.evaluator:evaluate(maps.pluck(slots, "variant"), function(index, entry)
    slots[index].entry = entry
    self:publish(slots[index].key, entry)
  end)
end

---@param slots gpulua.lab.Slot[]
---@return gpulua.lab.Slot[] missing
function Ranks:collect(slots)
  local missing = {}
  for _, slot in ipairs(slots) do
    if not slot.entry then
      slot.entry = self:published(slot.key)[1]
      self.evaluator.on_row(slot.entry and slot.entry.row)
    end
    missing[#missing + 1] = not slot.entry and slot or nil
  end
  return missing
end

---Waits for the other ranks. If none makes progress for a while, the survivors take over what is
---left, each from a different place.
---@param slots gpulua.lab.Slot[]
function Ranks:await(slots)
  local last_news = core.clock()
  while true do
    last_news = self.store:refresh() and core.clock() or last_news
    local missing = self:collect(slots)
    if #missing == 0 then
      return
    elseif not self.is_helping and core.clock() - last_news > self.patience then
      self.is_helping = true
      local layout = "no rank has added to %s for %g s, so this one takes over the missing rows"
      core.warn(layout:format(self.store.directory, self.patience))
    end
    if self.is_helping then
      self:measure { missing[#missing * self.place.index // self.place.count + 1] }
    else
      core.sleep(
        math.min(POLL_SECONDS + self.place.count ^ 2 / FILES_PER_SECOND, self.patience / 2)
      )
    end
  end
end

---A build that fails leaves no list of its headers, so only another build can tell whether an
---earlier run's failure still holds.
---@param slot gpulua.lab.Slot
---@return boolean
function Ranks:was_rejected(slot)
  local entry = self:published(slot.key)[1]
  return entry ~= nil and (entry.row.status == "compile_error" or entry.row.status == "refused")
end

---@param variants gpulua.lab.Variant[]
---@return gpulua.lab.Entry[]
function Ranks:evaluate(variants)
  -- Each job deals in another order, so that a rerun spreads what one dead rank left.
  local seed = self.place.job and tonumber(core.digest(self.place.job):sub(1, 15), 16) or 0
  local draw = shuffle(#variants, seed)
  local slots, share = {}, {}
  for index, variant in ipairs(variants) do
    slots[index] = { variant = variant, key = self:key_of(variant) }
    local owner = (self.dealt + draw()) % self.place.count
    local is_mine = owner == self.place.index or self:was_rejected(slots[index])
    share[#share + 1] = is_mine and slots[index] or nil
  end
  self.dealt = self.dealt + #variants
  self:measure(share)

  if self.place.job then
    self:await(slots)
  else
    self.store:refresh()
    self:collect(slots)
  end
  local entries = {}
  for index, slot in ipairs(slots) do
    entries[index] = slot.entry or self.evaluator:pending(slot.variant)
  end
  return entries
end

return Ranks
