-- The runtime that CUDA and HIP share, over a stand-in driver that injects a GPU and its faults.

local gpu = require "gpulua"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"

local SOURCE = [[
extern "C" __global__ void k(float *p, int n) {}
]]

local function on_cuda(code, fault)
  local prelude = ([[
    local source = %q
    local kernel = context:program(source):build():kernel("k")
    local function launch(range, buffer) kernel:launch(range, buffer or gpu.null, gpu.i32(0)) end
  ]]):format(SOURCE)
  return stand_in.cuda(prelude .. code, { GPU_FAULT = fault })
end

describe("a CUDA device #cuda", function()
  it("gets hits from a cross-compile for its architecture", function()
    local output = on_cuda(([[
      source = %q .. source
      print(gpu.context("cuda:sm_90"):program(source):build().cache)
      print(context:program(source):build().cache, context.device.arch, context.device.type)
    ]]):format(support.unique()))
    assert.are.equal("miss\nmemory\tsm_90\tgpu", output)
  end)

  it(
    "falls back to its own architecture, with a warning, when the compiler lacks another",
    function()
      local output, warnings =
        on_cuda 'print(gpu.context{ device = "cuda:0", arch = "sm_1" }.device.arch)'
      assert.are.equal("sm_90", output)
      assert.matches("cuda:0 uses its own architecture, sm_90.*'sm_1'", warnings)
    end
  )

  it("names both architectures when its code is for another", function()
    local output = on_cuda [[
      local build = gpu.context{ device = "cuda:0", arch = "sm_80" }:program(source):build()
      failure(build.kernel, build, "k")
    ]]
    assert.matches("^driver\t.*for sm_80, but the device is sm_90", output)
  end)

  it("asks for a typed scalar where a parameter's type is unknown", function()
    local output = on_cuda [[
      local binary = context:program(source):build():binary()
      local foreign = context:program_from_binary(binary):build():kernel("k")
      failure(foreign.launch, foreign, { global = 1 }, gpu.null, 3)
    ]]
    assert.matches("usage\t.*gpu%.%l%d%d", output)
  end)

  it('holds the arguments of an extern "C" kernel to their types', function()
    local output = on_cuda [=[
      local typed = [[
        typedef double real;
        struct Span { real *at; };
        extern "C" __global__ void k(real *x, int n, Span span, unsigned long long address) {}]]
      local k, x = context:program(typed):build():kernel("k"), context:buffer("f64", 1)
      failure(k.launch, k, { global = 1 }, x:view "f32", 3, x, x)
      failure(k.launch, k, { global = 1 }, gpu.f64(0), 3, x, x)
      failure(k.launch, k, { global = 1 }, x, gpu.f32(3), x, x)
      k:launch({ global = 1 }, x, 3, x, x)
      k:launch({ global = 1 }, x:view "u8", gpu.u32(3), gpu.null, gpu.i64(0))
      k:launch({ global = 1 }, gpu.u64(0), 3, gpu.u64(0), 0)
    ]=]
    assert.matches("argument 1 of kernel k must be a buffer of f64, not a buffer of f32", output)
    assert.matches("argument 1 of kernel k must be a buffer of f64, not f64", output)
    assert.matches("argument 2 of kernel k must be a number or gpu.i32%(x%), not f32", output)
  end)

  it("chooses groups that divide the range and fit the grid", function()
    local output = on_cuda [[
      for _, size in ipairs { 1 << 20, 1000, 960, 1009, 3, { 16, 64 }, { 256, 100000 } } do
        launch { global = size }
      end
      launch { grid = { 2, 3 }, block = { 4, 5 } }
      failure(launch, { global = { 1, 65537 } })
    ]]
    local expected = table.concat({
      "4096x1x1 of 256x1x1",
      "4x1x1 of 250x1x1",
      "5x1x1 of 192x1x1",
      "1009x1x1 of 1x1x1",
      "1x1x1 of 3x1x1",
      "1x4x1 of 16x16x1",
      "2x50000x1 of 128x2x1",
      "2x3x1 of 4x5x1",
      "limit\tnil\tk: 65537 groups in dimension 2 are more than the device's limit of 65535",
    }, "\n")
    assert.are.equal(expected, (output:gsub("launch ", ""):gsub(", 0 shared", "")))
  end)

  it("asks once for more than 48 KB of shared memory", function()
    local output =
      on_cuda "for _, n in ipairs { 49152, 49153, 232448 } do launch { global = 1, shared = n } end"
    assert.are.equal(
      "49152 shared\ngrant 232448\n49153 shared\n232448 shared",
      (output:gsub("launch.-, ", ""))
    )
  end)

  it("fills with patterns of every size, and no further", function()
    local output = on_cuda [[
      for _, type in ipairs { "u8", "i16", "f32", "f64", "i64" } do
        local buffer = context:buffer(type, 9)
        buffer:slice(2, 8):fill(7)
        print((table.concat(buffer:read():totable(), ""):gsub("%.0", "")))
      end
    ]]
    assert.are.equal(("077777770"):rep(5, "\n"), output)
  end)

  it("frees nothing under a pending launch, yet reuses that memory when it runs short", function()
    local output = on_cuda [[
      for _ = 1, 3 do
        local buffer <close> = context:buffer("u8", 600000)
        launch({ global = 1 }, buffer)
      end
      local held = context:buffer("u8", 600000)
      failure(context.buffer, context, "u8", 600000)
    ]]
    assert.matches(
      "^launch[^\n]*\nlaunch[^\n]*\nlaunch[^\n]*\ndriver\tCUDA_ERROR_OUT_OF_MEMORY\t[^\n]*$",
      output
    )
  end)

  it("times a launch", function()
    assert.matches(
      "\n0.002$",
      (on_cuda "print(kernel:launch({ global = 1 }, gpu.null, gpu.i32(0)):seconds())")
    )
  end)

  it("reports a kernel's fault by name", function()
    local output =
      on_cuda("launch { global = 1 } failure(context.finish, context)", "illegal address")
    assert.matches("\ndriver\tCUDA_ERROR_ILLEGAL_ADDRESS\t.*a kernel faulted", output)
  end)

  it("lets Ctrl-C end the wait for an endless kernel, and then the process", function()
    local output = on_cuda(
      [[
        local buffer = context:buffer("f32", 1)
        launch({ global = 1 }, buffer)
        local signaller <close> = io.popen("sleep 0.3; kill -INT $PPID")
        failure(buffer.read, buffer)
      ]],
      "endless kernel"
    )
    assert.matches("\ninterrupted\t[^\n]*$", output)
  end)

  it("leaves Ctrl-C for the script when it ends the wait of a context that closes", function()
    local output = on_cuda(
      [[
        launch { global = 1 }
        kernel:close()
        collectgarbage()
        local signaller <close> = io.popen("sleep 0.3; kill -INT $PPID")
        failure(function()
          context:close()
          require("gpulua.core").sleep(1)
        end)
      ]],
      "endless kernel"
    )
    assert.matches("\ninterrupted\t[^\n]*$", output)
  end)
end)

