local core = require "gpulua.core"
local declarations = require "gpulua.help.declarations"
local gpu = require "gpulua"
local support = require "spec.support"

local types = declarations.read().types

-- Every object has `close`, whether or not there is more to say about it.
local function sorted(names)
  return require("pl.List")(names):remove_value("close"):sort():concat(" ")
end

local function keys_of(holder)
  local names = {}
  for name in pairs(holder) do
    names[#names + 1] = name
  end
  return sorted(names)
end

local function names_of(...)
  local names = {}
  for _, list in ipairs { ... } do
    for _, item in ipairs(list) do
      names[#names + 1] = (item.name or item):match("^[%w_]+")
    end
  end
  return sorted(names)
end

describe("the declared names", function()
  it("are just those of the module, and of the tables in it", function()
    assert.are.equal(keys_of(gpu), names_of(types.gpulua.functions, types.gpulua.items))
    for _, class in pairs(types) do
      local field = class.receiver:match("^gpu%.(.*)")
      if field then
        assert.are.equal(keys_of(gpu[field]), names_of(class.functions, class.items))
      end
    end
  end)

  it("are just those of each type of object", function()
    -- The classes that are written in Lua exist once their modules are loaded.
    require "gpulua.builder"
    require "gpulua.pipeline"
    local internal = ""
    for _, path in ipairs(core.embedded_paths()) do
      internal = internal .. (path:find("types/internal/") and core.embedded(path) or "")
    end
    for name, class in pairs(core.classes) do
      local declared_name = "gpulua." .. name:gsub("^%l", string.upper)
      local declared = types[declared_name]
      if declared then
        assert.are.equal(keys_of(class.methods), names_of(declared.functions), name)
        assert.are.equal(names_of(class.fields), names_of(declared.items), name)
      elseif keys_of(class.methods) ~= "" then
        assert(internal:find("@class " .. declared_name, 1, true), name .. " is not declared")
      end
    end
  end)

  it("all have a description, as have their fields, parameters and results", function()
    local bare = {}
    for _, entry in ipairs(declarations.read().list) do
      local title = declarations.title(entry)
      bare[#bare + 1] = entry.text == "" and title or nil
      for _, item in ipairs(require("pl.List")(entry.items) .. entry.results) do
        bare[#bare + 1] = item.text == "" and ("%s: %s %s"):format(title, item.name, item.type)
          or nil
      end
    end
    assert.are.same(
      {},
      bare,
      "describe these in lua/gpulua/types/; a result as `@return TYPE # text`"
    )
  end)

  it("use only types that are declared in public", function()
    for _, entry in ipairs(declarations.read().list) do
      local used = entry.type or ""
      for _, item in ipairs(require("pl.List")(entry.items) .. entry.results) do
        used = used .. " " .. item.type
      end
      for name in used:gmatch("gpulua%.%w+") do
        assert.is_table(types[name], name .. " in " .. declarations.title(entry))
      end
    end
  end)
end)

describe("docs/reference.md", function()
  it("is what scripts/reference.lua writes", function()
    local written = support.gpulua { support.root .. "/scripts/reference.lua" }
    assert.are.equal(0, written.status, written.stderr)
    local is_current = written.stdout == support.read(support.root .. "/docs/reference.md")
    assert(is_current, "run: build/gpulua scripts/reference.lua >docs/reference.md")
  end)
end)

describe("help", function()
  local function help(code)
    local prelude = ("ctx = gpu.context(%q) "):format(support.opencl)
    return (support.script(prelude .. "gpu.help(" .. code .. ")"))
  end

  it("knows functions and methods, by value and by name", function()
    local text = help("ctx.program")
    assert.matches("^context:program%(definition%)\nMakes a program from source.", text)
    assert.matches("include_dirs?: string[]", text, 1, true)
    assert.are.equal(text, help("'ctx:program'"))
    assert.matches("^gpu.op.plus%(", help("gpu.op.plus"))
    assert.matches("^builder:add_op%(", help("ctx:builder().add_op"))
  end)

  it("knows objects and the module", function()
    assert.matches("^gpulua.Context\n.*context:buffer%(type, data%)", help("ctx"))
    assert.matches("^gpulua.Builder\n", help("ctx:builder()"))
    assert.matches("^gpulua.Error\n", help("select(2, pcall(gpu.array))"))
    assert.matches("gpu.build_all(", help("gpu"), 1, true)
  end)

  it("knows rules and options, and says when it knows nothing", function()
    assert.matches("^denormals: subnormal.*Example", help("'denormals'"))
    assert.matches("is overridden.*contraction", help("'-ffp-contract=fast'"))
    assert.matches("Nothing is called 'zebra'", help("'zebra'"))
    assert.matches("no help on this function", help("print"))
  end)
end)
