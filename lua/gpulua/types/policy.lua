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
---@class gpulua.TeamRule
---@field stage "source"|"build" The text and the headers that it includes, or the result.
---@field check function Gets the source's table or the build; `false, why` objects.

---The settings of a policy. All are optional.
---@class gpulua.PolicySettings
---@field waive? gpulua.Rule[]|"all" The rules to stop enforcing.
---@field reason? string Why. A waiver needs one.
---@field on_conflict? "refuse"|"override" "override" drops relaxing options and pragmas.
---@field trust? string[] Unknown options that you vouch for.
---@field intrinsics? "allow"|"refuse" "refuse" forbids `native_sqrt` and its kin, also in assembly.
---@field warnings? "warn"|"error" "error" refuses an override or an unsupported rule.
---@field reproducible? boolean Correctly rounded math functions, and the same bits on every device.
---@field rules? table<string, gpulua.TeamRule> Custom rules, by name.
---@field binaries? boolean In a project's policy: permits programs made from binaries.
---@field experiments? boolean In a project's policy: permits relaxed rows in experiments.

---Which rules a build must keep. A policy never changes.
---@class gpulua.Policy
---@field waive gpulua.Rule[]
---@field reason string?
---@field on_conflict "refuse"|"override"
---@field trust string[]
---@field intrinsics "allow"|"refuse"
---@field warnings "warn"|"error"
---@field reproducible boolean
---@field rules table<string, gpulua.TeamRule>
---@field binaries boolean
---@field experiments boolean
local Policy = {}

---The error that a build would raise, with all the rules at stake.
---@class gpulua.Violation: gpulua.Error
---@field rules gpulua.Rule[] Empty for a malformed option, whose kind is `usage`.

---What a policy says of some options.
---@class gpulua.Verdict
---@field ok boolean Whether there are no violations.
---@field violations gpulua.Violation[]
---@field warnings string[] One for each overridden option.
---@field options string[] The effective options, less those that depend on the device.

---Makes a policy; with no settings, the strict one. It raises `fp_policy` if the result would be
---looser than the project's policy.
---@param settings? gpulua.PolicySettings|gpulua.Policy
---@return gpulua.Policy
function gpu.policy(settings) end

---Screens options and the drivers' environment variables. Needs no device and no compiler.
---@param backend string "opencl", "hip" or "cuda"
---@param options? gpulua.Options
---@return gpulua.Verdict
function Policy:check(backend, options) end

---Releases the policy. Contexts and builds that were given it keep their own copy.
function Policy:close() end
