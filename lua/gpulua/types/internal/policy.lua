---@meta

---@class gpulua.core
local core = {}

---@class gpulua.RuleDescription
---@field name gpulua.Rule
---@field holds string What is true while the rule is kept.
---@field consequence string What may happen once it is relaxed.
---@field example string An input, with its strict and relaxed results.

---@class gpulua.OptionExplanation
---@field backend string
---@field rules gpulua.Rule[] The rules that the option relaxes.
---@field verdict "accepted"|"overridden"|"refused" Under the strict policy.

---All the rules, in order.
---@return gpulua.RuleDescription[]
function core.rules() end

---The rules that must be waived for these options to take effect.
---@param backend string
---@param options gpulua.Options?
---@return gpulua.Rule[]
function core.rules_relaxed_by(backend, options) end

---The project's policy, or else the strict one.
---@return gpulua.Policy
function core.default_policy() end

---`base`, or the default policy, with further waivers. It raises `fp_policy` if they pass the
---ceiling of a project that does not say `experiments = true`.
---@param base gpulua.Policy|gpulua.PolicySettings|nil
---@param waive gpulua.Rule[]|"all"
---@param reason string
---@param reproducible? boolean in place of the base's
---@return gpulua.Policy
function core.experiment_policy(base, waive, reason, reproducible) end

---The back end's options, for completion. One that takes a value ends where the value starts.
---@param backend string
---@return string[]
function core.option_names(backend) end

---What an option does on this back end, or on the first that has it; nil if it is unknown.
---@param option string
---@param backend? string
---@return gpulua.OptionExplanation?
function core.explain_option(option, backend) end

---As `gpu.build_all`, but it runs no custom rule, so the table of builds stays empty.
---@param items table[]
---@param settings? { jobs: integer? }
---@return table builds
---@return table<integer, gpulua.Error> errors
function core.screen_all(items, settings) end

---Splits like a shell, without expansion.
---@param options string|table|nil
---@param backend? string With it, `options` may have any form that `program:build` takes.
---@return string[]
function core.split_options(options, backend) end

---@class gpulua.SortedCommand Paths are as they were written.
---@field compiler "nvcc"|"hipcc" Clang counts as hipcc.
---@field sources string[] The inputs that have device code.
---@field inputs string[] The other inputs.
---@field output string?
---@field architectures string[] Such as "sm_90", "compute_90", "native" or "gfx90a:xnack-".
---@field device_options string[] With -D, -U and -I each as one word.
---@field host_options string[] With those that choose steps and dependency files.
---@field files string[] The options files that were read.
---@field needs_linking boolean It asks for relocatable device code. That option is in neither list.

---Sorts a build system's command line. Gives nil for a compiler other than nvcc, hipcc and Clang.
---@param compiler string a name or a path
---@param arguments string[]
---@param directory? string where options files are found, if not in the current directory
---@return gpulua.SortedCommand?
function core.sort_command(compiler, arguments, directory) end

---Whether the path is the back end's nvcc or hipcc itself, and not a wrapper.
---@param backend string
---@param path string
---@return boolean
function core.is_offline_compiler(backend, path) end

---Runs a compiler's command under the policy. If it has no device code, this process becomes the
---compiler; and if a signal ends the compiler, it ends this process too.
---@param policy gpulua.Policy?
---@param command string[]
---@param is_step? boolean whether nvcc has started this process as its `cicc`
---@return integer status
---@return string[] warnings
---@return string[] refusals
function core.launch(policy, command, is_step) end

---Runs any command, with signals as for `launch`.
---@param command string[]
---@param captures? boolean
---@return integer status
---@return string output what it printed, if that is captured
function core.run_command(command, captures) end
