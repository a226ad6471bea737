---@meta

---@class gpulua
---@field cache gpulua.Cache looks into the local cache, and looks after it
local gpu = {}

---The cache in `GPULUA_CACHE_DIR`. A build never fails because of the cache, but these calls raise
---`unavailable` if it cannot be read or changed.
---@class gpulua.Cache
local Cache = {}

---How often the cache answered, and the time that this saved.
---@class gpulua.CacheCounts
---@field hits integer builds that were found at any level
---@field memory_hits integer hits in the process's own memory
---@field disk_hits integer hits in the local database or in a bundle
---@field remote_hits integer hits on the server
---@field misses integer compiles whose result could be cached
---@field compile_seconds number what the misses took to compile
---@field saved_seconds number what the hits would have taken

---The counts are those of all processes since the cache was last cleared.
---@class gpulua.CacheStats: gpulua.CacheCounts
---@field directory string the cache's directory
---@field mode "on"|"off"|"readonly"|"require" the value of `GPULUA_CACHE`
---@field remote? string the server's host and port
---@field entries integer how many builds are stored
---@field bytes integer the size of the entries, to which the limit applies
---@field disk_bytes integer the size of the database's files
---@field limit_bytes integer the value of `GPULUA_CACHE_SIZE`, in bytes
---@field process gpulua.CacheCounts the counts of this process alone

---One stored build.
---@class gpulua.CacheEntry
---@field key string the `key` of the builds that it answers
---@field name string the program's name
---@field device string the id of the device that it was compiled for
---@field bytes integer its size
---@field stored integer when it was stored, as `os.time` counts
---@field used integer when it was last stored or hit
---@field compile_seconds number how long it took to compile

---A number of entries, with their size.
---@class gpulua.CacheAmount
---@field entries integer how many entries
---@field bytes integer their size in all

---What `gpu.cache.verify` found.
---@class gpulua.CacheVerdict
---@field entries integer how many were found sound
---@field damaged boolean whether any record was damaged
---@field mended boolean false under `GPULUA_CACHE=readonly` or `off`, which change nothing

---The cache's size, its hits and misses, and the compile time that it has saved.
---@return gpulua.CacheStats # the size and the counts
function Cache.stats() end

---Every entry, with the most recently used first.
---@return gpulua.CacheEntry[] # one item for each stored build
function Cache.list() end

---Checks every record. If any is damaged, it mends the cache and keeps the sound entries.
---@return gpulua.CacheVerdict # whether there was damage, and whether it was mended
function Cache.verify() end

---Removes the least recently used entries until the rest fit, and gives their disk space back.
---@param size? integer|string bytes, or text such as "500M"; by default, `GPULUA_CACHE_SIZE`
---@return gpulua.CacheAmount removed how much was removed
function Cache.prune(size) end

---Removes every entry, from this process's memory too, and resets the statistics. Bundles and the
---remote cache are left alone.
---@return gpulua.CacheAmount removed how much was removed
function Cache.clear() end

---Writes entries to a bundle. Each item of the selection is a build, a program's name, a device's
---id, or at least the first eight digits of a key. An item that names no entry is a `usage` error.
---@param file string the path of the bundle
---@param selection? (gpulua.Build|string)[] by default, every entry
---@return gpulua.CacheAmount written how much the bundle holds
function Cache.export(file, selection) end

---Adds the entries of a bundle. A damaged one is a `usage` error, and changes nothing.
---@param file string the path of the bundle
---@return gpulua.CacheAmount added how much was added
function Cache.import(file) end
