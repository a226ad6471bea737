local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

for _, compiler in ipairs(compilers.all) do
  describe("a user's header " .. compiler.tag, function()
    local call = compiler == compilers.opencl and "native_sin" or "__sinf"
    local directory = support.directory {
      ["lib/clang/15/include/fast.h"] = "\nx[0] = " .. call .. "(x[1]);",
      ["lib/clang/15/include/time.h"] = "x[0] = __TIME__[7];",
    }

    local function build(path, policy)
      local source = compiler.kernel .. ' {\n#include "' .. path .. '"\n}'
      return compiler.context():program(source):build { policy = policy }
    end

    it("is not the toolchain's just because its path looks so", function()
      local inside = directory .. "/lib/clang/15/include/"
      for _, path in ipairs { inside .. "fast.h", "/usr/include/../.." .. inside .. "fast.h" } do
        local err = support.raises("fp_policy", function()
          build(path, { intrinsics = "refuse" })
        end, call)
        assert.are.same({ path, 2 }, { err.file, err.line })
      end
      assert.are.equal("off", build(inside .. "time.h").cache)
    end)
  end)
end

describe("a custom source rule", function()
  local KERNEL = "kernel void k(global real *x) { *x = 1; }"
  local directory = support.directory {
    ["outer.h"] = '#include "types.h"\n#include "last.h"\n',
    ["types.h"] = "/* Once\n a double,\n always. */\n\ntypedef double real;\n\n",
    ["last.h"] = "#define LAST 1",
    ["single.h"] = "// Copyright\ntypedef float real;",
  }

  local function build(source, check, headers)
    local settings = { source = source, include_dirs = { directory }, headers = headers }
    local policy = { rules = { ours = { stage = "source", check = check } } }
    return gpu.context(support.opencl):program(settings):build { policy = policy }
  end

  local function no_double(subject)
    return not subject.source:gsub("/%*.-%*/", ""):find "double", "no f64"
  end

  it("is broken at the file and line of a header, on a miss and on a hit with no worker", function()
    local alone = support.directory() .. "/gpulua"
    assert.are.equal(0, support.execute({ "cp", support.executable, alone }).status)
    local source = support.unique() .. '#include "outer.h"\n' .. KERNEL
    local file = support.write(support.directory() .. "/k.cl", source)
    local policy = support.write(
      file .. ".lua",
      [[return { rules = { ours = { stage = "source", check = function(subject)
        return not subject.source:find "double real" end } } }]]
    )
    for _, executable in ipairs { support.executable, alone } do
      local words = { executable, "build", file, "-I", directory, "--policy", policy }
      local result = support.execute(words, { env = { GPULUA_DEVICE = support.opencl } })
      assert.are.equal(3, result.status, result.stderr)
      assert.matches("/types.h:5: the custom rule ours is broken", result.stderr, 1, true)
    end
  end)

  it("is not misled by a comment that it ignores", function()
    local err = support.raises("fp_policy", function()
      build('#include "outer.h"\n' .. KERNEL, no_double)
    end, "no f64")
    assert.are.same({ "ours", directory .. "/types.h", 5 }, { err.rule, err.file, err.line })
  end)

  it("sees the mapped headers that are included, but not the others or gpulua's", function()
    local headers = { ["wide.h"] = "\ntypedef double real;", ["a.h"] = '#include "wide.h"' }
    support.raises("fp_policy", function()
      build('#include "a.h"\n' .. KERNEL, no_double, headers)
    end, "wide.h:2: ")
    local seen = {}
    build('#include <gpulua.h>\n#include "single.h"\n' .. KERNEL, function(subject)
      seen[#seen + 1] = subject.included
    end, headers)
    local single =
      { name = directory .. "/single.h", source = support.read(directory .. "/single.h") }
    assert.are.same({ {}, { single } }, seen)
  end)

  it("that requires something finds it only in the program's own text", function()
    local function check(subject)
      return subject.source:find "^// Ours" ~= nil and subject.source:find "Copyright" ~= nil
    end
    local rest = '\n#include "single.h"\n' .. KERNEL
    assert.is_true(build("// Ours. Copyright" .. rest, check).conformant)
    support.raises("fp_policy", function()
      build("// Ours" .. rest, check)
    end, "ours is broken")
  end)

  it("that limits the program's length does not count headers, nor hide another rule", function()
    local function with(header)
      local source = ('#include "%s"\n'):format(header) .. KERNEL
      local function is_short(subject)
        return #subject.source <= #source + 1
      end
      local function lacks_double(subject)
        return not subject.source:find "typedef double"
      end
      local rules = {
        a = { stage = "source", check = is_short },
        b = { stage = "source", check = lacks_double },
      }
      local program =
        gpu.context(support.opencl):program { source = source, include_dirs = { directory } }
      return program:build { policy = { rules = rules } }
    end
    assert.is_true(with("single.h").conformant)
    support.raises("fp_policy", function()
      with "types.h"
    end, "types.h:5: the custom rule b")
  end)

  it("sees a header of the map that a macro names", function()
    local source = "#define TEXT(a) #a\n#define NAME(a) TEXT(a.h)\n#include NAME(wide)\n" .. KERNEL
    support.raises("fp_policy", function()
      build(source, function(subject)
        return not subject.source:find "double"
      end, { ["wide.h"] = "typedef double real;" })
    end, "wide.h:1: ")
  end)

  it("may give the place itself", function()
    local err = support.raises("fp_policy", function()
      build(KERNEL, function()
        return false, { message = "why", file = "style.txt", line = 7 }
      end)
    end, "style.txt:7: the custom rule ours is broken: why")
    assert.are.same({ "style.txt", 7 }, { err.file, err.line })
  end)
end)

describe("a toolchain's headers", function()
  local function included(device, source, options)
    local names = {}
    local function check(subject)
      for _, file in ipairs(subject.included) do
        names[#names + 1] = file.name
      end
    end
    local policy = { intrinsics = "refuse", rules = { look = { stage = "source", check = check } } }
    gpu.context(device):program(source):build { policy = policy, options = options }
    return names
  end

  it("stay its own when the user names their directory too #cuda", function()
    local link = support.directory() .. "/include"
    local real = support.execute({ "realpath", os.getenv("GPULUA_NVRTC") or "." }).stdout
    local headers = real:match("^(.*)/") .. "/../include"
    assert(require("lfs").link(headers, link, true))
    assert.are.same({}, included("cuda:sm_90", "#include <cuda_fp16.h>", { "-I", link }))
  end)

  it("include those that Clang finds by itself #hip", function()
    local source = "#if __has_include(<float.h>)\n#include <float.h>\n#endif\n#include <endian.h>"
    assert.are.same({}, included("hip:gfx90a", source))
  end)
end)
