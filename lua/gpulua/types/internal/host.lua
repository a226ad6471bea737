---@meta gpulua.host

---What the executable adds for its command line and REPL. A stock interpreter lacks it.
---@class gpulua.host
local host = {}

---Makes the next Ctrl-C raise an `interrupted` error. The one after that ends the process.
function host.catch_interrupt() end

---Makes Ctrl-C end the process at once.
function host.release_interrupt() end

---Makes the process die of SIGINT once it has cleaned up, or after two seconds of trying.
function host.end_as_interrupted() end

---Reads a line from the terminal. At Tab, `complete` gets the text before the cursor, and gives the
---text to insert and perhaps a list to show.
---@param prompt string
---@param complete fun(text: string): string?, string?
---@return string? line
---@return boolean? cancelled whether Ctrl-C, and not the end of input, is why there is no line
function host.read_line(prompt, complete) end

---@param entry string
function host.add_history(entry) end

---@param path string
function host.load_history(path) end

---@param path string
---@return boolean? ok
---@return string? message the path and the cause
function host.save_history(path) end

---Runs a command to its end, and passes on the signals that this process is sent.
---@param words string[]
---@return integer? code its status, or minus the signal that ended it
---@return string? message why it could not start
---@return integer? errno
function host.run_application(words) end

---Ends this process by a signal.
---@param signal integer
function host.die_of(signal) end

---Makes a directory that only this user can enter, and those above it.
---@param path? string by default, a new one in TMPDIR
---@return string? path
---@return string? message
function host.make_private_directory(path) end

---@param path string
function host.remove_tree(path) end

return host
