-- gpu.tuned: builds the saved winner for a device and a size, or else the fallback, and says which.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local file = require "gpulua.tuning.file"
local gpu = require "gpulua"
local maps = require "gpulua.maps"

local tuning = {}

local types = {
  file = { "string" },
  program = { "program" },
  size = { "number", "table", "string" },
  kernel = { "string", "nil" },
  name = { "string", "nil" },
  device = { "table", "string", "number", "nil" },
  policy = { "policy", "table", "nil" },
  waive = { "table", "string", "nil" },
  reason = { "string", "nil" },
  fallback = { "table", "nil" },
}

---@class gpulua.tuning.Request: gpulua.TunedSettings
---@field device gpulua.Device
---@field policy gpulua.Policy
---@field allowed table<string, true> the rules that a winner may waive

---@param context gpulua.Context
---@param choice gpulua.DeviceChoice?
---@return gpulua.Device
local function device_of(context, choice)
  local wanted = type(choice) == "table" and choice.id or choice or 1
  local name = type(wanted) == "string" and wanted:lower()
  for position, device in ipairs(context.devices) do
    if wanted == position or name == device.id:lower() or name == device.backend then
      return device
    end
  end
  error(errors.new("usage", ("the program's context has no device %s"):format(wanted)))
end

---The same policy with other waivers. It goes through gpu.policy, and so under the project's
---ceiling, which `experiments = true` does not lift for it.
---@param base gpulua.Policy
---@param changes gpulua.PolicySettings
---@return gpulua.Policy
local function amend(base, changes)
  local settings = {}
  for _, field in ipairs { "on_conflict", "trust", "intrinsics", "warnings", "reproducible", "rules" } do
    settings[field] = base[field]
  end
  return gpu.policy(maps.merge(settings, changes))
end

---@param given gpulua.TunedSettings
---@return gpulua.tuning.Request
local function read_settings(given)
  errors.check_keys(given, "gpu.tuned", maps.sorted_keys(types))
  local request = {}
  for _, key in ipairs(maps.sorted_keys(types)) do
    request[key] = rawget(given, key)
    errors.check_type(request[key], key, table.unpack(types[key]))
  end
  file.check_path(request.file, "file")
  local context, fallback = request.program.context, request.fallback
  request.size, request.device = file.size_text(request.size), device_of(context, request.device)
  -- A mistake in it should show now, and not first on a machine that has no winner.
  if fallback then
    errors.check_keys(fallback, "fallback", { "defines", "options", "kernel", "launch" })
    errors.check_keys(fallback.launch, "fallback.launch", core.range_keys)
    errors.check_type(fallback.defines, "fallback.defines", "table", "nil")
    errors.check_type(fallback.options, "fallback.options", "table", "string", "nil")
    errors.check_type(fallback.kernel or request.kernel, "kernel", "string")
  end
  request.name = request.name or request.kernel or request.program.name
  request.policy = request.policy and gpu.policy(request.policy) or context.policy
  local further = amend(request.policy, { waive = request.waive, reason = request.reason })
  request.allowed = {}
  for _, rule in ipairs(maps.flatten { request.policy.waive, further.waive }) do
    request.allowed[rule] = true
  end
  return request
end

---@param request gpulua.tuning.Request
---@param choice { kernel: string, launch: gpulua.Range, defines: table, options: any }
---@param policy gpulua.Policy
---@return gpulua.Tuned
local function build(request, choice, policy)
  local built = request.program:build {
    device = request.device,
    defines = choice.defines,
    options = choice.options,
    policy = policy,
    kernels = choice.kernel:find("<") and { choice.kernel } or nil,
  }
  local tuned = { build = built, kernel = built:kernel(choice.kernel), waived = policy.waive }
  tuned.launch, tuned.defines = maps.merge(choice.launch), maps.merge(choice.defines)
  return tuned
end

---@param request gpulua.tuning.Request
---@param winner gpulua.tuning.Winner
---@return gpulua.Tuned
local function build_winner(request, winner)
  -- It gets just the waivers that it was measured with, since a waiver alone can change results.
  local policy = amend(request.policy, {
    waive = winner.waived,
    reason = #winner.waived > 0 and (request.reason or request.policy.reason) or nil,
    reproducible = winner.reproducible or nil,
  })
  return build(request, maps.merge(winner, { defines = file.live_defines(winner.defines) }), policy)
