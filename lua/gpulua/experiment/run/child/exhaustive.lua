-- Runs a kernel over a whole domain, chunk by chunk, beside its reference. Nothing but the final
-- tallies leaves the device.

local Memory = require "gpulua.experiment.run.child.memory"
local core = require "gpulua.core"
local sweep = require "gpulua.experiment.run.sweep"
local timing = require "gpulua.experiment.run.child.timing"

-- Enough work-items to fill the largest GPU. A CPU is quicker with few, each on a run of elements.
local GPU_ITEMS, CPU_ITEMS = 1 << 18, 1 << 10
local GROUP = 256
-- Each fold leaves this many times fewer tallies.
local FOLD_FACTOR = 64

---A kernel under study, or its reference.
---@class gpulua.lab.Side
---@field kernel gpulua.Kernel
---@field launch gpulua.Range
---@field memory gpulua.lab.Memory

---One way to compare one output.
---@class gpulua.lab.Tallying
---@field kind "tallies"|"closeness" the field of the reply that gets its total
---@field compare gpulua.Kernel
---@field fold gpulua.Kernel
---@field fields integer how many a tally has
---@field buffers gpulua.Buffer[] the actual outputs, the expected ones and the tallies
---@field settings gpulua.Value[] the last arguments of `compare`

---@class gpulua.lab.Pass
---@field session gpulua.lab.Session
---@field domain gpulua.Domain
---@field inputs gpulua.Buffer
---@field range { global: integer, group: integer }
---@field layout gpulua.Value[] share, spacing and stride
---@field generate gpulua.Kernel
---@field variant gpulua.lab.Side
---@field reference? gpulua.lab.Side
---@field checks gpulua.lab.Tallying[]
local Pass = {}
Pass.__index = Pass

local u32, u64 = core.public.u32, core.public.u64

---@param buffer gpulua.Buffer|gpulua.Image
---@return gpulua.Buffer
local function as_bits(buffer)
  return buffer:view(core.element_types[buffer.type].bits)
end

---@param build gpulua.Build
---@param work gpulua.lab.Work
---@return gpulua.lab.Side
function Pass:side(build, work)
  local memory = Memory.new(self.session.context, work.args, self.inputs)
  memory:reset()
  return { kernel = build:kernel(work.kernel), launch = work.launch, memory = memory }
end

