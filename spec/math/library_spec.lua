local compilers = require "spec.support.compilers"
local dir = require "pl.dir"
local gpu = require "gpulua"
local library = require "scripts.math.library"
local path = require "pl.path"
local support = require "spec.support"

local function check(...)
  return support.execute { support.build_dir .. "/math-check", ... }
end

describe("the math library on the host", function()
  it("equals MPFR, on its slow paths too, and keeps within its error bounds", function()
    local run = check("--random", "1500", "--slow", "20")
    assert.are.equal(0, run.status, run.stdout .. run.stderr)
    for _, entry in ipairs(library.functions) do
      for _, subject in ipairs(library.subjects(entry)) do
        for _, precision in ipairs { "f32", "f64" } do
          assert.matches(
            subject .. " +" .. precision .. " [^\n]* [1-9]%d+ forced slow, 0 wrong",
            run.stdout
          )
        end
      end
    end
  end)

  it("has a check that the C library fails", function()
    local run = check("--libm", "--random", "1500", "sinh", "log10")
    assert.are.equal(1, run.status)
    assert.matches("sinh f64 %b(): gives", run.stdout)
  end)

  it("has the tables that its program makes #long", function()
    local folder, kept = support.directory {}, support.root .. "/kernels/math/tables"
    assert.are.equal(0, support.execute({ support.build_dir .. "/math-tables", folder }).status)
    assert.are.equal(#dir.getfiles(kept), #dir.getfiles(folder))
    for _, file in ipairs(dir.getfiles(kept)) do
      assert.is_true(support.read(file) == support.read(folder .. "/" .. path.basename(file)), file)
    end
  end)
end)

-- Between them, these reach all that differs between languages.
local SAMPLE = library.choose { "pow", "sin", "erfc" }

-- Every file is parsed, but only `functions` give code.
local function build_with(ctx, functions, text, settings)
  for _, entry in ipairs(functions) do
    text = text .. library.comparing_kernels(entry)
  end
  return library.program(ctx, library.functions, text):build(settings)
end

local function has_the_hosts_bits(ctx, functions, settings)
  local folder, build = support.directory {}, build_with(ctx, functions, "", settings)
  for _, entry in ipairs(functions) do
    for _, subject in ipairs(library.subjects(entry)) do
      assert.are.equal(0, check("--write", folder, "--random", "3000", subject).status)
      for _, precision in ipairs { "f32", "f64" } do
        local inputs, differences = library.compare(build, folder, subject, precision)
        assert.is_true(inputs > 3000)
        assert.are.equal(0, #differences, differences[1])
      end
    end
  end
  return folder
end

describe("the math library on a device", function()
  it("gives the host's bits, where the vendor's function does not #opencl #long", function()
    local ctx = compilers.opencl.context()
    local folder = has_the_hosts_bits(ctx, SAMPLE)
    local vendors = "#define gpulua_erfc_f32 erfc\n#define gpulua_erfc_f64 erfc\n"
    local control = build_with(ctx, library.choose { "erfc" }, vendors)
    assert.is_true(#select(2, library.compare(control, folder, "erfc", "f64")) > 0)
  end)

  it("gives them on its slow paths too #opencl", function()
    local settings = { defines = { GPULUA_MATH_FORCE_SLOW = 1 } }
    has_the_hosts_bits(compilers.opencl.context(), library.choose { "log" }, settings)
  end)

  for _, backend in ipairs { "cuda", "hip" } do
    it("builds with no approximate instruction and no warning #" .. backend, function()
      local build = build_with(compilers[backend].context(), library.choose { "pow", "sin" }, "")
      assert.is_true(build.conformant)
      assert.are.same({}, build.warnings)
      assert.are.equal(4, #build:audit().kernels)
      for _, kernel in ipairs(build:audit().kernels) do
        assert.are.same({}, kernel.approximate)
      end
      -- The repair of float comparisons reads this register.
      assert.is_nil(build:disassemble():find("dynamic_smem_size"))
    end)
  end

  for _, backend in ipairs { "cuda", "opencl" } do
    it(
      "gives the host's bits on a GPU, even with contraction, through " .. backend .. " #gpu",
      function()
        local device = support.gpu(backend)
        if not device then
          return pending("needs a GPU for " .. backend)
        end
        local ctx <close> = gpu.context(device)
        has_the_hosts_bits(ctx, SAMPLE)
        has_the_hosts_bits(ctx, SAMPLE, { policy = support.waive("contraction") })
      end
    )
  end
end)
