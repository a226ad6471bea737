-- gpulua cache

local backends = require "gpulua.backends"
local build = require "gpulua.commands.build"
local gpu = require "gpulua"
local status = require "gpulua.status"
local terminal = require "gpulua.terminal"

local command = {}

local SHOWN_KEY_DIGITS = 12

---@param bytes number
---@return string
local function size(bytes)
  local units, at = { "B", "KiB", "MiB", "GiB", "TiB" }, 1
  while bytes >= 1024 and at < #units do
    bytes, at = bytes / 1024, at + 1
  end
  return (at == 1 and "%.0f %s" or "%.1f %s"):format(bytes, units[at])
end

---@param count integer
---@return string
local function entries(count)
  return count == 1 and "1 entry" or count .. " entries"
end

---@param verb string
---@return fun(amount: gpulua.CacheAmount)
local function show_amount(verb)
  return function(amount)
    print(("%s %s (%s)"):format(verb, entries(amount.entries), size(amount.bytes)))
  end
end

---@param amount gpulua.CacheAmount
local function show_cleared(amount)
  show_amount("removed")(amount)
  local results = require("gpulua.experiment.distribute.store").default_root()
  if results and require("lfs").attributes(results) then
    terminal.print(("kept the results of experiments; to drop them too, delete %s"):format(results))
  end
end

---@param stats gpulua.CacheStats
local function show_stats(stats)
  local builds = stats.hits + stats.misses
  local levels = "%d (%d memory, %d disk, %d remote)"
  local rows = {
    { "directory", stats.directory },
    { "mode", stats.mode },
    { "remote", stats.remote or "none" },
    { "entries", stats.entries },
    { "size", ("%s of %s"):format(size(stats.bytes), size(stats.limit_bytes)) },
    { "on disk", size(stats.disk_bytes) },
    { "hits", levels:format(stats.hits, stats.memory_hits, stats.disk_hits, stats.remote_hits) },
    { "misses", stats.misses },
    { "hit rate", builds > 0 and ("%.1f%%"):format(100 * stats.hits / builds) or "-" },
    { "compile time spent", ("%.2f s"):format(stats.compile_seconds) },
    { "compile time saved", ("%.2f s"):format(stats.saved_seconds) },
  }
  io.write(terminal.table({ "", "" }, rows))
end

---@param list gpulua.CacheEntry[]
local function show_list(list)
  local rows = {}
  for index, entry in ipairs(list) do
    rows[index] = {
      entry.key:sub(1, SHOWN_KEY_DIGITS),
      entry.name,
      entry.device,
      size(entry.bytes),
      ("%.2f s"):format(entry.compile_seconds),
      os.date("%Y-%m-%d %H:%M", entry.used),
    }
  end
  local bytes, compile = { "size", align = "right" }, { "compile", align = "right" }
  io.write(terminal.table({ "key", "name", "device", bytes, compile, "last used" }, rows))
end

---@param verdict gpulua.CacheVerdict
local function show_verdict(verdict)
  if verdict.mended then
    print(("the cache was damaged and is mended; it has %s"):format(entries(verdict.entries)))
  elseif verdict.damaged then
    print("the cache is damaged; verify it with GPULUA_CACHE=on to mend it")
  else
    print(("the cache is sound; it has %s"):format(entries(verdict.entries)))
  end
end

---@class gpulua.CacheExplanation
---@field file string
---@field device string
---@field hit boolean
---@field reasons string[]

---@param args table
---@return gpulua.CacheExplanation
local function explain(args)
  local device = args.device or backends.device_for(args.file)
  local context = gpu.context { device = device, policy = build.policy_of(args) }
  local program =
    context:program { file = args.file, include_dirs = args.dirs, compiler = args.compiler }
  local settings = { options = build.options_of(args), kernels = args.kernels }
  local reasons = { table.unpack(program:explain(settings)) }
  local id = context.devices[1].id
  return { file = args.file, device = id, hit = #reasons == 0, reasons = reasons }
end

---@param result gpulua.CacheExplanation
local function show_explanation(result)
  terminal.print(
    ("%s would %s on %s"):format(result.file, result.hit and "hit" or "miss", result.device)
  )
  for _, reason in ipairs(result.reasons) do
    terminal.print("  " .. reason)
  end
end

---@class gpulua.CacheAction
---@field name string
---@field summary string
---@field define? fun(parser: any)
---@field run fun(args: table): table
---@field show fun(result: table)

---@type gpulua.CacheAction[]
local actions = {
  {
    name = "stats",
    summary = "Show the size, hits, misses and time saved.",
    run = gpu.cache.stats,
    show = show_stats,
  },
  {
    name = "list",
    summary = "List the entries, with the most recently used first.",
    run = gpu.cache.list,
    show = show_list,
  },
  {
    name = "explain",
    summary = "Say why building a file would miss. Compiles nothing.",
    define = function(parser)
      parser:argument("file", "A kernel file.")
      build.define_settings(parser)
    end,
    run = explain,
    show = show_explanation,
  },
  {
    name = "verify",
    summary = "Check every entry and mend any damage. Exits 1 if there was some.",
    run = gpu.cache.verify,
    show = show_verdict,
  },
  {
    name = "prune",
    summary = "Remove the least recently used entries.",
    define = function(parser)
      parser:argument("size", "What to keep, such as 500M; by default, the limit."):args("?")
    end,
    run = function(args)
      return gpu.cache.prune(args.size)
    end,
    show = show_amount("removed"),
  },
  {
    name = "clear",
    summary = "Remove every entry, and reset the statistics.",
    run = gpu.cache.clear,
    show = show_cleared,
  },
  {
    name = "export",
    summary = "Write entries to a bundle.",
    define = function(parser)
      parser:argument("file", "The bundle to write.")
      parser:argument("entry", "A program's name, a device or a key; by default, all."):args("*")
    end,
    run = function(args)
      return gpu.cache.export(args.file, args.entry[1] and args.entry)
    end,
    show = show_amount("exported"),
  },
  {
    name = "import",
    summary = "Add the entries of a bundle.",
    define = function(parser)
      parser:argument("file", "The bundle to read.")
    end,
    run = function(args)
      return gpu.cache.import(args.file)
    end,
    show = show_amount("imported"),
  },
}

---@param parser any
function command.define(parser)
  for _, action in ipairs(actions) do
    local subparser = parser:command(action.name, action.summary)
    if action.define then
      action.define(subparser)
    end
    subparser:flag("--json", "Print the result as JSON.")
  end
end

---@param args table
---@return integer? status
function command.run(args)
  for _, action in ipairs(actions) do
    if args[action.name] then
      local ok, result = pcall(action.run, args)
      -- A file that cannot be used is a failure, not a mistake in the command line.
      if not ok and result.file and result.kind == "usage" then
        status.complain(result.message)
        return status.failure
      elseif not ok then
        error(result, 0)
      elseif args.json then
        print(require("gpulua.json").encode(result, { indent = true }))
      else
        action.show(result)
      end
      return result.damaged and status.failure or status.success
    end
  end
end

return command
