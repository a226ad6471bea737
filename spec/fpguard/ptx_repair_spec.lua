local gpu = require "gpulua"
local support = require "spec.support"

local repairs =
  assert(package.loadlib(support.build_dir .. "/fixtures/repairs.so", "luaopen_repairs"))()
local PTX = support.read(support.root .. "/spec/fixtures/contraction.ptx")

-- The instructions that are not loads, stores or comparisons, each with single spaces.
local function arithmetic(ptx)
  local found = {}
  for name, rest in ptx:gmatch("%f[%w.](%a+)(%.[^;\n]*);") do
    if name == "add" or name == "sub" or name == "mul" or name == "fma" then
      found[#found + 1] = name .. rest:gsub("%s+", " ")
    end
  end
  return found
end

describe("the repair of PTX", function()
  it("rounds every sum and product, and splits an fma that was a division", function()
    local repaired, unverified, warnings = repairs.ptx(PTX)
    assert.are.same({
      "mul.wide.s32 %rd2, %r1, 4",
      "add.s64 %rd3, %rd1, %rd2",
      "mul.rn.f32 %f3, %f1, %f2",
      "add.rz.f32 %f4, %f3, %f2",
      "sub.rn.ftz.f32 %f5, %f4, %f1",
      "mul.rn.f32 %unfused, %f5, 0f3E800000",
      "add.rn.f32 %f6, %unfused, %f2",
      "fma.rn.f32 %f7, %f6, %f1, %f2",
      "fma.rn.f32 %f8, %f7, 0f3FB8AA3B, %f2",
      "mul.rn.f64 %unfused, 0d3FE0000000000000, %fd1",
      "add.rn.f64 %fd2, %unfused, %fd1",
      "add.rn.f64 %fd2, %fd2, %fd1",
      "mul.rn.f16 %rs2,%rs1,%rs1",
      "add.rn.f16 %rs3,%rs2,%rs1",
    }, arithmetic(repaired))
    assert.are.same({ {}, {} }, { unverified, warnings })
    assert.are.equal(repaired, (repairs.ptx(repaired)))
  end)

  it("leaves the code free to fuse when contraction is waived", function()
    assert.are.same({ PTX, {}, {} }, { repairs.ptx(PTX, "contraction") })
    assert.are.equal("mul.f32 %f3, %f1, %f2", arithmetic(PTX)[3])
  end)

  it("keeps the driver's terminator", function()
    assert.are.equal(repairs.ptx(PTX) .. "\0", (repairs.ptx(PTX .. "\0")))
  end)

  -- Each case takes the place of the first product.
  for what, case in pairs {
    ["under a predicate"] = { "@ ! %p1 mul.f32 %f3,%f1,%f2;", "@ ! %p1 mul.rn.f32 %f3,%f1,%f2;" },
    ["after a label"] = { "L1:mul.f32 %f3,%f1,%f2;", "L1:mul.rn.f32 %f3,%f1,%f2;" },
    ["of bf16"] = { "mul.bf16 %rs2,%rs1,%rs1;", "mul.rn.bf16 %rs2,%rs1,%rs1;" },
    ["of pairs"] = { "mul.bf16x2 %r2,%r1,%r1;", "mul.rn.bf16x2 %r2,%r1,%r1;" },
    ["with blanks in its name"] = { "mul\n.ftz .f32 %f3,%f1,%f2;", "mul.rn.ftz.f32 %f3,%f1,%f2;" },
    ["among comments and strings"] = {
      '/* mul.f32 */mul.f32/* ; */%f3,%f1,%f2; .pragma "mul.f32"; // mul.f32',
      '/* mul.f32 */mul.rn.f32/* ; */%f3,%f1,%f2; .pragma "mul.f32"; // mul.f32',
    },
    ["fused under a predicate, over two lines"] = {
      "neg.f32 %f3,%f1; @!%p1 fma.rn.f32 %f3,%f1, // x\n0f3E800000,%f3; ret;",
      "neg.f32 %f3,%f1; { .reg .f32 %unfused; mul.rn.f32 %unfused, %f1, 0f3E800000; "
        .. "@!%p1 add.rn.f32 %f3, %unfused, %f3; } ret;",
    },
    ["that assembly fuses on purpose"] = {
      "// begin inline asm\nfma.rn.f32 %f3,%f1,0f3E800000,%f2;\n// end inline asm",
      "mov.f32 %right, 0f3E800000; fma.rn.f32 %f3, %left, %right, %f2;",
    },
  } do
    it("reads a product " .. what, function()
      local repaired, unverified = repairs.ptx((PTX:gsub("mul%.f32[^;]*;", function()
        return case[1]
      end)))
      assert.matches(case[2], (repaired:gsub("%s+", " ")), 1, true)
      assert.are.same({}, unverified)
    end)
  end

  it("leaves precision unverified if a half is lost in a call", function()
    local lost = PTX:gsub("ld%.global%.b16[^;]*;", "ld.param.b16 %%h1, [retval0+0];")
    local _, unverified, warnings = repairs.ptx(lost .. ".func f() { ret; }")
    assert.are.same({ "precision" }, unverified)
    assert.matches("always_inline", warnings[1])
  end)

  for what, ptx in pairs {
    ["an fma that it cannot split"] = PTX:gsub("%%fd1, %%fd1;", "%%fd1, (%%fd1);"),
    ["text that it cannot read"] = PTX:gsub("%.version", ".edition"),
  } do
    it("leaves contraction unverified after " .. what, function()
      local _, unverified, warnings = repairs.ptx(ptx)
      assert.are.same({ "contraction" }, unverified)
      assert.matches("could not repair", warnings[1])
    end)
  end
end)

-- A module of these statements, laid out as the driver does, and the same after the repair.
local function before_and_after(declarations, ...)
  local ptx = "//\n.version 8.0\n.target sm_90\n" .. declarations
  for index, body in ipairs { ... } do
    ptx = ptx .. (".entry k%d()\n{\n%s}\n"):format(index, body:gsub(" *([^;]+;)", "\t%1\n"))
  end
  local repaired, unverified = repairs.ptx(ptx)
  assert.are.same({}, unverified)
  return ptx, repaired
end

describe("arithmetic on constants in PTX", function()
  local START = "mov.f32 %f1, 0fC0400000; mov.f32 %f2, 0fBF8CCCCD;"
  local SUM = "mul.rn.f32 %f3, %f2, %f1; add.f32 %f4, %f3, 0fBF8CCCCD;"

  it("is done with a rounding for each step, as the host does it", function()
    math.randomseed(1)
    for _ = 1, 100 do
      local c = gpu.array("f32", { math.random() + 0.5 })
      local sum = gpu.array("f32", { gpu.array("f32", { c[1] * -3 })[1] + c[1] })
      local body = (START .. SUM):gsub("BF8CCCCD", ("%08X"):format(c:view("u32")[1]))
      local _, repaired = before_and_after("", body)
      assert.matches(("mov.f32 \t%%f4, 0f%08X;"):format(sum:view("u32")[1]), repaired, 1, true)
    end
  end)

  for what, bodies in pairs {
    ["that a loop changes"] = { START .. SUM .. "mov.f32 %f2, %f4;" },
    ["that a vector load also writes"] = { START .. SUM .. "ld.global.v2.f32 {%f9, %f2}, [%rd1];" },
    ["that is set under a predicate"] = { "@%p1 " .. START .. SUM },
    ["that is a constant only in another function"] = { START, SUM },
  } do
    it("leaves alone a register " .. what, function()
      local _, repaired = before_and_after("", table.unpack(bodies))
      assert.matches("mul.rn.f32 %f3, %f2, %f1;", repaired, 1, true)
    end)
  end
end)

describe("a table of the math library in PTX", function()
  local TABLES = ".const .align 16 .b8 gpulua_exp_table[16] = {1};\n.const .align 8 .b8 own[8];\n"
  local LOADS = "mov.u64 %rd1, gpulua_exp_table; add.s64 %rd3, %rd1, %rd2;"
    .. "ld.const.v2.f64 {%fd1, %fd2}, [%rd3]; ld.const.f64 %fd3, [gpulua_exp_table+8];"
  local OWN = "mov.u64 %rd3, own; ld.const.f64 %fd4, [%rd3+8];"

  it("moves to global memory with its loads, and nothing else does", function()
    local _, repaired = before_and_after(TABLES, LOADS, OWN)
    local moved = LOADS:gsub("ld%.const", "ld.global.nc")
    assert.matches(TABLES:gsub("^%.const", ".global"), repaired, 1, true)
    assert.matches(moved:gsub(" *([^;]+;)", "\t%1\n"), repaired, 1, true)
    assert.matches("ld.const.f64 %fd4", repaired, 1, true)
  end)

  for what, more in pairs {
    ["is stored"] = "st.local.u64 [%rd9], %rd3;",
    ["shares a register with another"] = OWN,
    ["is one side of a choice"] = "selp.b64 %rd5, %rd3, %rd8, %p1;",
  } do
    it("stays if its address " .. what, function()
      assert.are.equal(before_and_after(TABLES, LOADS .. more))
    end)
  end
end)
