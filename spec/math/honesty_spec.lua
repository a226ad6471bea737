local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"
require "gpulua.busted"

local REPRODUCIBLE = { reproducible = true }

local function build(compiler, lines, policy, before)
  local source = ("%s%s {\n%s\n}\n"):format(
    before or "",
    compiler.kernel,
    table.concat(lines, "\n")
  )
  local program = compiler.context():program { name = "k.src", source = source }
  return program:build { policy = policy or REPRODUCIBLE }
end

local function places(differences)
  local list = {}
  for index, found in ipairs(differences) do
    list[index] = ("%s %s:%s"):format(found.name, found.file, found.line)
  end
  table.sort(list)
  return list
end

describe("build.reproducible on OpenCL #opencl", function()
  it("names what can differ, and passes over dead branches and a program's own names", function()
    local lines = {
      "x[0] = acospi(x[1]);",
      "atom_cmpxchg((global int *)x, 1, 2);",
      "x[2] = PASTE(asin, pi)(x[3]);",
      "#if 0",
      "x[0] = atanpi(x[1]);",
      "#endif",
      "float ilogb = fmod(x[1], x[2]); x[4] = ldexp(ilogb, 2); atomic_add((global int *)x, 1);",
    }
    local expected = { "acospi k.src:3", "asinpi k.src:5", "atom_cmpxchg k.src:4" }
    for _, cache in ipairs { "miss", "memory" } do
      local made = build(compilers.opencl, lines, nil, "#define PASTE(a, b) a##b\n")
      assert.are.equal(cache, made.cache)
      assert.is_not.reproducible(made)
      assert.are.same(expected, places(made.differences))
    end
  end)

  it("objects to a sampler that filters only where it is used", function()
    local function differences(sampler)
      local program = compilers.opencl.context():program {
        name = "k.src",
        source = ([[
          constant sampler_t smooth = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
          constant sampler_t sharp = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
          kernel void k(read_only image2d_t image, global float4 *x) {
            *x = read_imagef(image, %s, convert_int2(x->xy));
          }]]):format(sampler),
      }
      return places(program:build({ policy = REPRODUCIBLE }).differences)
    end
    assert.are.same({}, differences("sharp"))
    assert.are.same({ "smooth k.src:4" }, differences("smooth"))
  end)

  it("objects to a sampler whose flags or type it cannot see", function()
    for before, parameter in pairs {
      ["#define FLAGS 0x22\nconstant sampler_t s = FLAGS;"] = "",
      ["#define F(mode) CLK_FILTER_##mode\n#define s F(LINEAR)"] = "",
      ["constant sampler_t sharp = CLK_FILTER_NEAREST, s = 0x22;"] = "",
      ["typedef sampler_t Sampler;"] = ", Sampler s",
    } do
      local program = compilers.opencl.context():program(([[
        %s
        kernel void k(read_only image2d_t image, global float4 *x %s) {
          *x = read_imagef(image, s, x->xy);
        }]]):format(before, parameter))
      assert.is_false(program:build({ policy = REPRODUCIBLE }).reproducible, before)
    end
  end)

  it("names an exchange once for each line #pocl", function()
    local call =
      "atomic_exchange_explicit((global atomic_int *)x, 1, memory_order_relaxed, memory_scope_work_group);"
    assert.are.same(
      { "atomic_exchange_explicit k.src:2", "atomic_exchange_explicit k.src:3" },
      places(build(compilers.opencl, { call .. call, call }).differences)
    )
  end)

  it("is false under a waiver, and without the switch", function()
    local waiver = { reproducible = true, waive = { "denormals" }, reason = "a spec" }
    assert.are.equal("denormals", build(compilers.opencl, {}, waiver).differences[1].name)
    assert.is_not.reproducible(build(compilers.opencl, {}, {}))
    assert.reproducible(build(compilers.opencl, {}))
  end)

  it("lists the vendor's math in the audit of a default build", function()
    local lines = { "x[0] = exp(x[1]) + fabs(x[2]);", "float pow = dot(x[0], x[1]); x[1] = pow;" }
    local audit = build(compilers.opencl, lines, {}):audit()
    assert.are.same({ "dot k.src:3", "exp k.src:2" }, places(audit.vendor_math))
    assert.are.same({}, build(compilers.opencl, lines):audit().vendor_math)
  end)
end)

