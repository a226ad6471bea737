---@meta

---@class gpulua
local gpu = {}

---What `gpu.experiment` takes: a kernel or a pipeline, the variants to try, and how to judge them.
---@class gpulua.ExperimentSettings
---@field name? string Its title in reports. The default is the kernel's or the pipeline's name.
---@field program? gpulua.Program The program that has the kernel.
---@field kernel? string The kernel's name.
---@field launch? gpulua.Range|fun(params: table): gpulua.Range The size of the launch, or a function that gives it for a configuration.
---@field args? any[]|fun(params: table): any[] Kernel arguments, arrays, `gpu.out` and `gpu.every`.
---@field pipeline? gpulua.Pipeline In place of `program`, `kernel`, `launch` and `args`.
---@field inputs? table<string, gpulua.Array|number[]> First contents of the pipeline's buffers.
---@field outputs? string[] The pipeline's buffers to compare.
---@field options? gpulua.Options For every row, the strict one too.
---@field defines? table<string, any> For every row, the strict one too.
---@field policy? gpulua.Policy|gpulua.PolicySettings What waivers add to; the context's by default.
---@field targets? (string|gpulua.Context|gpulua.Device)[] The default is the program's context.
---@field variants? gpulua.Variant[] The rows to try besides the strict one.
---@field space? table<string, any[]> The values of each define, and of a variant's other keys.
---@field constraint? fun(params: table): boolean Whether a configuration of the space is wanted.
---@field baseline? table<string, any> The strict row's configuration; the space's first by default.
---@field budget? integer The most configurations of the space to try on each target.
---@field search? "local"|"random" By default, "local", a model picks what to try near the fastest rows so far.
---@field seed? integer For the search; 1 by default.
---@field bisect? gpulua.Options Finds the smallest set of these options that changes the result.
---@field waive? boolean|gpulua.Rule[]|"all" `true` gives each variant just what its options need.
---@field reference? gpulua.Reference The default is what the strict row computes.
---@field compare? fun(actual: gpulua.Array, expected: gpulua.Array): number|table Another measure.
---@field nan? "equal"|"bits" Whether NaNs of different bits match; they do by default.
---@field tolerance? gpulua.Tolerance The default allows no mismatch.
---@field warmup? integer Runs that are not timed; 1 by default.
---@field repeats? integer Timed runs; by default from 5 for a slow kernel to 25 for a quick one.
---@field timeout? number The most seconds that one run may take; 60 by default.
---@field store? string|boolean The directory for results as they come, or `false` to save none.
---@field resume? boolean `false` measures every row again.
---@field distribute? boolean `false` ignores `mpirun`, `srun` and `--shard`.
---@field check? boolean|gpulua.CheckScope Also gives the strict row to `gpu.check`, for the reports.
---@field patience? number Seconds without news of other ranks before one takes over their rows.

---The expected outputs: an array, a buffer or a list of numbers, or one of those for each output;
---a function that takes the kernel's arguments, or a table of a pipeline's inputs, and returns
---them; or the name of another kernel of the strict build that takes the same arguments.
---@alias gpulua.Reference gpulua.Array|gpulua.Buffer|table|function|string

---One named row.
---@class gpulua.Variant
---@field name? string The default is made from the rest.
---@field options? gpulua.Options They follow the experiment's own.
---@field defines? table<string, any> They are added to the experiment's own.
---@field waive? boolean|gpulua.Rule[]|"all" In place of the experiment's.
---@field reproducible? boolean In place of the policy's.
---@field group? integer|integer[] In place of the launch's.
---@field launch? gpulua.Range In place of the experiment's.
---@field kernel? string In place of the experiment's.

---A result is within tolerance if it keeps every bound that is given. `absolute` and `relative`
---make one bound, as in NumPy: an element passes if its error is at most
---`absolute + relative * abs(expected)`. Under it, a NaN passes only against a NaN, and an infinity
---only against the same infinity. A complex number is measured by its modulus, and a record passes
---if each number in it does. With `gpu.every`, these two need a device that has `f64`.
---@class gpulua.Tolerance
---@field absolute? number The error that any element may have; 0 if only `relative` is given.
---@field relative? number The further error, as a part of the expected value; 0 by default.
---@field ulp? number The most that `max_ulp` may be.
---@field mean_ulp? number The most that `mean_ulp` may be.
---@field mismatches? integer The most elements whose bits may differ.

