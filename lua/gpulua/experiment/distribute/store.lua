-- Saved results. Each process appends records to a file of its own and reads everybody's, so there
-- are no locks, and a kill at any byte loses at most the record that was being written.
--
-- A file is HEADER and then records. A record is a 32-bit little-endian size, that many bytes from
-- codec.encode, and the first 16 hex digits of their digest.

local codec = require "gpulua.experiment.codec"
local core = require "gpulua.core"
local lfs = require "lfs"

---@class gpulua.lab.Store
---@field directory string
---@field private records table<string, table<string, table>> by key, then by author
---@field private offsets table<string, integer> how much of each file has been read
---@field private path? string of this process's file
---@field private is_broken? boolean
local Store = {}
Store.__index = Store

local HEADER = "gpulua results 1\n"
local SUFFIX = ".results"
local CHECK_SIZE = 16

---@param directory string
---@return string[] paths sorted, and so with the newest results last
local function result_files(directory)
  local paths = {}
  pcall(function()
    for name in lfs.dir(directory) do
      paths[#paths + 1] = name:sub(-#SUFFIX) == SUFFIX and directory .. "/" .. name or nil
    end
  end)
  table.sort(paths)
  return paths
end

---Where results go unless the user names a place; nowhere if the cache may not write.
---@return string?
function Store.default_root()
  local cache = core.writable_cache_directory()
  return cache and cache .. "/experiments"
end

---Nothing is made on disk until the first record.
---@param directory string
---@return gpulua.lab.Store
function Store.open(directory)
  local self = setmetatable({ directory = directory, records = {}, offsets = {} }, Store)
  self:refresh()
  return self
end

---@param record table
function Store:remember(record)
  local versions, author = self.records[record.key] or {}, record.author or ""
  self.records[record.key] = versions
  if not versions[author] or versions[author].time <= record.time then
    versions[author] = record
  end
end

---Takes in the whole records of `bytes`. It stops at one that is damaged or still being written.
---@param bytes string
---@return integer used
function Store:take_records(bytes)
  local at = 1
  while true do
    local is_whole, body, check, after = pcall(string.unpack, "<s4c" .. CHECK_SIZE, bytes, at)
    if not is_whole or core.digest(body):sub(1, CHECK_SIZE) ~= check then
      return at - 1
    end
    self:remember(codec.decode(body))
    at = after
  end
end

---Reads what any process has added.
---@return boolean has_news
function Store:refresh()
  local has_news = false
  for _, path in ipairs(result_files(self.directory)) do
    local file <close> = io.open(path, "rb")
    if file and file:read(#HEADER) == HEADER then
      local offset = self.offsets[path] or #HEADER
      file:seek("set", offset)
      self.offsets[path] = offset + self:take_records(file:read("a") or "")
      has_news = has_news or self.offsets[path] > offset
    end
  end
  return has_news
end

---The latest value that each author saved under a key, newest first.
---@param key string
---@return table[]
function Store:find(key)
  local versions = self.records[key] or {}
  local authors = codec.sorted_keys(versions)
  table.sort(authors, function(a, b)
    return versions[a].time > versions[b].time or (versions[a].time == versions[b].time and a < b)
  end)
  local values = {}
  for index, author in ipairs(authors) do
    values[index] = versions[author].value
  end
  return values
end

---@return boolean? ok
---@return string? message
function Store:create_file()
  local is_made, cause = core.make_directories(self.directory)
  if not is_made then
    return nil, cause
  end
  -- The clock and the process make a name that another machine is most unlikely to choose.
  local unique = core.digest(("%d %a %p"):format(core.pid(), core.clock(), self)):sub(1, 16)
  local name = ("%d-%015d-%s"):format(os.time(), math.floor(core.clock() * 1e3), unique)
  self.path = self.directory .. "/" .. name .. SUFFIX
  return core.save(self.path, HEADER)
end

---A fault costs one warning, and the sweep goes on unsaved.
---@param key string
---@param value table
---@param author? string keeps this value beside, not in place of, those of other authors
function Store:save(key, value, author)
  local record = { key = key, value = value, author = author, time = os.time() }
  local body = codec.encode(record)
  self:remember(codec.decode(body))
  if self.is_broken then
    return
  end
  local ok, message = true, nil ---@type boolean?, string?
  if not self.path then
    ok, message = self:create_file()
  end
  if ok then
    ok, message = core.append(self.path, ("<s4"):pack(body) .. core.digest(body):sub(1, CHECK_SIZE))
  end
  if not ok then
    self.is_broken = true
    core.warn(("cannot save the experiment's results, so it will not resume: %s"):format(message))
  end
end

return Store
