local gpu = require "gpulua"
local json = require "gpulua.json"
local runners = require "spec.support.runners"
local support = require "spec.support"
require "gpulua.busted"

local TEMPLATE = "template <class T> __global__ void k(T *x) { *x = __expf(*x); }\n"
local PLAIN = "__global__ void plain(float *x) { *x = 1; }\n"

local directory = support.directory {
  ["only.cu"] = "\n" .. TEMPLATE,
  ["mixed.cu"] = PLAIN .. TEMPLATE,
  ["special.cu"] = TEMPLATE .. "template <> __global__ void k<int>(int *x) { *x = 1; }",
  ["arrow.cu"] = "template <class T> __global__ auto k(T *x) -> decltype(void(*x)) {}",
  ["library.h"] = TEMPLATE,
  ["refuse.lua"] = 'return { intrinsics = "refuse" }',
  ["strict.lua"] = 'return { warnings = "error" }',
}

for _, target in ipairs(runners.targets) do
  local function command(...)
    local words = { ... }
    table.move({ "--device", target.id }, 1, 2, #words + 1, words)
    return support.gpulua(words, { cwd = directory })
  end

  describe("gpulua build of a kernel template " .. target.title, function()
    it("says that it is not checked, also on a hit and beside a plain kernel", function()
      for _, file in ipairs { "only.cu", "only.cu", "mixed.cu" } do
        local result = command("build", file)
        assert.are.equal(0, result.status, result.stderr)
        assert.matches("templates not checked: k\n$", result.stdout)
        assert.matches(file .. ":2: the kernel template k was never", result.stderr, 1, true)
        assert.matches("--kernel 'k<float>'", result.stderr, 1, true)
      end
      local record = json.decode(command("build", "--json", "mixed.cu").stdout)[1]
      assert.are.same({ false, 1 }, { record.conformant, #record.warnings })
    end)

    it("takes no explicit specialisation for an instance, nor a return type for a name", function()
      for _, file in ipairs { "special.cu", "arrow.cu" } do
        assert.matches("templates not checked: k\n$", command("build", file).stdout)
      end
      assert.matches(
        ", conformant\n$",
        command("build", "special.cu", "--kernel", "k<float>").stdout
      )
    end)

    it("fails where warnings are errors", function()
      local result = command("build", "--json", "only.cu", "--policy", "strict.lua")
      local err = json.decode(result.stdout)[1].error
      assert.are.same({ 3, "only.cu", 2 }, { result.status, err.file, err.line })
    end)

    it("checks each instance that --kernel names", function()
      local kernels = { "--kernel", "k<float>", "--kernel", "k<double>" }
      local result = command("build", "only.cu", "--policy", "strict.lua", table.unpack(kernels))
      assert.matches("^only.cu: 2 kernels .*, conformant\n$", result.stdout)
      local explained =
        command("cache", "explain", "only.cu", "--policy", "strict.lua", table.unpack(kernels))
      assert.matches("would hit", explained.stdout)
      assert.matches("would miss", command("cache", "explain", "only.cu", "--kernel=k<int>").stdout)
      result = command("build", "only.cu", "--policy", "refuse.lua", "--kernel", "k<float>")
      assert.are.equal(3, result.status)
      assert.matches("only.cu:2: __expf is an approximate", result.stderr, 1, true)
    end)
  end)

  describe("a script's build of a kernel template " .. target.title, function()
    it("may instantiate it afterwards, even where warnings are errors", function()
      local context = gpu.context { device = target.id, policy = { warnings = "error" } }
      local build = context:program({ source = TEMPLATE, name = "k.cu" }):build()
      assert.matches("k.cu:1: the kernel template k", build.warnings[1], 1, true)
      assert.is_not.conformant(build)
      assert.are.equal(1, #build:audit("k<float>").kernels)
      assert.are.same({ {}, {} }, { build.warnings, build.uninstantiated })
      assert.conformant(build)
    end)
  end)
end

describe("a kernel template #cuda", function()
  local function build(source, options)
    local settings = { source = source, include_dirs = { directory } }
    return gpu.context("cuda:sm_90"):program(settings):build { options = options }
  end

  local function uninstantiated(...)
    local names = {}
    for index, template in ipairs(build(...).uninstantiated) do
      names[index] = template.name
    end
    return names
  end

  it("is found through macros and attributes, unless it is dead or has an instance", function()
    local source = [[
      #define KERNEL __global__ void
      namespace space { template <int N = (2)> KERNEL __launch_bounds__(N) bounded(int *) {} }
      template <template <class> class C> __global__ void nested() {}
      template <class T> __device__ T helper(T x) { return x; }
      template <class T> __global__ void declared(T);
      namespace space { template <class T> __global__ void used(T) {} }
      template __global__ void space::used<int>(int);
      // template <class T> __global__ void comment(T) {}
      #ifdef OFF
      #if 1
      #endif
      template <class T> __global__ void off(T) {}
      #else
      template <class T> __global__ void otherwise(T) {}
      #endif
      #if defined(ON)
      template <class T> __global__ void on(T) {}
      #endif]]
    assert.are.same({ "bounded", "nested", "otherwise", "on" }, uninstantiated(source, "-DON"))
  end)

  it("in a header counts only if the build has no kernel", function()
    assert.are.same({ "k" }, uninstantiated '#include "library.h"')
    assert.are.same({}, uninstantiated('#include "library.h"\n' .. PLAIN))
  end)

  it("passes what its instance leaves unverified to the build", function()
    local rough = build [[template <class T> __global__ void k(T *p) {
      asm("div.full.f32 %0, %0, %1;" : "+f"(*p) : "f"(p[1])); }]]
    assert.are.equal("div_sqrt", rough:audit("k<float>").violations[1].rule)
    assert.are.same({ false, "unverified" }, { rough.conformant, rough.fp.div_sqrt })
    assert.matches("kernel k<float>, div.full.f32", rough.warnings[1], 1, true)
  end)
end)
