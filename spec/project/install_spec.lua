local links = require "spec.support.links"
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

  it("has a C library that pkg-config finds, with no Lua in it", function()
    local directory = support.directory { ["policy.lua"] = "return {}" }
    local example = directory .. "/a.out"
    -- pkg-config escapes the space in the prefix, which only `eval` undoes.
    local command = [[eval 'cc -o "$0" "$1"/*.c' "$(pkg-config --cflags --libs gpulua OpenCL)"]]
    succeed(
      { "sh", "-c", command, example, prefix .. "/share/gpulua/examples/c" },
      { PKG_CONFIG_PATH = prefix .. "/lib/pkgconfig" }
    )
    assert.is_nil(succeed({ "ldd", example }):find("liblua"))
    assert.is_nil(succeed({ "nm", prefix .. "/lib/libgpulua.so" }):find(" luaL?_"))
    assert.matches("contraction +enforced.*result +0x0p%+0", succeed { example })
    local fused = { example, "waive", "contraction", "reason", "a control" }
    assert.matches("contraction +waived.*result +0x1p%-24", succeed(fused))
    local bound = support.execute(fused, { env = { GPULUA_POLICY = directory .. "/policy.lua" } })
    assert.are.equal(1, bound.status)
    assert.matches("lets no script waive the rule contraction", bound.stderr, 1, true)
  end)

  it("has the hooks of gpulua run, and finds them after it is moved", function()
    local application = support.build_dir .. "/fixtures/application"
    assert.are.equal(
      "separate\n",
      succeed { prefix .. "/bin/gpulua", "run", "--", application, "build", "" }
    )
  end)

  it("has the hooks for NVRTC too #cuda", function()
    local code = [[
import ctypes as c, os
nvrtc, program = c.CDLL(os.getenv("GPULUA_NVRTC", "libnvrtc.so")), c.c_void_p()
nvrtc.nvrtcCreateProgram(c.byref(program), b"__global__ void k() {}", b"a.cu", 0, None, None)
nvrtc.nvrtcCompileProgram(program, 1, (c.c_char_p * 1)(b"-arch=sm_80"))]]
    local words = { prefix .. "/bin/gpulua", "run", "--", "/usr/bin/python3", "-c", code }
    assert.matches("1 program: 1 conformant.* nvrtc ", support.execute(words).stderr)
  end)

  it("has a CMake package", function()
    local directory = support.directory {
      ["CMakeLists.txt"] = [[
        cmake_minimum_required(VERSION 3.20)
        project(user C)
        find_package(gpulua 0.1 REQUIRED)
        add_executable(user ${EXAMPLE})
        target_link_libraries(user gpulua::gpulua OpenCL)]],
    }
    local example = "-DEXAMPLE=" .. prefix .. "/share/gpulua/examples/c/multiply_add.c"
    local build = directory .. "/build"
    succeed {
      "cmake",
      "-GNinja",
      "-S",
      directory,
      "-B",
      build,
      "-DCMAKE_PREFIX_PATH=" .. prefix,
      example,
    }
    succeed { "cmake", "--build", build }
    assert.matches("result +0x0p%+0", succeed { build .. "/user" })
  end)

  it("has a man page and the public annotations", function()
    assert.matches("GPULUA_DEVICE", support.read(prefix .. "/share/man/man1/gpulua.1"))
    assert.matches("gpu.context", support.read(prefix .. "/share/gpulua/types/context.lua"))
    assert.is_false(require("pl.path").exists(prefix .. "/share/gpulua/types/internal"))
  end)

  it("has the whole manual, with no dead link", function()
    local manual = prefix .. "/share/doc/gpulua"
    succeed { "diff", "-r", support.root .. "/docs", manual .. "/docs" }
    assert.are.same({}, links.dead_under(prefix))
    assert(os.remove(manual .. "/LICENSE"))
    assert.matches("README.md: LICENSE", links.dead_under(prefix)[1])
  end)

  it("completes commands and their options in bash", function()
    local script = [[
      source "$0"
      try() { COMP_WORDS=(gpulua "$@") COMP_CWORD=$#; _gpulua; echo "${COMPREPLY[*]}"; }
      try dev; try build --over; try cache ver; try cc --repro]]
    local completion = prefix .. "/share/bash-completion/completions/gpulua"
    assert.are.equal(
      "devices\n--override\nverify\n--reproducible\n",
      succeed { "bash", "-c", script, completion }
    )
  end)
end)

describe("scripts/demo #tools #slow", function()
  it("builds every file that the manual's next command installs", function()
    local build = support.directory()
    local configured = support.execute { "cmake", "-S", support.root, "-B", build, "-G", "Ninja" }
    assert.are.equal(0, configured.status, configured.stderr)
    local targets = support.read(support.root .. "/scripts/demo"):match("\nbuild build ([%w_ ]+)")
    local commands = support.execute { "sh", "-c", 'ninja -C "$0" -t commands ' .. targets, build }
    local installed = support.read(build .. "/cmake_install.cmake")
    local count = 0
    for kind, file in installed:gmatch('TYPE (%S+) FILES "[^"]*/([^"/]+)"') do
      if kind ~= "FILE" and kind ~= "DIRECTORY" then
        count = count + 1
        assert(commands.stdout:find(" " .. file .. " ", 1, true), file .. " is not built")
      end
    end
    assert.is_true(count >= 8)
  end)
end)
