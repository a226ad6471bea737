---@meta

---@class gpulua
---@field cache gpulua.Cache looks into the local cache, and looks after it
local gpu = {}

---The cache in `GPULUA_CACHE_DIR`. A build never fails because of the cache, but these calls raise
---`unavailable` if it cannot be read or changed.
---@class gpulua.Cache
local Cache = {}

---@class gpulua.CacheCounts
---@field hits integer
---@field memory_hits integer
---@field disk_hits integer those in bundles too
---@field remote_hits integer
---@field misses integer compiles whose result could be cached
---@field compile_seconds number what the misses took to compile
---@field saved_seconds number what the hits would have taken

---The counts are those of all processes since the cache was last cleared.
---@class gpulua.CacheStats: gpulua.CacheCounts
---@field directory string
---@field mode "on"|"off"|"readonly"|"require"
---@field remote? string the server's host and port
---@field entries integer
---@field bytes integer the size of the entries, to which the limit applies
---@field disk_bytes integer the size of the database's files
---@field limit_bytes integer
---@field process gpulua.CacheCounts the counts of this process alone

---@class gpulua.CacheEntry
---@field key string the `key` of the builds that it answers
---@field name string the program's name
---@field device string the id of the device that it was compiled for
---@field bytes integer
---@field stored integer when it was stored, as `os.time` counts
---@field used integer when it was last stored or hit
---@field compile_seconds number

---@class gpulua.CacheAmount
---@field entries integer
---@field bytes integer

---@class gpulua.CacheVerdict
---@field entries integer how many were found sound
---@field damaged boolean
---@field mended boolean false under `GPULUA_CACHE=readonly` or `off`, which change nothing

---The cache's size, its hits and misses, and the compile time that it has saved.
---@return gpulua.CacheStats
function Cache.stats() end

---Every entry, with the most recently used first.
---@return gpulua.CacheEntry[]
function Cache.list() end

---Checks every record. If any is damaged, it mends the cache and keeps the sound entries.
---@return gpulua.CacheVerdict
function Cache.verify() end

---Removes the least recently used entries until the rest fit, and gives their disk space back.
---@param size? integer|string bytes, or text such as "500M"; by default, `GPULUA_CACHE_SIZE`
---@return gpulua.CacheAmount removed
function Cache.prune(size) end

---Removes every entry, from this process's memory too, and resets the statistics. Bundles and the
---remote cache are left alone.
---@return gpulua.CacheAmount removed
function Cache.clear() end

---Writes entries to a bundle. Each item of the selection is a build, a program's name, a device's
---id, or at least the first eight digits of a key. An item that names no entry is a `usage` error.
---@param file string
---@param selection? (gpulua.Build|string)[] by default, every entry
---@return gpulua.CacheAmount written
function Cache.export(file, selection) end

---Adds the entries of a bundle. A damaged one is a `usage` error, and changes nothing.
---@param file string
---@return gpulua.CacheAmount added
function Cache.import(file) end
