---@meta

---A pipeline as data, with no context, program or buffer in it. Besides tables, strings, numbers
---and booleans it holds only arrays and by-value kernel arguments, such as typed scalars.
---@class gpulua.PipelinePlan
---@field name string
---@field programs gpulua.PlanProgram[] One for each distinct build.
---@field buffers gpulua.PlanBuffer[] The user's, sorted by name, and then the stock kernels'.
---@field stages gpulua.PlanStage[]
---@field portable? gpulua.PipelinePlan The same work for any device, if this plan suits only its own.

---@class gpulua.PlanProgram
---@field stage string The first stage that uses it.
---@field definition? table What `ctx:program` takes.
---@field program? gpulua.Program In place of `definition`, in a live pipeline's own plan.
---@field options (string|table)[] Each in a form that `program:build` takes; they are joined.
---@field defines table<string, any>
---@field is_stock? boolean Whether its last source is a stock kernel's.
---@field policy? gpulua.Policy|table Only in a live pipeline's own plan.

---@class gpulua.PlanBuffer
---@field name string
---@field type string
---@field count integer
---@field initial? gpulua.Array Without it, the buffer starts as zeros.
---@field scratch? boolean A stock kernel's working space, which is no result.
---@field borrowed? gpulua.Buffer Only in a live pipeline's own plan.

---A stage has either `steps` or `stages`.
---@class gpulua.PlanStage
---@field name string
---@field steps? gpulua.PlanStep[]
---@field stages? gpulua.PlanStage[]
---@field times? integer The rounds, or with `stop` the most rounds.
---@field stop? gpulua.StopCondition

---A launch (`kernel`), a copy or a fill. Strings in `args` name buffers.
---@class gpulua.PlanStep
---@field program? integer A position in the plan's `programs`.
---@field kernel? string
---@field launch? table
---@field args? any[]
---@field copy? string
---@field output? string
---@field fill? string
---@field value? number

---What to change when a plan is built again. Options follow each program's own, and defines replace
---its own.
---@class gpulua.PlanChanges
---@field options? string|table
---@field defines? table<string, any>
---@field policy? gpulua.Policy|table For every program. The default is the context's.
---@field builds? gpulua.Build[] Ready builds of `requests`, in order; then nothing is compiled.
---@field allocate? fun(planned: gpulua.PlanBuffer): gpulua.Buffer Makes each buffer, as zeros.
---@field before_stage? fun(name: string) Called before each stage is queued.
---@field after_stage? fun(name: string) Called once each stage is queued, which makes a run slower.
