---@meta

---@class gpulua
local gpu = {}

---Prints the documentation of a function or an object, or of the name of a function, a class, a
---rule or a compiler option. In the REPL it is also the global `help`.
---@param topic? any What to describe; without it, an overview is printed.
function gpu.help(topic) end
