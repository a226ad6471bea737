local support = require "spec.support"

describe("an installation #tools #slow", function()
  local prefix

  local function succeed(words, env)
    local result = support.execute(words, { cwd = "/", env = env })
    assert.are.equal(0, result.status, result.stderr)
    return result.stdout
  end

  lazy_setup(function()
    local directory = support.directory()
    succeed { "cmake", "--install", support.build_dir, "--prefix", directory .. "/first" }
    prefix = directory .. "/moved é"
    assert(os.rename(directory .. "/first", prefix))
  end)

  it("runs the demo after it is moved, also in a stock interpreter", function()
    local demo = prefix .. "/share/gpulua/examples/demo.lua"
    local env = { GPULUA_CACHE = "off", LUA_CPATH = prefix .. "/lib/lua/5.4/?.so;;" }
    assert.matches("exact", succeed({ prefix .. "/bin/gpulua", demo }, env))
    assert.matches("exact", succeed({ "lua5.4", demo }, env))
    local code = "require 'gpulua' io.write(require('gpulua.core').executable)"
    assert.are.equal(prefix .. "/lib/gpulua/gpulua", succeed({ "lua5.4", "-e", code }, env))
  end)

  it("has a man page and the public annotations", function()
    assert.matches("GPULUA_DEVICE", support.read(prefix .. "/share/man/man1/gpulua.1"))
    assert.matches("gpu.context", support.read(prefix .. "/share/gpulua/types/context.lua"))
    assert.is_false(require("pl.path").exists(prefix .. "/share/gpulua/types/internal"))
  end)

  it("completes commands and their options in bash", function()
    local script = [[
      source "$0"
      try() { COMP_WORDS=(gpulua "$@") COMP_CWORD=$#; _gpulua; echo "${COMPREPLY[*]}"; }
      try dev; try build --over; try cache ver]]
    local completion = prefix .. "/share/bash-completion/completions/gpulua"
    assert.are.equal("devices\n--override\nverify\n", succeed { "bash", "-c", script, completion })
  end)
end)
