-- The builds that a project's compile_commands.json asks for.

local backends = require "gpulua.backends"
local core = require "gpulua.core"
local errors = require "gpulua.errors"
local json = require "gpulua.json"
local path = require "pl.path"
local status = require "gpulua.status"
local tablex = require "pl.tablex"

local MOST_BYTES = 256 << 20

local backend_of = { nvcc = "cuda", hipcc = "hip" }
local backend_of_language = { cu = "cuda", cuda = "cuda", hip = "hip" }
-- Those of `gpulua cc`.
local takes_value = { ["--policy"] = true, ["--waive"] = true, ["--reason"] = true }
local holds_options =
  { NVCC_PREPEND_FLAGS = true, NVCC_APPEND_FLAGS = true, HIPCC_COMPILE_FLAGS_APPEND = true }
-- Whether the value is a directory. A file or a program may instead be found by a search.
local path_options = {
  { "I", true },
  { "isystem", true },
  { "system-include", true },
  { "idirafter", true },
  { "include", false },
  { "pre-include", false },
  { "ccbin", false },
  { "compiler-bindir", false },
}

---@class gpulua.CompileCommand
---@field directory string
---@field file string
---@field command? string
---@field arguments? string[]

---@param value any
---@return boolean
local function is_list(value)
  return type(value) == "table" and tablex.size(value) == #value
end

---@param entry any
---@return boolean
local function is_entry(entry)
  if
    type(entry) ~= "table"
    or type(entry.directory) ~= "string"
    or type(entry.file) ~= "string"
  then
    return false
  elseif entry.arguments == nil then
    return type(entry.command) == "string" and entry.command:find("%S") ~= nil
  end
  return is_list(entry.arguments)
    and #entry.arguments > 0
    and not tablex.find_if(entry.arguments, function(word)
      return type(word) ~= "string"
    end)
end

---@param file string
---@return gpulua.CompileCommand[]
local function read_entries(file)
  local handle <close>, message = io.open(file, "rb")
  if not handle then
    errors.usage("cannot read %s", message)
  elseif (path.getsize(file) or 0) > MOST_BYTES then
    errors.raise("limit", "%s is larger than %d MiB", file, MOST_BYTES >> 20)
  end
  local text = path.isfile(file) and assert(handle):read("a") or ""
  if text:find("\0", 1, true) then
    errors.usage("%s has a NUL; save it as UTF-8", file)
  end
  local entries, problem = json.decode((text:gsub("^\xEF\xBB\xBF", "")))
  if problem or not is_list(entries) then
    errors.usage("%s is not a JSON list of compile commands: %s", file, problem or "it is no list")
  end
  for index = 1, #entries do
    if not is_entry(entries[index]) then
      local needs = "a directory, a file, and a command or a list of arguments, all as strings"
      errors.usage("entry %d of %s needs %s", index, file, needs)
    end
  end
  return entries
end

