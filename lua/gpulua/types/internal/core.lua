---@meta gpulua.core

---What the Lua layer needs of the C core, and users are not promised.
---@class gpulua.core
---@field public public gpulua the table that becomes the module
---@field classes table<string, { methods: table<string, function>, fields: string[] }> by type
local core = {}

---@param path string below lua/
---@return string? bytes
function core.embedded(path) end

---@return string[]
function core.embedded_paths() end

---@return { name: string, extension: string, sample_arch: string? }[]
function core.backends() end

---Takes every toolchain for a tested one, in the process that probes an untested one.
function core.skip_probing() end

---@param value any
---@return string name one of gpulua's types, or else Lua's
function core.type(value) end

---@param value any
---@param what string
---@param keys string[]
function core.check_keys(value, what, keys) end

---@param kind string
---@param message string
---@param fields? table<string, any>
---@return gpulua.Error
function core.new_error(kind, message, fields) end

---@param value any
---@return boolean
function core.is_error(value) end

---@param build gpulua.Build
---@return string bytes for `import_build` in another process
function core.export_build(build) end

---@param context gpulua.Context
---@param bytes string
---@param binary? string takes the place of the build's own, and must have the same kernels
---@return gpulua.Build
function core.import_build(context, bytes, binary) end

---The user's file that a compiler knows as ".gpulua/N/...". Gives nothing for a toolchain's header.
---@param build gpulua.Build
---@param name string
---@return string? label what messages call it
---@return string? text if it is not on disk
---@return string? path if it is
function core.source_file(build, name) end

---Whether it is a slice that its context's first device cannot pass to a kernel.
---@param buffer gpulua.Buffer
---@return boolean
function core.is_unaligned(buffer) end

---Prints no warning from now on.
function core.silence_warnings() end

return core
