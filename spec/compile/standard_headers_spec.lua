local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local REPRODUCIBLE = gpu.policy { reproducible = true }
local OF_C =
  { "assert", "float", "limits", "math", "stddef", "stdint", "stdio", "stdlib", "string" }
local FIXTURE = support.root .. "/spec/fixtures/standard_headers.cu"

local function including(format)
  local lines = {}
  for index, name in ipairs(OF_C) do
    lines[index] = ("#include <%s>\n"):format(format:format(name))
  end
  return table.concat(lines)
end

for _, compiler in ipairs { compilers.cuda, compilers.hip } do
  local function program_of(before, body)
    return compiler.context():program(("%s\n%s {\n%s;\n}"):format(before, compiler.kernel, body))
  end

  describe("the standard headers " .. compiler.tag, function()
    it("give C's names, and no warning", function()
      local body = [[
        static_assert(sizeof(uint8_t) == 1 && INT32_MAX == INT_MAX && FLT_MANT_DIG == 24, "");
        assert(x != NULL);
        x[0] = pow(x[0], 2.0) + sqrt(2) * M_PI + strlen((char *)x) + sizeof(ptrdiff_t);
        printf("%d", abs(memcmp(x, x + 1, 4)))]]
      local build = program_of("#define M_PI 3\n" .. including "%s.h", body):build()
      assert.are.same({ "", true }, { build.log:match("%S.*") or "", build.conformant })
    end)

    it("give the values and types that C++ asks for #slow", function()
      local build = compiler.context():program({ file = FIXTURE }):build { options = "-std=c++17" }
      -- The assembler of CUDA 12.4 warns of any assert.
      local log = build.log:gsub("ptxas warning[^\n]*", "")
      assert.are.same({ "", true }, { log:match("%S.*") or "", build.conformant })
    end)

    it("mean the correctly rounded functions under reproducible #slow", function()
      local function code(before, body, policy)
        local build = program_of(before, body):build { policy = policy }
        local arithmetic = {}
        for instruction in build:disassemble():gmatch("\n%s*([%w_.]*f[36][24])") do
          arithmetic[#arithmetic + 1] = instruction
        end
        return table.concat(arithmetic, " "), build.reproducible
      end
      local standard = "x[0] = std::exp(x[0])"
      local expected = code("", "x[0] = exp(x[0])", REPRODUCIBLE)
      assert.matches("f64", expected)
      assert.are.same({ expected, true }, { code("#include <cmath>", standard, REPRODUCIBLE) })
      assert.are_not.equal(expected, (code("#include <cmath>", standard)))
    end)

    it("give way to the user's own, also one that appears later", function()
      local directory = support.directory()
      local source = "#include <cstdint>\n%s { *x = sizeof(std::uint8_t); }"
      local program = compiler.context():program {
        source = source:format(compiler.kernel),
        include_dirs = { directory },
      }
      -- The cache treats both alike, and hiprtc is slow.
      if compiler == compilers.cuda then
        assert.are.same({ "miss", "memory" }, { program:build().cache, program:build().cache })
      end
      support.write(directory .. "/cstdint", "#error mine")
      support.raises("compile", function()
        program:build()
      end, "mine")
    end)
  end)
end

describe("the standard headers", function()
  it("are not seen by a program that builds without them, as it always has #cuda", function()
    local source = "#if __has_include(<cmath>)\n#error found\n#endif\n%s {}\n"
    source = source:format(compilers.cuda.kernel)
    assert.is_true(compilers.cuda.context():program(source):build().conformant)
    support.raises("compile", function()
      compilers.cuda.context():program(source .. "#include <cmath>"):build()
    end, "found")
  end)

  it("do not hide a violation that comes after them #cuda", function()
    local pragma = "#pragma STDC FP_CONTRACT ON\n"
    local failure = support.raises("fp_policy", function()
      compilers.cuda.context():program(pragma .. "#include <cmath>\n" .. pragma):build()
    end)
    assert.are.same({ 1, 3 }, { failure.line, failure.others[1].line })
  end)

  it("go with libcu++'s own #cuda #slow", function()
    local theirs = "#include <cuda/std/cstdint>\n#include <cuda/std/cmath>\n"
    local source = including "c%s" .. theirs .. compilers.cuda.kernel .. "{ *x = INFINITY; }"
    assert.is_nil(compilers.cuda.context():program(source):build().log:find("%S"))
  end)

  it("compute on the GPU #gpu", function()
    local device = support.gpu("cuda") or support.gpu("hip")
    if not device then
      return pending("needs a GPU")
    end
    local context <close> = gpu.context(device)
    for _, policy in ipairs { gpu.policy(), REPRODUCIBLE } do
      local program = context:program { file = FIXTURE }
      local build = program:build { options = "-std=c++17", policy = policy }
      local failed = context:buffer("i32", { -1 })
      build:kernel("check"):launch({ global = 1 }, failed, 1)
      assert.are.equal(0, failed:read()[1], "the line of the check that failed")
    end
  end)
end)

for _, compiler in ipairs(compilers.all) do
  describe("<gpulua.h> " .. compiler.tag, function()
    local function build(before, body)
      local source = "#include <gpulua.h>\n%s\n%s {\n%s;\n}"
      return compiler.context():program(source:format(before, compiler.kernel, body)):build()
    end

    it("has the usual constants in an operator", function()
      local sum = "a < INFINITY && a != NAN && a < FLT_MAX && a < INT_MAX ? a * M_PI : M_PI_F"
      local builder = compiler.context():builder():set_source(compiler.kernel .. " { *x = f(*x); }")
      builder:add_op("f", gpu.op.unary("f32", sum)):acquire()
      assert.are.equal("k", builder:get_build():symbols()[1].name)
    end)

    if compiler == compilers.cuda then
      it("leaves a program's own constants alone", function()
        local own = "#ifndef M_PI\n#define M_PI 3.0f\n#endif\nconstexpr int INT_MAX = 7;"
        local checks = [[static_assert(M_PI == 3 && INT_MAX == 7 && INFINITY > FLT_MAX, "")]]
        assert.is_nil(build(own, checks).log:find("%S"))
        support.raises("compile", function()
          compiler.context():program(compiler.kernel .. " { *x = FLT_MAX; }"):build()
        end, "FLT_MAX")
      end)
    end
  end)
end
