local gpu = require "gpulua"
local json = require "gpulua.json"
local lab = require "spec.support.experiment"
local support = require "spec.support"

local FALLBACK = { launch = { global = 4, group = 1 } }
local ALLOWED = { waive = { "contraction" }, reason = "a spec" }

local function tune(settings)
  settings = settings or {}
  settings.space = settings.space or { group = { 1, 4 }, waive = { {}, { "contraction" } } }
  settings.tolerance = settings.tolerance or { absolute = 1e-6 }
  return lab.timed(settings, lab.seconds)
end

local function tuned(path, changes)
  local settings = { file = path, kernel = "affine", size = 4, fallback = FALLBACK }
  settings.program = gpu.context(support.opencl):program(lab.SOURCE)
  return gpu.tuned(require("gpulua.maps").merge(settings, changes))
end

-- Whether the kernel's first result is fused.
local function is_fused(choice)
  local ctx, a, c = choice.build.program.context, table.unpack(lab.arguments())
  local y = ctx:buffer("f32", 4)
  choice.kernel:launch(choice.launch, ctx:buffer("f32", a), ctx:buffer("f32", c), y)
  return y:read()[1] ~= 0
end

local function copy_of(path, from, to)
  local text, count = support.read(path):gsub(from, to)
  assert.is_true(count > 0)
  return support.write(support.directory() .. "/é winners.json", text)
end

