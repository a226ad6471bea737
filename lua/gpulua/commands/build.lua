-- gpulua build

local backends = require "gpulua.backends"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local gpu = require "gpulua"
local status = require "gpulua.status"

local command = {}

-- The most that gpu.build_all takes.
local BATCH = 4096

---One file to build, and then its build or its error.
---@class gpulua.BuildOutcome
---@field file string
---@field device? string
---@field compiler? string set for an entry of compile_commands.json
---@field options string[]
---@field program? gpulua.Program
---@field build? gpulua.Build
---@field error? gpulua.Error

---@param text string
---@return integer? count
---@return string? message
local function count(text)
  local number = math.tointeger(tonumber(text) or 0)
  if number and number > 0 then
    return number
  end
  return nil, ("-j takes a whole number from 1, not '%s'"):format(text)
end

---@param parser any
function command.define_policy(parser)
  parser:option("--waive", "Stop enforcing a rule, or all."):argname("<rule>"):count("*")
  parser:option("--reason", "Why the rules are waived."):argname("<text>")
  parser:flag("--override", "Drop relaxing options and pragmas instead of refusing them.")
  parser:flag("--reproducible", "Use math functions that give the same bits on every device.")
end

---Declares what decides a build's result. `gpulua cache explain` takes the same.
---@param parser any
function command.define_settings(parser)
  parser:option("--device", "Such as opencl:0, hip:gfx90a or cuda:sm_90."):argname("<id>")
  parser:option("--compiler", "nvcc or hipcc, even without host code."):argname("<name>")
  parser:option("-D", "Define a macro."):argname("<name[=value]>"):count("*"):target("defines")
  parser:option("-I", "Add an include directory."):argname("<dir>"):count("*"):target("dirs")
  parser:option("--option", "A compiler option, written --option=-O2."):count("*")
  parser
    :option("--kernel", "Instantiate a C++ kernel template, as in --kernel 'k<float>'.")
    :argname("<name>")
    :count("*")
    :target("kernels")
  command.define_policy(parser)
end

---@param parser any
function command.define(parser)
  parser:argument("file", "Each is a program of its own."):args("*"):target("files")
  parser
    :option("--compile-commands", "Check each CUDA or HIP file of a project, with its own options.")
    :argname("<file>")
  command.define_settings(parser)
  parser:option("-j", "Compile this many at once."):target("jobs"):argname("<n>"):convert(count)
  parser:option("-o", "Write the binary of the one file here."):target("output"):argname("<out>")
  parser:mutex(
    parser
      :option("--format", "How to print the results.")
      :choices { "text", "json", "sarif", "github" },
    parser:flag("--json", "The same as --format json.")
  )
  parser:action(function(args)
    if #args.files == 0 and not args.compile_commands then
      parser:error("missing argument 'file'")
    end
  end)
end

---@param args table
---@return gpulua.Policy? policy nil for the default
function command.policy_of(args)
  local is_waiving = table.concat(args.waive):find("[^,]")
  if is_waiving and not args.reason then
    errors.usage("--waive needs a --reason")
  elseif is_waiving or args.override or args.reproducible then
    return gpu.policy {
      waive = args.waive,
      reason = args.reason,
      on_conflict = args.override and "override" or nil,
      reproducible = args.reproducible,
    }
  end
end

