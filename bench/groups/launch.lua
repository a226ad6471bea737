-- One launch with four arguments, of which one changes. A trial queues many, and waits once.

---@param bench bench.Harness
---@param backend "opencl"|"cuda"
local function compare(bench, backend)
  local device, binary = bench[backend], bench:path("axpy." .. backend)
  local count, trials = bench:size(2000, 10), bench:size(15, 1)
  -- OpenCL's drivers hand launches to threads of their own, which need the other cores.
  local function command(home, ...)
    return { home = home, device = device, pinned = backend == "cuda", ... }
  end

  local function allocations(launches)
    local counted = command("gpulua", "launch_plain", launches)
    counted.pinned = false
    counted.environment = { LD_PRELOAD = bench.built "allocations.so" }
    return bench:gpulua(counted)().allocations
  end

  local in_turns = command("gpulua", "launch_in_turns", bench.built "bare-cuda.so", 4 * trials)
  in_turns.environment = { BENCH_CUBIN = binary, BENCH_LAUNCHES = tostring(count) }

  local target = backend == "cuda" and 1.10 or 1.15
  local rows = {
    { "against bare C", ours = "gpulua.plain", theirs = "bare.plain", at_most = target },
    { "with an event, against bare C with one", ours = "gpulua.event", theirs = "bare.event" },
    { "allocations", ours = "counter.each", unit = "a launch", at_most = 0 },
  }
  if backend == "cuda" then
    rows[4] = { "against CuPy", ours = "gpulua.plain", theirs = "peer.plain", speedup = true }
    local title = "against bare C, taking turns in one process"
    rows[5] = { title, ours = "turns.plain", theirs = "turns.bare", at_most = target }
  else
    local title = "against bare C on a queue that can time launches"
    rows[4] = { title, ours = "gpulua.plain", theirs = "bare.profiled" }
  end
  local counted
  bench:compare {
    name = "One launch on " .. backend,
    missing = bench.lacks(device),
    rounds = backend == "cuda" and 25 or 9,
    prepare = function()
      bench:export_axpy(device, binary)
      allocations(1) -- On PoCL, the first launch of all fills the caches.
      counted = { each = (allocations(9 * count) - allocations(5 * count)) / (4 * count) }
    end,
    sides = {
      gpulua = bench:gpulua(command("gpulua", "launch", count, trials)),
      bare = bench:bare(backend, command("bare", "launch", binary, count, trials)),
      peer = backend == "cuda" and bench:peer("cupy", command("peer", "launch", count, trials))
        or nil,
      turns = backend == "cuda" and bench:gpulua(in_turns) or nil,
      counter = function()
        return counted
      end,
    },
    rows = rows,
  }
end

---@param bench bench.Harness
return function(bench)
  compare(bench, "opencl")
  compare(bench, "cuda")
end
