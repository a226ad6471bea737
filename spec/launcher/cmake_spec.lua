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

describe("the program of that project #gpu #nvcc #slow", function()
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
