-- Usage: lua5.4 scripts/layers.lua FILE...
-- Checks the shape of the C code, given every file under src/: includes point one way, Lua's and
-- the vendors' headers stay in their layers, and each compiler has one call site.

-- A folder may include its own headers, and those of a lower rank.
local ranks = {
  base = 1,
  source = 2,
  fpguard = 3,
  artifact = 4,
  backends = 5,
  worker = 6,
  cache = 6,
  core = 7,
  bind = 8,
  host = 9,
}

-- The folders that may include a header, by a pattern of its name.
local confined = {
  ["^l[au][a-z]*%.h$"] = { bind = true, host = true },
  ["^CL/"] = { backends = true },
  ["^hip/"] = { backends = true },
  ["^amd_comgr"] = { backends = true },
  ["^cuda"] = { backends = true },
  ["^nvrtc"] = { backends = true },
}

-- hiprtc and NVRTC share theirs, through a table of loaded functions.
local call_sites = { clBuildProgram = {}, compile_program = {} }

local faults = {}

---@param format string
---@param ... any
local function fault(format, ...)
  faults[#faults + 1] = format:format(...)
end

---@param place string
---@param layer string
---@param header string
local function check_include(place, layer, header)
  local other = header:match("^(%w+)/")
  if header:find("../", 1, true) then
    fault("%s: name %s from src/, without ..", place, header)
  elseif ranks[other] and other ~= layer and ranks[other] >= ranks[layer] then
    fault("%s: %s/ must not include %s", place, layer, header)
  end
  for pattern, allowed in pairs(confined) do
    if header:find(pattern) and not allowed[layer] then
      fault("%s: %s/ must not include %s", place, layer, header)
    end
  end
end

---@param path string
local function check_file(path)
  local layer, number = path:match("src/(%w+)/"), 0
  if not ranks[layer] then
    return fault("%s: its folder has no rank in scripts/layers.lua", path)
  end
  for line in io.lines(path) do
    number = number + 1
    local place = path .. ":" .. number
    local header = line:match('^%s*#%s*include%s*["<](.-)[">]')
    if header then
      check_include(place, layer, header)
    end
    for name in line:gsub('".-"', ""):gsub("//.*", ""):gmatch("([%w_]+)%(") do
      local sites = call_sites[name:find("rtcCompileProgram$") and "compile_program" or name]
      if sites then
        table.insert(sites, place)
      end
    end
  end
end

for _, path in ipairs(arg) do
  check_file(path)
end
for name, places in pairs(call_sites) do
  if #places ~= 1 then
    fault("%s must have one call site, but has %d: %s", name, #places, table.concat(places, " "))
  end
end
table.sort(faults)
for _, message in ipairs(faults) do
  print(message)
end
os.exit(#faults == 0)