---Steps over launchers, such as ccache, `gpulua cc --override` and `cmake -E env NAME=VALUE`.
---@param words string[]
---@return string? compiler nil unless it is nvcc, hipcc or Clang
---@return string[] arguments
local function find_compiler(words)
  local at, added = 1, {}
  while words[at] and (words[at] == "-E" or not words[at]:find("^%-[^-]")) do
    local variable, value = words[at]:match("^([%w_]+)=(.*)")
    if holds_options[variable] then
      tablex.insertvalues(added, core.split_options(value))
    elseif not variable and not words[at]:find("^%-") and core.sort_command(words[at], {}) then
      -- Some generators add a second command, which lists the headers.
      local last = (tablex.find(words, "&&", at) or #words + 1) - 1
      return words[at], tablex.insertvalues(table.move(words, at + 1, last, 1, {}), added)
    end
    at = at + (takes_value[words[at]] and 2 or 1)
  end
  return nil, words
end

---The back end that the words or the extension ask for, whatever the compiler.
---@param file string
---@param words string[]
---@return string?
local function declared_backend(file, words)
  local declared = backend_of_language[file:match("%.(%w+)$")]
  for index, word in ipairs(words) do
    local language = word == "-x" and words[index + 1] or word:match("^%-x=?(.+)")
    if language and (backend_of_language[language] or language:find("^c%+*$")) then
      declared = backend_of_language[language]
    end
  end
  return declared
end

---Makes the paths in the options independent of the current directory.
---@param options string[]
---@param directory string
local function anchor_paths(options, directory)
  for index, word in ipairs(options) do
    for _, known in ipairs(path_options) do
      local name, value = word:match("^(%-%-?" .. known[1]:gsub("%-", "%%-") .. "=?)(.*)")
      local at = value == "" and index + 1 or index
      if name and options[at] then
        local whole = path.join(directory, at == index and value or options[at])
        if known[2] or path.exists(whole) then
          options[at] = at == index and name .. whole or whole
        end
      end
    end
  end
end

---A machine that checks a project may have no GPU, so "native" and "all" mean the sample target.
---@param architectures string[]
---@param backend string
---@return string[]
local function targets_of(architectures, backend)
  local targets = {}
  for _, name in ipairs(architectures) do
    if name:find("%d") then
      targets[#targets + 1] = backend .. ":" .. name:gsub("^%a+_", "sm_")
    end
  end
  return #targets > 0 and targets or { backends.sample_targets[backend] }
end

---@param entry gpulua.CompileCommand
---@param directory string
---@return gpulua.SortedCommand? sorted nil if the file has only host code
---@return string? compiler as the entry names it
local function sort_entry(entry, directory)
  local words = entry.arguments or core.split_options(entry.command)
  local compiler, arguments = find_compiler(words)
  local name, declared = path.basename(compiler or ""), declared_backend(entry.file, arguments)
  local is_driver = name:find("nvcc") or name:find("hipcc")
  if not is_driver and not declared then
    return nil
  elseif not compiler or not (is_driver or declared == "hip") then
    local reason = "%s is built by %s, but gpulua can check only nvcc, hipcc, and Clang for HIP"
    return errors.raise("unavailable", reason, entry.file, compiler or words[1])
  elseif name == "nvcc_wrapper" then
    tablex.insertvalues(arguments, { "-x", "cu" }) -- Kokkos's script gives nvcc all C++ as CUDA.
  end
  local sorted = assert(core.sort_command(compiler, arguments, directory))
  local is_input = tablex.find(tablex.imap(path.basename, sorted.inputs), path.basename(entry.file))
  local has_device_code = #sorted.sources > 0 and not is_input
  return (has_device_code or declared) and sorted or nil, compiler
end

---The project's own nvcc or hipcc is the one to check with, unless the user has chosen another. A
---wrapper could add options unseen, so the usual search looks for the compiler behind it.
---@param compiler string
local function prefer(compiler)
  local name = path.basename(compiler)
  local variable = "GPULUA_" .. name:upper()
  local is_chosen = (os.getenv(variable) or "") ~= ""
  local backend = not is_chosen and path.isabs(compiler) and backend_of[name]
  if backend and core.is_offline_compiler(backend, compiler) then
    core.setenv(variable, compiler)
  end
end

---Gives one build for each architecture of each file with device code. An entry that cannot be
---checked gives one that has already failed.
---@param file string the list, or the directory that holds it
---@param device string? replaces the architectures of its own back end's files
---@param chosen_compiler string? replaces every entry's
---@return gpulua.BuildOutcome[]
return function(file, device, chosen_compiler)
  file = path.isdir(file) and path.join(file, "compile_commands.json") or file
  local outcomes, seen, here = {}, {}, path.currentdir() .. "/"
  for _, entry in ipairs(read_entries(file)) do
    local directory = path.join(path.dirname(path.abspath(file)), entry.directory)
    local source = path.join(directory, entry.file):gsub("/%.%f[/]", "")
    source = source:sub(1, #here) == here and source:sub(#here + 1) or source
    local ok, sorted, compiler = pcall(sort_entry, entry, directory)
    if not ok and (not errors.is(sorted) or status.of(sorted) == status.interrupted) then
      error(sorted)
    elseif not ok then
      outcomes[#outcomes + 1] = { file = source, options = {}, error = sorted }
    elseif sorted then
      prefer(assert(compiler))
      local backend = backend_of[sorted.compiler]
      local options = sorted.device_options
      -- Such as -ccbin. NVRTC and hiprtc would refuse these.
      if not chosen_compiler or backend_of[chosen_compiler] then
        tablex.insertvalues(options, sorted.host_options)
      end
      anchor_paths(options, directory)
      local is_chosen = device and device:match("^%a*") == backend
      for _, target in ipairs(is_chosen and { device } or targets_of(sorted.architectures, backend)) do
        local key = table.concat({ source, target, table.unpack(options) }, "\0")
        if not seen[key] then
          seen[key] = true
          outcomes[#outcomes + 1] = {
            file = source,
            device = target,
            compiler = sorted.compiler,
            options = tablex.copy(options),
          }
        end
      end
    end
  end
  if #outcomes == 0 then
    errors.usage("%s has no entry with CUDA or HIP code, so nothing would be checked", file)
  end
  return outcomes
end
