---@meta

---@class gpulua
---@field null gpulua.Value the argument for a null pointer
local gpu = {}

---A kernel argument that carries its own type.
---@class gpulua.Value
---@field kind "scalar"|"vec"|"struct"|"shared"|"null" what sort of argument it is
---@field type? gpulua.ScalarType of a scalar, or of a vector's elements
---@field value? any a scalar's, after rounding; a list for a vector, or `{ re, im }`
---@field size integer its size in bytes
local Value = {}

---Releases the value. `gpu.null` stays open.
function Value:close() end

---Anything that a kernel's parameter can take.
---@alias gpulua.Argument number|boolean|gpulua.Value|gpulua.Buffer|gpulua.Accumulators|gpulua.Image|gpulua.Sampler

---A typed scalar: 16-bit float.
---@param value number it is rounded once, to nearest even
---@return gpulua.Value # a kernel argument of this type
function gpu.f16(value) end

---A typed scalar: 32-bit float.
---@param value number it is rounded once, to nearest even
---@return gpulua.Value # a kernel argument of this type
function gpu.f32(value) end

---A typed scalar: 64-bit float.
---@param value number it is rounded once, to nearest even
---@return gpulua.Value # a kernel argument of this type
function gpu.f64(value) end

---A typed scalar: signed 8-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.i8(value) end

---A typed scalar: signed 16-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.i16(value) end

---A typed scalar: signed 32-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.i32(value) end

---A typed scalar: signed 64-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.i64(value) end

---A typed scalar: unsigned 8-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.u8(value) end

---A typed scalar: unsigned 16-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.u16(value) end

---A typed scalar: unsigned 32-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.u32(value) end

---A typed scalar: unsigned 64-bit integer.
---@param value number a whole number that the type can hold
---@return gpulua.Value # a kernel argument of this type
function gpu.u64(value) end

---A typed scalar: bfloat16.
---@param value number it is rounded once, to nearest even
---@return gpulua.Value # a kernel argument of this type
function gpu.bf16(value) end

---A typed scalar: a byte that is true or false.
---@param value boolean|0|1 the truth value
---@return gpulua.Value # a kernel argument of this type
function gpu.bool(value) end

---A typed scalar: complex, of two 32-bit floats.
---@param re number the real part
---@param im? number the imaginary part; 0 by default
---@return gpulua.Value # a kernel argument of this type
function gpu.c64(re, im) end

---A typed scalar: complex, of two 64-bit floats.
---@param re number the real part
---@param im? number the imaginary part; 0 by default
---@return gpulua.Value # a kernel argument of this type
function gpu.c128(re, im) end

---A vector of 2, 3, 4, 8 or 16 elements: `gpu.vec("f32", { 1, 2, 3, 4 })` is a `float4`. The
---elements may also follow the type one by one.
---@param type gpulua.ScalarType the type of each element
---@param ... gpulua.Element|gpulua.Element[] the elements
---@return gpulua.Value # a kernel argument
function gpu.vec(type, ...) end

---A struct to pass by value, padded as C pads it: `gpu.struct { gpu.i32(1), gpu.f64(2) }`. Members
---are typed scalars, vectors, structs and arrays, in a list or one by one.
---@param ... gpulua.Value|gpulua.Array|(gpulua.Value|gpulua.Array)[] the members, in order
---@return gpulua.Value # a kernel argument
function gpu.struct(...) end

---Memory that the work-items of a group share. In OpenCL it is the argument of a `__local` pointer.
---On HIP and CUDA it follows the last argument, and sizes the kernel's `extern __shared__` array.
---@param bytes integer its size for each group
---@return gpulua.Value # a kernel argument
function gpu.shared(bytes) end

---One function of a build, ready to launch.
---@class gpulua.Kernel
---@field name string the function's name
---@field max_group integer the most work-items that one of its groups may have
local Kernel = {}

---@class gpulua.Build
local Build = {}

---Makes a kernel. On HIP and CUDA, `name` may be a C++ name expression such as `"k<float, 2>"`.
---@param name string the function's name
---@return gpulua.Kernel # the kernel, ready to launch
function Build:kernel(name) end

---Gives a `__constant__` or `__device__` variable of a HIP or CUDA build as a flat buffer, which keeps
---the build alive. Each build has its own variables. Learning the type takes one more compile, which
---is cached. A struct, or a variable of a program made from a binary, is bytes unless `type` is given.
---@param name string with any namespaces, as in `"filter::taps"`
---@param type? gpulua.Type it must agree with the declaration
---@return gpulua.Buffer # the variable's own memory
function Build:global(name, type) end

---The size of a launch: `global` and perhaps `group`, or else `grid` and `block`. Each is a number
---or a list of up to three. Nothing is rounded up, and a launch of no work-items does nothing.
---@class gpulua.Range
---@field global? integer|integer[] work-items in all
---@field group? integer|integer[] work-items in a group; it must divide `global`
---@field grid? integer|integer[] blocks in all
---@field block? integer|integer[] work-items in a block
---@field shared? integer bytes of dynamic shared memory, on HIP and CUDA
---@field offset? integer|integer[] added to each global id, in work-items. On HIP and CUDA only `gpu_global_id` adds it, at the cost of a second compile, and a kernel that does not use that is refused
---@field cooperative? boolean all groups run at once, as a barrier across the grid needs; a grid too large for that is refused
---@field cluster? integer|integer[] groups in a cluster, which can reach each other's shared memory; it must divide the groups. CUDA has clusters from sm_90 on

---Checks the arguments against the kernel's parameters, and queues it. Work on one device runs in
---order. The launch is timed only if the caller takes the event.
---@param range gpulua.Range how many work-items, and in what groups
---@param ... gpulua.Argument an argument for each parameter
---@return gpulua.Event # for waiting on this launch, or timing it
function Kernel:launch(range, ...) end

---Releases the kernel. Pending launches are not affected.
function Kernel:close() end

---One launch.
---@class gpulua.Event
local Event = {}

---Waits for the launch to end.
---@return gpulua.Event self this event
function Event:wait() end

---Waits, and gives the time that the launch took on the device.
---@return number # the time in seconds
function Event:seconds() end

---Releases the event.
function Event:close() end

---@class gpulua.Context
local Context = {}

---Waits for all the work that is queued on the context's devices.
function Context:finish() end
