local gpu = require "gpulua"
local support = require "spec.support"

describe("a context", function()
  it("takes a device by id, by table or by back end", function()
    local device = gpu.context(support.opencl).device
    assert.matches("^opencl:%d+$", device.id)
    assert.are.equal("opencl", device.backend)
    for _, choice in ipairs { device.id, device, { device = device }, { devices = { device.id } } } do
      assert.are.equal(device, gpu.context(choice).devices[1])
    end
    assert.matches(device.id, tostring(gpu.context(device)), 1, true)
  end)

  it("takes GPULUA_DEVICE by default, and names it when it is wrong", function()
    local code = "print(select(2, pcall(gpu.context)))"
    assert.matches("opencl:0", (support.script(code, { env = { GPULUA_DEVICE = "opencl:0" } })))
    assert.matches(
      "GPULUA_DEVICE.*metal",
      (support.script(code, { env = { GPULUA_DEVICE = "metal" } }))
    )
  end)

  it("says what is wrong with a choice", function()
    for _, case in ipairs {
      { "vulkan", "usage", "opencl, hip, cuda" },
      { "opencl:99", "unavailable", "opencl:99" },
      { "opencl:gfx90a", "usage", "cannot target" },
      { { devcie = "opencl" }, "usage", "did you mean 'device'" },
      { { devices = {} }, "usage", "at least one" },
      { { devices = { "opencl", "opencl:0" } }, "usage", "twice" },
      { 7, "usage", "not number" },
    } do
      support.raises(case[2], function()
        gpu.context(case[1])
      end, case[3])
    end
  end)

  it("is unavailable with no driver, and says what to install", function()
    local output = support.script(
      "print(gpu.available 'opencl') print(select(2, pcall(gpu.context, 'opencl')).kind)",
      { env = { OCL_ICD_VENDORS = support.directory() } }
    )
    assert.matches("^false\t.*pocl%-opencl%-icd.*\nunavailable$", output)
    assert.is_false((gpu.available {}))
  end)

  it("keeps each device's result when one fails #pocl", function()
    local output = support.script(
      [[
        local ctx = gpu.context { devices = { "opencl:0", "opencl:1" } }
        local program = ctx:program "kernel void k(global int *x) { x[0] += STEP; }"
        local builds, errors = program:build_devices { defines = { STEP = 1 } }
        local x = ctx:buffer("i32", 1)
        for _, build in ipairs(builds) do build:kernel("k"):launch({ global = 1 }, x) end
        print(#builds, next(errors), builds[2].device.id, x:read()[1])
        builds, errors = program:build_devices { devices = { 2 } }
        print(builds[1], errors[1].kind, program:status(1), program:status "opencl:1")
      ]],
      { env = { POCL_DEVICES = "pthread basic" } }
    )
    assert.are.equal("2\tnil\topencl:1\t2\nnil\tcompile\tsuccess\terror", output)
  end)

  it("holds several back ends, of which one can fail #cuda", function()
    local ctx = gpu.context { devices = { "cuda:sm_90", support.opencl } }
    local program = ctx:program "kernel void k(global int *x) {}"
    local builds, errors = program:build_devices()
    assert.are.same({ "compile", "k" }, { errors[1].kind, builds[2]:symbols()[1].name })
    assert.are.same({ "error", "success" }, { program:status "cuda", program:status(2) })
    assert.are.equal("k", program:symbols()[1].name)
  end)
end)

describe("a miss on PoCL #pocl #opencl", function()
  it("generates no code before a launch, and its binary runs without specialisation", function()
    local ctx = gpu.context(support.opencl)
    local source = "kernel void k(global int *x) { x[get_global_id(0)] = 5; }" .. support.unique()
    local binary = ctx:program(source):build():binary()
    assert.is_nil(binary:find("\127ELF", 1, true))
    local directory = support.directory { binary = binary }
    local output = support.script(
      [[
        local ctx = gpu.context "opencl"
        local x = ctx:buffer("i32", 2)
        local program = assert(ctx:program_from_binary(io.open("binary"):read "a"))
        program:build():kernel("k"):launch({ global = 2 }, x)
        print(x:read()[2])
      ]],
      { cwd = directory, env = { POCL_WORK_GROUP_SPECIALIZATION = "0" } }
    )
    assert.are.equal("5", output)
  end)
end)
