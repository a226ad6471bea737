---@meta

---@class gpulua.core
---@field executable string the path of the gpulua executable, also in a stock interpreter
local core = {}

---Seconds on the monotonic clock.
---@return number
function core.clock() end

---Waits, or raises `interrupted` at Ctrl-C.
---@param seconds number
function core.sleep(seconds) end

---Raises `interrupted` if Ctrl-C has been pressed since the last check.
function core.interrupt_check() end

---@param file file*
---@return boolean
function core.isatty(file) end

---The columns of the terminal on standard error or standard output, or 80 without one.
---@return integer
function core.terminal_width() end

---The number of cores that this process may use.
---@return integer
function core.cores() end

---@return integer
function core.pid() end

---Saves a file with the guarantees of src/base/save.h. A NUL in the path raises `usage`.
---@param path string
---@param bytes string
---@return boolean? ok
---@return string? message the path and the cause
function core.save(path, bytes) end

---Adds to the end of a file that exists. It raises no signal, and fails as `save` does.
---@param path string
---@param bytes string
---@return boolean? ok
---@return string? message
function core.append(path, bytes) end

---The text with each control character spelled out, as in `\x1b`. Tabs and line ends stay.
---@param text string
---@return string
function core.printable(text) end

---Sets a variable for this process and its children. `nil` removes it.
---@param name string
---@param value string?
function core.setenv(name, value) end
