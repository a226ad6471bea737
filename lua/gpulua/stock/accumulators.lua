-- `ctx:accumulators`: the sums that kernels add to with `gpu_accumulate`.

local class = require "gpulua.class"
local errors = require "gpulua.errors"
local immediate = require "gpulua.stock.immediate"
local partial = require "gpulua.stock.partial"
local words = require "gpulua.stock.words"
local work = require "gpulua.stock.work"

-- An f32 reaches one word, and an f64 two.
local ROWS = {
  f32 = (words.formats.f32.top - 1) // 8 + 1,
  f64 = words.rows_for(words.formats.f64.top - 1),
}
-- No device has the memory for more, and their size could overflow.
local MOST_SUMS = 1 << 40

---@class gpulua.AccumulatorsState: gpulua.SumLayout
---@field context gpulua.Context
---@field buffer gpulua.Buffer

local accumulators = {}
local methods = {}

local Accumulators = class {
  name = "accumulators",
  methods = methods,
  fields = { "type", "count", "buffer" },
  release = function(state)
    state.buffer:close()
  end,
  describe = function(state)
    return ("%s[%d]"):format(state.type, state.count)
  end,
}

---@param self gpulua.Accumulators
---@return gpulua.Operand
function accumulators.operand(self)
  local state = Accumulators.state(self)
  return { type = "u64", count = #state.buffer, argument = state.buffer, layout = state }
end

---@param queue gpulua.Work
---@param sums gpulua.Operand
function accumulators.clear(queue, sums)
  words.clear(queue, words.recipe(sums.layout.type), sums)
end

---@param queue gpulua.Work
---@param sums gpulua.Operand
---@param output gpulua.Operand
function accumulators.round(queue, sums, output)
  work.check_output(output, sums.layout.type, sums.layout.count)
  work.aligned(queue, {}, output, function(_, target)
    words.round(queue, words.recipe(sums.layout.type), sums, assert(target))
  end)
end

---@param state gpulua.AccumulatorsState
local function check_faults(state)
  local word <close> = state.buffer:slice(words.FAULTS, words.FAULTS)
  local faults = word:read()[1]
  if faults & words.BAD_TYPE ~= 0 then
    local layout =
      "these accumulators hold %s, but a kernel did not take them as gpu_accumulators_%s"
    errors.usage(layout, state.type, state.type)
  elseif faults ~= 0 then
    errors.usage("a kernel gave gpu_accumulate an index that is not from 0 to %d", state.count - 1)
  end
end

function methods:clear()
  accumulators.clear(immediate.work(Accumulators.state(self).context), accumulators.operand(self))
  return self
end

function methods:round(output)
  local state = Accumulators.state(self)
  local queue = immediate.work(state.context)
  output = output == nil and state.context:buffer(state.type, state.count) or output
  accumulators.round(queue, accumulators.operand(self), immediate.operand(output, "the output"))
  return output
end

function methods:read()
  check_faults(Accumulators.state(self))
  local rounded <close> = methods.round(self)
  return rounded:read()
end

function methods:partials()
  local state = Accumulators.state(self)
  check_faults(state)
  local contents <close>, list = state.buffer:read(), {}
  for index = 1, state.count do
    -- Each starts as +0.
    list[index] = partial.from_words(contents, state, index, words.HAS_TERMS | words.HAS_PLUS_SIGN)
  end
  return list
end

---@param context gpulua.Context
---@param type string
---@param count integer
---@return gpulua.Accumulators
function accumulators.new(context, type, count)
  errors.check_type(context, "the context", "context")
  words.check_type(type, "the type of accumulators")
  count = errors.check_integer(count, "the number of sums", 1)
  if count > MOST_SUMS then
    errors.raise("limit", "no device has the memory for %d sums", count)
  end
  local state = { context = context, type = type, count = count, rows = ROWS[type], lowest = 0 }
  state.buffer = context:buffer("u64", words.size(state))
  local word <close> = state.buffer:slice(words.COUNT[type], words.COUNT[type])
  word:fill(count)
  -- src/bind/launch/call.c finds the buffer there.
  return rawset(Accumulators.new(state), true, state.buffer)
end

accumulators.is = Accumulators.is

return accumulators
