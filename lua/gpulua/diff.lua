-- The difference between two listings, by Myers's O(ND) algorithm.

local diff = {}

---@class gpulua.DiffLine
---@field op " "|"-"|"+"|"@" the last is a heading, which only hunks of machine code have
---@field text string
---@field source? string the file, number and text of the line that an instruction comes from

-- A search that has made this many edits keeps its furthest path and starts afresh from there.
-- That bounds time and memory for unrelated listings, whose diff may then not be the shortest.
local MAX_EDITS = 256

---@param listing string|string[]
---@return string[]
local function lines_of(listing)
  if type(listing) == "table" then
    return listing
  end
  local lines = {}
  for line in listing:gsub("[^\n]$", "%0\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

---Whether the best path to diagonal `k` comes by an insertion, given the round before.
---@param previous table<integer, integer>
---@param k integer
---@return boolean
local function is_insertion(previous, k)
  return not previous[k - 1] or (previous[k + 1] ~= nil and previous[k - 1] < previous[k + 1])
end

---Searches from the point where `i` lines of `a` and `j` of `b` are used.
---@param a string[]
---@param b string[]
---@param i integer
---@param j integer
---@return table<integer, integer>[] rounds for each count of edits, the furthest x by x - y
---@return integer diagonal the best in the last round
local function search(a, b, i, j)
  local rounds, previous, best = {}, { [i - j + 1] = i }, i - j
  local a_count, b_count = #a, #b
  for edits = 0, MAX_EDITS do
    local reached, furthest = {}, -1
    for k = i - j - edits, i - j + edits, 2 do
      local x = previous[k + 1]
      if not is_insertion(previous, k) then
        x = previous[k - 1] + 1
      end
      if x and x <= a_count and x - k <= b_count then
        while x < a_count and a[x + 1] == b[x - k + 1] do
          x = x + 1
        end
        reached[k] = x
        if 2 * x - k > furthest then
          furthest, best = 2 * x - k, k
        end
      end
    end
    rounds[edits + 1], previous = reached, reached
    if furthest == a_count + b_count then
      break
    end
  end
  return rounds, best
end

---Appends the edits of the path that ends on diagonal `k`, whose start has used `i` lines of `a`.
---@param result gpulua.DiffLine[]
---@param a string[]
---@param b string[]
---@param i integer
---@param rounds table<integer, integer>[]
---@param k integer
local function add_path(result, a, b, i, rounds, k)
  local reversed = {}
  for round = #rounds, 1, -1 do
    local previous = rounds[round - 1]
    local inserted = previous and is_insertion(previous, k)
    local start = not previous and i or inserted and previous[k + 1] or previous[k - 1] + 1
    for x = rounds[round][k], start + 1, -1 do
      reversed[#reversed + 1] = { op = " ", text = a[x] }
    end
    if previous then
      reversed[#reversed + 1] = inserted and { op = "+", text = b[start - k] }
        or { op = "-", text = a[start] }
      k = inserted and k + 1 or k - 1
    end
  end
  for index = #reversed, 1, -1 do
    result[#result + 1] = reversed[index]
  end
end

---Every line of both, in order: "-" for those only in `a`, and "+" for those only in `b`.
---@param a string|string[] text, or its lines
---@param b string|string[]
---@return gpulua.DiffLine[]
function diff.lines(a, b)
  a, b = lines_of(a), lines_of(b)
  local result, i, j = {}, 0, 0
  while i < #a or j < #b do
    local rounds, k = search(a, b, i, j)
    add_path(result, a, b, i, rounds, k)
    i = rounds[#rounds][k]
    j = i - k
  end
  return result
end

---The runs of changed lines, each with up to `context` unchanged lines on either side.
---@param lines gpulua.DiffLine[]
---@param context integer
---@return gpulua.DiffLine[][]
function diff.hunks(lines, context)
  local hunks, taken = {}, nil
  for index, line in ipairs(lines) do
    if line.op ~= " " then
      local first, last = math.max(index - context, 1), math.min(index + context, #lines)
      if not taken or first > taken + 1 then
        hunks[#hunks + 1], taken = {}, first - 1
      end
      table.move(lines, taken + 1, last, #hunks[#hunks] + 1, hunks[#hunks])
      taken = last
    end
  end
  return hunks
end

return diff
