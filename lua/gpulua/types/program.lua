---@meta

---@class gpulua
local gpu = {}

---@class gpulua.Context
local Context = {}

---Macro names, which may have parameters as in "F(a, b)", to their values. A string is source text
---and a boolean is 1 or 0. A float is an exact `double` literal; a typed scalar has its own type.
---@alias gpulua.Defines table<string, string|number|boolean|gpulua.Value>

---A list, a string of shell words, or one of those for each back end.
---@alias gpulua.Options string|string[]|table<gpulua.Backend, string|string[]>

---One part of a program: text, or a file.
---@class gpulua.SourcePart
---@field name? string what diagnostics call it
---@field text? string the source itself
---@field file? string the path of a file, in place of `text`

---Give just one of `source`, `file`, `files` and `sources`. Files are read again at each build.
---@class gpulua.ProgramDefinition
---@field source? string the source text
---@field file? string the path of a source file
---@field files? string[] several files, joined in order
---@field sources? gpulua.SourcePart[] joined in order, each with its own name and line numbers
---@field name? string for messages and the cache's listings; by default the last part's
---@field defines? gpulua.Defines macros for every build
---@field headers? table<string, string> include names to text; these hide files of the same name
---@field include_dirs? string[] the directories in which `#include` looks
---@field compiler? "nvcc"|"hipcc"|"nvrtc"|"hiprtc" by default, nvcc or hipcc only for host code

---What `program:build` takes.
---@class gpulua.BuildSettings
---@field options? gpulua.Options the compiler's options, which the policy judges
---@field defines? gpulua.Defines added to the program's, or replacing them by name
---@field headers? table<string, string> added to the program's, or replacing them by name
---@field policy? gpulua.Policy|table a policy or its settings; by default the context's
---@field device? gpulua.DeviceChoice the device to build for; by default the context's first
---@field timeout? number seconds that the compiler may take; by default 600
---@field kernels? string[] C++ name expressions to instantiate in this compile

---Source or binaries, and the outcome of their latest build for each device.
---@class gpulua.Program
---@field context gpulua.Context the context that made it
---@field name string its name in messages and the cache's listings
---@field has_source boolean false if it was made from binaries
---@field source? string the parts, joined
---@field devices gpulua.Device[] the devices that it can be built for
local Program = {}

---Makes a program from source.
---@param definition string|gpulua.ProgramDefinition source text, or a table that says where the source is
---@return gpulua.Program # the program, which is not built yet
function Context:program(definition) end

---Makes a program from what `build:binary()` gave. A worker process loads it first, since a damaged
---binary can crash a driver. The rules of its builds are "unverified".
---@param binary string|string[] one for each device
---@return gpulua.Program? program the program, or nil if the binary is refused
---@return string? reason why the driver cannot use it
function Context:program_from_binary(binary) end

---Builds for one device, through the policy and the cache. Earlier builds and their kernels stay
---as they are.
---@param settings? gpulua.BuildSettings the options, defines, policy and device
---@return gpulua.Build # the build, with its verdicts
function Program:build(settings) end

---What `program:build_devices` takes.
---@class gpulua.DevicesSettings: gpulua.BuildSettings
---@field devices? gpulua.DeviceChoice[] in place of `device`; by default all

---Builds for several devices in parallel. One that fails leaves the others' results.
---@param settings? gpulua.DevicesSettings the settings of every build
---@return table<integer, gpulua.Build> builds the builds, by the device's position
---@return table<integer, gpulua.Error> errors the errors, by the device's position
function Program:build_devices(settings) end

---Builds many programs in parallel. An item is a program, or a table of build settings with the
---program first. Only a malformed item raises.
---@param items (gpulua.Program|table)[] the programs to build
---@param settings? { jobs: integer? } how many compile at once; by default one for each core
---@return table<integer, gpulua.Build> builds the builds, by the item's position
---@return table<integer, gpulua.Error> errors the errors, by the item's position
function gpu.build_all(items, settings) end

---The options that a build would use, with the required ones last. Compiles nothing, and raises
---if the context's policy refuses one.
---@param options? gpulua.Options your own options
---@param device? gpulua.DeviceChoice by default the context's first
---@return string[] # the whole list
function Program:effective_options(options, device) end