describe("saved winners", function()
  local result, path

  lazy_setup(function()
    result, path = tune(), support.directory() .. "/winners.json"
    assert.is_true(result:save_winners(path, { size = 4 }))
  end)

  it("give the conformant one, and a relaxed one only to a script that allows it", function()
    local strict = tuned(path)
    assert.are.same(
      { "winner", { global = 4, group = 4 }, {} },
      { strict.origin, strict.launch, strict.waived }
    )
    assert.is_true(strict.build.conformant and not is_fused(strict))
    assert.matches("the winner that waives contraction is not allowed", strict.why)

    for _, settings in ipairs { ALLOWED, { waive = "all", reason = "a spec" }, { policy = ALLOWED } } do
      local relaxed = tuned(path, settings)
      assert.are.same({ "contraction" }, relaxed.waived)
      assert.is_true(is_fused(relaxed))
      assert.matches("at size 4: the winner that waives contraction, from", relaxed.why)
    end
  end)

  it("give way to a strict fallback for another size or device, and say why", function()
    local other = tuned(path, { size = { 2, 2 }, waive = "all", reason = "a spec" })
    assert.are.same(
      { "fallback", FALLBACK.launch, false },
      { other.origin, other.launch, is_fused(other) }
    )
    assert.matches("size 2x2: the fallback, since .* only for the sizes 4$", other.why)
    assert.matches("has no winner for it$", tuned(copy_of(path, '"device":"', "%0another ")).why)
    support.raises("unavailable", function()
      local program = gpu.context(support.opencl):program(lab.SOURCE)
      gpu.tuned { file = path, program = program, kernel = "affine", size = 5 }
    end, "no `fallback`")
  end)

  it("take a device as a build does, and refuse bad settings even where a winner serves", function()
    local device = gpu.context(support.opencl).device
    for _, choice in ipairs { "opencl", device.id:upper(), device, 1 } do
      assert.are.equal("winner", tuned(path, { device = choice }).origin)
    end
    for cause, settings in pairs {
      ["no device cuda"] = { device = "cuda" },
      ["no key 'globl'"] = { fallback = { launch = { globl = 4 } } },
      ["fallback.defines"] = { fallback = { launch = { global = 4 }, defines = "N=1" } },
      ["size must be"] = { size = { 4, depth = 2 } },
    } do
      support.raises("usage", function()
        tuned(path, settings)
      end, cause)
    end
    support.raises("usage", function()
      result:save_winners(path, { size = 4, name = "caf\xe9" })
    end, "UTF-8")
  end)

  it("warn of an empty file, as of a missing one", function()
    local warn = stub(require "gpulua.core", "warn")
    finally(function()
      warn:revert()
    end)
    assert.matches("since .* is empty$", tuned(copy_of(path, "^.*$", "")).why)
    assert.matches("since there is no file", tuned(path .. "2").why)
    assert.stub(warn).was.called(2)
  end)

  it("serve any checkout of the same source, but not an edited header", function()
    local function checkout(header, line_end)
      local source = ('#include "a.h"\n' .. lab.SOURCE):gsub("\n", line_end)
      local directory = support.directory { ["k.cl"] = source, ["a.h"] = header .. line_end }
      return gpu.context(support.opencl):program { file = directory .. "/k.cl" }, directory
    end
    local program, directory = checkout("// one", "\n")
    local own, file = tune { program = program, space = { group = { 4 } } }, directory .. "/w.json"
    own:save_winners(file, { size = 4 })
    assert.are.equal("winner", tuned(file, { program = checkout("\u{FEFF}// one", "\r\n") }).origin)

    support.write(directory .. "/a.h", "// two\n")
    local code = [[
      print(gpu.tuned { file = "w.json", program = gpu.context():program { file = "k.cl" },
        kernel = "affine", size = 4, fallback = { launch = { global = 4 } } }.origin)]]
    local origin, warnings =
      support.script(code, { cwd = directory, env = { GPULUA_DEVICE = support.opencl } })
    assert.are.equal("fallback", origin)
    assert.matches("was tuned for another source.*tune it again", warnings)
    support.raises("usage", function()
      own:save_winners(file, { size = 4 })
    end, "changed since the experiment began")
  end)

  it("stay under the project's policy, even one that lets experiments relax", function()
    local directory = support.directory {
      ["policy.lua"] = "return gpu.policy { experiments = true }",
      ["k.cl"] = lab.SOURCE,
      ["winners.json"] = support.read(path),
    }
    local code = [[
      local settings = { file = "winners.json", kernel = "affine", size = 4 }
      settings.program = gpu.context():program { file = "k.cl" }
      print(gpu.tuned(settings).build.conformant)
      settings.waive, settings.reason = { "contraction" }, "speed"
      print(select(2, pcall(gpu.tuned, settings)).kind)]]
    local env = { GPULUA_DEVICE = support.opencl, GPULUA_POLICY = "policy.lua" }
    assert.are.equal("true\nfp_policy", (support.script(code, { cwd = directory, env = env })))
  end)

  it("cannot be relaxed by an edit that leaves out the waiver", function()
    local warn = stub(require "gpulua.core", "warn")
    finally(function()
      warn:revert()
    end)
    local choice = tuned(copy_of(path, '"options":%[%]', '"options":["-cl-mad-enable"]'))
    assert.are.same({ "fallback", false }, { choice.origin, is_fused(choice) })
    assert.matches("no longer builds: .*%-cl%-mad%-enable", choice.why)
    assert.stub(warn).was.called(1)
  end)

  it("merge in a fixed order, and keep what they do not know", function()
    local one =
      copy_of(path, '"version":1,(.-)"name"', '"team":"ours","version":1,%1"my_note":"x","name"')
    local other = support.write(one .. "2", support.read(one))
    for index, size in ipairs { 100, 20, 4 } do
      result:save_winners(one, { size = size })
      result:save_winners(other, { size = ({ 4, 20, 100 })[index] })
    end
    local text = support.read(one)
    assert.are.equal(text, support.read(other))
    local data = json.decode(text)
    assert.are.same(
      { "4", "4", "20", "20", "100", "100" },
      require("gpulua.maps").pluck(data.winners, "size")
    )
    assert.are.same(
      { "ours", "x", 8 },
      { data.team, data.winners[1].my_note, select(2, text:gsub("\n", "")) }
    )
  end)

  it("give way only to new measurements with the same waivers, and not to a new time", function()
    local file = copy_of(path, '"seconds":1,', '"seconds":1.1,')
    local before = support.read(file)
    tune({ space = { group = { 1, 4 } } }):save_winners(file, { size = 4 })
    assert.are.equal(before, support.read(file))
    tune({ tolerance = { ulp = 0 } }):save_winners(file, { size = 4 })
    assert.are.same({}, tuned(file, ALLOWED).waived)
  end)

  it("lose nothing when several processes save at once", function()
    local file, jobs = support.directory() .. "/winners.json", {}
    local code = [[
      local file = require "gpulua.tuning.file"
      local winner = file.read(%q)[1]
      for size = 1, 15 do
        winner.name, winner.size = "%d", tostring(size)
        file.update(%q, function(winners) table.insert(winners, winner) return winners end)
      end]]
    for index = 1, 4 do
      jobs[index] = support.command { support.executable, "-e", code:format(path, index, file) }
    end
    os.execute(table.concat(jobs, " & ") .. " & wait")
    assert.are.equal(60, #json.decode(support.read(file)).winners)
  end)

  it("are read with a byte-order mark and CRLF", function()
    local file = copy_of(copy_of(path, "\n", "\r\n"), "^", "\u{FEFF}")
    assert.are.equal("winner", tuned(file).origin)
  end)

  it("in a damaged or newer file are an error, and the file is left alone", function()
    for cause, edit in pairs {
      ["merge conflict"] = { "%[\n", "[\n<<<<<<< HEAD\n" },
      ["has version 2"] = { '"version":1', '"version":2' },
      ["is not a file of winners"] = { "^.*$", "return os.exit(3)" },
      ["winner 1 needs `kernel`"] = { '"kernel":"affine"', '"kernel":7' },
      ["needs `backend`"] = { "%[\n", "[null," },
    } do
      local file = copy_of(path, edit[1], edit[2])
      local before = support.read(file)
      support.raises("usage", function()
        tuned(file)
      end, cause)
      support.raises("usage", function()
        result:save_winners(file, { size = 8 })
      end, cause)
      assert.are.equal(before, support.read(file))
    end
  end)

  it("of version 1 can be used, though a relaxed one needs its own compiler", function()
    local device = gpu.context(support.opencl).device
    local file = copy_of(support.root .. "/spec/fixtures/winners-1.json", "DEVICE", function()
      return device.name
    end)
    local choice = tuned(file, { size = { 2, 2 }, waive = "all", reason = "a spec" })
    assert.are.same({ "winner", { global = 4, group = 2 } }, { choice.origin, choice.launch })
    assert.are.same(
      { 8, "f32", 0.5 },
      { choice.defines.STEPS, choice.defines.SCALE.type, choice.defines.SCALE.value }
    )
    assert.matches("errors measured with another compiler, an older compiler", choice.why)
  end)
end)
