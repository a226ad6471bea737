---@meta

---@class gpulua
local gpu = {}

---A rule of the floating-point policy.
---@alias gpulua.Rule
---| "contraction"
---| "reassociation"
---| "div_sqrt"
---| "denormals"
---| "finite_math"
---| "signed_zeros"
---| "approx_functions"
---| "atomics"
---| "precision"
---| "known_options"

---A custom rule. It runs on every build, cached or not. An objection's `why` is a string,
---or a table with `message`, `file` and `line`.
---@class gpulua.CustomRule
---@field stage "source"|"build" The text and the headers that it includes, or the result.
---@field check function Gets the source's table or the build; `false, why` objects.

---The first release's name for a custom rule's type.
---@alias gpulua.TeamRule gpulua.CustomRule

---The settings of a policy. All are optional.
---@class gpulua.PolicySettings
---@field waive? gpulua.Rule[]|"all"|string The rules to stop enforcing, as a list or with commas between them.
---@field reason? string Why. A waiver needs one.
---@field on_conflict? "refuse"|"override" "override" drops relaxing options and pragmas.
---@field trust? string[] Unknown options that you vouch for.
---@field intrinsics? "allow"|"refuse" "refuse" forbids `native_sqrt` and its kin, also in assembly.
---@field warnings? "warn"|"error" "error" refuses an override or an unsupported rule.
---@field reproducible? boolean Correctly rounded math functions, and the same bits on every device.
---@field rules? table<string, gpulua.CustomRule> Custom rules, by name.
---@field binaries? boolean In a project's policy: permits programs made from binaries.
---@field experiments? boolean In a project's policy: permits relaxed rows in experiments.

---Which rules a build must keep. A policy never changes.
---@class gpulua.Policy
---@field waive gpulua.Rule[] The rules that are not enforced.
---@field reason string? Why they are waived.
---@field on_conflict "refuse"|"override" What happens to a relaxing option or pragma.
---@field trust string[] The unknown options that are accepted.
---@field intrinsics "allow"|"refuse" Whether explicit approximations may be called.
---@field warnings "warn"|"error" Whether a warning about a rule fails the build.
---@field reproducible boolean Whether math functions are correctly rounded.
---@field rules table<string, gpulua.CustomRule> The custom rules, by name.
---@field binaries boolean Whether, as a project's policy, it permits programs made from binaries.
---@field experiments boolean Whether, as a project's policy, it permits relaxed rows in experiments.
local Policy = {}

---The error that a build would raise, with all the rules at stake.
---@class gpulua.Violation: gpulua.Error
---@field rules gpulua.Rule[] Empty for a malformed option, whose kind is `usage`.

---What a policy says of some options.
---@class gpulua.Verdict
---@field ok boolean Whether there are no violations.
---@field violations gpulua.Violation[] One for each refused option or variable.
---@field warnings string[] One for each overridden option.
---@field options string[] The effective options, less those that depend on the device.

---Makes a policy; with no settings, the strict one. It raises `fp_policy` if the result would be
---looser than the project's policy.
---@param settings? gpulua.PolicySettings|gpulua.Policy Settings, or a policy to copy.
---@return gpulua.Policy # The policy.
function gpu.policy(settings) end

---Screens options and the drivers' environment variables. Needs no device and no compiler.
---@param backend string "opencl", "hip" or "cuda"
---@param options? gpulua.Options The options to judge.
---@return gpulua.Verdict # Every violation and warning.
function Policy:check(backend, options) end

---Releases the policy. Contexts and builds that were given it keep their own copy.
function Policy:close() end