for _, compiler in ipairs { compilers.hip, compilers.cuda } do
  describe("build.reproducible " .. compiler.tag, function()
    it("tells float atomics from integer ones, and a call from a variable", function()
      local fine = "atomicAdd((int *)x, 1); float j0 = fmodf(x[1], x[2]); x[3] = ldexpf(j0, x[4]);"
      assert.reproducible(build(compiler, { fine }))
      local made = build(compiler, { fine, "atomicAdd(x, 1.0f);", "x[1] = erfinvf(x[2]);" })
      assert.are.same({ "atomicAdd k.src:3", "erfinvf k.src:4" }, places(made.differences))
    end)

    it("objects to a sum of floats that is made of exchanges", function()
      assert.reproducible(build(compiler, { "atomicExch((int *)x, 1);" }))
      local sum = "for (float v = x[1]; v != 0;) v = atomicExch(x, atomicExch(x, 0.0f) + v);"
      assert.are.same({ "atomicExch k.src:2" }, places(build(compiler, { sum }).differences))
    end)

    it("sees the vendor's function behind a program's own overload or declaration", function()
      local own = "struct D { double v; __device__ D(double v) : v(v) {} };"
        .. "__device__ D j1(D d) { return j1(d.v); }\n"
      local made = build(compiler, { "x[0] = j1(D(x[1])).v;" }, nil, own)
      assert.are.same({ "j1 k.src:1" }, places(made.differences))
      local name = compiler == compilers.hip and "__ocml_exp_f64" or "__nv_exp"
      local declared = ('extern "C" __device__ double %s(double);\n'):format(name)
      made = build(compiler, { ("x[0] = %s(x[1]);"):format(name) }, nil, declared)
      assert.are.equal(name, made.differences[1].name)
    end)

    it("objects to assembly that approximates, if it is live", function()
      local statement = compiler == compilers.hip and 'asm("v_sin_f32 %0, %0" : "+v"(x[0]));'
        or 'asm("sin.approx.f32 %0, %0;" : "+f"(x[0]));'
      assert.are.equal(2, build(compiler, { statement }).differences[1].line)
      assert.reproducible(build(compiler, { "#if 0", statement, "#endif" }))
    end)
  end)
end

describe("the code of a reproducible build #cuda", function()
  it("shows an estimate in a vendor's header, even beside those of fmod", function()
    local lines = { "x[0] = fmodf(x[1], x[2]);", "x[3] = __half(x[4]) / __half(x[5]);" }
    local made = build(compilers.cuda, lines, nil, "#include <cuda_fp16.h>\n")
    assert.matches("^rcp.approx", made.differences[1].name)
  end)

  it("is not consulted where the source shows the cause", function()
    local made = build(compilers.cuda, { "x[0] = tex2D<float>(x[3], x[1], x[2]);" })
    assert.are.same({ "tex2D k.src:2" }, places(made.differences))
  end)

  it("shows a float atomic whose name the source hides", function()
    local made =
      build(compilers.cuda, { "PASTE(atomic, Add)(x, 1.0f);" }, nil, "#define PASTE(a, b) a##b\n")
    assert.matches("^atom.*add.f32", (made.differences[1].name:gsub("^red", "atom")))
  end)
end)

