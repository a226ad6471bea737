-- The program builder. It only assembles text: screening and caching are those of any build.

local class = require "gpulua.class"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local operator = require "gpulua.builder.operator"

---@class gpulua.BuilderState
---@field context gpulua.Context
---@field name? string
---@field source? string
---@field defines table<string, any>
---@field operators { name: string, operator: gpulua.Operator }[]
---@field options? string|table
---@field policy? gpulua.Policy|table
---@field program? gpulua.Program
---@field build? gpulua.Build

local PRELUDE = { name = "builder prelude", text = "#include <gpulua.h>\n" }

local builder = {}
local methods = {}

local Builder = class {
  name = "builder",
  methods = methods,
  describe = function(state)
    return ("%s (%s)"):format(state.name or "unnamed", state.build and "acquired" or "not acquired")
  end,
}

---@param state gpulua.BuilderState
---@param type string
---@return boolean
local function uses_type(state, type)
  for _, value in pairs(state.defines) do
    if value == "gpu_" .. type then
      return true
    end
  end
  for _, entry in ipairs(state.operators) do
    local op = entry.operator
    if op.a == type or op.b == type or op.result == type then
      return true
    end
  end
  return false
end

---@param type string
---@return string? text nil for a type that gpulua.h defines
local function type_header(type)
  local element = core.element_types[type]
  if element.kind ~= "complex" then
    return core.embedded("types/" .. type .. ".h")
  end
  local names = { COMPLEX = "gpu_" .. type, PART = "gpu_" .. element.part }
  return (assert(core.embedded("types/complex.h")):gsub("%u+", names))
end

---@param state gpulua.BuilderState
---@return gpulua.Program
local function make_program(state)
  if not state.source then
    errors.usage("the builder has no source; call set_source first")
  end
  local sources = { PRELUDE }
  -- Only a program that uses a type gets its header: CUDA's are slow, and OpenCL's extensions are
  -- optional.
  for _, type in ipairs(core.element_types) do
    local text = uses_type(state, type) and type_header(type)
    if text then
      sources[#sources + 1] = { name = type .. " support", text = text }
    end
  end
  for _, entry in ipairs(state.operators) do
    local text = operator.source(entry.operator, entry.name)
    sources[#sources + 1] = { name = "operator " .. entry.name, text = text }
  end
  local name = state.name or "source"
  sources[#sources + 1] = { name = name, text = state.source }
  return state.context:program { name = name, sources = sources, defines = state.defines }
end

---Gives the state for a change to the program's text.
---@param self gpulua.Builder
---@return gpulua.BuilderState
local function edit(self)
  local state = Builder.state(self)
  state.program, state.build = nil, nil
  return state
end

---@param name any
---@param what string
local function check_identifier(name, what)
  errors.check_type(name, what, "string")
  if not name:find("^[A-Za-z_][A-Za-z0-9_]*$") then
    errors.usage("%s must be a C identifier, not '%s'", what, name)
  end
end

---@param state gpulua.BuilderState
---@param name string
---@return integer?
local function find_operator(state, name)
  for index, entry in ipairs(state.operators) do
    if entry.name == name then
      return index
    end
  end
end

---Defines, types and operators share one space of names.
---@param state gpulua.BuilderState
---@param name string
local function undefine(state, name)
  for defined in pairs(state.defines) do
    if defined:match("^[^(]*") == name then
      state.defines[defined] = nil
    end
  end
end

function methods:set_name(name)
  errors.check_type(name, "the name", "string")
  edit(self).name = name
  return self
end

function methods:set_source(source)
  errors.check_type(source, "the source", "string")
  edit(self).source = source
  return self
end

function methods:add_define(name, value)
  errors.check_type(name, "the define's name", "string")
  local macro = name:match("^[^(]*")
  check_identifier(macro, "the define's name")
  errors.check_type(value, "the define " .. name, "string", "number", "boolean", "value")
  local state = edit(self)
  undefine(state, macro)
  local replaced = find_operator(state, macro)
  if replaced then
    table.remove(state.operators, replaced)
  end
  state.defines[name] = value
  return self
end

function methods:add_type(name, type)
  check_identifier(name, "the type's name")
  operator.check_scalar_type(type, "the type " .. name)
  return methods.add_define(self, name, "gpu_" .. type)
end

function methods:add_op(name, op)
  check_identifier(name, "the operator's name")
  operator.check(op, name)
  local state = edit(self)
  undefine(state, name)
  -- A replacement keeps its place, since later operators may call it.
  local place = find_operator(state, name) or #state.operators + 1
  state.operators[place] = { name = name, operator = op }
  return self
end

function methods:set_options(options)
  errors.check_type(options, "the options", "string", "table", "nil")
  local state = Builder.state(self)
  state.options, state.build = options, nil
  return self
end

function methods:set_policy(policy)
  errors.check_type(policy, "the policy", "policy", "table", "nil")
  local state = Builder.state(self)
  state.policy, state.build = policy, nil
  return self
end

function methods:get_program()
  local state = Builder.state(self)
  state.program = state.program or make_program(state)
  return state.program
end

function methods:acquire()
  local state = Builder.state(self)
  -- A failure must not leave the build from before a header changed.
  state.build = nil
  state.build = methods.get_program(self):build { options = state.options, policy = state.policy }
  return self
end

function methods:get_build()
  local build = Builder.state(self).build
  if not build then
    errors.usage("the builder has no build for its present settings; call acquire first")
  end
  return build
end

function methods:make_kernel(name)
  local build = methods.get_build(self)
  return build:kernel(name == nil and Builder.state(self).name or name)
end

---@param context gpulua.Context
---@return gpulua.Builder
function builder.new(context)
  errors.check_type(context, "the context", "context")
  return Builder.new { context = context, defines = {}, operators = {} }
end

builder.is = Builder.is

---What `acquire` would build, for a caller that builds many programs at once.
---@param self gpulua.Builder
---@return gpulua.Program program, string|table|nil options, gpulua.Policy|table|nil policy
function builder.request(self)
  local state = Builder.state(self)
  return methods.get_program(self), state.options, state.policy
end

return builder
