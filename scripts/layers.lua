-- Usage: lua5.4 scripts/layers.lua FILE...
-- Checks the shape of the C code, given every file under src/: includes point one way, no files
-- call each other in a circle, Lua's and the vendors' headers stay in their layers, each compiler
-- has one call site, and no folder is a long flat list.

-- A layer may include its own headers, and those of a lower rank. A file belongs to the innermost
-- folder that is listed here.
local ranks = {
  base = 1,
  data = 2,
  ["compile/source"] = 3,
  fpguard = 4,
  ["compile/artifact"] = 5,
  backends = 6,
  cache = 6,
  compile = 7,
  ["compile/launcher"] = 8,
  ["compile/library"] = 8,
  ["compile/worker"] = 8,
  ["compile/relay"] = 9,
  runtime = 8,
  intercept = 9,
  ["intercept/capture"] = 10,
  ["intercept/opencl"] = 11,
  ["intercept/rtc"] = 11,
  simulator = 2,
  bind = 9,
  host = 10,
}

-- The layers that may include a header, by a pattern of its name.
local confined = {
  ["^l[au][a-z]*%.h$"] = { bind = true, host = true },
  ["^CL/"] = { backends = true, ["intercept/opencl"] = true },
  ["^hip/"] = { backends = true },
  ["^amd_comgr"] = { backends = true },
  ["^gelf"] = { backends = true },
  ["^cuda"] = { backends = true },
  ["^nvrtc"] = { backends = true },
  ["^leveldb/"] = { cache = true },
  ["^oclgrind/"] = { simulator = true },
  ["^llvm"] = { simulator = true },
  ["^hiredis/"] = { cache = true },
}

-- A header and its source count as one file.
local MOST_IN_A_FOLDER = 20

-- hiprtc and NVRTC share theirs, through a table of loaded functions.
local call_sites = { clBuildProgram = {}, compile_program = {} }

---@type table<string, string> the file that defines each external function or table
local definitions = {}
---@type table<string, table<string, true>> the names that each file's code uses
local uses = {}
---@type table<string, table<string, true>> the files in each folder, without their extensions
local folders = {}
local faults = {}

---@param format string
---@param ... any
local function fault(format, ...)
  faults[#faults + 1] = format:format(...)
end

---@param path string from src/
---@return string?
local function layer_of(path)
  local folder = path:match("^(.*)/")
  return folder and (ranks[folder] and folder or layer_of(folder))
end

---@param place string
---@param layer string
---@param header string
local function check_include(place, layer, header)
  local other = layer_of(header)
  if header:find("../", 1, true) then
    fault("%s: name %s from src/, without ..", place, header)
  elseif other and other ~= layer and ranks[other] >= ranks[layer] then
    fault("%s: %s/ must not include %s", place, layer, header)
  end
  for pattern, allowed in pairs(confined) do
    if header:find(pattern) and not allowed[layer] then
      fault("%s: %s/ must not include %s", place, layer, header)
    end
  end
end

---The formatter starts each definition, and nothing inside one, in the first column.
---@param path string
---@param code string a line without strings and comments
local function note_names(path, code)
  local is_external = code:find("^[%a_]") and not code:find("%f[%w]static ")
  local defined = is_external
    and (code:match("^[^(=]-([%w_]+)[%[%]]* =") or code:match("([%w_]+)%("))
  -- A name in capitals is a macro, as in `typedef LIST(Item) Items;`.
  if defined and defined:find("%l") and not code:find("^[^=]*%);$") then
    -- The linker takes whichever it meets first from an archive, and says nothing.
    if (definitions[defined] or path) ~= path and defined ~= "main" then
      fault("%s and %s both define %s", definitions[defined], path, defined)
    end
    definitions[defined] = path
  end
  -- What follows `.` or `->` is a member.
  for before, name in code:gmatch("([.>]?)([%a_][%w_]*)") do
    if before == "" then
      uses[path][name] = true
    end
  end
end

---@param path string
local function check_file(path)
  local layer, number = layer_of(path:match("src/(.*)")), 0
  if not layer then
    return fault("%s:1: its folder has no rank in scripts/layers.lua", path)
  end
  local folder, stem, extension = path:match("^(.*)/(.*)%.(%w+)$")
  folders[folder] = folders[folder] or {}
  folders[folder][stem] = true
  uses[path] = {}
  for line in io.lines(path) do
    number = number + 1
    local place = path .. ":" .. number
    local header = line:match('^%s*#%s*include%s*["<](.-)[">]')
    if header then
      check_include(place, layer, header)
    end
    local code = line:gsub("\\.", ""):gsub("'\"'", ""):gsub('".-"', ""):gsub("//.*", "")
    if extension ~= "h" and not header then
      note_names(path, code)
    end
    for name in code:gmatch("([%w_]+)%(") do
      local sites = call_sites[name:find("rtcCompileProgram$") and "compile_program" or name]
      -- The OpenCL layer gives the driver only binaries, and what it reports as unverified.
      if sites and layer ~= "intercept/opencl" then
        table.insert(sites, place)
      end
    end
  end
end

---@type table<string, string|false> for a file that is being visited, the name that led on from it
local visited = {}

---Follows the uses from a file, and reports each that leads back to a file on the way.
---@param path string
---@param way string[] the files that led here
local function find_circles(path, way)
  way[#way + 1] = path
  for name in pairs(uses[path]) do
    local target = definitions[name]
    if target and target ~= path then
      visited[path] = name
      if visited[target] == nil then
        find_circles(target, way)
      elseif visited[target] then
        local steps = {}
        for at = #way, 1, -1 do
          table.insert(steps, 1, ("%s uses %s"):format(way[at], visited[way[at]]))
          if way[at] == target then
            break
          end
        end
        fault("a circle: %s", table.concat(steps, "; "))
      end
    end
  end
  way[#way], visited[path] = nil, false
end

for _, path in ipairs(arg) do
  check_file(path)
end
for path in pairs(uses) do
  if visited[path] == nil then
    find_circles(path, {})
  end
end
for name, places in pairs(call_sites) do
  if #places ~= 1 then
    fault("%s must have one call site, but has %d: %s", name, #places, table.concat(places, " "))
  end
end
for folder, stems in pairs(folders) do
  local count = 0
  for _ in pairs(stems) do
    count = count + 1
  end
  if count > MOST_IN_A_FOLDER then
    fault("%s has %d files; give it folders that show its parts", folder, count)
  end
end
table.sort(faults)
for _, message in ipairs(faults) do
  print(message)
end
os.exit(#faults == 0)
