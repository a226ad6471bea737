-- How each back end writes each type. For a float there is a list, whose first entry that builds is
-- the one tested.

---@class gpulua.DeepSpelling
---@field name string
---@field preamble? string
---@field abs? string the name of that function, if there is one
---@field sqrt? string
---@field fma? string
---@field class? boolean it is a C++ class, which converts to other floats through `float`
---@field vectors? boolean it has OpenCL's vectors
---@field pair? gpulua.DeepSpelling a vector of two that has only arithmetic
---@field splat? string the function that makes such a pair from a `float`

---@param name string
---@param preamble? string
---@return gpulua.DeepSpelling
local function opencl(name, preamble)
  return {
    name = name,
    preamble = preamble,
    abs = "fabs",
    sqrt = "sqrt",
    fma = "fma",
    vectors = true,
  }
end

---@param name string
---@param header string
---@param splat string
---@return gpulua.DeepSpelling
local function cuda_class(name, header, splat)
  return {
    name = name,
    preamble = ("#include <%s>"):format(header),
    abs = "__habs",
    sqrt = "hsqrt",
    fma = "__hfma",
    class = true,
    pair = {
      name = name == "__half" and "__half2" or "__nv_bfloat162",
      abs = "__habs2",
      fma = "__hfma2",
      splat = splat,
    },
  }
end

local float = { name = "float", abs = "fabsf", sqrt = "sqrtf", fma = "fmaf" }
local double = { name = "double", abs = "fabs", sqrt = "sqrt", fma = "fma" }
local clang_f16 = {
  name = "_Float16",
  abs = "__builtin_fabsf16",
  sqrt = "__builtin_sqrtf16",
  fma = "__builtin_fmaf16",
}
local clang_bf16 = { name = "__bf16" }

---@type table<gpulua.Backend, table<string, gpulua.DeepSpelling[]>>
local spellings = {
  opencl = {
    f16 = { opencl("half", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"), clang_f16 },
    bf16 = { clang_bf16 },
    f32 = { opencl("float") },
    f64 = { opencl("double") },
  },
  hip = { f16 = { clang_f16 }, bf16 = { clang_bf16 }, f32 = { float }, f64 = { double } },
  cuda = {
    f16 = { cuda_class("__half", "cuda_fp16.h", "__float2half2_rn") },
    bf16 = { cuda_class("__nv_bfloat16", "cuda_bf16.h", "__float2bfloat162_rn") },
    f32 = { float },
    f64 = { double },
  },
}

for bits, name in pairs { [8] = "char", [16] = "short", [32] = "int", [64] = "long" } do
  spellings.opencl["i" .. bits] = { { name = name, vectors = true } }
  spellings.opencl["u" .. bits] = { { name = "u" .. name, vectors = true } }
  name = bits == 64 and "long long" or name
  for _, backend in ipairs { spellings.hip, spellings.cuda } do
    backend["i" .. bits] = { { name = bits == 8 and "signed char" or name } }
    backend["u" .. bits] = { { name = "unsigned " .. name } }
  end
end

return spellings
