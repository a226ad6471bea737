-- gpulua run --capture, on an OpenCL application, and the replay of what it saves.

local gpu = require "gpulua"
local support = require "spec.support"

local application = support.build_dir .. "/fixtures/captured"

-- Runs the application in a directory with its header, which is gone by the time of the replay.
local function capture(options, scenarios, folder)
  local home = support.directory { ["in/parts/real.h"] = "typedef float real;\n" }
  folder = folder or support.directory() .. '/caf\u{e9} "1"'
  local words = { "run", "--capture", folder, table.unpack(options) }
  local command = scenarios.command or { application, "in", table.unpack(scenarios) }
  table.move({ "--", table.unpack(command) }, 1, #command + 1, #words + 1, words)
  local result = support.gpulua(
    words,
    { cwd = home, env = { CAPTURED_PLATFORM = scenarios.platform or "Portable" } }
  )
  assert.are.equal(0, result.status, result.stderr)
  assert(os.remove(home .. "/in/parts/real.h"))
  return folder, result
end

local function words_of(array)
  return table.concat(array:view("i32"):totable(), " ")
end

local function lines_of(text)
  return require("pl.stringx").splitlines(text)
end

describe("a capture #pocl", function()
  local folder, result, launches

  lazy_setup(function()
    folder, result = capture({ "--override" }, { "axpy", "mixed", "bgra" })
    launches = gpu.replay(folder)
  end)

  it("replays with the bits that the application read", function()
    local launch = launches[1]
    assert.are.same({ 2, "axpy" }, { #launches, launch.kernel })
    assert.are.same({ global = { 256 }, group = { 8 } }, launch.launch)
    assert.are.equal(lines_of(result.stdout)[1], words_of(launch.expected[1]))
    assert.are.equal(words_of(launch.expected[1]), words_of(launch:run()[1]))
    assert.matches("Captured 2 launches in", result.stderr)
  end)

  it("has typed arguments, and a program with the application's defines and headers", function()
    local launch = launches[1]
    assert.are.equal(gpu.f32(1.1).value, launch.args[1].value)
    assert.are.same({ "f32", "f32" }, { launch.args[2].type, launch.expected[1].type })
    assert.are.same(
      { { "-cl-std=CL1.2" }, { "-cl-mad-enable" } },
      { launch.options, launch.overridden }
    )
    local definition = launch.program:definition()
    assert.are.same({ SCALE = "1" }, definition.defines)
    assert.are.same({ ["parts/real.h"] = "typedef float real;\n" }, definition.headers)
  end)

  it("goes straight into an experiment, which sees a changed define", function()
    local launch = gpu.replay(folder, { kernel = "axpy" })[1]
    launch.reference, launch.repeats = launch.expected, 1
    launch.variants = { { defines = { SCALE = 2 } } }
    local rows = gpu.experiment(launch).rows
    assert.are.same({ 256, 0, 256 }, { rows[1].count, rows[1].mismatches, rows[2].mismatches })
  end)

  it("keeps sub-buffers and aliases on one memory, with local memory and structs", function()
    local launch = launches[2]
    local outputs = launch:run()
    assert.are.same({ 2, 2 * 1147, 1147 }, { #outputs, outputs[1][1], outputs[2][1] })
    for index, output in ipairs(outputs) do
      assert.are.equal(words_of(launch.expected[index]), words_of(output))
    end
    local signalling = ("<I4f"):pack(0x7f800001, 4)
    assert.are.equal(signalling, require("gpulua.core").export_value(launch.args[6]):sub(-8))
    assert.are.equal(gpu.null, launch.args[7])
  end)

  it("has images and samplers", function()
    local launch = gpu.replay((capture({ "--override" }, { "rgba" })))[1]
    local outputs = launch:run()
    assert.are.same({ 1, "u8", 20 }, { #outputs, outputs[1].type, outputs[1][3 * 4 + 1] })
    assert.are.equal(launch.expected[1]:bytes(), outputs[1]:bytes())
  end)

  it("says what cannot be replayed", function()
    local reason = "argument 1 is an image with packed channels, or others than R, RG or RGBA"
    assert.matches("sampled was not captured: " .. reason, result.stderr)
    assert.are.equal(reason, launches.skipped[1].reason)
    support.raises("unavailable", function()
      gpu.replay(folder, { kernel = "sampled" })
    end, "of sampled, cannot be replayed: " .. reason)
  end)

  it("filters by name, skips and counts", function()
    local options = { "--override", "--capture-kernel=a*y", "--capture-skip=2" }
    local found = gpu.replay((capture(options, { "axpy", "bgra" })))
    assert.are.same({ 1, 0 }, { #found, #found.skipped })
    assert.are.equal(lines_of(result.stdout)[2], words_of(found[1].expected[1]))
  end)

  it("follows user events and queues that are out of order, up to a sudden exit", function()
    local launch = gpu.replay((capture({ "--override" }, { "events" })))[1]
    assert.are.equal(5, launch.args[2][256])
    assert.are.equal(gpu.f32(10 + gpu.f32(-0.7).value).value, launch.expected[1][1])
  end)

  it("tells of a launch that never started, and adds to an earlier run's folder", function()
    local _, again = capture({ "--override" }, { "never" }, folder)
    assert.matches("Captured 0 launches in .*, which also holds 3 of other runs", again.stderr)
    assert.matches("axpy was not captured: the launch never started", again.stderr)
  end)

  it("passes on the failure of an event that the launch waits for", function()
    local _, failed = capture({ "--override" }, { "failed" })
    assert.matches("axpy was not captured", failed.stderr)
  end)

  it("counts across processes and threads", function()
    local command = { "sh", "-c", '"$0" in threads & "$0" in threads && wait $!', application }
    local found =
      gpu.replay((capture({ "--override", "--capture-count=17" }, { command = command })))
    assert.are.same({ 17, 0, 17 }, { #found, #found.skipped, found[17].number })
  end)

  it("stops at its limit, says how to raise it, and leaves the application alone", function()
    local options =
      { "--override", "--capture-skip=1", "--capture-count=all", "--capture-limit=6K" }
    local small, limited = capture(options, { "axpy" })
    assert.are.equal(result.stdout, limited.stdout)
    assert.matches("past its limit of 6144; raise that with %-%-capture%-limit", limited.stderr)
    local found = gpu.replay(small)
    assert.are.same({ 1, 1 }, { #found, #found.skipped })
  end)

  it("replays under the waivers of its run, unless it is given a policy", function()
    local waived = capture({ "--waive=all", "--reason=a control" }, { "axpy" })
    local launch = gpu.replay(waived)[1]
    assert.are.same({ "-cl-std=CL1.2", "-cl-mad-enable" }, launch.options)
    assert.are.equal(words_of(launch.expected[1]), words_of(launch:run()[1]))
    local strict = gpu.replay(waived, { policy = {} })[1]
    assert.are.equal(lines_of(result.stdout)[1], words_of(strict:run()[1]))
    assert.are_not.equal(lines_of(result.stdout)[1], words_of(launch.expected[1]))
  end)
end)

describe("a capture on NVIDIA's OpenCL #gpu", function()
  it("replays with the captured bits, there and on the CPU", function()
    if not (support.gpu("opencl") and support.gpu("cuda")) then
      return pending("needs an NVIDIA device")
    end
    local folder = capture({ "--override" }, { "axpy", "rgba", platform = "NVIDIA" })
    capture({ "--override" }, { "events", platform = "NVIDIA" }, folder)
    local launches = gpu.replay(folder, { device = support.gpu("opencl") })
    assert.are.equal(3, #launches)
    for _, device in ipairs(gpu.devices()) do
      local is_cpu = device.backend == "opencl" and device.type == "cpu"
      launches[#launches + 1] = is_cpu and gpu.replay(folder, { device = device })[1] or nil
    end
    for _, launch in ipairs(launches) do
      assert.are.equal(launch.expected[1]:bytes(), launch:run()[1]:bytes())
    end
  end)
end)

describe("the options of a capture", function()
  it("are checked before the application starts", function()
    local directory = support.directory { file = "" }
    for options, message in pairs {
      [{ "--capture-count=2" }] = "need --capture DIR",
      [{ "--capture=new", "--capture-count=0" }] = "--capture-count must be a whole number",
      [{ "--capture=new", "--capture-skip=x" }] = "--capture-skip must be a whole number",
      [{ "--capture=new", "--capture-limit=big" }] = "--capture-limit must be a size",
      [{ "--capture=file" }] = "cannot capture into file",
    } do
      local words = require("gpulua.maps").flatten { { "run" }, options, { "--", "echo", "ran" } }
      local result = support.gpulua(words, { cwd = directory })
      assert.are.same({ 2, "" }, { result.status, result.stdout })
      assert.matches(message, result.stderr, 1, true)
    end
  end)
end)
