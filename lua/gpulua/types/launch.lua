---@meta

---@class gpulua
---@field null gpulua.Value the argument for a null pointer
local gpu = {}

---A kernel argument that carries its own type.
---@class gpulua.Value
---@field kind "scalar"|"vec"|"struct"|"shared"|"null"
---@field type? gpulua.ScalarType of a scalar, or of a vector's elements
---@field value? any a scalar's, after rounding; a list for a vector, or `{ re, im }`
---@field size integer in bytes
local Value = {}

---Releases the value. `gpu.null` stays open.
function Value:close() end

---@alias gpulua.Argument number|boolean|gpulua.Value|gpulua.Buffer|gpulua.Accumulators|gpulua.Image|gpulua.Sampler

---A typed scalar: 16-bit float.
---@param value number
---@return gpulua.Value
function gpu.f16(value) end

---A typed scalar: 32-bit float.
---@param value number
---@return gpulua.Value
function gpu.f32(value) end

---A typed scalar: 64-bit float.
---@param value number
---@return gpulua.Value
function gpu.f64(value) end

---A typed scalar: signed 8-bit integer.
---@param value number
---@return gpulua.Value
function gpu.i8(value) end

---A typed scalar: signed 16-bit integer.
---@param value number
---@return gpulua.Value
function gpu.i16(value) end

---A typed scalar: signed 32-bit integer.
---@param value number
---@return gpulua.Value
function gpu.i32(value) end

---A typed scalar: signed 64-bit integer.
---@param value number
---@return gpulua.Value
function gpu.i64(value) end

---A typed scalar: unsigned 8-bit integer.
---@param value number
---@return gpulua.Value
function gpu.u8(value) end

---A typed scalar: unsigned 16-bit integer.
---@param value number
---@return gpulua.Value
function gpu.u16(value) end

---A typed scalar: unsigned 32-bit integer.
---@param value number
---@return gpulua.Value
function gpu.u32(value) end

---A typed scalar: unsigned 64-bit integer.
---@param value number
---@return gpulua.Value
function gpu.u64(value) end

---A typed scalar: bfloat16.
---@param value number
---@return gpulua.Value
function gpu.bf16(value) end

---A typed scalar: a byte that is true or false.
---@param value boolean|0|1
---@return gpulua.Value
function gpu.bool(value) end

---A typed scalar: complex, of two 32-bit floats.
---@param re number
---@param im? number 0 by default
---@return gpulua.Value
function gpu.c64(re, im) end

---A typed scalar: complex, of two 64-bit floats.
---@param re number
---@param im? number 0 by default
---@return gpulua.Value
function gpu.c128(re, im) end

---A vector of 2, 3, 4, 8 or 16 elements: `gpu.vec("f32", { 1, 2, 3, 4 })` is a `float4`. The
---elements may also follow the type one by one.
---@param type gpulua.ScalarType
---@param ... gpulua.Element|gpulua.Element[]
---@return gpulua.Value
function gpu.vec(type, ...) end

---A struct to pass by value, padded as C pads it: `gpu.struct { gpu.i32(1), gpu.f64(2) }`. Members
---are typed scalars, vectors, structs and arrays, in a list or one by one.
---@param ... gpulua.Value|gpulua.Array|(gpulua.Value|gpulua.Array)[]
---@return gpulua.Value
function gpu.struct(...) end

---Memory that the work-items of a group share. In OpenCL it is the argument of a `__local` pointer.
---On HIP and CUDA it follows the last argument, and sizes the kernel's `extern __shared__` array.
---@param bytes integer
---@return gpulua.Value
function gpu.shared(bytes) end

---One function of a build, ready to launch.
---@class gpulua.Kernel
---@field name string
---@field max_group integer the most work-items that one of its groups may have
local Kernel = {}

---@class gpulua.Build
local Build = {}

---Makes a kernel. On HIP and CUDA, `name` may be a C++ name expression such as `"k<float, 2>"`.
---@param name string
---@return gpulua.Kernel
function Build:kernel(name) end

---The size of a launch: `global` and perhaps `group`, or else `grid` and `block`. Each is a number
---or a list of up to three. Nothing is rounded up, and a launch of no work-items does nothing.
---@class gpulua.Range
---@field global? integer|integer[] work-items in all
---@field group? integer|integer[] work-items in a group; it must divide `global`
---@field grid? integer|integer[] blocks in all
---@field block? integer|integer[] work-items in a block
---@field shared? integer bytes of dynamic shared memory, on HIP and CUDA

---Checks the arguments against the kernel's parameters, and queues it. Work on one device runs in
---order. The launch is timed only if the caller takes the event.
---@param range gpulua.Range
---@param ... gpulua.Argument
---@return gpulua.Event
function Kernel:launch(range, ...) end

---Releases the kernel. Pending launches are not affected.
function Kernel:close() end

---One launch.
---@class gpulua.Event
local Event = {}

---Waits for the launch to end.
---@return gpulua.Event self
function Event:wait() end

---Waits, and gives the time that the launch took on the device.
---@return number
function Event:seconds() end

---Releases the event.
function Event:close() end

---@class gpulua.Context
local Context = {}

---Waits for all the work that is queued on the context's devices.
function Context:finish() end
