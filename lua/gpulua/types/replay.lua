---@meta

---@class gpulua
local gpu = {}

---What `gpu.replay` takes besides the directory.
---@class gpulua.ReplaySettings
---@field device? gpulua.Device|string By default, one with the name of the captured device.
---@field policy? gpulua.Policy|gpulua.PolicySettings By default, that of the captured run.
---@field context? gpulua.Context In place of `device` and `policy`.
---@field kernel? string Reads only the launches of this kernel.
---@field types? table<string|integer, gpulua.ScalarType> By parameter, where the kernel has none.

---A captured launch. The table is itself the settings of an experiment, and takes further keys.
---@class gpulua.ReplayedLaunch
---@field program gpulua.Program It has the application's defines and headers.
---@field kernel string The kernel's name.
---@field launch gpulua.Range The size of the launch.
---@field args any[] What the kernel may write is marked as an output.
---@field options string[] The application's other options.
---@field overridden string[] Those of them that the policy leaves out.
---@field expected? gpulua.Array[] The outputs that the application got, if its launch ended.
---@field parameters gpulua.Parameter[] The kernel's parameters, in the order of `args`.
---@field device string The name of the device that it was captured on.
---@field number integer Its place in the capture.
local launch = {}

---Runs it from the captured inputs, in a process that can be killed.
---@param timeout? number seconds; by default 60
---@return gpulua.Array[] outputs in the order of `expected`
function launch:run(timeout) end

---A captured launch that cannot be replayed.
---@class gpulua.SkippedLaunch
---@field number integer Its place in the capture.
---@field kernel string The kernel's name.
---@field reason string Why it cannot be replayed.

---The launches that can be replayed, in order.
---@class gpulua.Replay
---@field [integer] gpulua.ReplayedLaunch The launch at that position, from 1.
---@field skipped gpulua.SkippedLaunch[] The others. Each is also a warning.

---Reads what `gpulua run --capture` saved, and builds its programs. Raises `usage` for a damaged
---or newer capture, and `unavailable` if it has launches but none can be replayed.
---@param directory string The directory that `--capture` named.
---@param settings? gpulua.ReplaySettings The device, the policy, and which launches.
---@return gpulua.Replay # The launches.
function gpu.replay(directory, settings) end