---Why this build would miss the cache; empty if it would hit. Compiles nothing.
---@param settings? gpulua.BuildSettings the options, defines, policy and device
---@return string[] # a line for each difference
function Program:explain(settings) end

---How the latest build for a device went.
---@param device? gpulua.DeviceChoice by default the context's first
---@return "none"|"success"|"error" # "none" before the first build
function Program:status(device) end

---The latest build's log, or why it was refused.
---@param device? gpulua.DeviceChoice by default the context's first
---@return string # the compiler's output, or the error's message
function Program:log(device) end

---The latest build's effective options; as they were given, if they were refused.
---@param device? gpulua.DeviceChoice by default the context's first
---@return string[] # the options, in order
function Program:options(device) end

---The latest build's binary, if it succeeded.
---@param device? gpulua.DeviceChoice by default the context's first
---@return string? # the binary's bytes
function Program:binary(device) end

---The latest build's kernels; by default, of the first device that has a build.
---@param device? gpulua.DeviceChoice the device whose build to ask about
---@return gpulua.Symbol[] # each kernel with its parameters
function Program:symbols(device) end

---How many kernels of this program's builds are open.
---@return integer # the count
function Program:live_kernels() end

---Plain data from which `ctx:program` makes the same program, in any context or process.
---@return gpulua.ProgramDefinition # the source, defines, headers and the rest
function Program:definition() end

---Gives up this handle. Builds keep what they need.
function Program:close() end

---A kernel's parameter. What the compiler does not tell is nil.
---@class gpulua.Parameter
---@field kind "value"|"buffer"|"shared"|"image"|"sampler"|"unknown" what sort of argument it takes
---@field name? string its name in the source
---@field type? string as the source spells it, such as "float4*"
---@field scalar? gpulua.ScalarType of the value, or of what it points to
---@field lanes? integer 1, or the width of a vector
---@field size? integer bytes passed by value
---@field element_size? integer bytes of the struct or `typedef` that it points to
---@field read_only boolean whether it is declared so that the kernel cannot write through it

---A kernel of a build.
---@class gpulua.Symbol
---@field name string the name that `build:kernel` takes
---@field args gpulua.Parameter[] its parameters, in order

---A C++ kernel template that has no instance yet, so that nothing in it has been checked.
---@class gpulua.Template
---@field name string the template's name
---@field file string the file that defines it
---@field line integer the line in that file
---@field message string the warning, which says how to instantiate it

---A program compiled for one device. Only a new instance of a template changes what it reports.
---@class gpulua.Build
---@field cache "miss"|"memory"|"disk"|"remote"|"off" where it came from
---@field key string a hash of everything that the compiler was given or read
---@field options string[] the options that the compiler got
---@field log string the compiler's output, also after a hit
---@field warnings string[] overridden options and pragmas, and what could not be kept or checked
---@field uninstantiated gpulua.Template[] the kernel templates that have no instance, and so are unchecked
---@field compile_seconds number how long the compile took, whenever that was
---@field device gpulua.Device its `toolchain` is the compiler that made this build
---@field program gpulua.Program the program that was built
---@field fp table<string, "enforced"|"waived"|"unsupported"|"unverified"> the state of each rule
---@field conformant boolean whether every rule is enforced in the code that has been made
---@field reproducible boolean whether its policy asks for that, and nothing in it can differ between devices
---@field differences gpulua.Difference[] why it is not reproducible
local Build = {}

---The driver's binary, or nil if it gives none.
---@return string? # the binary's bytes
function Build:binary() end

---The kernels in the binary.
---@return gpulua.Symbol[] # each kernel with its parameters
function Build:symbols() end

---AMD machine code, or PTX. Raises `unavailable` where the driver offers neither.
---@param kernel? string a name expression, for the binary that holds that instance
---@return string # the listing
function Build:disassemble(kernel) end

---Why it missed the cache, against the last build of that name, such as "a.h changed". Empty
---after a hit.
---@return string[] # a line for each difference
function Build:explain() end

---Gives up this handle. Kernels keep what they need.
function Build:close() end
