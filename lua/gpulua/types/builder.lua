---@meta

---@class gpulua
---@field op gpulua.Operators Operators for the builder and the stock kernels.
local gpu = {}

---A C expression in `a`, or in `a` and `b`, with the types that it takes and gives. An operator is
---a read-only value that belongs to no context.
---@class gpulua.Operator
---@field kind "unary"|"binary"|"select" How many operands it takes, or "select" for a test.
---@field expression string The C expression.
---@field a string The element type of `a`.
---@field b? string The element type of `b`, in a binary operator.
---@field result? string The element type that it gives. A select operator gives a `bool`.

---One element type, such as "f32", for the operands and the result; or a type for each. `b` and
---`result` default to the type of `a`.
---@alias gpulua.OperatorTypes string|{ a: string, b: string?, result: string? }

---The makers of operators, and the stock set.
---@class gpulua.Operators
local Operators = {}

---An operator of one value: `gpu.op.unary("f32", "a * a")`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@param expression string A C expression in `a`.
---@return gpulua.Operator # The operator.
function Operators.unary(types, expression) end

---An operator of two values: `gpu.op.binary({ a = "f32", b = "i32" }, "ldexp(a, b)")`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@param expression string A C expression in `a` and `b`.
---@return gpulua.Operator # The operator.
function Operators.binary(types, expression) end

---A test of one value: `gpu.op.select("f32", "a > 0")`.
---@param type string The element type of `a`.
---@param expression string A C condition on `a`.
---@return gpulua.Operator # The operator.
function Operators.select(type, expression) end

---`a + b`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.plus(types) end

---`a - b`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.minus(types) end

---`a * b`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.times(types) end

---`a / b`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.divide(types) end

---The lesser value. A NaN operand gives NaN, and -0 is less than +0.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.min(types) end

---The greater value. A NaN operand gives NaN, and +0 is greater than -0.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.max(types) end

---1 if neither value is zero, or else 0.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.logical_and(types) end

---0 if both values are zero, or else 1.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.logical_or(types) end

---`a` itself, which converts it when the result has another type.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.identity(types) end

---`-a`.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.negate(types) end

---The magnitude of `a`. That of a complex number is real.
---@param types gpulua.OperatorTypes The types of the operands and of the result.
---@return gpulua.Operator # The operator.
function Operators.abs(types) end

---The test `a != 0`.
---@param type string The element type of `a`.
---@return gpulua.Operator # The operator.
function Operators.non_zero(type) end

---Specialises one source by defines, types and operators. The source can use all of `<gpulua.h>`
---without including it. Each `set_` and `add_` method returns the builder, and a later value for a
---name replaces an earlier one.
---@class gpulua.Builder
local Builder = {}

---Names the program in diagnostics and in the cache's listings. The name never selects a binary.
---@param name string It is also the default for `make_kernel`.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:set_name(name) end

---Sets the kernels' text. Diagnostics keep its line numbers.
---@param source string Source text, without the generated definitions.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:set_source(source) end

---Defines a macro. A float is an exact `double` literal, and `gpu.f32(x)` an exact `float` one.
---@param name string It may have parameters, as in "AT(i, j)".
---@param value any A string, a number, a boolean or a typed scalar.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:add_define(name, value) end

---Makes `name` stand for an element type, as the back end spells it.
---@param name string The macro that the source uses for the type.
---@param type string Such as "f32" or "u64".
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:add_type(name, type) end

---Makes `name` a device function that computes the operator. Its expression can use the defines,
---the types and the operators that were added before it.
---@param name string The name by which the source calls it.
---@param operator gpulua.Operator What the function computes.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:add_op(name, operator) end

---Sets the compiler's options, in any form that `program:build` takes.
---@param options string|table|nil They replace any earlier options.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:set_options(options) end

---Sets the policy. The default is the context's.
---@param policy gpulua.Policy|table|nil A policy, or its settings.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:set_policy(policy) end

---Builds the program as it now stands, through the policy and the cache.
---@return gpulua.Builder # This builder, so that calls can be chained.
function Builder:acquire() end

---The program as it now stands. This compiles nothing.
---@return gpulua.Program # The source with its defines, types and operators.
function Builder:get_program() end

---The build from `acquire`. It is an error if the builder has changed since.
---@return gpulua.Build # The build, with its verdicts.
function Builder:get_build() end

---A kernel of that build.
---@param name? string The default is the builder's name.
---@return gpulua.Kernel # The kernel, ready to launch.
function Builder:make_kernel(name) end

---Lets go of the program and the build. Those already handed out stay usable, as do kernels.
function Builder:close() end

---@class gpulua.Context
local Context = {}

---A new, empty builder for the context's first device.
---@return gpulua.Builder # A builder with no source.
function Context:builder() end
