-- Options that ask for code which cannot be loaded until it is linked.

local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local support = require "spec.support"

local function build(compiler, option, policy)
  local program = compiler.context():program(compiler.kernel .. " { x[0] = 1; }")
  return program:build { options = option, policy = policy }
end

local function trusting(option)
  return gpu.policy { trust = require("pl.stringx").split(option) }
end

local function refused(compiler, option, policy, ...)
  support.raises("usage", function()
    build(compiler, option, policy)
  end, "must be linked", ...)
end

describe("an option for unlinked code", function()
  for compiler, options in pairs {
    [compilers.cuda] = { "-rdc=true", "-rdc true", "--device-c", "-dc", "-dlto", "--optix-ir" },
    [compilers.opencl] = { "-create-library" },
  } do
    it("is refused by name, trusted or not, unless it is dropped " .. compiler.tag, function()
      for _, option in ipairs(options) do
        refused(compiler, option, nil, option)
        refused(compiler, option, trusting(option), option)
        refused(compiler, option, support.waive("known_options"), option)
      end
      local dropped = build(compiler, options[1], gpu.policy { on_conflict = "override" })
      assert.are.equal("k", dropped:symbols()[1].name)
    end)
  end

  it("is refused in the environment #cuda", function()
    local output = support.script(
      [[local program = gpu.context("cuda:sm_90"):program "__global__ void k() {}"
        local policy = gpu.policy { trust = { "-rdc=true" } }
        print(select(2, pcall(program.build, program, { policy = policy })).message)]],
      { env = { NVRTC_APPEND_FLAGS = "-rdc=true" } }
    )
    assert.matches("NVRTC_APPEND_FLAGS asks for code that must be linked", output)
  end)

  it("is found by its result if another option carries it #cuda", function()
    refused(compilers.cuda, "-Xptxas=-c", trusting("-Xptxas=-c"))
  end)

  it("is linked by hiprtc, or refused #hip", function()
    local ok, result = pcall(build, compilers.hip, "-fgpu-rdc", trusting("-fgpu-rdc"))
    if ok then
      local shared_object = 3
      assert.are.equal(shared_object, string.unpack("<I2", result:binary(), 17))
    else
      assert.matches("must be linked", result.message)
    end
  end)
end)