describe("a HIP device #hip", function()
  local function on_hip(code, env)
    local library = support.build_dir .. "/fixtures/amdhip64/libamdhip64.so.5"
    env.GPULUA_HIPRTC, env.LD_PRELOAD, env.ASAN_OPTIONS =
      library, library, "verify_asan_link_order=0"
    return (support.script(code, { env = env }))
  end

  it("launches code for its architecture, and refuses code with the wrong features", function()
    local files = {}
    for name, arch in pairs { fits = "gfx90a", clashes = "gfx90a:xnack+" } do
      files[name] = gpu.context("hip:" .. arch):program(SOURCE):build():binary()
    end
    local output = on_hip(
      ([[
      local context = gpu.context("hip")
      local function kernel(name)
        local binary = io.open(%q .. "/" .. name):read("a")
        return context:program_from_binary(binary):build():kernel("k")
      end
      kernel("fits"):launch({ global = 512 }, context:buffer("f32", 1), gpu.i32(0))
      print(context.device.id, context.device.arch, select(2, pcall(kernel, "clashes")).message)
    ]]):format(support.directory(files)),
      { OCL_ICD_VENDORS = support.directory() }
    )
    assert.matches("launch 2x1x1 of 256x1x1, 0 shared\nhip:0\tgfx90a\t", output)
    assert.matches("for gfx90a:xnack+, but the device is gfx90a:sramecc+:xnack-", output, 1, true)
  end)

  it("has variables and cooperative launches, and 32 bits for a grid's work-items", function()
    local source = SOURCE .. "namespace filter { __constant__ float taps[3]; }"
    local binary = gpu.context("hip:gfx90a"):program(source):build():binary()
    local output = on_hip(
      ([[
      local binary = io.open(%q .. "/code"):read("a")
      local build = gpu.context("hip"):program_from_binary(binary):build()
      local kernel = build:kernel("k")
      for _, range in ipairs {
        { grid = (1 << 24) - 1, block = 256 }, { grid = 1 << 24, block = 256 },
        { grid = 2, block = 64, cooperative = true }, { grid = 2, block = 64, cluster = 2 },
      } do
        local ok, err = pcall(kernel.launch, kernel, range, gpu.null, gpu.i32(0))
        io.write(ok and "" or err.kind .. " " .. err.message .. "\n")
      end
      print(#build:global("filter::taps"), #build:global("filter::taps", "f32"))
    ]]):format(support.directory { code = binary }),
      { OCL_ICD_VENDORS = support.directory() }
    )
    assert.are.equal(
      [[
set context
launch 16777215x1x1 of 256x1x1, 0 shared
limit k: 4294967296 work-items in dimension 1 are more than HIP's limit of 4294967295
cooperative launch 2x1x1 of 64x1x1, 0 shared
unavailable hip:0 has no clusters; CUDA offers them from sm_90 on
12	3]],
      output
    )
  end)

  it("is listed under WSL2, which has /dev/dxg in place of /dev/kfd", function()
    local function found(fault)
      local code =
        'local ok, c = pcall(gpu.context, "hip") print(ok and c.device.arch or c.message)'
      return on_hip(code, { OCL_ICD_VENDORS = support.directory(), GPU_FAULT = fault })
    end
    assert.matches("gfx90a$", found "WSL2")
    assert.matches("no AMD GPU.*/dev/kfd.*/dev/dxg", found "no device")
  end)

  it("is refused where its runtime and PoCL would abort the process #pocl", function()
    local output = on_hip('print(select(2, pcall(gpu.context, "hip")))', {})
    assert.matches("^unavailable.*would abort this process.*libLLVM.*OCL_ICD_VENDORS", output)
  end)
end)
