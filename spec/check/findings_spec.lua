local gpu = require "gpulua"
local planted = require "spec.support.planted"
local support = require "spec.support"
require "gpulua.busted"

-- The script's own build only has to be accepted, which NVRTC does soonest.
local portable = gpu.context(gpu.available("cuda") and "cuda:sm_90" or support.opencl)
local opencl = gpu.context(support.opencl)

local function check(body, top, changes)
  local settings = planted.settings(opencl, body, top)
  for key, value in pairs(changes or {}) do
    settings[key] = value
  end
  local result = gpu.check(settings)
  assert.is_true(result.complete, tostring(result))
  return result
end

describe("gpu.check on Oclgrind #oclgrind", function()
  for _, case in ipairs(planted.cases) do
    it("finds " .. case[1] .. ", and nothing once it is mended", function()
      local settings, expected = planted.make(portable, case)
      assert.are.same(expected, planted.places(gpu.check(settings)))
      assert.no_findings((planted.make(portable, case, true)))
    end)
  end

  for name, body in pairs(planted.sound) do
    it("finds nothing in " .. name, function()
      assert.no_findings(planted.settings(portable, body))
    end)
  end

  it("describes a finding", function()
    local finding = check("y[i] = pow(3 - x[i], 0.5f);").findings[1]
    assert.is_true(finding.result ~= finding.result)
    finding.result = nil
    assert.are.same({
      kind = "nan",
      file = "planted",
      line = 5,
      text = "y[i] = pow(3 - x[i], 0.5f);",
      message = "pow(-1, 0.5) gives NaN",
      operation = "pow",
      count = 5,
      work_item = { 3, 0, 0 },
      operands = { -1, 0.5 },
      kernel = "k",
      tool = "Oclgrind",
    }, finding)
  end)

  it("blames the call of a reproducible function, and not its inside", function()
    local body = [[
      float s, c, low = log(x[i] - 1);
      s = sincos(x[i] * 1e-4f, &c) + gpu_log1p(6.5f - x[i]);
      y[i] = i ? exp(x[i] * 1e-6f) - 1 : low + s + c;]]
    local result = check(body, nil, { policy = { reproducible = true } })
    local expected = { "infinity planted:5", "nan planted:6", "cancellation planted:7" }
    assert.are.same(expected, planted.places(result))
    assert.are.equal("log(0) gives -infinity", result.findings[1].message)
  end)

  it("ranks the quadratic formula's subtraction first", function()
    local result = check [[
      float a = 1, b = 1000 * x[i], c = 0.3f;
      float discriminant = b * b - 4 * a * c;
      float root = sqrt(discriminant);
      float top = -b + root;
      y[i] = top / (2 * a) + (1 - cos(0.3f)) * 1e-6f;]]
    assert.are.same({ "cancellation planted:8" }, planted.places(result))
  end)

  it(
    "ranks the one-pass variance's subtraction first, also above the NaN that it causes",
    function()
      local result = check [[
      float sum = 0, squares = 0;
      for (int j = 0; j < 100; j++) {
        float value = 10000 + x[(i + j * j) % 8] / 8;
        sum += value, squares += value * value;
      }
      float variance = squares / 100 - (sum / 100) * (sum / 100);
      y[i] = sqrt(variance);]]
      assert.are.same({ "cancellation planted:10", "nan planted:11" }, planted.places(result))
      assert.matches("where exact arithmetic gives 0%.%d", result.findings[2].message)
    end
  )

  it("ranks lines by the error that reaches an output, and leaves out what reaches none", function()
    local body = [[
      float mild = sqrt(1 + x[i] * 1e-4f) - 1;
      float severe = sqrt(1 + x[i] * 1e-7f) - 1;
      float drowned = sqrt(1 + x[i] * 2e-7f) - 1;
      y[i] = i < 2 ? mild : i < 4 ? severe : drowned + 1;]]
    local low = check(body, nil, { threshold = 100 })
    assert.are.same({ "cancellation planted:6", "cancellation planted:5" }, planted.places(low))
    local high = check(body, nil, { threshold = 1e5 })
    assert.are.same({ "cancellation planted:6" }, planted.places(high))
  end)

  it("blames an alternating series, which cancels a little in each round", function()
    local result = check [[
      float term = 1, sum = 1;
      for (int n = 1; n < 80; n++) {
        term *= -(x[i] + 10) / n;
        sum += term;
      }
      y[i] = sum;]]
    assert.are.same({ "cancellation planted:8" }, planted.places(result))
  end)

  it("follows errors and unset values through structs, vectors and copies", function()
    local top = [[
      typedef struct { char tag; float near, unset; } Pair;
      float gap(Pair p) { return p.near - 1; }
      float other(Pair p) { return p.unset; }]]
    local body = [[
      Pair p, q; float4 v; float row[4];
      v.y = 1 + x[i] * 1e-7f, p.near = max(v.yx.x, 0.0f), q = p;
      vstore2((float2)(0, q.near), 1, row), q.near = vload2(1, row).y;
      y[i] = i ? gap(q) : other(q);]]
    local expected = { "uninitialized planted:8", "cancellation planted:3" }
    assert.are.same(expected, planted.places(check(body, top)))
  end)

  it("takes OpenCL's ways to share memory safely for what they are", function()
    assert.no_findings(check [[
      local float tile[4]; local int flag, count;
      if (!l) count = 0;
      event_t copied = async_work_group_copy(tile, x + i - l, 4, 0);
      wait_group_events(1, &copied);
      flag = 1, atomic_inc(&count);
      volatile global int *total = (global int *)y;
      for (int old = *total; old != atomic_cmpxchg(total, old, as_int(as_float(old) + tile[3 - l]));)
        old = *total;]])
  end)

  it("finds the faults that only OpenCL can have", function()
    local result = check [[
      local int count; local float grid[2][2];
      atomic_inc(&count);
      vstore_half(x[i] * 1e4f, 2 * i, (global half *)y);
      grid[0][l] = 0;
      if (l < 2) barrier(CLK_LOCAL_MEM_FENCE);]]
    assert.are.same({
      "out_of_bounds planted:8",
      "race planted:9",
      "uninitialized planted:6",
      "infinity planted:7",
    }, planted.places(result))
  end)

  it(
    "sees through a clamp, and checks lanes, shuffles and integers that a float cannot hold",
    function()
      local result = check [[
      float4 v; v.xy = (float2)(x[i], 2);
      float2 set = shuffle(v, (uint2)(1, 0));
      float gap = 1 - cospi(x[i] * 1e-5f);
      float count = (float)(100000001 + i) - 1e8f;
      y[i] = i < 2 ? fmax(0.0f, gap) : i < 4 ? count : select(v.z, set[i / 7 * 2], 1);]]
      local expected =
        { "out_of_bounds planted:9", "cancellation planted:7", "cancellation planted:8" }
      assert.are.same(expected, planted.places(result))
      assert.is_true(math.abs(result.findings[2].exact / (math.pi ^ 2 * 1e-10 / 2) - 1) < 1e-6)
    end
  )

  it("gives the bits of a strict build, which a fused one does not", function()
    local body =
      "y[i] = x[i] * x[i ^ 1] - x[i ^ 2] + (float)(sqrt((double)x[i]) / x[i ^ 3]) * 1e-9f;"
    local x = gpu.array("f32", 4096):random(7)
    local settings = planted.settings(opencl, body)
    settings.launch, settings.args = { global = #x }, { x, gpu.out("f32", #x) }
    settings.reference = gpu.check(settings).outputs[1]
    settings.variants, settings.repeats = { { waive = { "contraction" } } }, 1
    local rows = gpu.experiment(settings).rows
    assert.are.equal(0, rows[1].mismatches)
    assert.is_true(rows[2].mismatches > 0)
  end)

  it("finds a race just where Oclgrind's own detector does, in random kernels", function()
    math.randomseed(18)
    local sources, found = {}, {}
    for number = 1, 60 do
      local lines = { "local uchar s[64]; s[l] = s[l + 4] = 0; barrier(CLK_LOCAL_MEM_FENCE);" }
      for step = 1, 3 do
        local place = ({
          "s[l]",
          "s[3 - l]",
          "s[l + 4]",
          "b[i]",
          "b[i ^ 1]",
          "b[i ^ 4]",
          "w[i + 2]",
          "w[l + 2]",
        })[math.random(8)]
        local fence = ({ "0", "CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE" })[math.random(3)]
        local access = math.random(2) == 1 and "t += %s;" or ("%%s = %d + i;"):format(step * 10)
        lines[#lines + 1] = (access .. " barrier(%s);"):format(place, fence)
      end
      sources[number] = ([[kernel void k%d(global uchar *b) {
        int i = get_global_id(0), l = get_local_id(0), t = 0; global int *w = (global int *)b; %s }
      ]]):format(number, table.concat(lines, " "))
    end
    local program = opencl:program(table.concat(sources))
    for number = 1, #sources do
      local settings = { program = program, kernel = "k" .. number, kinds = { "race" } }
      settings.launch, settings.args = { global = 8, group = 4 }, { gpu.out("u8", 64) }
      found["k" .. number] = #gpu.check(settings).findings > 0 or nil
    end
    local script = ([[
      local ctx = require("gpulua").context("opencl")
      local build = ctx:program(io.read "a"):build { options = "-cl-opt-disable" }
      for n = 1, %d do build:kernel("k" .. n):launch({ global = 8, group = 4 }, ctx:buffer("u8", 64)) end
      ctx:finish()]]):format(#sources)
    local words =
      { "oclgrind", "--data-races", "--max-errors", "99999", support.executable, "-e", script }
    local oracle, expected, count = support.execute(words, { stdin = program.source }), {}, 0
    for name in oracle.stderr:gmatch("data race at[^\n]*\n%s*Kernel: (%w+)") do
      count, expected[name] = count + (expected[name] and 0 or 1), true
    end
    assert.are.same(expected, found)
    assert.is_true(count > 10 and count < 50, oracle.stderr)
  end)
end)