---@param args table
---@return string[]
function command.options_of(args)
  local options = {}
  for index, define in ipairs(args.defines) do
    options[index] = "-D" .. define
  end
  return table.move(args.option, 1, #args.option, #options + 1, options)
end

---@param outcome gpulua.BuildOutcome
---@param problem gpulua.Error
local function add_error(outcome, problem)
  local first = outcome.error
  if first then
    first.others = first.others or {}
    table.insert(first.others, problem)
  end
  outcome.build, outcome.error = nil, first or problem
end

---A script can instantiate a template after its build, but nothing will do so here.
---@param outcome gpulua.BuildOutcome
---@param policy gpulua.Policy
local function report_templates(outcome, policy)
  for _, template in ipairs(outcome.build and outcome.build.uninstantiated or {}) do
    if policy.warnings == "error" then
      local message = template.message .. ', and the policy says warnings = "error"'
      local place = { file = template.file, line = template.line }
      add_error(outcome, errors.new("fp_policy", message, place))
    else
      core.warn(template.message)
    end
  end
end

---@param failure gpulua.Error?
---@return gpulua.Error[]
local function violations_in(failure)
  local is_refusal = failure and failure.kind == "fp_policy"
  return failure and is_refusal and { failure, table.unpack(failure.others or {}) } or {}
end

---@param outcome gpulua.BuildOutcome
---@return string[]? options without those that the policy refused, if it refused any
local function admitted_options(outcome)
  local options, refused, kept, at = outcome.options, {}, {}, 1
  for _, violation in ipairs(violations_in(outcome.error)) do
    refused[violation.option or ""] = true
  end
  while options[at] do
    if options[at + 1] and refused[options[at] .. " " .. options[at + 1]] then
      at = at + 1
    elseif not refused[options[at]] then
      kept[#kept + 1] = options[at]
    end
    at = at + 1
  end
  return #kept < #options and kept or nil
end

---@param outcome gpulua.BuildOutcome
---@return string[]? options those that the policy admits, if a custom rule has objected
local function options_after_objection(outcome)
  for _, violation in ipairs(violations_in(outcome.error)) do
    if violation.message:find("the custom rule", 1, true) then
      return admitted_options(outcome) or outcome.options
    end
  end
end

---A refused option or a custom rule stops a build before its source is screened. This checks the
---source without that obstacle.
---@param outcomes gpulua.BuildOutcome[]
---@param args table
---@param options_for fun(outcome: gpulua.BuildOutcome): string[]? nil if nothing is left to check
---@param build_all function
local function add_hidden_violations(outcomes, args, options_for, build_all)
  local items, waiting = {}, {}
  for _, outcome in ipairs(outcomes) do
    local options = options_for(outcome)
    if options then
      items[#items + 1] = { outcome.program, options = options, kernels = args.kernels }
      waiting[#items] = outcome
    end
  end
  local _, failures = build_all(items, { jobs = args.jobs })
  for index, outcome in ipairs(waiting) do
    for _, violation in ipairs(violations_in(failures[index])) do
      violation.others = nil
      if not violation.option then
        add_error(outcome, violation)
      end
    end
  end
end

---@param args table
---@return gpulua.BuildOutcome[]
local function files_of(args)
  local outcomes = {}
  if args.compile_commands then
    local read = require "gpulua.findings.compile_commands"
    local device = args.device or backends.chosen_device()
    outcomes = read(args.compile_commands, device, args.compiler)
  end
  for _, file in ipairs(args.files) do
    local device = args.device or backends.device_for(file)
    outcomes[#outcomes + 1] = { file = file, device = device, options = {} }
  end
  local common = command.options_of(args)
  for _, outcome in ipairs(outcomes) do
    table.move(common, 1, #common, #outcome.options + 1, outcome.options)
  end
  return outcomes
end

---A file that cannot be read fails alone, like one that does not compile.
---@param outcomes gpulua.BuildOutcome[]
---@param args table
local function build_files(outcomes, args)
  local policy = command.policy_of(args)
  local contexts, items, waiting = {}, {}, {}
  local function context_of(outcome)
    local id = outcome.device
    contexts[id or ""] = contexts[id or ""] or backends.context(id, policy)
    return contexts[id or ""]
  end
  local function program_of(outcome)
    if outcome.error then
      error(outcome.error)
    end
    local compiler = args.compiler or outcome.compiler
    local source = { file = outcome.file, include_dirs = args.dirs, compiler = compiler }
    return context_of(outcome):program(source)
  end
  for _, outcome in ipairs(outcomes) do
    -- A wrong device ends the run, unless an entry of compile_commands.json named it.
    if not outcome.compiler and not outcome.error then
      context_of(outcome)
    end
    local ok, result = pcall(program_of, outcome)
    if ok then
      outcome.program = result
      items[#items + 1] = { result, options = outcome.options, kernels = args.kernels }
      waiting[#items] = outcome
    elseif status.of(result) == status.interrupted then
      error(result)
    else
      outcome.error = result --[[@as gpulua.Error]]
    end
  end
  local builds, failures = gpu.build_all(items, { jobs = args.jobs })
  for index, outcome in ipairs(waiting) do
    outcome.build, outcome.error = builds[index], failures[index]
    report_templates(outcome, policy or core.default_policy())
  end
  add_hidden_violations(waiting, args, admitted_options, gpu.build_all)
  add_hidden_violations(waiting, args, options_after_objection, core.screen_all)
end

---@param outcome gpulua.BuildOutcome
---@return table
local function record_of(outcome)
  local build = outcome.build
  if not build then
    return { file = outcome.file, status = "error", device = outcome.device, error = outcome.error }
  end
  local kernels = {}
  for index, symbol in ipairs(build:symbols()) do
    kernels[index] = symbol.name
  end
  local uninstantiated = build.uninstantiated
  return {
    file = outcome.file,
    status = "success",
    device = build.device.id,
    cache = build.cache,
    key = build.key,
    conformant = build.conformant and #uninstantiated == 0,
    reproducible = build.reproducible,
    differences = build.differences,
    uninstantiated = uninstantiated,
    fp = build.fp,
    options = build.options,
    kernels = kernels,
    warnings = build.warnings,
    log = build.log,
    compile_seconds = build.compile_seconds,
  }
end

---An option or a shared header fails many files alike, so each error is given in full only once.
---@param outcome gpulua.BuildOutcome
---@param first_with table<string, string> the first file that had each error
local function report_failure(outcome, first_with)
  local message = status.describe(outcome.error)
  if first_with[message] then
    return status.complain(("%s: the same error as %s"):format(outcome.file, first_with[message]))
  end
  first_with[message] = outcome.file
  local is_named = message:match("[^\n]*"):find(outcome.file, 1, true)
  status.complain(is_named and message or outcome.file .. ": " .. message)
end

---@param outcome gpulua.BuildOutcome
local function report_build(outcome)
  local build = assert(outcome.build)
  if build.log:find("%S") then
    io.stderr:write(core.printable(build.log:match("^(.*%S)")), "\n")
  end
  print(core.printable(outcome.file .. ": " .. require("gpulua.summary").build(build)))
end

---@param path string
---@param bytes string?
local function write_binary(path, bytes)
  if not bytes then
    return errors.raise("unavailable", "cannot write %s: the driver gives no binary", path)
  end
  local ok, message = core.save(path, bytes)
  if not ok then
    errors.raise("unavailable", "cannot write %s", message)
  end
end

---@param args table
---@return integer status the gravest of the files'
function command.run(args)
  local outcomes, format = files_of(args), args.json and "json" or args.format or "text"
  if args.output and #outcomes > 1 then
    errors.usage("-o takes the binary of one file, but there are %d", #outcomes)
  end
  for first = 1, #outcomes, BATCH do
    build_files(table.move(outcomes, first, first + BATCH - 1, 1, {}), args)
  end
  local records, first_with, code = {}, {}, status.success
  for index, outcome in ipairs(outcomes) do
    if format == "json" then
      records[index] = record_of(outcome)
    elseif format == "text" and outcome.build then
      report_build(outcome)
    -- GitHub would obey a command in the line of source that a compiler quotes.
    elseif format ~= "github" and outcome.error then
      report_failure(outcome, first_with)
    end
    code = math.max(code, outcome.error and status.of(outcome.error) or status.success)
  end
  if format == "json" then
    print(require("gpulua.json").encode(records, { indent = true }))
  elseif format ~= "text" then
    local findings = require("gpulua.findings").of(outcomes)
    io.stdout:write(require("gpulua.findings." .. format)(findings))
  end
  if args.output and outcomes[1].build then
    write_binary(args.output, outcomes[1].build:binary())
  end
  return code
end

return command
