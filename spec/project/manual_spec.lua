-- Every example and every snippet of the manual runs, each in an empty directory, and a snippet
-- prints what its `-->` comments say. The manual's links lead somewhere, and it stays short.

local dir = require "pl.dir"
local links = require "spec.support.links"
local path = require "pl.path"
local support = require "spec.support"

local function files_under(directory, pattern)
  local files = dir.getallfiles(support.root .. "/" .. directory, pattern)
  table.sort(files)
  return files
end

local function run(arguments, cache)
  local env = { GPULUA_DEVICE = support.opencl, GPULUA_CACHE_DIR = cache }
  local options = { cwd = support.directory(), env = env }
  local result = support.gpulua(arguments, options)
  assert.are.equal(0, result.status, result.stdout .. result.stderr)
  return result.stdout
end

-- The page with all but its blocks of one kind blanked, so that errors have the page's line numbers.
local function script_of(page, kind)
  local lines, inside = {}, false
  for line in io.lines(page) do
    inside = inside and not line:match("^%s*```")
    lines[#lines + 1] = inside and line or ""
    inside = inside or line:match("^%s*```(.-)%s*$") == kind
  end
  return table.concat(lines, "\n")
end

local pages = files_under("docs", "*.md")
table.insert(pages, support.root .. "/README.md")

describe("the manual", function()
  for _, page in ipairs(pages) do
    local name, script = path.relpath(page, support.root), script_of(page, "lua")
    if script:find("%S") then
      local tags = name == "docs/check.md" and " #pocl #slow #oclgrind" or " #pocl #slow"
      it("has snippets that run, in " .. name .. tags, function()
        local file = support.write(support.directory() .. "/" .. path.basename(page), script)
        local output = run({ file }, support.directory() .. "/cache")
        local rest = "\n" .. output:gsub("[ \t]+", " ")
        for promised in script:gmatch("%-%-> ([^\n]*)") do
          local _, last = rest:find("\n" .. promised:gsub(" +", " ") .. "\n", 1, true)
          rest = rest:sub((assert(last, ("no line is '%s' in:\n%s"):format(promised, output))))
        end
      end)
    end

    local spec = script_of(page, "lua spec")
    if spec:find("%S") then
      it("has a spec that passes, in " .. name .. " #pocl #slow", function()
        local file = support.write(support.directory() .. "/page_spec.lua", spec)
        assert.matches("[1-9]%d* success", run { "test", file })
      end)
    end
  end

  it("links only to files and headings that exist", function()
    assert.are.same({}, links.dead_in(pages))
    assert.are.same({}, links.dead_under(support.root .. "/examples"))
  end)

  it("lists each page in the README or in the index of the internals", function()
    local readme = support.read(support.root .. "/README.md")
    local index = support.read(support.root .. "/docs/internals/README.md")
    for _, page in ipairs(files_under("docs", "*.md")) do
      local name = path.relpath(page, support.root)
      local in_index = name:find("/internals/")
        and index:find("(" .. path.basename(name) .. ")", 1, true)
      assert(readme:find("(" .. name .. ")", 1, true) or in_index, name .. " is not listed")
    end
  end)

  it("keeps the user's pages within 12,000 words", function()
    local words = 0
    for _, page in ipairs(pages) do
      local name = path.relpath(page, support.root)
      if not name:find("^docs/.*/") and name ~= "docs/reference.md" then
        words = words + select(2, support.read(page):gsub("%S+", ""))
      end
    end
    assert(words <= 12000, ("the README and docs/*.md have %d words"):format(words))
  end)
end)

describe("the examples", function()
  for _, script in ipairs(files_under("examples", "*.lua")) do
    if not script:match("_spec%.lua$") then
      it("run: " .. path.relpath(script, support.root) .. " #pocl #slow", function()
        run { script }
      end)
    end
  end
end)

describe("the demo #opencl", function()
  it("shows an exact sum, a broken one, a refusal and a hit", function()
    local output = run { support.root .. "/examples/demo.lua" }
    assert.matches("under the policy +%d+  exact", output)
    assert.matches("relaxed%-math +%d+  off by", output)
    assert.matches("fp_policy error: [^\n]*%-cl%-fast%-relaxed%-math", output)
    assert.matches("second build  cache: memory", output, 1, true)
  end)
end)
