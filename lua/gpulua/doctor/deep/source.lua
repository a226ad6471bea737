-- Puts expressions into programs to run, and into functions to read.

local core = require "gpulua.core"
local formats = require "gpulua.doctor.deep.formats"
local syntax = require "gpulua.doctor.deep.syntax"
local tree = require "gpulua.doctor.deep.tree"

local source = {}

---@class gpulua.DeepInput
---@field node gpulua.DeepNode
---@field name string
---@field trips? integer how many values of it a loop reads

---An expression as a function `f` of its inputs, for a person to read and paste.
---@param dialect gpulua.DeepDialect
---@param case gpulua.DeepCase
---@return string code
---@return gpulua.DeepInput[] inputs
function source.excerpt(dialect, case)
  local inputs, parameters = {}, {}
  local writer, result = syntax.write(dialect, case, "helper", function(writer, node, name)
    local format = writer.trips and "GPU_GLOBAL const %s *%s" or "%s %s"
    inputs[#inputs + 1] = { node = node, name = name, trips = writer.trips }
    parameters[#inputs] = format:format(writer:type(node.type), name)
    return writer.trips and name .. "[k]"
  end)
  writer:line("return %s;", result)
  local body = table.concat(writer.lines, "\n  ")
  parameters[#parameters + 1] = body:find("k < n;") and ("int n /* %d */"):format(syntax.LONG_LOOP)
    or nil
  writer.helpers[#writer.helpers + 1] = ("GPU_FUNCTION %s f(%s) {\n  %s\n}"):format(
    writer:type(case.root.type),
    table.concat(parameters, ", "),
    body
  )
  return table.concat(writer.helpers, "\n"), inputs
end

local KERNEL = "GPU_KERNEL void %s(PARAMETERS) {\n  size_t i = gpu_global_id(0); %s\n%s}"
local ROOT_TYPES = { table.unpack(formats.floats) }
table.move(formats.integers, 1, #formats.integers, #ROOT_TYPES + 1, ROOT_TYPES)

---@alias gpulua.DeepKernel { name: string, group: integer, cases: gpulua.DeepCase[] }

---@class gpulua.DeepProgram
---@field text string
---@field kernels gpulua.DeepKernel[]
---@field input string the bytes of the buffer `in`
---@field output_size integer
---@field offsets table<gpulua.DeepCase, integer> of each result in the buffer `out`

---@param size integer
---@return integer size rounded up to the alignment of any vector
local function aligned(size)
  return size + -size % 64
end

---Puts expressions of one type together, since those can share the most inputs.
---@param cases gpulua.DeepCase[]
---@param per_kernel integer
---@return gpulua.DeepKernel[]
local function assign(cases, per_kernel)
  local kernels, open = {}, {}
  for _, type in ipairs(ROOT_TYPES) do
    for _, case in ipairs(cases) do
      if case.root.type == type then
        if not open[case.group] or #open[case.group].cases == per_kernel then
          open[case.group] = { name = "k" .. #kernels + 1, group = case.group, cases = {} }
          kernels[#kernels + 1] = open[case.group]
        end
        table.insert(open[case.group].cases, case)
      end
    end
  end
  return kernels
end

---@param dialect gpulua.DeepDialect
---@param cases gpulua.DeepCase[]
---@param per_kernel integer the most expressions in one kernel
---@param share? boolean load each input once in a kernel. That compiles much sooner, but the compiler then merges expressions that are alike.
---@return gpulua.DeepProgram
function source.program(dialect, cases, per_kernel, share)
  local kernels, rows, input_size, output_size, offsets = assign(cases, per_kernel), {}, 0, 0, {}
  local head, body = { core.embedded("probes/deep.h") }, {}
  for _, kernel in ipairs(kernels) do
    local loads, loaded, blocks = {}, {}, {}
    local function read(writer, node, name)
      local type, key = writer:type(node.type), ("%p %d"):format(node, writer.width)
      local shared = share and not writer.trips
      if not (shared and loaded[key]) then
        local bytes = node.bytes:rep(writer.trips and 2 or writer.width)
        name = shared and "x" .. #loads or name
        table.insert(
          shared and loads or writer.lines,
          ("%s %s = IN(%s, %d)[%s];"):format(
            type,
            name,
            type,
            input_size,
            writer.trips and "k" or 0
          )
        )
        rows[#rows + 1] = bytes .. ("\0"):rep(aligned(#bytes) - #bytes)
        input_size = input_size + aligned(#bytes)
        loaded[key] = shared and name or loaded[key]
      end
      return shared and loaded[key] or name
    end
    for _, case in ipairs(kernel.cases) do
      local writer, result = syntax.write(dialect, case, ("helper%d_"):format(#head), read)
      writer:line("*OUT(%s, %d) = %s;", writer:type(case.root.type), output_size, result)
      table.move(writer.helpers, 1, #writer.helpers, #head + 1, head)
      blocks[#blocks + 1] = "  { " .. table.concat(writer.lines, " ") .. " }\n"
      offsets[case] = output_size
      output_size = output_size + aligned(tree.LANES * case.width * case.root.type.size)
    end
    body[#body + 1] = KERNEL:format(kernel.name, table.concat(loads, " "), table.concat(blocks))
  end
  local text = table.concat(head, "\n") .. "\n" .. table.concat(body, "\n") .. "\n"

  -- A vendor's header takes long to compile, and may hold what costs a build its claim.
  for _, type in ipairs(formats.floats) do
    local spelling = dialect.types[type.name]
    if spelling and spelling.preamble and text:find(spelling.name, #head[1], true) then
      text = spelling.preamble .. "\n" .. text
    end
  end
  return {
    text = text,
    kernels = kernels,
    input = table.concat(rows),
    output_size = output_size,
    offsets = offsets,
  }
end

return source
