---@meta

---@class gpulua
local gpu = {}

---What `ctx:pipeline` takes.
---@class gpulua.PipelineDefinition
---@field name? string Its name in messages and traces.
---@field buffers table<string, gpulua.PipelineBuffer> The buffers, by name.
---@field stages gpulua.Stage[] The stages, in the order that they run.
---@field options? string|table Compiler options for every program, before a stage's own.
---@field defines? table<string, any> Defines for every program. A stage's own replace them.
---@field policy? gpulua.Policy|table For every stage that has none of its own.

---`{ type, count }` for zeros; `{ type, list }` or an array for a buffer that starts with those
---values; or a buffer or accumulators of the context, which the pipeline uses in place and never
---closes.
---@alias gpulua.PipelineBuffer [string, integer|number[]]|gpulua.Array|gpulua.Buffer|gpulua.Accumulators

---One stage. Its kind is given by the key `kernel`, `copy`, `fill`, `map`, `reduce`, `scan`, `sum`,
---`dot`, `clear`, `round` or `stages`. Buffers are given by name.
---@class gpulua.Stage
---@field name string No two stages of a pipeline share one.
---@field kernel? string Launches this kernel of `program`.
---@field program? gpulua.Program|gpulua.Builder
---@field launch? table The sizes, as `kernel:launch` takes them.
---@field args? any[] The kernel's arguments. A string names a buffer.
---@field options? string|table Compiler options for `program`.
---@field defines? table<string, any> Defines for `program`.
---@field policy? gpulua.Policy|table The policy for `program`.
---@field copy? string Copies this buffer to `output`.
---@field fill? string Sets each element of this buffer to `value`.
---@field value? number|boolean|gpulua.Value
---@field map? gpulua.Operator As `ctx:map`; or, beside `reduce`, as that function's option.
---@field reduce? gpulua.Operator As `ctx:reduce`.
---@field scan? gpulua.Operator As `ctx:scan`.
---@field exclusive? number|boolean|gpulua.Value As the option of `ctx:scan`.
---@field sum? string Puts the exact sum of this buffer in `output`, as `ctx:sum` does.
---@field dot? string[] The same for the dot product of these two.
---@field clear? string Sets these accumulators to zero.
---@field round? string Rounds these accumulators into `output`.
---@field input? string|string[]
---@field output? string
---@field stages? gpulua.Stage[] Repeats these, `times` times or until `stop` holds.
---@field times? integer
---@field stop? gpulua.StopCondition Tested after each round, for which the host waits.
---@field limit? integer The most rounds before `stop` must hold; more raise a `limit` error.

---@alias gpulua.StopFunction fun(pipeline: gpulua.Pipeline, rounds: integer): boolean

---`{ buffer = name, at_most = x }` holds once that buffer's one element is at most `x`. A function
---gets the pipeline and the number of rounds so far, and returns true to stop.
---@alias gpulua.StopCondition { buffer: string, at_most: number }|gpulua.StopFunction

---Named stages over named buffers, checked, built and allocated once, to run many times.
---@class gpulua.Pipeline
---@field name string
---@field context gpulua.Context
---@field rounds table<string, integer> For each stage with `stop`, its rounds in the latest run.
local Pipeline = {}

---Writes the inputs and queues every stage. It waits only to test a `stop` condition. Buffers that
---get no input keep what the last run left in them.
---@param inputs? table<string, gpulua.Array|number[]> New contents for whole buffers, by name.
---@return gpulua.Pipeline
function Pipeline:run(inputs) end

---Runs as `run` does, waits, and gives the device time of each stage.
---@param inputs? table<string, gpulua.Array|number[]>
---@return gpulua.Profile
function Pipeline:profile(inputs) end

---Waits for the queued stages, and gives a buffer's contents.
---@param name string
---@return gpulua.Array
function Pipeline:read(name) end

---Waits for the queued stages.
---@return gpulua.Pipeline
function Pipeline:wait() end

---The device buffer of this name.
---@param name string
---@return gpulua.Buffer
function Pipeline:buffer(name) end

---The build that a stage launches, with its evidence: `fp`, `cache`, `audit()` and the rest.
---@param stage string
---@return gpulua.Build
function Pipeline:build(stage) end

---Frees the buffers that the pipeline made.
function Pipeline:close() end

---The device times of one run. It prints as a table.
---@class gpulua.Profile
---@field seconds number The sum over all launches, copies and fills.
---@field stages gpulua.StageTime[] In the order of the definition, and also by name.
local Profile = {}

---@class gpulua.StageTime
---@field name string
---@field seconds number Over all its runs. A repeating stage has the sum of those inside it.
---@field runs integer How often it ran; for a repeating stage, the rounds.

---Writes the run as a trace in Chrome's JSON format, which Perfetto opens.
---@param path string
function Profile:save_trace(path) end

---@class gpulua.Context
local Context = {}

---Checks the definition, builds its programs in parallel and allocates its buffers, on the first
---device. An error about a stage names it, and has the field `stage`. On a compile-only target the
---programs are built, and running raises `unavailable`.
---@param definition gpulua.PipelineDefinition
---@return gpulua.Pipeline
function Context:pipeline(definition) end

---Applies an operator to each element of a buffer, or of two for a binary operator. A select
---operator gives 1 or 0, as `u8` unless `output` has another type. It does not wait.
---@param operator gpulua.Operator
---@param input gpulua.Buffer|gpulua.Buffer[]
---@param options? { output: gpulua.Buffer? } It may be an input. The default is a new buffer.
---@return gpulua.Buffer output
function Context:map(operator, input, options) end

---Combines all elements with an associative and commutative operator, in an order that depends
---only on their count. `map` is applied first, and a binary one takes two inputs, as for a dot
---product. With `output`, a buffer of one element, it returns that buffer and does not wait.
---@param operator gpulua.Operator
---@param input gpulua.Buffer|gpulua.Buffer[]
---@param options? { map: gpulua.Operator?, output: gpulua.Buffer? }
---@return number|gpulua.Buffer
function Context:reduce(operator, input, options) end

---Gives each element combined with all before it, by an associative operator, in an order that
---depends only on its position. With `exclusive`, the results move up one place and that value,
---usually the operator's identity, comes first. It does not wait.
---@param operator gpulua.Operator
---@param input gpulua.Buffer
---@param options? { exclusive?: number|boolean|gpulua.Value, output: gpulua.Buffer? } The output may be the input.
---@return gpulua.Buffer output
function Context:scan(operator, input, options) end
