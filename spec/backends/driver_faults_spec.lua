local support = require "spec.support"

-- One project and one cache serve every spec here, since each compile in a new process is slow.
describe("a driver's fault", function()
  local project, warm
  local is_pocl = require("gpulua").context(support.opencl).device.toolchain:find "^PoCL"

  local script = ([[
    local ctx = gpu.context{ device = %q, policy = { on_conflict = "override" } }
    local build = ctx:program{ file = "src/k.cl", include_dirs = { "inc" } }:build()
    if os.getenv "EDIT" then io.open("top.h", "a"):write("\n"):close() end
    local ok, kernel = pcall(build.kernel, build, "k")
    if not ok then return print(build.cache, kernel.kind, kernel.message) end
    local x = ctx:buffer("f32", { 0x1.001p0, -0x1.002p0, 0 })
    kernel:launch({ global = 1 }, x)
    local results = x:read()
    print(build.cache, results[1], results[3], build.fp.div_sqrt, tostring(build:explain()))
  ]]):format(support.opencl)

  local function run(faults, env)
    local directory = support.directory { log = "" }
    assert.are.equal(0, support.execute({ "cp", "-a", warm, directory .. "/cache" }).status)
    env = env or {}
    env.GPULUA_CACHE_DIR = env.GPULUA_CACHE_DIR or directory .. "/cache"
    env.OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so"
    env.FAULTS, env.FAULT_LOG = faults, directory .. "/log"
    local output = support.script(script, { cwd = project, env = env })
    -- On PoCL, each compile makes a second program from PoCL's own cache.
    local calls = support.read(directory .. "/log"):gsub("\n", "; ")
    if is_pocl then
      calls = calls:gsub("source in worker; source in worker", "source in worker")
    end
    return output, calls, env.GPULUA_CACHE_DIR
  end

  setup(function()
    project = support.directory {
      ["src/k.cl"] = [[
        #include "../top.h"
        #include "a.h"
        kernel void k(global float *x) { x[0] = x[0] * x[0] + x[1]; x[2] = V; }
      ]],
      ["top.h"] = "#pragma OPENCL FP_CONTRACT ON\n",
      ["inc/a.h"] = "#define V 7\n",
      -- A compiler in the script's own directory would find this one first.
      ["a.h"] = "#define V 8\n",
    }
    warm = support.directory() .. "/cache"
    local output = support.script(script, { cwd = project, env = { GPULUA_CACHE_DIR = warm } })
    assert.matches("^miss\t0.0\t7.0", output)
    -- A new version is probed at its first build, which would add calls of its own to the log.
    local first_build = ("gpu.context({ device = %q, cache = false }):program('kernel void k() {}'):build()"):format(
      support.opencl
    )
    local layer = support.build_dir .. "/fixtures/layer.so"
    local env = {
      GPULUA_CACHE_DIR = warm,
      OPENCL_LAYERS = layer,
      FAULTS = "new-version",
      FAULT_LOG = "/dev/null",
    }
    support.script(first_build, { env = env })
  end)

  it("is absent from a hit, which compiles nothing", function()
    local output, calls = run ""
    assert.matches("^disk\t0.0\t7.0", output)
    assert.are.equal("binary in script; ", calls)
  end)

  it("of a new version is a miss and a fresh compile", function()
    local output, calls = run "new-version"
    assert.matches("^miss\t0.0\t7.0.*driver .* 999%.1", output)
    assert.are.equal("source in worker; binary in script; ", calls)
  end)

  it("of a new version keeps PoCL from the shortcut, so it generates code #pocl #long", function()
    local code = ([[
      local build = gpu.context(%q):program("kernel void k(global int *p) { *p = 1; }"):build()
      print(build:binary():find("\127ELF") ~= nil)
    ]]):format(support.opencl)
    local function has_machine_code(faults)
      local layer = support.build_dir .. "/fixtures/layer.so"
      local env = { OPENCL_LAYERS = layer, FAULTS = faults, GPULUA_CACHE = "off" }
      return (support.script(code, { env = env }))
    end
    assert.are.same({ "true", "false" }, { has_machine_code "new-version", has_machine_code "" })
  end)

  it("of refusing a cached binary costs one compile, which replaces the entry", function()
    local output, calls, cache = run "refuse-first"
    assert.matches("^disk\t0.0\t7.0", output)
    -- On PoCL, the worker tries the new binary first.
    local trial = is_pocl and "binary in worker; " or ""
    assert.are.equal("binary in script; source in worker; " .. trial .. "binary in script; ", calls)
    local counts = "print(gpu.cache.stats().misses, #gpu.cache.list())"
    assert.are.equal("2\t1", (support.script(counts, { env = { GPULUA_CACHE_DIR = cache } })))
  end)

  it("of refusing every binary leads to the screened source #pocl", function()
    local output, calls = run "refuse-all"
    assert.matches("^disk\t0.0\t7.0", output)
    assert.matches("source in script; $", calls)
  end)

  it("of giving no binary leads to the screened source, and stores nothing #pocl", function()
    local empty = { GPULUA_CACHE_DIR = support.directory() .. "/cache" }
    local output, calls = run("no-binary", empty)
    assert.matches("^miss\t0.0\t7.0", output)
    assert.matches("source in script; $", calls)
    assert.are.equal("0", (support.script("print(#gpu.cache.list())", { env = empty })))
  end)

  it("of refusing a binary is an error under require", function()
    local output, calls = run("refuse-all", { GPULUA_CACHE = "require" })
    assert.matches("^disk\tdriver\t.*require.*CL_INVALID_BINARY", output)
    assert.are.equal("binary in script; ", calls)
  end)

  it("of lacking a correct divide leaves the option out and the rule unsupported", function()
    local code = ([[
      local program = gpu.context(%q):program ""
      print(table.concat(program:effective_options(), " "))
    ]]):format(support.opencl)
    local env = { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so" }
    assert.matches("divide%-sqrt", (support.script(code, { env = env })))
    env.FAULTS = "loose-divide"
    assert.does_not.match("divide%-sqrt", (support.script(code, { env = env })))
    assert.matches("\tunsupported\t", (run "loose-divide"))
  end)

  it("of lacking doubles leaves the rule precision unsupported", function()
    local code = ([[
      local context = gpu.context { device = %q, policy = { warnings = "error" } }
      local program = context:program ""
      print(select(2, pcall(program.effective_options, program, {})).rule)
    ]]):format(support.opencl)
    local env = { OPENCL_LAYERS = support.build_dir .. "/fixtures/layer.so" }
    assert.are_not.equal("precision", (support.script(code, { env = env })))
    env.FAULTS = "no-doubles"
    assert.are.equal("precision", (support.script(code, { env = env })))
  end)

  it("of refusing a binary is an error once a header has changed", function()
    local output = run("refuse-first", { EDIT = "1" })
    assert.matches("^disk\tdriver\t.*top%.h changed", output)
  end)
end)
