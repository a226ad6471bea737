-- gpulua run, on CuPy, PyTorch and cuda.core with a GPU.

local gpu = require "gpulua"
local run = require "spec.support.run"
local support = require "spec.support"

local script = support.root .. "/spec/fixtures/applications/gpu_libraries.py"
local own_cache = support.directory()

-- Without flags, it runs bare. Gives its last line, its report, and all that it printed.
local function python(flags, name)
  local words, options = { "python3", script, name }, { env = { CUPY_CACHE_DIR = own_cache } }
  local result = flags and run(flags, words, options) or support.execute(words, options)
  local shown = ("%s under %s:\n%s%s"):format(name, flags, result.stdout, result.stderr)
  assert.are.equal(0, result.status, shown)
  return result.stdout:match("([^\n]*)\n$"), result.report, shown
end

local function has(report, verdict, word)
  for _, program in ipairs(report.programs) do
    local label = table.concat(program.kernels, " ") .. " " .. (program.name or "")
    if program.verdict == verdict and label:find(word, 1, true) then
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
    local flushed, _, bare = python(nil, "tiny")
    assert.are.equal("0e+00", flushed, bare)
    for round = 1, 2 do
      local line, report, shown = python("--override", "tiny")
      assert.are.equal("5e-39", line, shown)
      assert.is_true(has(report, "conformant", "cupy_multiply"), shown)
      assert.is_true(round == 1 or report.totals.compiled == 0, shown)
    end
  end)

  it_with("cupy", "a captured CuPy kernel replays, and goes through an experiment", function()
    local folder = support.directory() .. "/capture"
    local flags = "--override --capture-kernel cupy_multiply* --capture " .. support.quote(folder)
    local _, _, shown = python(flags, "tiny")
    local launch = assert(gpu.replay(folder)[1], shown)
    local outputs, half = launch:run(), gpu.array("f32", { 1e-38 })[1] / 2
    for index, expected in ipairs(launch.expected) do
      assert.are.equal(expected:bytes(), outputs[index]:bytes(), shown)
    end
    assert.are.equal(gpu.array("f32", { half }):bytes(), outputs[#outputs]:bytes():sub(1, 4), shown)
    launch.reference, launch.repeats = launch.expected, 1
    launch.variants = { { options = "-ftz=true", waive = true } }
    local rows = gpu.experiment(launch).rows
    shown = require("pl.pretty").write(rows)
    assert.are.equal(0, rows[1].mismatches, shown)
    assert.is_true((rows[2].mismatches or 0) > 0, shown)
  end)

  it_with("cupy", "CuPy's exp is correctly rounded under --reproducible", function()
    local line, report, shown = python("--override --reproducible", "exp")
    assert.are.equal("0", line, shown)
    assert.is_true(has(report, "conformant", "cupy_exp"), shown)
    local wrong, _, bare = python(nil, "exp")
    assert.is_true((tonumber(wrong) or 0) > 0, bare)
  end)

  it_with("torch", "PyTorch runs, and its precompiled kernels are unverified", function()
    local line, report, shown = python("--override", "torch")
    assert.are.equal("12", line, shown)
    assert.is_true(has(report, "unverified", "libtorch_cuda"), shown)
    assert.is_true(has(report, "conformant", "twice"), shown)
  end)

  it_with("cuda.core", "cuda.core runs, and code that arrives built is unverified", function()
    local line, report, shown = python("", "core")
    assert.are.equal("10", line, shown)
    assert.is_true(has(report, "conformant", "fill<float>"), shown)
    assert.matches("unverified [^\n]*cuda [^\n]*arrived as a binary", shown)
  end)
end)
