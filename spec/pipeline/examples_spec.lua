local gpu = require "gpulua"
local runners = require "spec.support.runners"
local support = require "spec.support"

local function run(example, device, ...)
  local script = ("%s/examples/%s.lua"):format(support.root, example)
  return support.gpulua(
    { script, ... },
    { cwd = support.directory(), env = { GPULUA_DEVICE = device } }
  )
end

local function succeed(...)
  local result = run(...)
  assert.are.equal(0, result.status, result.stderr)
end

-- Dijkstra's method, from vertex 0.
local function distances(count, edges, length_of)
  local known, done = gpu.array("f32", count):fill(math.huge), {}
  known[1] = 0
  for _ = 1, count do
    local nearest
    for vertex = 1, count do
      if not done[vertex] and (not nearest or known[vertex] < known[nearest]) then
        nearest = vertex
      end
    end
    done[nearest] = true
    for _, edge in ipairs(edges) do
      if edge[1] + 1 == nearest then
        known[edge[2] + 1] = math.min(known[edge[2] + 1], known[nearest] + length_of(edge))
      end
    end
  end
  return known
end

-- The correlation with three rows of three weights. The border repeats outwards.
local function correlate(pixels, width, weights)
  local height, result = #pixels // width, {}
  for index = 0, #pixels - 1 do
    local sum = 0
    for place, weight in ipairs(weights) do
      local x = math.max(0, math.min(width - 1, index % width + (place - 1) % 3 - 1))
      local y = math.max(0, math.min(height - 1, index // width + (place - 1) // 3 - 1))
      sum = sum + weight * pixels[y * width + x + 1]
    end
    result[index + 1] = sum
  end
  return result
end

local function checks(device_id)
  local specs = {}

  specs["find the levels and the distances that Dijkstra's method finds"] = function(pending)
    math.randomseed(5)
    local edges, lines = { { 0, 1, 0.5 }, { 299, 0, 1 } }, {}
    for index = 3, 700 do
      edges[index] = { math.random(0, 298), math.random(0, 298), math.random(80) / 8 }
    end
    for index, edge in ipairs(edges) do
      lines[index] = table.concat(edge, " ")
    end
    local directory = support.directory { edges = "\u{FEFF}" .. table.concat(lines, "\r\n") }
    local levels, lengths = directory .. "/levels.npy", directory .. "/lengths.npy"
    succeed("graph_search", device_id(pending), directory .. "/edges", levels, lengths)

    local expected = distances(300, edges, function(edge)
      return edge[3]
    end)
    runners.assert_same_bits(expected, gpu.load(lengths))
    local hops = distances(300, edges, function()
      return 1
    end):totable()
    for vertex, count in ipairs(hops) do
      hops[vertex] = count < math.huge and count or -1
    end
    assert.is_true(math.max(table.unpack(hops)) > 3 and hops[300] == -1)
    assert.are.same(hops, gpu.load(levels):totable())
  end

  specs["solve for a known solution"] = function(pending)
    local width, height = 17, 12
    local solution = gpu.array("f64", width * height):random(3, -1, 1)
    local function at(x, y)
      return x >= 1 and x <= width and y >= 1 and y <= height and solution[(y - 1) * width + x] or 0
    end
    local right = {}
    for y = 1, height do
      right[y] = {}
      for x = 1, width do
        right[y][x] = 4 * at(x, y) - at(x - 1, y) - at(x + 1, y) - at(x, y - 1) - at(x, y + 1)
      end
    end
    local directory = support.directory()
    gpu.array("f64", right):save(directory .. "/b.npy")
    succeed("conjugate_gradient", device_id(pending), directory .. "/b.npy", directory .. "/x.npy")
    local found = gpu.load(directory .. "/x.npy")
    assert.are.same({ height, width }, found.shape)
    for index, value in ipairs(solution) do
      assert.is_near(value, found[index], 1e-8)
    end
  end

  specs["find the edges in a picture"] = function(pending)
    local width, pixels = 37, gpu.array("u8", 37 * 21):random(4)
    local directory =
      support.directory { ["in.pgm"] = "P5\n# made here\n37 21\n255\n" .. pixels:bytes() }
    succeed("image_edges", device_id(pending), directory .. "/in.pgm", directory .. "/out.pgm")
    local header, found = support.read(directory .. "/out.pgm"):match("^(.-255\n)(.*)$")
    assert.are.same({ "P5\n37 21\n255\n", #pixels }, { header, #found })

    local smooth = correlate(pixels, width, { 1, 2, 1, 2, 4, 2, 1, 2, 1 })
    local across = correlate(smooth, width, { -1, 0, 1, -2, 0, 2, -1, 0, 1 })
    local slopes = correlate(smooth, width, { -1, -2, -1, 0, 0, 0, 1, 2, 1 })
    for index, down in ipairs(slopes) do
      slopes[index] = math.sqrt(across[index] ^ 2 + down ^ 2)
    end
    local peak = math.max(table.unpack(slopes))
    for index, slope in ipairs(slopes) do
      assert.is_near(255 * slope / peak, found:byte(index), 0.501)
    end
  end

  return specs
end

describe("the pipeline examples #slow", function()
  -- One OpenCL runtime is enough for these.
  for title, device in pairs {
    ["on OpenCL"] = runners.devices[1],
    ["on CUDA #gpu"] = runners.devices[2],
  } do
    for name, check in pairs(checks(device.id)) do
      it(name .. " " .. title, function()
        check(pending)
      end)
    end
  end

  for _, target in ipairs(runners.targets) do
    it("build " .. target.title, function()
      for _, example in ipairs { "graph_search", "conjugate_gradient", "image_edges" } do
        local result = run(example, target.id)
        assert.matches("is built, but " .. target.id, result.stderr, 1, true)
      end
    end)
  end
end)
