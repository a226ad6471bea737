---@meta

---@class gpulua
local gpu = {}

---What `gpu.tuned` takes.
---@class gpulua.TunedSettings
---@field file string What `save_winners` wrote.
---@field program gpulua.Program The same program as in the experiment.
---@field size integer|integer[]|string The size of the problem. Only a winner of just this size is used, since its `launch` and defines may fit no other. To let one serve a range of sizes, name the range, as in "large", and set `launch.global` yourself.
---@field kernel? string The experiment's `kernel`.
---@field name? string The name that the winners were saved under; by default `kernel`, or else the program's name.
---@field device? gpulua.DeviceChoice By default the first of the program's context.
---@field policy? gpulua.Policy|gpulua.PolicySettings By default the context's.
---@field waive? gpulua.Rule[]|"all" Further rules that a winner may waive. They do not apply to the fallback, and must be within the project's policy.
---@field reason? string Why. `waive` needs one.
---@field fallback? gpulua.Fallback What to build if no winner serves. Without it, that raises `unavailable`.

---A configuration that works on any device.
---@class gpulua.Fallback
---@field launch gpulua.Range Its range.
---@field defines? gpulua.Defines Its defines.
---@field options? gpulua.Options Its compiler options.
---@field kernel? string In place of the `kernel` of the settings.

---A kernel that is ready to launch, and where its configuration came from.
---@class gpulua.Tuned
---@field origin "winner"|"fallback" Which of the two it is.
---@field why string A line for a log, which also says why any winner was passed over.
---@field build gpulua.Build The build.
---@field kernel gpulua.Kernel Its kernel.
---@field launch gpulua.Range The range for `kernel:launch`, as it was in the experiment. A winner that was tuned with `gpu.every` has no `global`.
---@field defines gpulua.Defines The defines that were added to the program's.
---@field waived gpulua.Rule[] The rules that the build waives.

---Builds the fastest saved winner for this device and size that may be used, or else the fallback.
---A relaxed winner is used only if `waive` or the policy allows all that it waives, and only with
---the compiler that its errors were measured with. A winner is passed over, with a warning, if the
---program's text, headers or own defines have changed, or if it no longer builds or is no longer
---conformant. A missing or empty file also gives a warning, and a damaged one raises `usage`.
---@param settings gpulua.TunedSettings The file, the program and the size.
---@return gpulua.Tuned # The kernel and its launch.
function gpu.tuned(settings) end
