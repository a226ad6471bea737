local support = require "spec.support"

local project = support.root .. "/spec/fixtures/launcher_project"

-- Builds the project in `directory` with these words after `gpulua cc`, or with no launcher.
local function build(directory, architecture, words)
  local launcher = words and table.concat({ support.executable, "cc", table.unpack(words) }, ";")
  local configured = support.execute {
    "cmake",
    "-S" .. project,
    "-B" .. directory,
    "-DCMAKE_CUDA_ARCHITECTURES=" .. architecture,
    "-DCMAKE_CUDA_COMPILER_LAUNCHER=" .. (launcher or ""),
  }
  assert.are.equal(0, configured.status, configured.stderr)
  local result = support.execute { "cmake", "--build", directory, "--clean-first" }
  return result.status, result.stdout .. result.stderr
end

describe("a CMake project that sets --use_fast_math #nvcc #slow", function()
  it("fails under the launcher with status 3, and builds with --override", function()
    local directory = support.directory() .. "/é b"
    local status, output = build(directory, "75", {})
    assert.are_not.equal(0, status)
    assert.matches("gpulua: option --use_fast_math breaks 4 rules", output, 1, true)
    assert.matches("Error 3", output, 1, true)

    status, output = build(directory, "75", { "--override", "--reproducible" })
    assert.are.equal(0, status, output)
    assert.matches("--use_fast_math is overridden and dropped", output, 1, true)
    assert.are.equal(1, select(2, output:gsub("warning", "")), output)
    local dependencies = support.read(directory .. "/CMakeFiles/fast.dir/fast.cu.o.d")
    assert.matches("include/exact.h", dependencies, 1, true)
  end)
end)

describe("a CMake project in HIP that sets -ffast-math #hipcc #slow", function()
  it("fails under the launcher, and has no fused product with --override", function()
    local directory = support.directory {
      ["CMakeLists.txt"] = [[cmake_minimum_required(VERSION 3.21)
        project(fast LANGUAGES HIP)
        add_library(fast OBJECT k.hip)
        target_compile_options(fast PRIVATE -ffast-math --cuda-device-only -S)]],
      ["k.hip"] = "__attribute__((global)) void k(float *x) { x[0] = x[1] * x[2] + x[3]; }",
      -- CMake does not find Debian's package of the runtime, which this source does not need.
      ["lib/cmake/hip-lang/hip-lang-config.cmake"] = "",
    }
    local function build_with(launcher)
      local configured = support.execute {
        "cmake",
        "-S" .. directory,
        "-B" .. directory .. "/build",
        "-DCMAKE_HIP_COMPILER=" .. support.clang_of_hipcc(), -- CMake refuses hipcc itself.
        "-DCMAKE_HIP_COMPILER_FORCED=ON",
        "-DCMAKE_HIP_COMPILER_ROCM_ROOT=" .. directory,
        "-DCMAKE_HIP_ARCHITECTURES=gfx90a",
        "-DCMAKE_HIP_FLAGS=-nogpuinc -nogpulib",
        "-DCMAKE_HIP_COMPILER_LAUNCHER=" .. launcher,
      }
      assert.are.equal(0, configured.status, configured.stderr)
      return support.execute { "cmake", "--build", directory .. "/build", "--clean-first" }
    end
    local function fuses(launcher)
      local result = build_with(launcher)
      assert.are.equal(0, result.status, result.stderr)
      return support.read(directory .. "/build/CMakeFiles/fast.dir/k.hip.o"):find("v_fma") ~= nil
    end
    local launcher = support.executable .. ";cc"
    assert.matches("gpulua: option %-ffast%-math breaks.*Error 3", build_with(launcher).stderr)
    assert.are.same({ true, false }, { fuses(""), fuses(launcher .. ";--override") })
  end)
end)

describe("the program of the CUDA project #gpu #nvcc #slow", function()
  local directory = support.directory()

  -- The number of inputs on which each expression differs from the host's, or from MPFR's.
  local function differences(words)
    local status, output = build(directory, "native", words)
    assert.are.equal(0, status, output)
    local result = support.execute { directory .. "/fast" }
    assert.are.equal(0, result.status, result.stderr)
    local counts = {}
    for name, count in result.stdout:gmatch("(%S+) (%d+)") do
      counts[name] = tonumber(count)
    end
    return counts
  end

  it("gives the host's bits with --override, and MPFR's expf with --reproducible", function()
    if not support.gpu("cuda") then
      return pending("there is no NVIDIA GPU")
    end
    local bare, overridden = differences(), differences { "--override" }
    for _, name in ipairs { "product", "quotient", "root", "subnormal", "choice" } do
      assert.is_true(bare[name] > 0, "the control saw nothing in the " .. name)
      assert.are.equal(0, overridden[name], name)
    end
    assert.is_true(overridden.expf > 0 and overridden.std_exp > 0, "the control saw nothing in exp")
    assert.are.same(
      { product = 0, quotient = 0, root = 0, subnormal = 0, choice = 0, expf = 0, std_exp = 0 },
      differences { "--override", "--reproducible" }
    )
  end)
end)