---How a row ended. Only "ok" has measurements.
---@alias gpulua.RowStatus "ok"|"refused"|"compile_error"|"launch_error"|"crash"|"timeout"|"pending"

---One variant on one device. What was not measured is `nil`.
---@class gpulua.Row
---@field name string The variant's name.
---@field params table<string, any> Its defines, and its `options`, `waive`, `group` and the like.
---@field status gpulua.RowStatus `"pending"` if it is left to a shard that has not run it.
---@field kind? string The kind of the error, if it failed.
---@field message? string The message of the error, if it failed.
---@field device string The device's id.
---@field device_name string The device's name.
---@field options? string[] Its own compiler options.
---@field waived? gpulua.Rule[] The rules that its policy waives.
---@field conformant? boolean Whether its builds enforce every rule.
---@field reproducible? boolean Whether its builds are, if its policy asks for that.
---@field difference? string The first reason why they are not.
---@field seconds? number The median device time.
---@field spread? number The interquartile range of the device times, in seconds.
---@field runs? integer How many were timed.
---@field speedup? number Against the strict row of the same device.
---@field unrelaxed? gpulua.Row In a relaxed row that is within tolerance or has a `cause`, the same configuration without its waivers and the options that need them.
---@field relaxing_speedup? number Against `unrelaxed`, and so what relaxing alone gains.
---@field count? integer The elements compared.
---@field mismatches? integer The elements whose bits differ from the reference.
---@field max_ulp? number The largest error, in ULP.
---@field mean_ulp? number The mean of the finite errors, in ULP.
---@field max_absolute? number The largest absolute error.
---@field max_relative? number The largest relative error.
---@field outliers? integer With an `absolute` or `relative` tolerance, the elements that break it. A `compare` function must then return this count.
---@field first_outlier? gpulua.Worst The first of them.
---@field reference_nans? integer The elements of the reference that hold a NaN.
---@field reference_infinities? integer The elements of the reference that hold an infinity.
---@field nan_changes? integer The elements that are NaN on one side only.
---@field infinity_changes? integer The elements that are infinite on one side only, or of opposite signs.
---@field subnormal_changes? integer The elements that are subnormal on one side only.
---@field zero_sign_changes? integer The zeros of opposite signs.
---@field worst? gpulua.Worst The element with the largest error.
---@field within_tolerance? boolean Whether it keeps every bound of the tolerance.
---@field repeatable? boolean Whether its first and last runs gave the same bits.
---@field cause? "options"|"waiver"|"both" What makes it differ from its own configuration, strict.
---@field waiver? gpulua.Row The same row with its waivers but without the options that need them.
---@field same_as? string The name of an earlier row with the same binary, whose measurement it has.
---@field runner_up? string In a best row, the name of the next fastest within tolerance.
---@field within_noise? boolean In a best row, whether its lead over that one may be chance.
---@field sweep_seconds? number With `gpu.every`, the wall time to generate, run both and compare.
---@field code? gpulua.RowCode On a compile-only target.
---@field resumed? boolean Whether an earlier run measured it.
---@field rank? integer In a distributed sweep, the rank that it came from.

---An element that differs: the first with the largest error, or the first outlier.
---@class gpulua.Worst
---@field output integer Which of the outputs has it.
---@field index integer Its index in that output, from 1.
---@field actual number The value that the row gave.
---@field expected number The value of the reference.
---@field inputs number[] The element at that index of each input that is as long as the output.
---@field input? number The first of them.

---What the machine code shows, over all the kernels of a row.
---@class gpulua.RowCode
---@field added? integer Lines that the strict row's listing lacks, under any numbering of registers.
---@field removed? integer Lines that only the strict row's listing has.
---@field fused? integer The fused instructions, as `build:audit()` counts them.
---@field approximate? integer The instructions that are not correctly rounded.
---@field flushing? integer The instructions that take subnormals as zero.
---@field registers? integer The most registers of any kernel.
---@field spills? integer The most spilled registers of any kernel.

---The rows of one target that were measured on like devices, and so may be ranked together.
---@class gpulua.ExperimentDevice
---@field id string The device's id.
---@field name string The device's name.
---@field toolchain string The compiler and its version.
---@field driver? string The driver's version.
---@field rows gpulua.Row[] The strict one first.
---@field best? gpulua.Row The fastest within tolerance.
---@field best_conformant? gpulua.Row The fastest conformant one within tolerance. It is a row's `unrelaxed` if that is clearly faster than any in `rows`.

