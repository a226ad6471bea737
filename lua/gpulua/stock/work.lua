-- What the stock kernels share. Each of them only lays out launches; a `Work` either runs those at
-- once or adds them to a pipeline.

local builder = require "gpulua.builder"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local maps = require "gpulua.maps"
local operator = require "gpulua.builder.operator"

---A buffer, or one that a pipeline will have.
---@class gpulua.Operand
---@field type string
---@field count integer
---@field argument gpulua.Buffer|string What a launch is given for it.
---@field is_unaligned? boolean A slice that the device cannot pass to a kernel.
---@field layout? gpulua.SumLayout If it holds exact sums.

---@class gpulua.Work
---@field device gpulua.Device
---@field may_specialize fun(): boolean Asked before launches that only this device can be given.
---@field launch fun(recipe: gpulua.Recipe, kernel: string, range: gpulua.Range, ...: any)
---@field copy fun(to: gpulua.Operand, from: gpulua.Operand)
---@field scratch fun(type: string, count: integer): gpulua.Operand Its contents are undefined.

---A stock source with its operators and types, which the source sees as `gpulua_NAME`.
---@class gpulua.Recipe
---@field name string of its file in kernels/stock/
---@field operators table<string, gpulua.Operator>
---@field types table<string, string>
---@field defines? table<string, integer>
---@field library? string Another such file, which goes first.

---One use of a stock kernel. `check` sees it as the script gave it.
---@class gpulua.StockCall
---@field operator gpulua.Operator
---@field inputs gpulua.Operand[]
---@field output gpulua.Operand
---@field map? gpulua.Operator
---@field exclusive? number|boolean

---@class gpulua.StockKernel
---@field options string[] The keys that it takes beside the operator and the input.
---@field check fun(call: gpulua.StockCall): string, integer Gives the output's type and count.
---@field lay_out fun(queue: gpulua.Work, call: gpulua.StockCall)

local work = {}

---The sources are written for this size. It is part of no result.
work.GROUP = 256

---@param groups integer
---@return gpulua.Range
function work.range(groups)
  return { grid = groups, block = work.GROUP }
end

---@param count integer
---@param size integer
---@return integer
function work.tiles(count, size)
  return (count + size - 1) // size
end

---Whether the tuned map and scan are known to be right and the quicker. A CPU starts groups in an
---order that makes them wait. Other drivers run NVIDIA's GPUs too, but Rusticl lacks the scan's
---atomics, and PoCL gives wrong results for some of its types.
---@param device gpulua.Device
---@return boolean
function work.has_tuned_kernels(device)
  return device.backend == "cuda" or device.toolchain:find("^NVIDIA OpenCL") ~= nil
end

---@param queue gpulua.Work
---@return boolean
function work.takes_tuned_kernels(queue)
  return work.has_tuned_kernels(queue.device) and queue.may_specialize()
end

---Calls `tuned`, and then `plain` if a build was unavailable. A cache or bundle of the first release
---has only the plain kernels, and must keep answering where nothing may be compiled.
---@generic T
---@param tuned fun(): T?
---@param plain fun(): T?
---@return T
function work.tuned_or_plain(tuned, plain)
  local ok, result = pcall(tuned)
  local failure = result --[[@as gpulua.Error]]
  if ok then
    return result
  elseif errors.is(failure) and failure.kind == "unavailable" then
    local has_plain, made = pcall(plain)
    if has_plain then
      return made
    end
  end
  error(failure, 0)
end

