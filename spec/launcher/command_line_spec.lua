local core = require "gpulua.core"
local support = require "spec.support"

local function sort(compiler, line, directory)
  return assert(core.sort_command(compiler, core.split_options(line), directory))
end

describe("a command line of nvcc", function()
  it("is sorted as CMake writes it", function()
    local directory = support.directory {
      ["in cludes.rsp"] = '\xEF\xBB\xBF-I"/a b/é" -isystem=/c,/d\r\n--options-file more.rsp\r\n',
      ["more.rsp"] = "--use_fast_math",
    }
    local line = [[-forward-unknown-to-host-compiler -DA=1,B -D 'S="a,b"' -O3 -g
      --options-file 'in cludes.rsp' --generate-code=arch=compute_90,code=[compute_90,sm_90]
      -gencode arch=compute_80,code=sm_80 -Xcompiler=-fPIC,-ffast-math,-DHOST -Xptxas '-v -O2'
      --expt-relaxed-constexpr --extended-lambda -std=c++17 -rdc=true -MD -MT k.o -MF k.o.d
      -c k.cpp -x cu -o k.o -lineinfo -lm]]
    assert.are.same({
      compiler = "nvcc",
      sources = { "k.cpp" },
      inputs = {},
      output = "k.o",
      architectures = { "compute_90", "sm_90", "sm_80" },
      files = { "in cludes.rsp", "more.rsp" },
      needs_linking = true,
      device_options = core.split_options [[-DA=1 -DB '-DS="a,b"' '-I/a b/é' -isystem=/c -isystem=/d
        --use_fast_math -DHOST -Xptxas=-v -Xptxas=-O2 --expt-relaxed-constexpr --extended-lambda
        -std=c++17 -lineinfo]],
      host_options = core.split_options [[-forward-unknown-to-host-compiler -O3 -g -Xcompiler=-fPIC
        -Xcompiler=-ffast-math -MD -MT k.o -MF k.o.d -c -lm]],
    }, sort("/usr/local/cuda/bin/nvcc", line, directory))
  end)

  it("has device code only in .cu files, unless -x says otherwise", function()
    local sorted = sort("nvcc", "a.cu b.cpp c.o -arch native -o app")
    assert.are.same({ { "a.cu" }, { "b.cpp", "c.o" } }, { sorted.sources, sorted.inputs })
    assert.are.same({ "native" }, sorted.architectures)
    assert.are.same({}, sort("nvcc", "-x c++ a.cu").sources)
  end)

  it("names what is wrong with it", function()
    local directory = support.directory { loop = "-optf loop", wide = "-\0c\0" }
    for line, message in pairs {
      ["-optf absent"] = "absent",
      ["-optf loop"] = "does loop name itself?",
      ["-optf wide"] = "save it as UTF-8",
      ["k.cu -o"] = "option -o needs a value",
    } do
      support.raises("usage", function()
        sort("nvcc", line, directory)
      end, message)
    end
  end)

  it("has no value that is taken for an input, in all of nvcc --help #nvcc", function()
    local count = 0
    for long, value, short in
      support.execute({ "nvcc", "--help" }).stdout:gmatch("\n(%-%-%S+) ([^\n(]*)%((%S+)%)")
    do
      -- The help shows no value for -MF, and the files of -optf would be read.
      local takes_value = value:find("%S") or short == "-MF"
      for _, name in ipairs(short == "-optf" and {} or { long, short }) do
        local sorted = core.sort_command("nvcc", { name, "x.o", "y.o" })
        assert.are.equal(takes_value and 1 or 2, #sorted.inputs, name)
        count = count + 1
      end
    end
    assert.is_true(count > 200)
  end)
end)

describe("a command line of hipcc or Clang", function()
  it("is sorted as CMake writes it", function()
    local directory = support.directory { flags = "-I 'a b' -Xarch_device -ffast-math" }
    local line = [[-DA=1,2 @flags -O3 --offload-arch=gfx90a:xnack-,gfx1030 -fPIC -pthread -MD -MF d
      -mllvm -amdgpu-function-calls=false -Xarch_host -Ofast -o k.o a.o -x hip -c k.txt -Wl,-z,now]]
    assert.are.same({
      compiler = "hipcc",
      sources = { "k.txt" },
      inputs = { "a.o" },
      output = "k.o",
      architectures = { "gfx90a:xnack-", "gfx1030" },
      files = { "flags" },
      needs_linking = false,
      device_options = core.split_options [[-DA=1,2 '-Ia b' -ffast-math -O3 -fPIC
        -mllvm -amdgpu-function-calls=false]],
      host_options = core.split_options "-pthread -MD -MF d -Xarch_host -Ofast -c -Wl,-z,now",
    }, sort("/opt/rocm/llvm/bin/clang++", line, directory))
  end)

  it("may name its language at length", function()
    assert.are.same({ "a", "b" }, sort("clang++", "--language=hip a --language hip b").sources)
  end)

  it("is not that of another compiler", function()
    assert.is_nil(core.sort_command("/opt/nvcc/bin/g++", { "-c", "a.cpp" }))
  end)
end)
