---@meta

---@class gpulua
local gpu = {}

---Code that a compiler which kept the rule would not have made from this source.
---@class gpulua.Finding
---@field kernel string the kernel that has the code
---@field rule string the rule that the code relaxes
---@field instruction string the instruction that shows it
---@field message string what was found, in words

---One kernel, with the functions that it calls. Each list of instructions has an opcode once for
---every time that it occurs. Those lists are facts, not faults: a correct divide holds fused and
---approximate instructions. What the driver does not tell is `nil`.
---@class gpulua.KernelAudit
---@field name string the kernel's name in the source
---@field symbol string its name in the binary and the listing
---@field instructions? table<string, integer> the count of every opcode
---@field fused? string[] those that round a product and a sum as one
---@field fusable? string[] PTX with no rounding mode, which its assembler may fuse
---@field approximate? string[] those that are not correctly rounded
---@field flushing? string[] those that take subnormals as zero in any mode
---@field atomics? string[] hardware atomics on floats
---@field denormals? "kept"|"flushed" by the kernel's ordinary f32 arithmetic
---@field denormal_mode? integer AMD's mode for f32, where 3 keeps subnormals
---@field registers? integer for each work-item
---@field scalar_registers? integer on AMD
---@field spills? integer registers that were spilled to memory
---@field private_bytes? integer stack and scratch memory for each work-item
---@field shared_bytes? integer static shared memory for each group
---@field violations gpulua.Finding[] against rules that the build should keep
---@field relaxations gpulua.Finding[] of rules that are waived or unsupported

---An explicitly fused or approximate function or instruction in the source or its headers.
---@class gpulua.Intrinsic
---@field name string "asm" for inline assembly that cannot be read
---@field file string the file that uses it
---@field line integer the line in that file
---@field approximate boolean false for `fma` and its kin

---Something in a build that can give different results on different devices.
---@class gpulua.Difference
---@field name string a function, an instruction, a rule or a setting
---@field file? string the file that has it, if that is known
---@field line? integer the line in that file
---@field message string the cause in words, with the file and the line

---What a build's source and machine code show.
---@class gpulua.Audit
---@field format? "amdgcn"|"ptx" the kind of code that was read
---@field unavailable? string why no code was read
---@field kernels gpulua.KernelAudit[] the facts about each kernel
---@field intrinsics gpulua.Intrinsic[] the source's explicit fused and approximate operations
---@field vendor_math gpulua.Difference[] the source's calls of math functions that are the vendor's
---@field violations gpulua.Finding[] of all kernels; an empty list is no proof that there are none
---@field relaxations gpulua.Finding[] of all kernels

---@class gpulua.Build
local Build = {}

---Reads the build's AMD machine code or PTX. Where a driver offers neither, the result still has
---the kernels' names and the source's intrinsics.
---@param kernel? string only this one, which may be a name expression such as `k<float, 2>`
---@return gpulua.Audit # the facts and the findings
function Build:audit(kernel) end

---What the doctor found for one rule on one device.
---@class gpulua.RuleCheck
---@field rule string the rule's name
---@field state "enforced"|"waived"|"unsupported"|"unverified" what a build there claims
---@field result "holds"|"broken"|"unsupported"|"unchecked" what the probes showed
---@field evidence? "execution"|"machine code"|"screen" how that was seen
---@field control? boolean whether the same check saw a difference with the rule relaxed
---@field detail? string what was seen, or why nothing was

---A number in a finding of the deep check.
---@class gpulua.DeepValue
---@field value string as C writes it
---@field bits string in hexadecimal

---A wrong expression, shrunk until no smaller one fails.
---@class gpulua.DeepFinding
---@field code string a function `f` that computes it
---@field inputs { name: string, values: gpulua.DeepValue[] }[] its arguments; a loop reads several values
---@field expected? gpulua.DeepValue the exact result
---@field actual? gpulua.DeepValue what the device gave
---@field instruction? string what is wrong in its machine code, where nothing can run
---@field count integer how many of the shrunken failures came to this code
---@field number integer the place of one of them among the seed's expressions
---@field group integer the work-items in a group
---@field source string a whole program that holds only this expression
---@field alone boolean whether that program fails too
---@field machine_code? string of that program, where the driver offers it

---What random expressions showed on one device. `count` is `claimed + excused + unchecked`.
---@class gpulua.DeepCheck
---@field seed integer the seed that chose the expressions
---@field count integer how many expressions were tried
---@field control boolean whether every rule was waived
---@field evidence "execution"|"machine code" whether they ran, or their code was read
---@field claimed integer expressions whose builds enforce every rule that they rely on
---@field excused integer expressions that rely on a rule that is waived, unsupported or unverified
---@field excuses table<string, integer> those, by a rule and its state, as in "div_sqrt unsupported"
---@field unchecked integer expressions that the compiler or the driver failed on
---@field error? string one such failure
---@field wrong integer expressions with a result that breaks an enforced rule
---@field differences integer the others with a result that is not exact
---@field not_covered string[] the types and operations that the toolchain lacks
---@field findings gpulua.DeepFinding[] the most frequent first
---@field seconds number how long the check took

---What the doctor found on one device or target.
---@class gpulua.DeviceCheck
---@field id string the device's id
---@field name? string the device's name
---@field toolchain? string the compiler and its version
---@field tested? boolean as in `gpulua.Device`
---@field rules gpulua.RuleCheck[] empty after an error
---@field deep? gpulua.DeepCheck the result of the deep check, if it was asked for
---@field error? string why the probes could not be built or run

---Whether a back end is installed.
---@class gpulua.BackendCheck
---@field name string the back end's name
---@field available boolean whether it can compile
---@field reason? string what is missing, be it the compiler or a GPU, and what to install

---The result of `gpu.doctor`.
---@class gpulua.DoctorReport
---@field ok boolean no enforced rule is broken, and every device could be checked
---@field broken integer how many enforced rules are broken
---@field wrong integer how many random expressions break an enforced rule
---@field backends gpulua.BackendCheck[] empty when `devices` were given
---@field devices gpulua.DeviceCheck[] the findings for each device or target

---How the deep check runs.
---@class gpulua.DeepSettings
---@field count? integer how many expressions to check on each device; by default 5,000
---@field seconds? integer stop early after about this long on each device; the check's `count` says how far it came
---@field seed? integer which expressions; by default 1
---@field shrink? integer how many failures to shrink into findings; by default 10, or 0 in a control
---@field jobs? integer how many processes check them; by default one for each core
---@field alone? boolean build each expression in a program of its own, where no other can call for a repair; much slower
---@field control? boolean waive every rule and add the vendor's fast options; `ok` then needs a difference

---What `gpu.doctor` takes.
---@class gpulua.DoctorSettings
---@field devices? string[] ids to check instead, such as `"hip:gfx1100"`
---@field deep? boolean|gpulua.DeepSettings also check random expressions against exact arithmetic

---Builds probe kernels for every device, and for a target of each compiler that has no device. It
---runs them where it can, and otherwise reads their code.
---@param options? gpulua.DoctorSettings which devices to check, and how deeply
---@return gpulua.DoctorReport # what `gpulua doctor --json` prints
function gpu.doctor(options) end