---@param kind "tallies"|"closeness"
---@param tools gpulua.Build
---@param output integer
---@param fields string[]
---@param settings gpulua.Value[]
function Pass:add_check(kind, tools, output, fields, settings)
  local actual = self.variant.memory.outputs[output]
  local expected = (self.reference or self.variant).memory.outputs[output]
  local tallies = self.session.context:buffer("u64", #fields * self.range.global)
  self.checks[#self.checks + 1] = {
    kind = kind,
    compare = tools:kernel("compare"),
    fold = tools:kernel("fold"),
    fields = #fields,
    buffers = { as_bits(actual), as_bits(expected), tallies },
    settings = settings,
  }
end

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Pass
function Pass.new(job, session)
  local context, domain = session.context, assert(job.work.domain)
  local is_cpu = context.device.type == "cpu"
  local items = math.min(is_cpu and CPU_ITEMS or GPU_ITEMS, domain.chunk // sweep.UNROLL)
  local share = domain.chunk // items
  local self = setmetatable({ session = session, domain = domain, checks = {} }, Pass)
  self.range = { global = items, group = is_cpu and 1 or GROUP }
  self.layout = { u32(share), u32(is_cpu and share or 1), u32(is_cpu and 1 or items) }
  self.inputs = context:buffer(domain.type, domain.chunk)
  self.variant = self:side(session.builds[1], job.work)
  if job.sweep.reference then
    self.reference = self:side(core.import_build(context, job.sweep.build), job.sweep.reference)
  end
  local nan_bits, allowance = u32(job.sweep.nan == "bits" and 1 or 0), job.sweep.allowance or {}
  local bounds = core.public.array("f64", 2)
  bounds[1], bounds[2] = allowance.absolute or 0, allowance.relative or 0
  local settings = { nan_bits, u64(bounds:bits(1)), u64(bounds:bits(2)) }
  for index, bytes in ipairs(job.sweep.tools) do
    local tools = core.import_build(context, bytes)
    self.generate = self.generate or tools:kernel("generate")
    if self.reference then
      self:add_check("tallies", tools, index, sweep.fields, { nan_bits })
    end
    -- The reference itself is compared with itself, which counts its NaNs and infinities.
    local closeness = core.import_build(context, job.sweep.closeness[index])
    self:add_check("closeness", closeness, index, sweep.closeness_fields, settings)
  end
  return self
end

---Makes the chunk again for each side, since a kernel may write to its input.
---@param side gpulua.lab.Side
---@param first integer
---@param last gpulua.Value
---@return gpulua.Event
function Pass:launch(side, first, last)
  local domain, share, spacing, stride = self.domain, table.unpack(self.layout)
  local ordinal, step = u32(domain.first + first * domain.step), u32(domain.step)
  self.generate:launch(
    self.range,
    as_bits(self.inputs),
    share,
    spacing,
    stride,
    last,
    ordinal,
    step
  )
  local event = side.kernel:launch(side.launch, table.unpack(side.memory.args))
  self.session.running = true
  return event
end

---@param first integer the chunk's position in the domain
---@param comparing boolean
---@return gpulua.Event
function Pass:queue_chunk(first, comparing)
  local last = u32(math.min(self.domain.chunk, self.domain.count - first) - 1)
  local event = self:launch(self.variant, first, last)
  if comparing then
    if self.reference then
      self:launch(self.reference, first, last):close()
    end
    local share, spacing, stride = table.unpack(self.layout)
    for _, check in ipairs(self.checks) do
      local actual, expected, tallies = table.unpack(check.buffers)
      local tail = { share, spacing, stride, last, u32(first), table.unpack(check.settings) }
      check.compare:launch(self.range, actual, expected, tallies, table.unpack(tail))
    end
  end
  return event
end

---@param count integer how much of the domain to cover
---@param comparing boolean
---@return number seconds the device time of the kernel under study
function Pass:run(count, comparing)
  for _, check in ipairs(comparing and self.checks or {}) do
    check.buffers[3]:fill(0)
  end
  local seconds, pending, chunk = 0, self:queue_chunk(0, comparing), self.domain.chunk
  for next_first = chunk, count + chunk - 1, chunk do
    -- The next chunk is queued before the wait, so that the device never idles.
    local event <close> = pending
    pending = next_first < count and self:queue_chunk(next_first, comparing) or event
    seconds = seconds + event:seconds()
    self.session.beat()
  end
  return seconds
end

---@return gpulua.lab.Reply reply with a total for each output, but no `tallies` without a reference
function Pass:read_tallies()
  local totals = { tallies = {}, closeness = {} }
  for _, check in ipairs(self.checks) do
    local tallies, width = check.buffers[3], self.range.global
    while width > 1 do
      local fewer = math.max(width // FOLD_FACTOR, 1)
      local folded = self.session.context:buffer("u64", check.fields * fewer)
      local range = { global = fewer, group = math.min(fewer, self.range.group) }
      check.fold:launch(range, tallies, folded, u32(width))
      tallies, width = folded, fewer
    end
    table.insert(totals[check.kind], tallies:read())
  end
  return totals
end

---@param job gpulua.lab.Job
---@param session gpulua.lab.Session
---@return gpulua.lab.Reply
return function(job, session)
  local pass = Pass.new(job, session)
  local domain = pass.domain
  session.beat()
  for _ = 1, job.warmup do
    pass:run(1, true)
    pass:read_tallies()
  end

  local started = core.clock()
  local seconds = pass:run(domain.count, true)
  local reply = pass:read_tallies()
  reply.sweep_seconds = core.clock() - started
  pass.variant.memory:check_guards()

  -- A pass of many chunks is already the sum of many launches, so by default it is not repeated.
  local repeats = job.repeats or (domain.count > domain.chunk and 1 or nil)
  reply.samples = timing.sample(repeats and repeats - 1, function()
    return pass:run(domain.count, false)
  end)
  table.insert(reply.samples, seconds)
  return reply
end
