-- Breadth-first search and shortest paths from one sparse matrix-vector kernel. Only the operators
-- differ: (or, and) spreads "reached", and (min, plus) spreads distances.
--
--   gpulua graph_search.lua [EDGES [LEVELS.npy DISTANCES.npy]]
--
-- Each line of EDGES is "FROM TO LENGTH", with vertices from 0, where the search starts. Without
-- the file, the graph is a random one.

local gpu = require "gpulua"

local SOURCE = [=[
GPU_KERNEL void multiply(GPU_GLOBAL T *y, GPU_GLOBAL const T *x, GPU_GLOBAL const int *starts,
                         GPU_GLOBAL const int *sources, GPU_GLOBAL const float *lengths, int n) {
  const int row = gpu_global_id(0);
  if (row >= n)
    return;
  T sum = x[row];
  for (int edge = starts[row]; edge < starts[row + 1]; edge++)
    sum = ADD(sum, MULTIPLY(x[sources[edge]], lengths[edge]));
  y[row] = sum;
}
]=]

---@alias example.Edge { from: integer, to: integer, length: number }

---@param path string
---@return example.Edge[]
local function read_edges(path)
  local file <close> = assert(io.open(path))
  local edges = {}
  for line in file:read("a"):gsub("^\u{FEFF}", ""):gmatch("%S[^\r\n]*") do
    local from, to, length = line:match("^(%d+)%s+(%d+)%s+([%d.]%S*)%s*$")
    assert(tonumber(length), ("%s: expected FROM TO LENGTH, not '%s'"):format(path, line))
    edges[#edges + 1] = { from = tonumber(from), to = tonumber(to), length = tonumber(length) }
  end
  return edges
end

---@return example.Edge[]
local function random_edges()
  math.randomseed(1)
  local edges = {}
  for index = 1, 20000 do
    local from, to = math.random(0, 4999), math.random(0, 4999)
    edges[index] = { from = from, to = to, length = math.random(100) }
  end
  return edges
end

-- The matrix in compressed rows: row v lists the edges that arrive at v.
local edges = arg[1] and read_edges(arg[1]) or random_edges()
local n = 1
for _, edge in ipairs(edges) do
  n = math.max(n, edge.from + 1, edge.to + 1)
end
table.sort(edges, function(a, b)
  return a.to < b.to
end)
local starts = gpu.array("i32", n + 1)
local sources, lengths = gpu.array("i32", #edges), gpu.array("f32", #edges)
for index, edge in ipairs(edges) do
  sources[index], lengths[index] = edge.from, edge.length
  starts[edge.to + 2] = starts[edge.to + 2] + 1
end
for row = 2, n + 1 do
  starts[row] = starts[row] + starts[row - 1]
end

local ctx <close> = gpu.context()

---Multiplies `x` by the matrix until it no longer changes.
---@param x gpulua.Array
---@param add gpulua.Operator
---@param multiply string An expression in `a`, an element of x, and `b`, the length of an edge.
---@return gpulua.PipelineDefinition
local function spread(x, add, multiply)
  local program = ctx
    :builder()
    :set_name("multiply")
    :add_type("T", x.type)
    :add_op("ADD", add)
    :add_op("MULTIPLY", gpu.op.binary({ a = x.type, b = "f32" }, multiply))
    :set_source(SOURCE)
  local differ = gpu.op.binary({ a = x.type, result = "i32" }, "a != b")
  local round = {
    {
      name = "multiply",
      program = program,
      kernel = "multiply",
      launch = { grid = (n + 63) // 64, block = 64 },
      args = { "y", "x", "starts", "sources", "lengths", n },
    },
    {
      name = "compare",
      reduce = gpu.op.plus("i32"),
      map = differ,
      input = { "x", "y" },
      output = "changes",
    },
    { name = "advance", copy = "y", output = "x" },
  }
  return {
    buffers = {
      x = x,
      y = { x.type, n },
      changes = { "i32", 1 },
      starts = starts,
      sources = sources,
      lengths = lengths,
    },
    stages = {
      { name = "spread", stages = round, stop = { buffer = "changes", at_most = 0 }, limit = n },
    },
  }
end

-- A vertex's level is the number of rounds that began without it.
local reached = gpu.array("i32", n)
reached[1] = 1
local search = spread(reached, gpu.op.logical_or("i32"), "a")
search.buffers.levels = { "i32", n }
table.insert(search.stages[1].stages, 1, {
  name = "deepen",
  map = gpu.op.binary("i32", "a + !b"),
  input = { "levels", "x" },
  output = "levels",
})
table.insert(search.stages, {
  name = "mark unreached",
  map = gpu.op.binary("i32", "b ? a : -1"),
  input = { "levels", "x" },
  output = "levels",
})

local known = gpu.array("f32", n):fill(math.huge)
known[1] = 0

local breadth_first <close> = ctx:pipeline(search)
local shortest_paths <close> = ctx:pipeline(spread(known, gpu.op.min("f32"), "a + b"))
local levels = breadth_first:run():read("levels")
local distances = shortest_paths:run():read("x")

local count, deepest, farthest = 0, 0, 0
for vertex, level in ipairs(levels) do
  if level >= 0 then
    count, deepest = count + 1, math.max(deepest, level)
    farthest = math.max(farthest, distances[vertex])
  end
end
print(("reached %d of %d vertices in %d levels"):format(count, n, deepest))
print(
  ("the farthest is %g away, found in %d rounds"):format(farthest, shortest_paths.rounds.spread)
)
if arg[3] then
  levels:save(arg[2])
  distances:save(arg[3])
end
