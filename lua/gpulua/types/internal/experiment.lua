---@meta

---@class gpulua.core
local core = {}

---One end of the link between a process and its child. When the other end is gone or too slow,
---`send` and `receive` give nil, `"crash"` or `"timeout"`, and how the child ended; it is killed.
---@class gpulua.Channel
local Channel = {}

---@param message string
---@param seconds number the longest wait without progress
---@return true? sent
---@return string? kind
---@return string? ending
function Channel:send(message, seconds) end

---@param seconds number the longest wait without progress
---@return string? message
---@return string? kind
---@return string? ending
function Channel:receive(seconds) end

---Kills the child, and waits for it.
function Channel:close() end

---Starts a child, with no shell. What it prints goes to standard error.
---@param command string[] a path, then the arguments
---@return gpulua.Channel
function core.spawn(command) end

---In such a child, gives its end, and arranges to be killed when the parent ends.
---@return gpulua.Channel
function core.join_parent() end

---Arranges to be killed when the parent ends, in a child that another program has started.
function core.end_with_parent() end

---@param value gpulua.Value
---@return string
function core.export_value(value) end

---@param bytes string
---@return gpulua.Value
function core.import_value(bytes) end

---The digest of each of the user's headers that the build read, by absolute path. It is empty
---for one that was looked for and absent.
---@param build gpulua.Build
---@return table<string, string>
function core.included_files(build) end

---The text of each part of the build's program, and then of each of the user's headers that it
---read. It raises `driver` if a header has changed since.
---@param build gpulua.Build
---@param with_system? boolean adds the toolchain's headers
---@return string[]
function core.source_texts(build, with_system) end

---@param actual gpulua.Array
---@param expected gpulua.Array
---@param nan? "equal"|"bits"
---@param allowance? gpulua.Allowance
---@return gpulua.Comparison
function core.compare(actual, expected, nan, allowance) end

---@param array gpulua.Array
---@return integer nans the elements that hold one
---@return integer infinities
function core.count_nonfinite(array) end

---@return string? path nil if no variable names one, or the cache's mode is not `on`
function core.writable_cache_directory() end

---What it makes is private to its owner.
---@param path string
---@return true? ok
---@return string? message
function core.make_directories(path) end

---Prints a warning on standard error, unless this process has printed the same.
---@param message string
function core.warn(message) end

---What a kernel sees as its address, on HIP and CUDA.
---@param buffer gpulua.Buffer
---@return integer
function core.device_address(buffer) end

---@param text string such as "500M"
---@param what string its name in an error
---@return integer bytes
function core.parse_size(text, what) end
