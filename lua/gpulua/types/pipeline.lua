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
---@field program? gpulua.Program|gpulua.Builder The program or the builder that has `kernel`.
---@field launch? table The sizes, as `kernel:launch` takes them.
---@field args? any[] The kernel's arguments. A string names a buffer.
---@field options? string|table Compiler options for `program`.
---@field defines? table<string, any> Defines for `program`.
---@field policy? gpulua.Policy|table The policy for `program`.
---@field copy? string Copies this buffer to `output`.
---@field fill? string Sets each element of this buffer to `value`.
---@field value? number|boolean|gpulua.Value The value for `fill`.
---@field map? gpulua.Operator As `ctx:map`; or, beside `reduce`, as that function's option.
---@field reduce? gpulua.Operator As `ctx:reduce`.
---@field scan? gpulua.Operator As `ctx:scan`.
---@field exclusive? number|boolean|gpulua.Value As the option of `ctx:scan`.
---@field sum? string Puts the exact sum of this buffer in `output`, as `ctx:sum` does.
---@field dot? string[] The same for the dot product of these two.
---@field clear? string Sets these accumulators to zero.
---@field round? string Rounds these accumulators into `output`.
---@field input? string|string[] The buffer, or the two, that `map`, `reduce` or `scan` reads.
---@field output? string The buffer that gets the result.
---@field stages? gpulua.Stage[] Repeats these, `times` times or until `stop` holds.
---@field times? integer How often `stages` runs.
---@field stop? gpulua.StopCondition Tested after each round, for which the host waits.
---@field limit? integer The most rounds before `stop` must hold; more raise a `limit` error.

---Decides after each round whether a repeating stage is done.
---@alias gpulua.StopFunction fun(pipeline: gpulua.Pipeline, rounds: integer): boolean

---`{ buffer = name, at_most = x }` holds once that buffer's one element is at most `x`. A function
---gets the pipeline and the number of rounds so far, and returns true to stop.
---@alias gpulua.StopCondition { buffer: string, at_most: number }|gpulua.StopFunction

---Named stages over named buffers, checked, built and allocated once, to run many times.
---@class gpulua.Pipeline
---@field name string Its name in messages and traces.
---@field context gpulua.Context The context that made it.
---@field rounds table<string, integer> For each stage with `stop`, its rounds in the latest run.
local Pipeline = {}

---Writes the inputs and queues every stage. It waits only to test a `stop` condition. Buffers that
---get no input keep what the last run left in them.
---@param inputs? table<string, gpulua.Array|number[]> New contents for whole buffers, by name.
---@return gpulua.Pipeline # This pipeline.
function Pipeline:run(inputs) end

---Runs as `run` does, waits, and gives the device time of each stage.
---@param inputs? table<string, gpulua.Array|number[]> New contents for whole buffers, by name.
---@return gpulua.Profile # The times.
function Pipeline:profile(inputs) end

---Waits for the queued stages, and gives a buffer's contents.
---@param name string The buffer's name.
---@return gpulua.Array # The contents, on the host.
function Pipeline:read(name) end

---Waits for the queued stages.
---@return gpulua.Pipeline # This pipeline.
function Pipeline:wait() end

---The device buffer of this name.
---@param name string The name from `buffers`.
---@return gpulua.Buffer # The buffer itself, not a copy.
function Pipeline:buffer(name) end

---The build that a stage launches, with its evidence: `fp`, `cache`, `audit()` and the rest.
---@param stage string The stage's name.
---@return gpulua.Build # Its build.
function Pipeline:build(stage) end

---Frees the buffers that the pipeline made.
function Pipeline:close() end

---The device times of one run. It prints as a table.
---@class gpulua.Profile
---@field seconds number The sum over all launches, copies and fills.
---@field stages gpulua.StageTime[] In the order of the definition, and also by name.
local Profile = {}

---The device time of one stage.
---@class gpulua.StageTime
---@field name string The stage's name.
---@field seconds number Over all its runs. A repeating stage has the sum of those inside it.
---@field runs integer How often it ran; for a repeating stage, the rounds.

---Writes the run as a trace in Chrome's JSON format, which Perfetto opens.
---@param path string The file to write.
function Profile:save_trace(path) end

---@class gpulua.Context
local Context = {}

---Checks the definition, builds its programs in parallel and allocates its buffers, on the first
---device. An error about a stage names it, and has the field `stage`. On a compile-only target the
---programs are built, and running raises `unavailable`.
---@param definition gpulua.PipelineDefinition The buffers and the stages.
---@return gpulua.Pipeline # The pipeline, which has not run yet.
function Context:pipeline(definition) end

---Applies an operator to each element of a buffer, or of two for a binary operator. A select
---operator gives 1 or 0, as `u8` unless `output` has another type. It does not wait.
---@param operator gpulua.Operator An operator of any kind.
---@param input gpulua.Buffer|gpulua.Buffer[] A buffer, or a list of two.
---@param options? { output: gpulua.Buffer? } It may be an input. The default is a new buffer.
---@return gpulua.Buffer output The results.
function Context:map(operator, input, options) end

---Combines all elements with an associative and commutative operator, in an order that depends
---only on their count. `map` is applied first, and a binary one takes two inputs, as for a dot
---product. With `output`, a buffer of one element, it returns that buffer and does not wait.
---@param operator gpulua.Operator A binary operator of one type.
---@param input gpulua.Buffer|gpulua.Buffer[] A buffer that is not empty, or a list of two for a binary `map`.
---@param options? { map: gpulua.Operator?, output: gpulua.Buffer? } An operator to apply first, and a buffer for the result.
---@return number|gpulua.Buffer # The result, or `output`.
function Context:reduce(operator, input, options) end

---Gives each element combined with all before it, by an associative operator, in an order that
---depends only on its position. With `exclusive`, the results move up one place and that value,
---usually the operator's identity, comes first. It does not wait.
---@param operator gpulua.Operator A binary operator of one type.
---@param input gpulua.Buffer The elements to combine.
---@param options? { exclusive?: number|boolean|gpulua.Value, output: gpulua.Buffer? } The output may be the input.
---@return gpulua.Buffer output The results.
function Context:scan(operator, input, options) end
