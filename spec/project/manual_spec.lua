-- Every example and every snippet of the manual runs, each in an empty directory, and a snippet
-- prints what its `-->` comments say.

local dir = require "pl.dir"
local path = require "pl.path"
local support = require "spec.support"

local function files_under(directory, pattern)
  local files = dir.getallfiles(support.root .. "/" .. directory, pattern)
  table.sort(files)
  return files
end

local function run(script, cache)
  local env = { GPULUA_DEVICE = support.opencl, GPULUA_CACHE_DIR = cache }
  local options = { cwd = support.directory(), env = env }
  local result = support.gpulua({ script }, options)
  assert.are.equal(0, result.status, result.stderr)
  return result.stdout
end

-- The page with all but its ```lua blocks blanked, so that errors have the page's line numbers.
local function script_of(page)
  local lines, inside = {}, false
  for line in io.lines(page) do
    inside = inside and not line:match("^%s*```")
    lines[#lines + 1] = inside and line or ""
    inside = inside or line:match("^%s*```lua%s*$") ~= nil
  end
  return table.concat(lines, "\n")
end

local pages = files_under("docs", "*.md")
table.insert(pages, support.root .. "/README.md")

describe("the manual", function()
  for _, page in ipairs(pages) do
    local name, script = path.relpath(page, support.root), script_of(page)
    if script:find("%S") then
      local tags = name == "docs/check.md" and " #pocl #slow #oclgrind" or " #pocl #slow"
      it("has snippets that run, in " .. name .. tags, function()
        local file = support.write(support.directory() .. "/" .. path.basename(page), script)
        local output = run(file, support.directory() .. "/cache")
        local rest = "\n" .. output:gsub("[ \t]+", " ")
        for promised in script:gmatch("%-%-> ([^\n]*)") do
          local _, last = rest:find("\n" .. promised:gsub(" +", " ") .. "\n", 1, true)
          rest = rest:sub((assert(last, ("no line is '%s' in:\n%s"):format(promised, output))))
        end
      end)
    end
  end

  it("links only to files that exist", function()
    for _, page in ipairs(pages) do
      local prose = support.read(page):gsub("```.-```", "")
      for target in prose:gmatch("%]%(([%w_./-]+)[#)]") do
        assert(path.exists(path.dirname(page) .. "/" .. target), page .. " links to " .. target)
      end
    end
  end)
end)

describe("the examples", function()
  for _, script in ipairs(files_under("examples", "*.lua")) do
    if not script:match("_spec%.lua$") then
      it("run: " .. path.relpath(script, support.root) .. " #pocl #slow", function()
        run(script)
      end)
    end
  end
end)

describe("the demo #opencl", function()
  it("shows an exact sum, a broken one, a refusal and a hit", function()
    local output = run(support.root .. "/examples/demo.lua")
    assert.matches("under the policy +%d+  exact", output)
    assert.matches("relaxed%-math +%d+  off by", output)
    assert.matches("fp_policy error: [^\n]*%-cl%-fast%-relaxed%-math", output)
    assert.matches("second build  cache: memory", output, 1, true)
  end)
end)