describe("the switch #opencl", function()
  local FILES = {
    ["fine.cl"] = "kernel void k(global float *x) { *x = fmin(*x, 1.0f); }",
    ["loose.cl"] = "kernel void k(global float *x) {\n *x = atanpi(*x); }",
    ["policy.lua"] = 'return { reproducible = true, warnings = "error" }',
  }

  it("is a flag of gpulua build, whose answer is the same from the disk", function()
    local directory = support.directory(FILES)
    local words = { "build", "--reproducible", "--device", support.opencl, "fine.cl", "loose.cl" }
    local result = support.gpulua(words, { cwd = directory })
    assert.matches("fine.cl: [^\n]*conformant, reproducible\n", result.stdout)
    assert.matches("not reproducible: atanpi at loose.cl:2\n", result.stdout, 1, true)
    words[#words + 1] = "--json"
    local json = support.gpulua(words, { cwd = directory }).stdout
    for _, part in ipairs { '"cache": "disk"', '"reproducible": true', '"name": "atanpi"' } do
      assert.matches(part, json, 1, true)
    end
  end)

  it("misses the cache in a release whose functions have another text #long", function()
    local options =
      { cwd = support.directory(FILES), env = { GPULUA_CACHE_DIR = support.directory() } }
    local function caches(directory)
      local code = ([[
        local program = require("gpulua").context(%q):program { file = "fine.cl" }
        print(program:build().cache, program:build { policy = { reproducible = true } }.cache)]]):format(
        support.opencl
      )
      local result = support.execute({ directory .. "/gpulua", "-e", code }, options)
      assert.are.equal(0, result.status, result.stderr)
      return result.stdout
    end
    local function release(old, new)
      local directory = support.directory()
      for _, name in ipairs { "/gpulua", "/gpulua-worker" } do
        local bytes, count = support.read(support.build_dir .. name):gsub(old, new)
        assert.are.equal(1, count)
        support.execute { "chmod", "+x", support.write(directory .. name, bytes) }
      end
      return directory
    end
    assert.are.equal("miss\tmiss\n", caches(support.build_dir))
    for _, comment in ipairs { "// The unevaluated sum", "// One definition for each" } do
      assert.are.equal("disk\tdisk\n", caches(release(comment, comment)))
      assert.are.equal("disk\tmiss\n", caches(release(comment, comment:upper())))
    end
  end)

  it("can be required by a project", function()
    local options = { cwd = support.directory(FILES), env = { GPULUA_POLICY = "policy.lua" } }
    local said = support.script(
      "print(gpu.policy().reproducible, select(2, pcall(gpu.policy, { reproducible = false })).kind)",
      options
    )
    assert.are.equal("true\tfp_policy", said)
    local result = support.gpulua({ "build", "--device", support.opencl, "loose.cl" }, options)
    assert.are.equal(3, result.status)
    assert.matches("loose.cl:2: atanpi", result.stderr, 1, true)
  end)

  it("is a variant's setting in an experiment", function()
    local ctx <close> = gpu.context(support.opencl)
    local inputs, exact = gpu.array("f32", 4096):random(3, -9, 9), gpu.array("f32", 4096)
    for index = 1, #inputs do
      exact[index] = math.exp(inputs[index])
    end
    local rows = gpu.experiment({
      program = ctx:program "kernel void k(global float *x) { x += get_global_id(0); *x = exp(*x); }",
      kernel = "k",
      launch = { global = #inputs },
      args = { gpu.out(inputs) },
      reference = exact,
      repeats = 1,
      variants = { { reproducible = true } },
    }).rows
    assert.is_true(rows[1].mismatches > 0)
    assert.is_nil(rows[1].reproducible)
    assert.are.same({ 0, true }, { rows[2].mismatches, rows[2].reproducible })
  end)

  it("leaves an experiment its define of the same name", function()
    local ctx <close> = gpu.context(support.opencl)
    local function outcomes(key, value)
      local rows = gpu.experiment({
        program = ctx:program "kernel void k(global int *x) { *x = reproducible; }",
        kernel = "k",
        launch = { global = 1 },
        args = { gpu.out("i32", 1) },
        defines = key == "variants" and { reproducible = false } or nil,
        repeats = 1,
        [key] = value,
      }).rows
      local list = {}
      for index = 2, #rows do
        local row = rows[index]
        list[index - 1] = ("%s %s %s"):format(
          row.params.reproducible,
          row.mismatches,
          row.reproducible
        )
      end
      return list
    end
    assert.are.same(
      { "false 0 nil", "true 1 nil" },
      outcomes("space", { reproducible = { false, true } })
    )
    assert.are.same(
      { "false 0 nil", "false 0 true" },
      outcomes("space", { reproducible = { false }, ["policy.reproducible"] = { false, true } })
    )
    assert.are.same(
      { "true 1 nil", "true 1 true" },
      outcomes("variants", {
        { defines = { reproducible = true } },
        { defines = { reproducible = true }, reproducible = true },
      })
    )
  end)
end)

describe("an experiment whose targets differ", function()
  it("suggests the switch, unless it has it", function()
    local function remarks(mismatches, reproducible)
      local function device(count)
        return { rows = { { mismatches = count, reproducible = reproducible } } }
      end
      local report = { rows = {}, unused_defines = {}, devices = { device(0), device(mismatches) } }
      return table.concat(require("gpulua.experiment.report.words").remarks(report))
    end
    assert.matches("reproducible = true", remarks(7), 1, true)
    assert.are.same({ "", "" }, { remarks(0), remarks(7, false) })
  end)
end)
