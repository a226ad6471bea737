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

  for what, ptx in pairs {
    ["a type that it does not know"] = PTX:gsub("mul%.f16", "mul.bf16"),
    ["an fma that it cannot split"] = PTX:gsub("fma%.rn%.f64", "@%%p1 %0"),
    ["text that it cannot read"] = PTX:gsub("%.version", ".edition"),
  } do
    it("leaves contraction unverified after " .. what, function()
      local _, unverified, warnings = repairs.ptx(ptx)
      assert.are.same({ "contraction" }, unverified)
      assert.matches("could not repair", warnings[1])
    end)
  end
end)
