---@meta

---@class gpulua
local gpu = {}

---A kind of fault that `gpu.check` looks for.
---@alias gpulua.FindingKind "nan"|"infinity"|"cancellation"|"out_of_bounds"|"race"|"uninitialized"

---What a check looks for.
---@class gpulua.CheckScope
---@field kinds? gpulua.FindingKind[] By default, all.
---@field groups? (integer|integer[])[] The only groups to simulate, by number or by coordinates, from 0.
---@field threshold? number The error of an output, in ULP, above which a cancellation counts; by default 4096.

---The settings of an experiment, whose strict row is checked. `program` may also be a builder, and
---with no `gpu.out` or `outputs`, every buffer is an output.
---@class gpulua.CheckSettings: gpulua.ExperimentSettings, gpulua.CheckScope

---The other access of a race.
---@class gpulua.Rival
---@field file string The file that has it.
---@field line integer Its line there.
---@field text? string That line's text.
---@field work_item? integer[] The global id of the work-item that made it.

---All that went wrong in one way on one line. The work-item and the numbers are the first time's.
---@class gpulua.CheckFinding
---@field kind gpulua.FindingKind What went wrong.
---@field file string The user's file, or the name of a source that has none.
---@field line integer The line there.
---@field text? string That line's text.
---@field message string What happened, in words.
---@field operation string Such as "subtract", "sqrt", "read" or "write".
---@field count integer How often; for a cancellation, in how many outputs.
---@field work_item? integer[] The global id, in three dimensions.
---@field operands? number[] Those of the operation, or the two terms that cancelled.
---@field result? number The NaN or infinity; for a cancellation, the first output that it spoilt.
---@field exact? number What exact arithmetic gives for `result`, where a cancellation is the cause.
---@field error? number The largest relative error that a cancellation has left in an output.
---@field lane? integer Of a vector, from 0.
---@field other? gpulua.Rival For a race, the write that it is with.
---@field kernel? string The kernel that was running, if the tool tells.
---@field stage? string In a pipeline, the stage.
---@field operator? string In a builder or a stock kernel, the operator.
---@field tool string What found it.

---The result of a check. It prints as a compiler's messages do.
---@class gpulua.Check
---@field name string The kernel's or the pipeline's.
---@field findings gpulua.CheckFinding[] Faults of memory first, and cancellations by their `error`.
---@field ran table<gpulua.FindingKind, string> The tool for each kind that was checked to the end.
---@field skipped table<gpulua.FindingKind, string> The reason for each kind that was not.
---@field notes string[] What else was left out.
---@field complete boolean False if a kind was skipped that a tool exists for, or that `kinds` names.
---@field outputs? gpulua.Array[] Those of the checked run, if one ended.
local Check = {}

---Prints which checks ran, and the findings.
function Check:print() end

---Writes a `.json` or `.html` file.
---@param path string Its extension chooses the format.
function Check:save(path) end

---Releases it. Findings that were taken from it stay usable.
function Check:close() end

---Runs a kernel or a pipeline in another process, and finds the lines that make a NaN or an
---infinity, lose digits that reach an output, stray out of bounds, race, or read what was never
---written.
---@param settings gpulua.CheckSettings The launch or the pipeline, and what to look for.
---@return gpulua.Check # The findings, and which checks ran.
function gpu.check(settings) end