---The result of an experiment. It prints as a table.
---@class gpulua.Experiment
---@field name string Its title in reports.
---@field rows gpulua.Row[] For each device, the strict row and then the variants.
---@field devices gpulua.ExperimentDevice[] The rows again, grouped by device.
---@field best? gpulua.Row The fastest row within tolerance, on the first device that has one.
---@field best_conformant? gpulua.Row The fastest conformant row within tolerance, on the same device.
---@field unused_defines string[] The defines that no source, header or option mentions, and that neither `launch` nor `args` reads. Each gets a warning.
---@field culprit? gpulua.Row After `bisect`, the row with the smallest set of `options`.
---@field complete boolean False while any row is `"pending"`.
---@field check? gpulua.Check With `check`, what that found.
---@field leader boolean False in all ranks but the first, under `mpirun` or `srun`.
local Experiment = {}

---Prints the table, unless this process is not the `leader`.
function Experiment:print() end

---Writes a `.csv`, `.json` or `.html` file, unless this process is not the `leader`.
---@param path string Its extension chooses the format.
function Experiment:save(path) end

---What winners are saved under, beside their device.
---@class gpulua.WinnerSettings
---@field size integer|integer[]|string The size of the problem, in any terms that `gpu.tuned` is given too.
---@field name? string The default is the experiment's `kernel`, or else the program's name. Give one to keep apart two uses of a kernel, such as in `f32` and `f64`.

---Adds the winners of a kernel's experiment to a file for `gpu.tuned`. For each device they are the
---fastest strict row within tolerance, and the fastest under each set of waivers that gains more
---than the noise. They replace earlier winners of the same name, device, compiler and size, but only
---for the sets of waivers that were measured. All others stay. Raises `unavailable` if there is none.
---@param path string The file, which is JSON. It is made if it is not there.
---@param settings gpulua.WinnerSettings The size of the problem.
---@return boolean # False, with nothing saved, unless this process is the `leader` and the result is `complete`.
function Experiment:save_winners(path, settings) end

---How a row's machine code differs from its strict row's. Raises `unavailable` where there is none.
---@param row gpulua.Row|integer|string The row, its position or its name.
---@return string # The lines that differ in more than the numbers of registers and labels. One that starts with `@` names the source line of those below it.
function Experiment:diff(row) end

---Releases the builds. Rows that were taken from it stay usable.
function Experiment:close() end

---Builds variants of a kernel or a pipeline in parallel, runs each in a process that can be killed,
---and gives its time and its error against a reference. A killed sweep resumes where it stopped.
---@param settings gpulua.ExperimentSettings What to run, the variants, and how to judge them.
---@return gpulua.Experiment # A row for each variant and device.
function gpu.experiment(settings) end

---An argument of an experiment that is compared after the run.
---@class gpulua.Output

---Marks an output among an experiment's `args`. A type and a count give zeros. An array, a buffer
---or an image gives its contents, for a kernel that works in place. Beside `gpu.every`, give just
---the type.
---@param type gpulua.Type|gpulua.Array|gpulua.Buffer|gpulua.Image An element type, or the output's first contents.
---@param count? integer The number of elements, after a type.
---@return gpulua.Output # An item for `args`.
function gpu.out(type, count) end

---The inputs of an exhaustive sweep.
---@class gpulua.Domain
---@field type "bf16"|"f16"|"f32" The element type.
---@field count integer The inputs in all.
---@field chunk integer The most inputs in one launch, for a kernel that takes their count.
---@field first integer The rank of the first among all bit patterns, in order of value.
---@field step integer The distance between two inputs in that order.

---Narrows the inputs of `gpu.every`.
---@class gpulua.DomainRange
---@field finite? boolean Leaves out infinities and NaNs.
---@field from? number The least input. With this or `to`, there are no NaNs.
---@field to? number The greatest input.
---@field step? integer Takes one of every so many, in order of value.

---Among an experiment's `args`, a buffer that takes every bit pattern of the type in turn. The
---kernel gets one work-item for each element. Inputs are made and outputs compared on the device.
---@param type "bf16"|"f16"|"f32" The element type.
---@param range? gpulua.DomainRange Which of the patterns; all by default.
---@return gpulua.Domain # An item for `args`.
function gpu.every(type, range) end
