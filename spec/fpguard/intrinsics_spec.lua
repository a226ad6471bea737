local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local refuse = gpu.policy { intrinsics = "refuse" }

local approximate = {
  [compilers.opencl] = { "native_sqrt(x[1])", "half_exp(x[1])", "mad(x[1], x[2], x[3])" },
  [compilers.hip] = { "__fdividef(x[1], x[2])", "__fsqrt_rn(x[1])" },
  [compilers.cuda] = { "__fdividef(x[1], x[2])", "__sinf(x[1])" },
}

for _, compiler in ipairs(compilers.all) do
  describe("an explicit approximation " .. compiler.tag, function()
    local calls = approximate[compiler]
    local first = calls[1]:match "[%w_]+"

    local function program(body, headers)
      local source = compiler.kernel .. " {\n" .. body .. "\n}\n"
      return compiler.context():program { source = source, name = "k.src", headers = headers }
    end

    it("builds, and the audit lists it with its line", function()
      local build = program(("x[0] = %s;\nx[1] = fma(x[2], x[3], x[4]);"):format(calls[1])):build()
      local listed = {}
      for i, use in ipairs(build:audit().intrinsics) do
        listed[i] = { use.name, use.file, use.line, use.approximate }
      end
      assert.are.same({ { first, "k.src", 2, true }, { "fma", "k.src", 3, false } }, listed)
      assert.are.equal("enforced", build.fp.approx_functions)
    end)

    for _, call in ipairs(calls) do
      local name = call:match "[%w_]+"
      it(("is refused as %s when the policy says so"):format(name), function()
        local err = support.raises("fp_policy", function()
          program('#include "a.h"', { ["a.h"] = "\nx[0] = " .. call .. ";" }):build {
            policy = refuse,
          }
        end, "a.h:2: " .. name .. " is ", "intrinsics")
        assert.are.same({ "a.h", 2 }, { err.file, err.line })
      end)
    end

    it("is not refused where it is dead, and neither is fma or a name of the user's", function()
      local source = ([[
        #if 0
        %s
        #endif
        #define UNUSED %s // %s
        #define SAME mad
        %s { float half_width = SAME[1]; mad[0] = fma(half_width, mad[2], mad[3]); }
      ]]):format(calls[1], calls[1], calls[1], (compiler.kernel:gsub("%*x", "*mad")))
      local build = compiler.context():program(source):build { policy = refuse }
      assert.are.equal("mad", build:symbols()[1].args[1].name or "mad")
    end)
  end)
end

describe("a policy that refuses approximations #opencl", function()
  local function build(body)
    local source = "#define NATIVE(f) native_##f\n" .. compilers.opencl.kernel .. "{" .. body .. "}"
    compilers.opencl.context():program({ source = source, name = "k.cl" }):build { policy = refuse }
  end

  it("finds a name that a macro pastes together", function()
    support.raises("fp_policy", function()
      build "x[0] = NATIVE(exp)(x[1]);"
    end, "k.cl:2: native_exp is ")
  end)

  it("leaves a mistake about the user's own name a plain mistake", function()
    local err = support.raises("compile", function()
      build "float mad; int mad;"
    end, "'mad'")
    assert.is_nil(err.log:find "gpulua")
  end)
end)
