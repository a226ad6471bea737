-- gpulua run, on CuPy, PyTorch and cuda.core with a GPU.

local gpu = require "gpulua"
local run = require "spec.support.run"
local support = require "spec.support"

local script = support.root .. "/spec/fixtures/applications/gpu_libraries.py"
local own_cache = support.directory()

-- Without flags, it runs bare. Gives its last line, its programs, and all that it printed.
local function python(flags, name)
  local words, options = { "python3", script, name }, { env = { CUPY_CACHE_DIR = own_cache } }
  local result = flags and run(flags, words, options) or support.execute(words, options)
  local shown = ("%s under %s:\n%s%s"):format(name, flags, result.stdout, result.stderr)
  assert.are.equal(0, result.status, shown)
  return result.stdout:match("([^\n]*)\n$"), result.report and result.report.programs, shown
end

local function has(programs, api, verdict, word)
  for _, program in ipairs(programs) do
    local label = table.concat(program.kernels, " ") .. " " .. (program.name or "")
    if program.api == api and program.verdict == verdict and label:find(word or "", 1, true) then
      return true
    end
  end
  return false
end

local function it_with(module, name, body)
  it(name, function()
    local probe = ("import importlib.util as u; assert u.find_spec('%s')"):format(module)
    if support.gpu("cuda") and support.execute({ "python3", "-c", probe }).status == 0 then
      body()
    else
      pending("it needs an NVIDIA GPU and " .. module)
    end
  end)
end

describe("under gpulua run #gpu", function()
  it_with("cupy", "CuPy keeps subnormals, also when its own cache was warm", function()
    assert.are.equal("0e+00", (python(nil, "tiny")))
    for _ = 1, 2 do
      local line, programs, shown = python("--override", "tiny")
      assert.are.equal("5e-39", line, shown)
      assert.is_true(has(programs, "nvrtc", "conformant"), shown)
      local api = has(programs, "cuda", "conformant") and "cuda" or "nvrtc"
      assert.is_true(has(programs, api, "conformant", "cupy_multiply"), shown)
    end
  end)

  it_with("cupy", "a captured CuPy kernel replays, and goes through an experiment", function()
    local folder = support.directory() .. "/capture"
    local _, _, shown = python("--override --capture " .. folder, "tiny")
    local launch = assert(gpu.replay(folder)[1], shown)
    local outputs, half = launch:run(), gpu.array("f32", { 1e-38 })[1] / 2
    for index, expected in ipairs(launch.expected) do
      assert.are.equal(expected:bytes(), outputs[index]:bytes(), shown)
    end
    assert.are.equal(gpu.array("f32", { half }):bytes(), outputs[#outputs]:bytes():sub(1, 4), shown)
    launch.reference, launch.repeats = launch.expected, 1
    launch.variants = { { options = "-ftz=true", waive = true } }
    local rows = gpu.experiment(launch).rows
    assert.are.equal(0, rows[1].mismatches, tostring(rows[1].error))
    assert.is_true((rows[2].mismatches or 0) > 0, tostring(rows[2].error))
  end)

  it_with("cupy", "CuPy's exp is correctly rounded under --reproducible", function()
    assert.is_true(tonumber((python(nil, "exp"))) > 0)
    local line, _, shown = python("--override --reproducible", "exp")
    assert.are.equal("0", line, shown)
  end)

  it_with("torch", "PyTorch runs, and its precompiled kernels are unverified", function()
    local line, programs, shown = python("--override", "torch")
    assert.are.equal("12", line, shown)
    assert.is_true(has(programs, "cuda", "unverified", "libtorch_cuda"), shown)
    assert.matches("nvrtc [^\n]*twice", shown)
  end)

  it_with("cuda.core", "cuda.core runs, and code that arrives built is unverified", function()
    local line, programs, shown = python("", "core")
    assert.are.equal("10", line, shown)
    assert.is_true(has(programs, "nvrtc", "conformant", "fill<float>"), shown)
    assert.is_true(has(programs, "cuda", "unverified"), shown)
  end)
end)
