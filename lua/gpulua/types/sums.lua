---@meta

---@class gpulua
local gpu = {}

---@class gpulua.Context
local Context = {}

---Give at most one of these.
---@class gpulua.SumOptions
---@field output? gpulua.Buffer A buffer of one element, which the call returns without waiting.
---@field partial? boolean Gives a partial sum, which is not rounded and so can be merged exactly.

---The exact sum of an `f32` or `f64` buffer, rounded once to that type. It depends on no order or
---device. The sum of no elements is +0.
---@param x gpulua.Buffer The terms.
---@param options? gpulua.SumOptions Another form of the result.
---@return number|gpulua.Buffer|gpulua.Partial # A number, unless `options` asks for another form.
function Context:sum(x, options) end

---The exact dot product of two buffers of one type and length, as `sum`. No product is rounded.
---@param x gpulua.Buffer The first factors.
---@param y gpulua.Buffer The second factors.
---@param options? gpulua.SumOptions Another form of the result.
---@return number|gpulua.Buffer|gpulua.Partial # A number, unless `options` asks for another form.
function Context:dot(x, y, options) end

---An exact sum that is not rounded yet. It lives on the host, and never changes.
---@class gpulua.Partial
---@field type "f32"|"f64" The type of its terms.
local Partial = {}

---Adds partial sums of one type exactly. Each may be given as its bytes. It needs no device.
---@param parts (gpulua.Partial|string)[] The sums to add, in any order.
---@return gpulua.Partial # Their exact total.
function gpu.merge_sums(parts) end

---The nearest number of its type, with ties to even.
---@return number # The rounded sum.
function Partial:round() end

---A string to store or send, which has a version and a checksum: 96 bytes for `f32`, 552 for `f64`.
---@return string # What `gpu.merge_sums` takes in its place.
function Partial:bytes() end

---Lets go of the sum.
function Partial:close() end

---Exact sums on the device, to which kernels add with `gpu_accumulate(sums, index, value)`.
---@class gpulua.Accumulators
---@field type "f32"|"f64" The type of the terms and of the results.
---@field count integer How many sums there are.
---@field buffer gpulua.Buffer Their memory, which a launch takes in their place too.
local Accumulators = {}

---Makes `count` sums that start at +0. Each takes 264 bytes for `f32` or 2,088 for `f64`, and holds
---at most 2^32 terms.
---@param type "f32"|"f64" The type of the terms and of the results.
---@param count integer How many sums.
---@return gpulua.Accumulators # A kernel argument that holds the sums.
function Context:accumulators(type, count) end

---Waits for earlier work, and gives each sum rounded once. It raises if a kernel has used a wrong
---index or type since the last `clear`.
---@return gpulua.Array # One element for each sum.
function Accumulators:read() end

---Rounds the sums into a buffer, and does not wait. After a wrong index or type, all are NaN.
---@param output? gpulua.Buffer The default is a new buffer.
---@return gpulua.Buffer output One element for each sum.
function Accumulators:round(output) end

---As `read`, but gives partial sums, to merge with those of other devices.
---@return gpulua.Partial[] # One for each sum.
function Accumulators:partials() end

---Sets every sum to +0, and does not wait.
---@return gpulua.Accumulators self These accumulators.
function Accumulators:clear() end

---Frees the buffer.
function Accumulators:close() end
