-- In a child process: runs a case on a CUDA GPU, with checks for NaN and infinity in its PTX. The
-- first run has the normal build, and only notices whether any result is not finite. If one is, a
-- second run finds where, with a debug build that is much slower.

local Guards = require "gpulua.experiment.run.child.guards"
local alarm = require "gpulua.check.ptx.alarm"
local core = require "gpulua.core"
local maps = require "gpulua.maps"
local module = require "gpulua.check.ptx.module"
local places = require "gpulua.check.places"
local sites = require "gpulua.check.ptx.sites"
local work = require "gpulua.check.child.work"

local instrumented = {}

local KINDS = { "nan", "infinity" }

---@class gpulua.check.Instrumented
---@field builds gpulua.Build[]
---@field record gpulua.Buffer
---@field sites gpulua.check.Site[]

---@param context gpulua.Context
---@param originals gpulua.Build[]
---@param texts string[] the PTX for each
---@param list gpulua.check.Site[]
---@return gpulua.check.Instrumented
local function load(context, originals, texts, list)
  local made = { builds = {}, sites = list }
  made.record = context:buffer("u64", math.max(#list * #KINDS * sites.WORDS, 1))
  local address = ("0x%x"):format(core.device_address(made.record))
  for index, original in ipairs(originals) do
    local text = texts[index]:gsub(module.RECORD, address)
    made.builds[index] = core.import_build(context, core.export_build(original), text)
  end
  return made
end

---@param context gpulua.Context
---@param originals gpulua.Build[]
---@return gpulua.check.Instrumented
function instrumented.with_alarm(context, originals)
  local texts = {}
  for index, original in ipairs(originals) do
    texts[index] = alarm.add(original:disassemble())
  end
  return load(context, originals, texts, {})
end

---@param context gpulua.Context
---@param programs gpulua.check.Program[]
---@return gpulua.check.Instrumented
function instrumented.with_sites(context, programs)
  local originals, texts, list = maps.convert(programs, work.debug_build), {}, {}
  for index, original in ipairs(originals) do
    local first = #list + 1
    texts[index] = sites.add(original:disassemble(), function(name)
      return places.file(original, name) ~= nil
    end, list)
    for at = first, #list do
      list[at].build = original
    end
  end
  return load(context, originals, texts, list)
end

---Adds what the record holds to `findings`, and clears it.
---@param made gpulua.check.Instrumented
---@param stage string?
---@param findings table<string|integer, table> a list, and each by its place in the record and stage
local function drain(made, stage, findings)
  local bytes = made.record:read():bytes()
  made.record:fill(0)
  for entry = 0, #made.sites * #KINDS - 1 do
    local site, start = made.sites[entry // #KINDS + 1], entry * sites.WORDS * 8 + 1
    local count, key = ("<i8"):unpack(bytes, start), ("%d %s"):format(entry, stage)
    if count > 0 and findings[key] then
      findings[key].count = findings[key].count + count
    elseif count > 0 then
      local halves = bytes:sub(start + 16, start + sites.WORDS * 8 - 1):gsub("(....)....", "%1")
      local x, y, z, a, b, c, result = ("<I4I4I4dddd"):unpack(halves)
      local finding = { kind = KINDS[entry % #KINDS + 1], count = count, stage = stage }
      finding.file, finding.line, finding.operation = site.file, site.line, site.operation
      finding.operands = { table.unpack({ a, b, c }, 1, site.arity) }
      finding.work_item, finding.result = { x, y, z }, result
      places.resolve(finding, site.build)
      findings[#findings + 1], findings[key] = finding, finding
    end
  end
end

---@param job gpulua.check.Job
---@param context gpulua.Context
---@param made gpulua.check.Instrumented
---@return gpulua.CheckFinding[]
local function find(job, context, made)
  local findings, stage = {}, nil
  local run = { builds = made.builds, allocator = Guards.new(context) }
  function run.before_stage(name)
    drain(made, stage, findings)
    stage = name
  end
  local ok, failure = pcall(work.run, job.work, run)
  drain(made, stage, findings)
  if not ok and not work.is_endless(failure) then
    error(failure, 0)
  end
  return table.move(findings, 1, #findings, 1, {})
end

---@param job gpulua.check.Job
---@param session gpulua.lab.Session
---@return gpulua.check.Reply
function instrumented.handle(job, session)
  local context, originals, reply = work.context(job.device, job.arch), {}, { findings = {} }
  for index, bytes in ipairs(job.builds) do
    originals[index] = core.import_build(context, bytes)
    if alarm.misses_halves(originals[index]:disassemble()) then
      reply.note = "the checks in the PTX leave out f16 and bf16 arithmetic"
    end
  end
  local quick = instrumented.with_alarm(context, originals)
  session.beat()
  local run = { builds = quick.builds, allocator = Guards.new(context) }
  local ok, outputs = pcall(work.run, job.work, run)
  if not ok and (not work.is_endless(outputs) or quick.record:read()[1] == 0) then
    error(outputs, 0)
  elseif quick.record:read()[1] ~= 0 then
    session.beat()
    reply.findings = find(job, context, instrumented.with_sites(context, job.programs))
  end
  reply.outputs, reply.problem = ok and outputs or nil, not ok and tostring(outputs) or nil
  return reply
end

return instrumented
