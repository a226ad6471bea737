local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local refuse = gpu.policy { intrinsics = "refuse" }

local function program(compiler, body, header)
  local source = '#include "a.h"\n' .. compiler.kernel .. " {\n" .. body .. "\n}\n"
  local headers = { ["a.h"] = header or "" }
  return compiler.context():program { source = source, name = "k.src", headers = headers }
end

for compiler, case in pairs {
  [compilers.cuda] = {
    register = "f",
    relaxed = { "div.approx.ftz.f32 %0, %0, %1;", "add.rn.ftz.f32 %0, %0, %1;" },
    fused = "fma.rn.f32 %0, %0, %1, %1;",
    exact = "div.rn.f32 %0, %0, %1; // not div.approx.f32\\n",
  },
  [compilers.hip] = {
    register = "v",
    relaxed = { "v_rcp_f32 %0, %1", "v_mad_f32 %0, %0, %1, %1" },
    fused = "v_fma_f32 %0, %0, %1, %1",
    exact = "v_add_f32 %0, %0, %1 // not v_rcp_f32",
  },
} do
  describe("inline assembly " .. compiler.tag, function()
    local operands = (' : "+R"(x[0]) : "R"(x[1]));'):gsub("R", case.register)
    local function statement(text)
      return 'asm volatile("' .. text .. '"' .. operands
    end
    local first = case.relaxed[1]

    it("is the author's choice, which the audit lists and does not blame", function()
      for _, text in ipairs { case.fused, table.unpack(case.relaxed) } do
        local build = program(compiler, statement(text)):build()
        local audit = build:audit()
        assert.are.same({
          { name = text:match "%S+", file = "k.src", line = 3, approximate = text ~= case.fused },
        }, audit.intrinsics)
        assert.are.same({ true, {} }, { build.conformant, audit.violations })
      end
    end)

    it("is refused with its place when the policy says so, and no override helps", function()
      for index, text in ipairs(case.relaxed) do
        local policy = { intrinsics = "refuse", on_conflict = index == 1 and "override" or nil }
        local err = support.raises("fp_policy", function()
          program(compiler, "if (x) STEP", "\n#define STEP " .. statement(text)):build {
            policy = policy,
            options = { cuda = "--diag-suppress=20200", hip = "-w" },
          }
        end, "a.h:2: " .. text:match "%S+" .. " in inline assembly")
        assert.are.same({ "intrinsics", "a.h", 2 }, { err.rule, err.file, err.line })
      end
    end)

    it("is read across literals, in a raw string and in an option", function()
      for _, text in ipairs {
        ('"%s" /* gap */ "%s"'):format(first:sub(1, 5), first:sub(6)),
        ('R"(\n%s\n)"'):format(first),
      } do
        support.raises("fp_policy", function()
          program(compiler, "asm(" .. text .. operands):build { policy = refuse }
        end, "k.src:3: " .. first:match "%S+")
      end
      support.raises("fp_policy", function()
        program(compiler, "STEP"):build {
          policy = refuse,
          options = { "-D", "STEP=" .. statement(first) },
        }
      end, "<options>:1: " .. first:match "%S+")
    end)

    it("is not refused where it is dead, exact or only fused", function()
      local header = "#ifdef __clang__\n#define asm __asm__\n#endif\n#define UNUSED "
        .. statement(first)
      local body = table.concat({
        "#if 0",
        statement(first),
        "#endif",
        statement(case.exact),
        statement(case.fused),
      }, "\n")
      assert.is_true(program(compiler, body, header):build({ policy = refuse }).conformant)
    end)

    it("is refused, or left to the audit, where a macro hides its text", function()
      local hidden = program(compiler, "asm(TEXT" .. operands, '#define TEXT "' .. first .. '"')
      support.raises("fp_policy", function()
        hidden:build { policy = refuse }
      end, "k.src:3: gpulua cannot read this inline assembly")
      local build = hidden:build()
      assert.are.same({ "asm", "unverified" }, {
        build:audit().intrinsics[1].name,
        build.fp.div_sqrt,
      })
    end)
  end)
end

describe("inline assembly for NVIDIA #cuda", function()
  it("is refused where it may be fused", function()
    support.raises("fp_policy", function()
      program(compilers.cuda, 'asm("mul.f32 %0, %0, %0;" : "+f"(*x));'):build { policy = refuse }
    end, "k.src:3: mul.f32 in inline assembly")
  end)

  it("is spared in CUDA's own headers", function()
    local body = "*x = hsqrt(__float2half(*x));"
    local build = program(compilers.cuda, body, "#include <cuda_fp16.h>"):build { policy = refuse }
    assert.matches("sqrt.approx", build:disassemble(), 1, true)
    assert.are.same({ true, {} }, { build.conformant, build:audit().intrinsics })
  end)
end)

describe("inline assembly for x86 #pocl", function()
  local step = 'float v = x[0]; __asm__("rcpss %0, %0" : "+x"(v)); x[0] = v;'

  it("cannot be read, and does change a result", function()
    local build = program(compilers.opencl, step):build()
    assert.are.equal("unverified", build.fp.div_sqrt)
    assert.matches("k.src:3: gpulua cannot read this inline assembly", build.warnings[1], 1, true)
    local x = compilers.opencl.context():buffer("f32", { 3 })
    build:kernel("k"):launch({ global = 1 }, x)
    assert.are_not.equal(gpu.array("f32", { 1 / 3 })[1], x:read()[1])
    support.raises("fp_policy", function()
      program(compilers.opencl, step):build { policy = refuse }
    end, "k.src:3: gpulua cannot read")
  end)

  it("does no harm where it is dead or empty", function()
    local body = "#if 0\n" .. step .. '\n#endif\n__asm__ volatile("" ::: "memory");'
    assert.is_true(program(compilers.opencl, body):build({ policy = refuse }).conformant)
  end)
end)
