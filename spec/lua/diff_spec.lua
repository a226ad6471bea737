local diff = require "gpulua.diff"

local function sides(lines)
  local a, b, edits = {}, {}, 0
  for _, line in ipairs(lines) do
    a[#a + 1] = line.op ~= "+" and line.text or nil
    b[#b + 1] = line.op ~= "-" and line.text or nil
    edits = edits + (line.op == " " and 0 or 1)
  end
  return a, b, edits
end

local function random_lines(count, kinds)
  local lines = {}
  for index = 1, count do
    lines[index] = tostring(math.random(kinds))
  end
  return lines
end

-- The textbook table, as an independent answer.
local function fewest_edits(a, b)
  local row = {}
  for i = 0, #a do
    local above = row
    row = { [0] = i }
    for j = 1, #b do
      row[j] = i == 0 and j or a[i] == b[j] and above[j - 1] or math.min(above[j], row[j - 1]) + 1
    end
  end
  return row[#b]
end

describe("diff", function()
  it("marks what was removed and added", function()
    assert.are.same({
      { op = " ", text = "load" },
      { op = "-", text = "mul" },
      { op = "-", text = "add" },
      { op = "+", text = "fma" },
      { op = " ", text = "store" },
    }, diff.lines("load\nmul\nadd\nstore\n", "load\nfma\nstore"))
    assert.are.same({}, diff.lines("", ""))
  end)

  it("gives a shortest edit that restores both sides", function()
    math.randomseed(2)
    for _ = 1, 300 do
      local a, b = random_lines(math.random(0, 20), 4), random_lines(math.random(0, 20), 4)
      assert.are.same({ a, b, fewest_edits(a, b) }, { sides(diff.lines(a, b)) })
    end
  end)

  it("restores both sides of long, unrelated listings", function()
    math.randomseed(3)
    for _, counts in ipairs { { 3000, 2500 }, { 2000, 3 }, { 0, 2000 } } do
      local a, b = random_lines(counts[1], 500), random_lines(counts[2], 500)
      local left, right = sides(diff.lines(a, b))
      assert.are.same({ a, b }, { left, right })
    end
  end)

  it("groups changes that are near each other", function()
    local hunks = diff.hunks(diff.lines("a\nb\nc\nd\ne\nf\ng\nh\n", "a\nc\ne\nf\ng\n"), 1)
    assert.are.same({ 5, 2 }, { #hunks[1], #hunks[2] })
    assert.are.equal(2, #hunks)
  end)
end)
