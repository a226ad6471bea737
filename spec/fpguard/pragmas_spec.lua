local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local pragmas = require "spec.support.pragmas"
local support = require "spec.support"

local override = gpu.policy { on_conflict = "override" }

local function builder(compiler)
  return function(source, settings)
    return compiler.context():program({ source = source, name = "k.src" }):build(settings or {})
  end
end

-- A kernel with `text` on line 4, at the start of its body.
local function kernel_with(compiler, text)
  return pragmas.macros .. compiler.kernel .. " {\n" .. text .. "\n x[0] = x[1] * x[2] + x[3]; }\n"
end

for _, compiler in ipairs(compilers.all) do
  describe("the pragma screen " .. compiler.tag, function()
    local build = builder(compiler)

    local function refused(source, line, rule, settings)
      local err = support.raises("fp_policy", function()
        build(source, settings)
      end, "k.src:" .. line .. ": ", rule, "waive")
      assert.are.same({ "k.src", line }, { err.file, err.line })
      return err
    end

    for _, form in ipairs(pragmas.forms) do
      it("refuses " .. form[1], function()
        local source = kernel_with(compiler, form[2]:format "STDC FP_CONTRACT ON")
        local err = refused(source, 4, "contraction")
        assert.are.equal("contraction", err.rule)
        assert.matches("#pragma STDC FP_CONTRACT ON", err.message, 1, true)
      end)
    end

    it("refuses one in a header that a computed include reaches", function()
      local directory = support.directory {
        ["k.src"] = "#include HEADER\n",
        ["a.h"] = '#include "sub/b.h"\n',
        ["sub/b.h"] = "\239\187\191// é\r\n\r\n#pragma clang fp contract(fast)\r\n",
      }
      local err = support.raises("fp_policy", function()
        local settings = { file = directory .. "/k.src", defines = { HEADER = '"a.h"' } }
        compiler.context():program(settings):build()
      end, "contract(fast)")
      assert.are.same({ directory .. "/sub/b.h", 3 }, { err.file, err.line })
    end)

    it("accepts those that are dead, quoted or strict, and names that look like them", function()
      local result = build(pragmas.macros .. [[
// #pragma STDC FP_CONTRACT ON
/* _Pragma("STDC FP_CONTRACT ON")
#pragma STDC FP_CONTRACT ON */
// continued \
#pragma STDC FP_CONTRACT ON
#if 0
it's prose
#pragma STDC FP_CONTRACT ON
DO(STDC FP_CONTRACT ON)
#endif
#define UNUSED _Pragma("clang fp contract(fast)")
#pragma STDC FP_CONTRACT OFF
DO(STDC FP_CONTRACT OFF)
_Pragma("clang fp contract(off)")
typedef char unchanged[sizeof("/* #pragma STDC FP_CONTRACT ON") == 31 ? 1 : -1];
]] .. compiler.kernel .. [[ {
  _Pragma("clang loop vectorize(disable)")
  for (int i = 0; i < 4; i++) x[i] += 1;
  float contract = x[1], reciprocal = 1 / contract;
  x[0] = reciprocal]] .. (" + contract"):rep(25) .. "; }\n")
      assert.are.equal("enforced", result.fp.contraction)
      assert.are.equal("enforced", result.fp.reassociation)
      assert.is_nil(result.log:find "poison")
    end)

    it("keeps line numbers after what it rewrites", function()
      local text = table.concat(pragmas.all_forms "STDC FP_CONTRACT ON", "\n")
      local source = pragmas.macros .. text .. "\n"
      local err = support.raises("compile", function()
        build(source .. "mistake here;\n", { policy = override })
      end)
      assert.are.equal(pragmas.next_line(source), err.line)
    end)

    if compiler ~= compilers.cuda then
      it("refuses a pragma that macros assemble from pieces, even under override #long", function()
        local source = kernel_with(compiler, "GLUE(FP_, CONTRACT)")
        local defines = { ["GLUE(a, b)"] = "EXPAND(STDC a##b ON)" }
        refused(source, 4, "contraction", { defines = defines })
        refused(source, 4, "contraction", { defines = defines, policy = override })
      end)

      it("finds such a pragma behind many harmless uses of its words", function()
        local text = ("{ int contract = 1; (void)contract; } "):rep(15)
          .. "{ EXPAND(clang fp WORD(fast)) }"
        refused(kernel_with(compiler, text), 4, "contraction", { defines = { WORD = "contract" } })
      end)
    end
  end)
end

describe("the pragma screen", function()
  local build = builder(compilers.opencl)

  for words, rule in pairs {
    ["OPENCL FP_CONTRACT ON"] = "contraction",
    ["OPENCL FP_CONTRACT DEFAULT"] = "contraction",
    ["OPENCL FP_CONTRACT off"] = "contraction",
    ["clang fp contract(on)"] = "contraction",
    ["clang fp reassociate(on)"] = "reassociation",
    ["clang fp reciprocal(on)"] = "reassociation",
    ["clang fp contract(off) reassociate(on)"] = "reassociation",
    ["clang fp eval_method(double)"] = "precision",
    ["clang fp MACRO"] = "reassociation",
    ["clang loop unroll(disable) vectorize_width(2 * 2)"] = "reassociation",
    ["float_control(precise, off)"] = "reassociation",
    ["float_control(precise, on, push)"] = "contraction",
    ["STDC CX_LIMITED_RANGE ON"] = "finite_math",
  } do
    it(("refuses %s under %s"):format(words, rule), function()
      local err = support.raises("fp_policy", function()
        build("#pragma " .. words)
      end, "k.src:1: #pragma " .. words)
      assert.are.equal(rule, err.rule)
    end)
  end

  it("reads trigraphs and lone carriage returns", function()
    local err = support.raises("fp_policy", function()
      build "// a\r??=pragma OPENCL FP_??/\nCONTRACT ON\n"
    end)
    assert.are.equal(2, err.line)
  end)

  it("refuses a pragma in a define or in the header map", function()
    local relax = '_Pragma("OPENCL FP_CONTRACT ON")'
    support.raises("fp_policy", function()
      build("RELAX", { defines = { RELAX = relax } })
    end, "contraction")
    support.raises("fp_policy", function()
      build("RELAX", { options = { "-DRELAX=" .. relax } })
    end, "contraction")
    support.raises("fp_policy", function()
      build('#include "a.h"', { headers = { ["a.h"] = "\n" .. relax } })
    end, "a.h:2: ")
  end)

  it("goes on enforcing the rules that are not waived", function()
    local err = support.raises("fp_policy", function()
      build("#pragma clang fp contract(fast) reassociate(on)", {
        policy = support.waive "contraction",
      })
    end)
    assert.are.equal("reassociation", err.rule)
  end)

  it("makes an override a violation where warnings are errors", function()
    support.raises("fp_policy", function()
      build("#pragma OPENCL FP_CONTRACT ON", {
        policy = gpu.policy { on_conflict = "override", warnings = "error" },
      })
    end, "k.src:1: ", "warnings")
  end)

  it("refuses darktable's common.h, and builds it under override #tools", function()
    local kernels = require("spec.support.darktable").directory()
    local program = compilers.opencl.context():program { file = kernels .. "/sharpen.cl" }
    local header = support.read(kernels .. "/common.h")
    local line = pragmas.next_line(header:match "^(.-)#pragma OPENCL FP_CONTRACT ON")
    local err = support.raises("fp_policy", function()
      program:build()
    end, "FP_CONTRACT ON")
    assert.are.same({ kernels .. "/common.h", line }, { err.file, err.line })
    assert.are.same(
      { line },
      pragmas.overridden_lines(program:build { policy = override }, err.file)
    )
  end)
end)

describe("the pragma screen in C++ #cuda", function()
  it("leaves raw strings alone, and sees what follows one", function()
    local err = support.raises("fp_policy", function()
      builder(compilers.cuda) [[
static_assert(sizeof(R"x(
#pragma STDC FP_CONTRACT ON )" /*)x") == 35 + 1'000 - 1000);
#pragma STDC FP_CONTRACT ON
]]
    end)
    assert.are.equal(3, err.line)
  end)
end)
