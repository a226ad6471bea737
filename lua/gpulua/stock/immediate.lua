-- Runs the launches of stock kernels at once, outside a pipeline.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local work = require "gpulua.stock.work"

-- A script can make operators without end, so the kernels that are kept for it have a limit.
local KEPT_KERNELS = 128

---What a context keeps between calls, so that a repeated one builds and allocates nothing.
---@class gpulua.Workspace
---@field kernels table<string, gpulua.Kernel>
---@field kernel_count integer
---@field scratch table<string, gpulua.Buffer>

---@type table<gpulua.Context, gpulua.Workspace>
local workspaces = setmetatable({}, { __mode = "k" })

local immediate = {}

---@param context gpulua.Context
---@param is_plain? boolean Keeps to the kernels that suit every device.
---@return gpulua.Work
function immediate.work(context, is_plain)
  errors.check_type(context, "the context", "context")
  -- Reading a field raises if the context is closed, which the kept kernels would not notice.
  local device = context.devices[1]
  local space = workspaces[context] or { kernels = {}, kernel_count = 0, scratch = {} }
  workspaces[context] = space
  local queue, scratch_used, keys = { device = device }, 0, {}

  function queue.may_specialize()
    return not is_plain
  end

  function queue.launch(recipe, name, range, ...)
    keys[recipe] = keys[recipe] or work.key(recipe)
    local key = name .. " " .. keys[recipe]
    if not space.kernels[key] then
      local kernel = work.builder(context, recipe):acquire():make_kernel(name)
      if space.kernel_count == KEPT_KERNELS then
        space.kernels, space.kernel_count = {}, 0
      end
      space.kernels[key], space.kernel_count = kernel, space.kernel_count + 1
    end
    space.kernels[key]:launch(range, ...)
  end

  function queue.copy(to, from)
    -- A scratch buffer may be longer than its operand.
    local target <close> = (to.argument --[[@as gpulua.Buffer]]):slice(1, to.count)
    local source <close> = (from.argument --[[@as gpulua.Buffer]]):slice(1, from.count)
    target:write(source)
  end

  -- Launches run in order, so each call can take over the buffers of the call before.
  function queue.scratch(type, count)
    scratch_used = scratch_used + 1
    -- Single elements have buffers of their own, so that reading a result reads nothing else.
    local key = ("%s %d %s"):format(type, scratch_used, count == 1)
    if not space.scratch[key] or #space.scratch[key] < count then
      space.scratch[key] = context:buffer(type, count)
    end
    return { type = type, count = count, argument = space.scratch[key] }
  end

  return queue
end

---@param buffer any
---@param what string
---@return gpulua.Operand
function immediate.operand(buffer, what)
  errors.check_type(buffer, what, "buffer")
  local is_unaligned = core.is_unaligned(buffer)
  return { type = buffer.type, count = #buffer, argument = buffer, is_unaligned = is_unaligned }
end

return immediate