end

---@param request gpulua.tuning.Request
---@param winner gpulua.tuning.Winner
---@return gpulua.Tuned? tuned
---@return string? objection
---@return boolean? is_outdated whether the file needs tuning again
local function try(request, winner)
  for _, rule in ipairs(winner.waived) do
    if not request.allowed[rule] then
      return nil, "is not allowed, since neither `waive` nor the policy has " .. rule
    end
  end
  local ok, tuned = pcall(build_winner, request, winner)
  if not ok then
    local failure = tuned --[[@as gpulua.Error]]
    if not errors.is(failure) or failure.kind == "interrupted" then
      error(failure, 0)
    end
    return nil, "no longer builds: " .. failure.message:match("[^\n]*"):gsub(":$", ""), true
  elseif file.source_digest(tuned.build, request.program) ~= winner.source then
    return nil, "was tuned for another source, header or define of the program", true
  elseif #winner.waived > 0 and tuned.build.device.toolchain ~= winner.toolchain then
    return nil, "had its errors measured with another compiler, " .. winner.toolchain
  elseif winner.conformant and not tuned.build.conformant then
    return nil, "was conformant when it was tuned, and is not now", true
  end
  return tuned
end

---@param winner gpulua.tuning.Winner
---@return string
local function title(winner)
  return #winner.waived > 0 and "the winner that waives " .. table.concat(winner.waived, ", ")
    or "the winner"
end

---@param request gpulua.tuning.Request
---@param winners gpulua.tuning.Winner[]
---@return gpulua.tuning.Winner[] candidates those of this compiler first, and then by time
---@return string[] sizes the others that this device has winners for
local function candidates_of(request, winners)
  local device, found, sizes, listed = request.device, {}, {}, {}
  for _, winner in ipairs(winners) do
    if
      winner.name == request.name
      and winner.backend == device.backend
      and winner.device == device.name
    then
      found[#found + 1] = winner.size == request.size and winner or nil
      sizes[#sizes + 1], listed[winner.size] = not listed[winner.size] and winner.size or nil, true
    end
  end
  table.sort(found, function(a, b)
    local is_own = a.toolchain == device.toolchain
    if is_own ~= (b.toolchain == device.toolchain) then
      return is_own
    elseif a.seconds ~= b.seconds then
      return a.seconds < b.seconds
    end
    return #a.waived < #b.waived
  end)
  return found, sizes
end

---@param given gpulua.TunedSettings
---@return gpulua.Tuned
function tuning.tuned(given)
  local request = read_settings(given)
  local place = ("%s on %s at size %s"):format(request.name, request.device.name, request.size)
  local winners, clauses = file.read(request.file), {}
  local candidates, sizes = candidates_of(request, winners or {})
  if not (winners and winners[1]) then
    clauses[1] = winners and request.file .. " is empty" or "there is no file " .. request.file
    core.warn(clauses[1] .. ", so nothing is tuned")
  elseif #candidates == 0 then
    local others = #sizes > 0 and ", only for the sizes " .. table.concat(sizes, ", ") or ""
    clauses[1] = ("%s has no winner for it%s"):format(request.file, others)
  end
  for _, winner in ipairs(candidates) do
    local tuned, objection, is_outdated = try(request, winner)
    if tuned then
      local compiler = tuned.build.device.toolchain ~= winner.toolchain
        and ", tuned with " .. winner.toolchain
      table.insert(
        clauses,
        1,
        ("%s, from %s%s"):format(title(winner), request.file, compiler or "")
      )
      clauses[1] = clauses[1] .. (tuned.build.conformant and "" or "; it is not conformant")
      tuned.origin, tuned.why = "winner", place .. ": " .. table.concat(clauses, "; ")
      return tuned
    end
    clauses[#clauses + 1] = title(winner) .. " " .. objection
    if is_outdated then
      core.warn(("%s: %s: %s; tune it again"):format(request.file, place, clauses[#clauses]))
    end
  end
  local why = table.concat(clauses, "; ")
  if not request.fallback then
    errors.raise("unavailable", "%s: %s, and there is no `fallback`", place, why)
  end
  local tuned =
    build(request, maps.merge({ kernel = request.kernel }, request.fallback), request.policy)
  tuned.origin, tuned.why = "fallback", ("%s: the fallback, since %s"):format(place, why)
  return tuned
end

return tuning