---The elements in a chunk, which is one load of at most 16 bytes. Each takes a register.
---@param type string
---@return integer
function work.chunk_width(type)
  return math.min(16 // core.element_types[type].size, 4)
end

---@param inputs gpulua.Operand[]
---@return gpulua.Buffer|string ...
function work.arguments(inputs)
  return table.unpack(maps.pluck(inputs, "argument"))
end

---Calls `lay_out` with operands that kernels can take. An unaligned slice goes through a copy.
---@param queue gpulua.Work
---@param inputs gpulua.Operand[]
---@param output? gpulua.Operand
---@param lay_out fun(inputs: gpulua.Operand[], output: gpulua.Operand?): gpulua.Operand?
---@return gpulua.Operand? result of `lay_out`
function work.aligned(queue, inputs, output, lay_out)
  local function stand_in(operand)
    return operand and operand.is_unaligned and queue.scratch(operand.type, operand.count)
      or operand
  end
  local copies, target = maps.convert(inputs, stand_in), stand_in(output)
  for index, input in ipairs(inputs) do
    if input.is_unaligned then
      queue.copy(copies[index], input)
    end
  end
  local result = lay_out(copies, target)
  if output and output.is_unaligned then
    queue.copy(output, target)
  end
  return result
end

---@param queue gpulua.Work
---@param kernel gpulua.StockKernel
---@param call gpulua.StockCall
function work.lay_out(queue, kernel, call)
  work.aligned(queue, call.inputs, call.output, function(inputs, output)
    kernel.lay_out(queue, maps.merge(call, { inputs = inputs, output = output }))
  end)
end

---Equal for recipes that give the same program.
---@param recipe gpulua.Recipe
---@return string
function work.key(recipe)
  local words = { recipe.name }
  for _, map in ipairs { recipe.operators, recipe.types, recipe.defines } do
    for _, name in ipairs(maps.sorted_keys(map)) do
      words[#words + 1] = ("%s=%q"):format(name, tostring(map[name]))
    end
  end
  return table.concat(words, " ")
end

---@param name? string
---@return string
local function source_of(name)
  return name and assert(core.embedded("stock/" .. name .. ".h")) or ""
end

---@param context gpulua.Context
---@param recipe gpulua.Recipe
---@return gpulua.Builder
function work.builder(context, recipe)
  local source = source_of(recipe.library) .. source_of(recipe.name)
  local made = builder.new(context):set_name("stock " .. recipe.name):set_source(source)
  for name, type in pairs(recipe.types) do
    made:add_type("gpulua_" .. name, type)
  end
  for name, value in pairs(recipe.defines or {}) do
    made:add_define(name, value)
  end
  for _, name in ipairs(maps.sorted_keys(recipe.operators)) do
    made:add_op("gpulua_" .. name, recipe.operators[name])
  end
  return made
end

---A pipeline's defines are for its operators, and may have the names of a stock source's variables.
---@param program gpulua.Program from `work.builder`
---@param names string[] of the macros that its build will be given
---@return gpulua.Program program in which those that collide end before the stock source
function work.without_collisions(program, names)
  local definition, lines = program:definition(), {}
  local sources = assert(definition.sources)
  local code = sources[#sources].text:gsub("//[^\n]*", "")
  if not definition.defines.gpulua_b then
    -- Code for a second input is skipped, and an #undef for it would change a released cache key.
    code = code:gsub("#ifdef gpulua_b\n.-#e", "")
  end
  for _, name in ipairs(names) do
    local word = name:match("^%l[%w_]*")
    if word and code:find("%f[%w_]" .. word .. "%f[^%w_]") then
      lines[#lines + 1] = ("#undef %s\n"):format(word)
    end
  end
  if #lines == 0 then
    return program
  end
  table.insert(sources, #sources, { name = "end of defines", text = table.concat(lines) })
  return program.context:program(definition)
end

---@param operand gpulua.Operand
---@param what string
---@param type string
---@param count integer
function work.check_operand(operand, what, type, count)
  if operand.type ~= type then
    errors.usage("%s holds %s, where the operator needs %s", what, operand.type, type)
  elseif operand.count ~= count then
    errors.usage("%s has %d elements, where %d are needed", what, operand.count, count)
  end
end

---For a kernel that has no operator.
---@param output gpulua.Operand
---@param type string
---@param count integer
function work.check_output(output, type, count)
  if output.type ~= type or output.count ~= count then
    local layout = "the output must hold %d of %s, not %d of %s"
    errors.usage(layout, count, type, output.count, output.type)
  end
end

---Checks that there is an input of each type, and that they are equally long.
---@param inputs gpulua.Operand[]
---@param a string
---@param b? string
function work.check_inputs(inputs, a, b)
  if #inputs ~= (b and 2 or 1) then
    errors.usage("%s needed, not %d", b and "two inputs are" or "one input is", #inputs)
  end
  work.check_operand(inputs[1], b and "the first input" or "the input", a, inputs[1].count)
  if b then
    work.check_operand(inputs[2], "the second input", b, inputs[1].count)
  end
end

---Checks an operator whose result goes back into it.
---@param op any
---@param user string
function work.check_closed_operator(op, user)
  operator.check(op, ("the operator of %s"):format(user))
  if op.b ~= op.a or op.result ~= op.a then
    errors.usage("%s needs a binary operator of one type throughout, not %s", user, tostring(op))
  end
end

return work
