-- Telling, with no compiler, whether a stored binary may have a fault that is repaired today.
-- A build that waives the rules stands for one that was made before the repair.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local repairs =
  assert(package.loadlib(support.build_dir .. "/fixtures/repairs.so", "luaopen_repairs"))()
local UNREPAIRED = support.waive("contraction", "div_sqrt", "precision", "denormals")

describe("a stored AMD binary #hip", function()
  local function suspects(arch, statement)
    local source = "__global__ void k(_Float16 *h, float *x) { h += threadIdx.x; %s; }"
    local program = gpu.context("hip:" .. arch):program(source:format(statement))
    local binary = program:build({ policy = UNREPAIRED }):binary()
    return table.concat(repairs.suspects(binary, "hiprtc"), " "), binary
  end

  it("is suspect for each form of each faulty instruction", function()
    local forms = {
      { "v_fma_mixlo_f16 v0, v1, v2, v3", "contraction" },
      { "v_fma_mixhi_f16 v0, -v1, v2, 0", "contraction" },
      { "v_div_fixup_f16 v0, v1, v2, v3", "div_sqrt" },
      { "v_rcp_f16_e32 v0, v1", "div_sqrt" },
      { "v_rcp_f16_e64 v0, -v1", "div_sqrt" },
      { "v_sqrt_f16_e32 v0, v1", "div_sqrt" },
      { "v_sqrt_f16_e64 v0, |v1|", "div_sqrt" },
    }
    -- One compile assembles them all, between marks. Each is then left alone in its turn.
    local lines = {}
    for index, form in ipairs(forms) do
      lines[index] = ([[asm(".ascii \"<<<<\"\n%s\n.ascii \">>>>\"")]]):format(form[1])
    end
    local all = { "gfx90a", "gfx1030", "gfx1100", "gfx1200" }
    for _, arch in ipairs(compilers.is_at_least("hip", 6, 3) and all or { all[1], all[2] }) do
      local _, binary = suspects(arch, table.concat(lines, "; "))
      for kept, form in ipairs(forms) do
        local index = 0
        local alone = binary:gsub("<<<<.->>>>", function(code)
          index = index + 1
          return index == kept and code or ("\0"):rep(#code)
        end)
        assert.are.same({ form[2] }, repairs.suspects(alone, "hiprtc"), arch .. " " .. form[1])
      end
    end
  end)

  it("is suspect if it computes in bf16, and not for ordinary arithmetic", function()
    for _, arch in ipairs { "gfx90a", compilers.has_llvm_17() and "gfx1100" or "gfx1030" } do
      assert.are.equal("", (suspects(arch, "h[0] = h[1] * h[2]; x[0] = sqrtf(x[1]) / x[2]")))
      if compilers.is_at_least("hip", 6, 2) then
        assert.are.equal("precision", (suspects(arch, "__bf16 a = *x; *x = a * a + a")))
        assert.are.equal("precision", (suspects(arch, "__bf16 a = *(__bf16 *)h; *x = a * a > a")))
      end
    end
  end)

  it("is suspect if it cannot be read", function()
    local _, binary = suspects("gfx90a", "")
    for _, bytes in ipairs { "", binary:sub(1, 2000), (binary:gsub("%-%-gfx90a", "--gfx700")) } do
      assert.matches("^contraction div_sqrt", table.concat(repairs.suspects(bytes, "hiprtc"), " "))
    end
  end)
end)

describe("a stored binary of a CPU runtime #opencl", function()
  it("is suspect only if it has a 16-bit type that was at fault", function()
    local ctx = gpu.context(support.opencl)
    local kind = ctx.device.toolchain:match("^PoCL") or ctx.device.toolchain:match("^Intel")
    local function suspects(type, llvm)
      local source = ("kernel void k(global float *x) { %s a = *x; *x = a * a + a; }"):format(type)
      local program = ctx:program(source)
      local ok, build = pcall(program.build, program, { policy = UNREPAIRED })
      return ok and table.concat(repairs.suspects(build:binary(), kind or "other", llvm), " ")
    end
    local rule = ({ PoCL = "precision", Intel = "denormals precision" })[kind] or ""
    assert.are.equal("", suspects("float", 19))
    local loads =
      ctx:program "kernel void k(global float4 *x) { *x = vload_half4(0, (global half *)x); }"
    assert.are.same({}, repairs.suspects(loads:build():binary(), kind or "other", 19))
    assert.are.equal("", suspects("_Float16", 15) or "")
    assert.are.equal(kind == "PoCL" and rule or "", suspects("_Float16", 19) or "")
    assert.are.equal(rule, suspects("__bf16", 19) or rule)
    assert.are.equal(rule, table.concat(repairs.suspects("BC\xc0\xde", kind or "other", 19), " "))
  end)

  it("is suspect if its source names one, since constants leave no trace", function()
    assert.are.same({ "precision" }, repairs.suspects_in_source("(_Float16)1.1f", "PoCL", 19))
    assert.are.same({ "precision" }, repairs.suspects_in_source("1.1f16", "PoCL", 19))
    assert.are.same({}, repairs.suspects_in_source("(_Float16)1.1f", "PoCL", 15))
    assert.are.same({ "precision" }, repairs.suspects_in_source("__builtin_fmaf16", "PoCL", 15))
    assert.are.same({}, repairs.suspects_in_source("(_Float16)1.1f", "hiprtc"))
    assert.are.same({ "precision" }, repairs.suspects_in_source("(__bf16)1.1f", "hiprtc"))
  end)
end)
