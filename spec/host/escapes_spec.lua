local support = require "spec.support"

-- An escape, a bell, a carriage return, and the one character that stands for "ESC [".
local NAME = "a\27[2J\7\rb\u{9b}é"
local SHOWN = [[a\x1b[2J\x07\x0db\xc2\x9bé]]

describe("a control character", function()
  local directory = support.directory {
    [NAME .. ".cl"] = "#warning \27[2J\nkernel void k() {}",
    [NAME .. "bad.cl"] = "#error \27[2J",
  }
  local env = { GPULUA_DEVICE = support.opencl, GPULUA_CACHE_DIR = directory .. "/" .. NAME }

  local function assert_text(words, options)
    options = options or {}
    options.cwd, options.env = directory, options.env or env
    local result = support.gpulua(words, options)
    local output = result.stdout .. result.stderr
    assert.is_nil(output:find("[\27\7\r]") or output:find("\u{9b}"), output)
    return output
  end

  local function assert_shown(...)
    assert.matches(SHOWN, assert_text(...), 1, true)
  end

  it("is spelled out by each command", function()
    assert_shown { "build", NAME .. ".cl" }
    assert_shown { "build", NAME .. "bad.cl" }
    assert_shown { "build", NAME .. "missing.cl" }
    assert_shown { "cache", "explain", NAME .. "bad.cl" }
    assert_shown { "cache", "import", NAME }
    assert_shown { "--" .. NAME }
    assert_shown { NAME .. ".lua" }
    assert.matches([[a\x1b[2J]], assert_text { "cache", "list" }, 1, true)
    assert.matches([[a\x1b[2J]], assert_text { "cache", "stats" }, 1, true)
    assert.matches([[a\u001b[2J]], assert_text { "cache", "list", "--json" }, 1, true)
  end)

  it("is spelled out in a warning, and in the REPL", function()
    local bundled = { GPULUA_DEVICE = support.opencl, GPULUA_BUNDLES = NAME }
    assert_shown({ "cache", "explain", "--option=-DX", NAME .. "bad.cl" }, { env = bundled })
    local input = ("%q\n{ %q }\nerror %q\n"):format(NAME, NAME, NAME)
    assert_shown({ "-i" }, { stdin = input })
    support.write(directory .. "/k\27.cl", "#warning \27[2J\nkernel void k() {}")
    assert.matches([[k\x1b.cl]], assert_text({ "-i" }, { stdin = ":load k\27.cl\n" }), 1, true)
  end)

  it("is spelled out where a script prints an object, and stays in its fields", function()
    for _, expression in ipairs { "program", "select(2, pcall(program.build, program))" } do
      local code = ([[
        local program = require("gpulua").context():program { source = "#error no", name = %q }
        assert(select(2, pcall(program.build, program)).message:find(%q, 1, true))
        print(%s)]]):format(NAME, NAME, expression)
      assert_shown { "-e", code }
    end
  end)
end)
