local lab = require "spec.support.experiment"
local maps = require "gpulua.maps"
local rank = require "gpulua.experiment.distribute.rank"
local support = require "spec.support"

local function mpirun(ranks)
  local words = { "timeout", "240", "mpirun", "--allow-run-as-root", "--oversubscribe" }
  return table.move(
    { "-n", tostring(ranks), support.executable, lab.sweep },
    1,
    4,
    #words + 1,
    words
  )
end

local function shard(name)
  return { support.executable, "--shard", name, lab.sweep }
end

-- Every rank measures the strict row, which is also the first configuration.
local function variant_runs(...)
  local runs = {}
  for _, result in ipairs { ... } do
    for _, run in ipairs(result.runs) do
      runs[#runs + 1] = run ~= "3 0 0 0 0 0 0 0 0 0" and run or nil
    end
  end
  return #runs
end

local function count(text, fragment)
  return select(2, text:gsub(fragment, ""))
end

describe("a distributed sweep", function()
  local alone

  lazy_setup(function()
    alone = lab.project().run({ support.executable, lab.sweep }).stdout
    assert.are.equal(21, count(alone, "\tok\t"))
  end)

  it("under mpirun gives the rows of one process, and measures each once #tools", function()
    local project = lab.project()
    local result = project.run(mpirun(4))
    assert.are.equal(0, result.status, result.stderr)
    assert.are.equal(alone, result.stdout)
    assert.are.equal(19, variant_runs(result))
    assert.are.equal(22, count(support.read(project.directory .. "/rows.csv"), "\n"))
  end)

  it("does only what is missing after a rank is killed, with fewer ranks #tools", function()
    local project = lab.project()
    local killed = project.run(mpirun(4), { DIE_RANK = "2", DIE_AFTER = "2" })
    assert.are_not.equal(0, killed.status)
    assert.is_true(variant_runs(killed) > 0 and variant_runs(killed) < 19)
    local rerun = project.run(mpirun(3))
    assert.are.equal(alone, rerun.stdout, rerun.stderr)
    -- mpirun may have ended each of the other three between a run and its record.
    assert.is_true(variant_runs(killed, rerun) <= 19 + 3)
    assert.are.equal(0, #project.run(mpirun(2)).runs)
  end)

  it("with a budget is one search, which any number of ranks retraces #tools", function()
    local project = lab.project()
    local first = project.run(mpirun(3), { BUDGET = "16" })
    assert.are.equal(17, count(first.stdout, "\tok\t"), first.stderr)
    local again = project.run({ support.executable, lab.sweep }, { BUDGET = "16" })
    assert.are.same({ first.stdout, {} }, { again.stdout, again.runs })
  end)

  it("is finished by the survivors where the launcher spares them", function()
    local env =
      { SLURM_STEP_NUM_TASKS = "2", SLURM_PROCID = "0", SLURM_LOCALID = "0", PATIENCE = "0.2" }
    local result = lab.project().run({ support.executable, lab.sweep }, env)
    assert.are.equal(alone, result.stdout)
    assert.are.equal(1, count(result.stderr, "takes over the missing rows"))
  end)

  it("in shards leaves rows pending until the last, and drops those of an edited header", function()
    local project = lab.project()
    local first = project.run(shard("1/2"))
    assert.are.equal(10, count(first.stdout, "pending"))
    local second = project.run(shard("2/2"))
    assert.are.equal(alone, second.stdout)
    assert.are.equal(19, variant_runs(first, second))
    project.edit("value.h", "// edited\n")
    assert.are.equal(10, count(project.run(shard("2/2")).stdout, "pending"))
  end)

  it("takes no row of another include path, another target or a mended build #cuda", function()
    local project = support.directory {
      ["old/w.h"] = "mistake",
      ["new/w.h"] = "",
      ["first/other.h"] = "",
      ["sweep.lua"] = [[
        local gpu = require "gpulua"
        local source = '#if A > 1\n#include "w.h"\n#endif\n__global__ void k(int *y) { *y = A; }'
        local result = gpu.experiment {
          program = gpu.context(arg[2]):program { source = source, include_dirs = { "first", arg[1] } },
          kernel = "k", args = { gpu.out("i32", 1) }, launch = { global = 1 },
          variants = { { defines = { A = 2 } } }, defines = { A = 1 }, store = "results",
        }
        io.write(result.rows[2].status)]],
    }
    local function status(part, directory, target)
      local words = { "--shard", part, "sweep.lua", directory, target or "cuda:sm_90" }
      return support.gpulua(words, { cwd = project }).stdout
    end
    assert.are.equal("compile_error", status("2/2", "old"))
    support.write(project .. "/old/w.h", "// mended")
    assert.are.equal("ok", status("1/2", "old"))
    assert.are.equal("ok", status("2/2", "old"))
    assert.are.equal("pending", status("1/2", "new"))
    assert.are.equal("pending", status("1/2", "old", "cuda:sm_80"))
    assert.are.equal("ok", status("1/2", "old"))
    support.write(project .. "/first/w.h", "// hides the other")
    assert.are.equal("pending", status("1/2", "old"))
  end)

  it("learns from the same rows on unlike devices #pocl", function()
    local script = [[
      local name = "gpulua.experiment.plan.search"
      local search = require(name)
      package.loaded[name] = function(space, plan, evaluate, score)
        plan.seed = 2 -- It puts the first row and the strict row's twin on one device.
        return search(space, plan, evaluate, function(entry)
          local cost, is_ignored = score(entry)
          io.stderr:write(is_ignored and "-" or "+")
          return cost, is_ignored
        end)
      end
      dofile(%q)]]
    local project = lab.project()
    local function run(part, devices)
      local words = { support.executable, "--shard", part, "-e", script:format(lab.sweep) }
      return project.run(words, { BUDGET = "20", POCL_DEVICES = devices }).stderr
    end
    run("1/2", "basic")
    local marks = run("2/2")
    -- Those of one device's ten rows that are not the strict row again.
    assert.are.equal(9, count(marks, "%+"), marks)
    assert.are.equal(marks, run("1/2", "basic"))
  end)

  it("of a pipeline meets ranks whose stock kernels differ #pocl", function()
    local script = [[
      local gpu = require "gpulua"
      require("gpulua.stock.work").has_tuned_kernels = function() return %s end
      local stage = { name = "m", map = gpu.op.unary("f32", "a * K"), input = "x", output = "x" }
      local pipeline = gpu.context():pipeline {
        buffers = { x = { "f32", { 1 } } }, stages = { stage }, defines = { K = 1 },
      }
      local settings = { pipeline = pipeline, outputs = { "x" }, space = { K = { 1, 2 } }, repeats = 1 }
      print(gpu.experiment(settings).complete)]]
    local project = lab.project()
    for index, expected in ipairs { "false\n", "true\n" } do
      local words =
        { support.executable, "--shard", index .. "/2", "-e", script:format(index == 1) }
      local result = project.run(words, { POCL_DEVICES = index == 1 and "basic" or nil })
      assert.are.equal(expected, result.stdout, result.stderr)
    end
  end)

  it("never ranks unlike devices together #pocl", function()
    local project = lab.project()
    project.run(shard("1/2"), { POCL_DEVICES = "basic" })
    local report = [[
      local result
      local gpu = require "gpulua"
      local run = gpu.experiment
      gpu.experiment = function(settings) result = run(settings) return result end
      dofile(%q)
      for _, device in ipairs(result.devices) do
        for _, row in ipairs(device.rows) do
          assert(row.device_name == device.name)
          assert(row.speedup == device.rows[1].seconds / row.seconds)
        end
        io.stderr:write(device.rows[1].name, " and ", #device.rows - 1, "\n")
      end
      assert(result.complete and result.best == result.devices[1].best)]]
    local result =
      project.run { support.executable, "--shard", "2/2", "-e", report:format(lab.sweep) }
    assert.are.same({ 0, "strict and 10\nstrict and 10\n" }, { result.status, result.stderr })
  end)
end)

describe("a rank", function()
  local function detect(variables)
    return rank.detect(function(name)
      return variables[name]
    end)
  end

  it("is that of the innermost launcher, and none in a batch script", function()
    local variables = { SLURM_PROCID = "0", SLURM_LOCALID = "0", SLURM_NTASKS = "8" }
    assert.is_nil(detect(variables))
    variables.SLURM_STEP_NUM_TASKS = "2"
    assert.are.equal(2, detect(variables).count)
    variables.PMI_RANK, variables.PMI_SIZE, variables.MPI_LOCALRANKID = "5", "8", "1"
    local place = detect(variables)
    assert.are.same({ 5, 8, 1 }, { place.index, place.count, place.on_node })
    support.raises("usage", function()
      detect { GPULUA_SHARD = "3/2" }
    end, "GPULUA_SHARD")
  end)

  -- As Slurm 22.05 sets them for the first task of `srun -n 2`.
  local function step(changes)
    local variables = { SLURM_JOB_ID = "7", SLURM_STEP_ID = "0", SLURM_TASK_PID = "1" }
    variables.SLURM_PROCID, variables.SLURM_LOCALID, variables.SLURM_GTIDS = "0", "0", "0,1"
    variables.SLURM_STEP_NUM_TASKS, variables.SLURM_STEP_TASKS_PER_NODE = "2", "2"
    return maps.merge(variables, changes)
  end

  it("meets those of its own step, and not those of the job before it was requeued", function()
    local job = detect(step {}).job
    assert.are.equal(job, detect(step { SLURM_PROCID = "1", SLURM_LOCALID = "1" }).job)
    assert.are_not.equal(job, detect(step { SLURM_STEP_ID = "1" }).job)
    assert.are_not.equal(job, detect(step { SLURM_RESTART_COUNT = "1" }).job)
  end)

  it("is none in a batch script that was submitted from a step", function()
    local function is_rank(sizes)
      return detect(step { SLURM_GTIDS = "0", SLURM_STEP_TASKS_PER_NODE = sizes }) ~= nil
    end
    assert.are.same({ false, false, false }, maps.convert({ "2", "16", "4(x1),10" }, is_rank))
    assert.are.same({ true, true, true }, maps.convert({ "1(x2)", "1,3", "3,1" }, is_rank))
  end)

  it("is none in the shell of `srun --pty`, unless it is the task itself", function()
    local core = require "gpulua.core"
    local isatty = stub(core, "isatty", true)
    finally(function()
      isatty:revert()
    end)
    local shell = step { SLURM_PTY_PORT = "41983", SLURM_TASK_PID = tostring(core.pid() + 1) }
    assert.is_nil(detect(shell))
    assert.is_table(detect(maps.merge(shell, { SLURM_TASK_PID = tostring(core.pid()) })))
    -- A step that is started from that shell inherits the port, but has no terminal.
    isatty.returns(false)
    assert.is_table(detect(shell))
  end)

  it("takes the GPU of its local rank, on the script's back end", function()
    local devices = {
      { id = "opencl:0", backend = "opencl", type = "cpu" },
      { id = "opencl:1", backend = "opencl", type = "gpu" },
      { id = "cuda:0", backend = "cuda", type = "gpu" },
      { id = "cuda:1", backend = "cuda", type = "gpu" },
    }
    assert.are.equal("cuda:1", rank.device({ on_node = 1 }, devices[3], devices))
    assert.are.equal("cuda:0", rank.device({ on_node = 2 }, devices[3], devices))
    assert.are.equal("opencl:1", rank.device({ on_node = 1 }, devices[2], devices))
    assert.are.equal("opencl:0", rank.device({ on_node = 1 }, devices[1], devices))
  end)
end)
