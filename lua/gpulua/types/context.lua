---@meta

---The module that `require "gpulua"` gives.
---@class gpulua
---@field version string such as "0.1.0"
local gpu = {}

---The class of an error, by which a script can decide what to do about it.
---@alias gpulua.ErrorKind "usage"|"fp_policy"|"compile"|"driver"|"unavailable"|"timeout"|"crash"|"limit"|"closed"|"interrupted"

---What every call raises. It prints as its kind, message and log.
---@class gpulua.Error
---@field kind gpulua.ErrorKind the class of the error
---@field message string what went wrong, in words
---@field rule? string the policy's rule that would be broken
---@field option? string the option at fault
---@field file? string the source or header at fault
---@field line? integer the line in that file
---@field log? string the compiler's output
---@field code? string the vendor's name for the failure, such as "CL_INVALID_BINARY"
---@field others? gpulua.Error[] the further violations or compile errors that the same step found

---The name of a back end.
---@alias gpulua.Backend "opencl"|"hip"|"cuda"

---A device, or a compile-only target, which has none of the sizes and features.
---@class gpulua.Device
---@field id string such as "opencl:0", "cuda:0" or "hip:gfx90a"
---@field backend gpulua.Backend the back end that drives it
---@field name string the name that the driver gives it
---@field vendor? string its maker, as the driver reports it
---@field driver? string the driver's version
---@field toolchain string the compiler and its version
---@field tested boolean whether gpulua has been tested with that; if not, it is probed at its first build
---@field type "gpu"|"cpu"|"accelerator"|"target" the kind of device; a "target" can only be compiled for
---@field arch? string on HIP and CUDA, such as "gfx90a" or "sm_90"
---@field memory_bytes? integer the size of its global memory
---@field max_buffer_bytes? integer the size of its largest possible buffer
---@field shared_bytes? integer local or shared memory for each group
---@field max_group? integer the most work-items in a group
---@field compute_units? integer how many multiprocessors or cores it has
---@field f16? boolean whether kernels can compute in half precision
---@field f64? boolean whether kernels can compute in double precision
---@field images? boolean whether `ctx:image` works on it
---@field cooperative? boolean whether a launch on it can be `cooperative`
---@field clusters? boolean whether a launch on it can have a `cluster`

---A device of a context: its table, its id, or its position in `ctx.devices`.
---@alias gpulua.DeviceChoice gpulua.Device|string|integer

---Every real device, of every back end.
---@return gpulua.Device[] # the devices, without compile-only targets
function gpu.devices() end

---Whether a back end can build here. Never raises.
---@param backend gpulua.Backend the back end to ask about
---@return boolean available whether it can build
---@return string? reason why not, and what to install
function gpu.available(backend) end

---What `gpu.context` takes.
---@class gpulua.ContextSettings
---@field device? gpulua.Device|string one device or target, or its id
---@field devices? (gpulua.Device|string)[] several, of any back ends
---@field arch? string on HIP and CUDA, an architecture to compile for in place of the device's own
---@field policy? gpulua.Policy|table the default for its builds
---@field cache? boolean false builds everything afresh and stores nothing

---Devices, with a default policy: the parent of programs and buffers.
---@class gpulua.Context
---@field devices gpulua.Device[] all of its devices, in the order that they were named
---@field device gpulua.Device the first of its devices
---@field policy gpulua.Policy the default policy of its builds
local Context = {}

---Makes a context. With no device named, it takes `GPULUA_DEVICE`, or else the first GPU of OpenCL,
---HIP and CUDA in that order, or else any device. "opencl" is that back end's first device, and
---"hip:gfx90a" or "cuda:sm_90" is a target that builds with no GPU.
---@param settings? string|gpulua.Device|gpulua.ContextSettings a device, its id, or a table of settings
---@return gpulua.Context # the new context
function gpu.context(settings) end

---Gives up this handle. Programs, builds and buffers keep what they need, so any order is safe.
function Context:close() end
