-- That the pragmas which the screen refuses do change results, and that an override undoes them.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local pragmas = require "spec.support.pragmas"
local support = require "spec.support"

local override = gpu.policy { on_conflict = "override" }
local waive_all = gpu.policy { waive = "all", reason = "the control of a spec" }

-- One kernel with a block for each text, whose statement computes x[N] from inputs of its own. It
-- starts from contraction off, so that under a waiver only the pragma can turn it on.
local function blocks(compiler, texts, statement)
  local source = pragmas.macros .. "#pragma STDC FP_CONTRACT OFF\n" .. compiler.kernel .. " {\n"
  local lines = {}
  for i, text in ipairs(texts) do
    source = source .. "{\n"
    lines[i] = pragmas.next_line(source)
    source = source .. text .. "\n" .. statement .. " }\nx += 3;\n"
  end
  return compiler.context():program { source = source .. "}\n", name = "k.src" }, lines
end

local function results(build, count, inputs)
  local all = {}
  for i = 1, 3 * count do
    all[i] = inputs[(i - 1) % 3 + 1]
  end
  local buffer = compilers.opencl.context():buffer("f32", gpu.from_bits("f32", all))
  build:kernel("k"):launch({ global = 1 }, buffer)
  local array, bits = buffer:read(), {}
  for i = 1, count do
    bits[i] = array:bits(3 * i - 2)
  end
  return bits
end

local function check(texts, statement, inputs, strict, relaxed)
  local program, lines = blocks(compilers.opencl, texts, statement)
  local build = program:build { policy = override }
  assert.are.same(lines, pragmas.overridden_lines(build, "k.src"))
  local control = results(program:build { policy = waive_all }, #texts, inputs)
  for i, bits in ipairs(results(build, #texts, inputs)) do
    assert.are.equal(strict, bits, texts[i])
    assert.are.equal(relaxed, control[i], texts[i])
  end
end

local multiply_add = "x[0] = x[0] * x[1] + x[2];"
local cancelling = { 0x3f800800, 0x3f800800, 0xbf801000 }

describe("an overridden pragma", function()
  it("does not contract, in any form #opencl", function()
    check(pragmas.all_forms "OPENCL FP_CONTRACT ON", multiply_add, cancelling, 0, 0x33800000)
  end)

  it("does not contract, in any of Clang's words #opencl #pocl", function()
    check({
      "#pragma STDC FP_CONTRACT ON",
      "#pragma clang fp contract(on)",
      "#pragma clang fp contract(fast)",
      "#pragma float_control(precise, on)",
      "#pragma float_control(precise, off)",
    }, multiply_add, cancelling, 0, 0x33800000)
  end)

  it("does not reassociate #opencl #pocl", function()
    check({
      "#pragma clang fp reassociate(on)",
      "DO(clang fp contract(off) reassociate(on))",
    }, "x[0] = x[0] / 41 * 41;", { 0x3f800000, 0, 0 }, 0x3f7fffff, 0x3f800000)
  end)

  it("does not reorder the sum in a loop #opencl #pocl", function()
    local context = compilers.opencl.context()
    local program = context:program [[
      kernel void k(global float *x, int n) {
        float sum = 0;
        #pragma clang loop vectorize(enable)
        for (int i = 0; i < n; i++) sum += x[i];
        x[0] = sum;
      }]]
    local function sum(policy)
      local terms = { 2.0 ^ 24 }
      for i = 2, 1024 do
        terms[i] = 1
      end
      local buffer = context:buffer("f32", terms)
      program:build({ policy = policy }):kernel("k"):launch({ global = 1 }, buffer, #terms)
      return buffer:read()[1]
    end
    assert.are.equal(2.0 ^ 24, sum(override))
    assert.is_true(sum(support.waive "reassociation") > 2.0 ^ 24)
  end)

  it("is unverified where a macro gives a loop its option #pocl", function()
    local function reassociation(text)
      local source = pragmas.macros
        .. "#define LOOP(x) DO(clang loop x)\n#define STRING(x) _Pragma(x)\n"
        .. "#define interleave(x) x\n"
        .. ("void f(global float *x, int n) { %s while (n--) *x += interleave(n); }"):format(text)
      return compilers.opencl.context():program(source):build().fp.reassociation
    end
    assert.are.equal("unverified", reassociation "LOOP(vectorize(enable))")
    assert.are.equal("unverified", reassociation 'STRING("clang loop vectorize_width(4)")')
    assert.are.equal("enforced", reassociation "LOOP(vectorize(disable))")
  end)

  it("leaves no fused instruction, in any form #hip", function()
    local texts = pragmas.all_forms "clang fp contract(fast)"
    table.insert(texts, "#pragma clang fp contract(on)")
    table.insert(texts, "#pragma STDC FP_CONTRACT ON")
    local program, lines = blocks(compilers.hip, texts, multiply_add .. " __syncthreads();")
    local function count_fused(build)
      return select(2, build:disassemble():gsub("v_fmac?_f32", ""))
    end
    local build = program:build { policy = override }
    assert.are.same(lines, pragmas.overridden_lines(build, "k.src"))
    assert.are.equal(0, count_fused(build))
    assert.are.equal(#texts, count_fused(program:build { policy = waive_all }))
  end)
end)
