-- The options of `gpulua run --capture`, which reach the application's processes as the variables
-- that src/intercept/capture/folder.c reads.

local core = require "gpulua.core"
local errors = require "gpulua.errors"
local json = require "gpulua.json"
local lfs = require "lfs"
local record = require "gpulua.replay.record"

local command = {}

local DEFAULT_LIMIT = "1G"
local MOST_LAUNCHES = 1 << 40

---@param parser any
function command.define(parser)
  parser:option("--capture", "Save launches in this folder, for gpu.replay."):argname("<dir>")
  parser
    :option("--capture-kernel", "Capture only kernels that match, as in 'Xgemm*'. May repeat.")
    :argname("<glob>")
    :count("*")
  parser
    :option("--capture-count", "How many launches of each kernel to save, or all; 1 by default.")
    :argname("<n>")
  parser:option("--capture-skip", "How many launches of each kernel to pass first."):argname("<n>")
  parser
    :option("--capture-limit", "The most data in the folder; " .. DEFAULT_LIMIT .. " by default.")
    :argname("<size>")
end

---@param text string
---@param option string
---@param least integer
---@return string
local function whole(text, option, least)
  local number = text:find("^%d+$") and tonumber(text) or -1
  if number < least then
    errors.usage("%s must be a whole number of at least %d, not '%s'", option, least, text)
  end
  return tostring(math.min(number, MOST_LAUNCHES))
end

---@param directory string
local function make_folder(directory)
  -- What a newer gpulua wrote, or something damaged, is not added to.
  local _ = lfs.attributes(directory .. "/counters") and record.list(directory)
  for _, name in ipairs { "data", "counters" } do
    local is_made, message = core.make_directories(directory .. "/" .. name)
    if not is_made then
      errors.usage("cannot capture into %s", message)
    end
  end
end

---@class gpulua.capture.Run
---@field directory string as the user gave it
---@field id string

---Checks the options, makes the folder and sets the variables.
---@param args table
---@return gpulua.capture.Run? nil without --capture
function command.begin(args)
  if not args.capture then
    if
      #args.capture_kernel > 0
      or args.capture_count
      or args.capture_skip
      or args.capture_limit
    then
      errors.usage("--capture-kernel, -count, -skip and -limit need --capture DIR")
    end
    return nil
  elseif args.capture == "" then
    errors.usage("--capture needs the name of a folder")
  end
  local count = args.capture_count == "all" and tostring(MOST_LAUNCHES) or args.capture_count
  local policy = require("gpulua.commands.build").policy_of(args) or core.default_policy()
  local saved = { waive = policy.waive, reason = policy.reason, trust = policy.trust }
  saved.on_conflict, saved.reproducible = policy.on_conflict, policy.reproducible
  local variables = {
    DIR = require("pl.path").join(lfs.currentdir(), args.capture),
    RUN = ("%d-%016x"):format(core.pid(), math.random(0)),
    POLICY = json.encode(saved),
    KERNELS = table.concat(args.capture_kernel, "\n"),
    COUNT = whole(count or "1", "--capture-count", 1),
    SKIP = whole(args.capture_skip or "0", "--capture-skip", 0),
    LIMIT = tostring(core.parse_size(args.capture_limit or DEFAULT_LIMIT, "--capture-limit")),
  }
  make_folder(args.capture)
  for name, value in pairs(variables) do
    core.setenv("GPULUA_CAPTURE_" .. name, value)
  end
  return { directory = args.capture, id = variables.RUN }
end

---@param run gpulua.capture.Run
---@return string[] lines for the closing summary
function command.summary(run)
  local is_read, records = pcall(record.list, run.directory)
  if not is_read then
    return {
      errors.is(records) and (records --[[@as gpulua.Error]]).message or tostring(records),
    }
  end
  local lines, saved, others = { "" }, 0, 0
  for _, launch in ipairs(records) do
    if launch.run ~= run.id then
      others = others + 1
    elseif launch.problem then
      lines[#lines + 1] = ("A launch of %s was not captured: %s."):format(
        launch.kernel,
        launch.problem
      )
    else
      saved = saved + 1
    end
  end
  lines[1] = ("Captured %d launch%s in %s"):format(saved, saved == 1 and "" or "es", run.directory)
    .. (others > 0 and (", which also holds %d of other runs"):format(others) or "")
    .. "."
  return lines
end

return command
