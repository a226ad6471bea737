---@meta

-- `core.type` calls the types of this part "array", "buffer", "image", "sampler", "value",
-- "record", "null", "kernel", "event" and "sequence".

---A row of the table in src/data/scalar.h.
---@class gpulua.ElementType
---@field size integer in bytes
---@field kind "unsigned"|"signed"|"float"|"complex"|"boolean"|"record"
---@field part gpulua.ScalarType of a complex number; any other type is its own
---@field bits? gpulua.ScalarType the unsigned type of the same size

---@class gpulua.core
---@field element_types { [integer]: string, [gpulua.Type|string]: gpulua.ElementType } names, and rows by type
---@field range_keys string[] those of a launch's range
local core = {}

---@param fields gpulua.RecordField[]
---@param size integer
---@param alignment integer
---@return gpulua.Record
function core.new_record(fields, size, alignment) end

---The BLAKE2b-256 of a string, or of an array's bytes, in hex.
---@param data string|gpulua.Array
---@return string
function core.digest(data) end

---Checked steps that run in order, again and again, without allocating. It keeps what its steps use
---alive. Adding a step runs nothing, and raises the errors that doing it would.
---`#sequence` counts the steps.
---@class gpulua.Sequence
local Sequence = {}

---@param context gpulua.Context
---@return gpulua.Sequence
function core.sequence(context) end

---@param kernel gpulua.Kernel
---@param range gpulua.Range
---@param ... gpulua.Argument
---@return integer step
function Sequence:launch(kernel, range, ...) end

---@param to gpulua.Buffer
---@param from gpulua.Buffer of the same type and length
---@return integer step
function Sequence:copy(to, from) end

---@param buffer gpulua.Buffer
---@param value gpulua.Element
---@return integer step
function Sequence:fill(buffer, value) end

---Replaces an argument of a launch, of any kind, or with position 1 the value of a fill. An equal
---value costs nothing; another makes the next runs record a new graph.
---@param step integer
---@param position integer
---@param value gpulua.Argument
function Sequence:set(step, position, value) end

---Queues the steps, and does not wait. From the second run with no change in between, they replay
---as one graph where the back end has graphs.
---@return boolean replayed whether it was a graph
function Sequence:run() end

---Runs the steps one by one, and waits. `start` counts from a moment that is fixed for the device
---in its context, so the times of several runs and sequences share a clock.
---@return { start: number, seconds: number }[]
function Sequence:run_timed() end

function Sequence:close() end
