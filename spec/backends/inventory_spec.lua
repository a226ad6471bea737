local support = require "spec.support"

describe("several sessions in one process", function()
  local function outcomes(...)
    -- LLVM replaces the signal stack of the thread that starts it, which ASan would try to unmap.
    local env = { ASAN_OPTIONS = (os.getenv("ASAN_OPTIONS") or "") .. ":use_sigaltstack=0" }
    local result = support.execute(
      { support.build_dir .. "/fixtures/sessions", ... },
      { env = env }
    )
    assert.are.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("find OpenCL's devices at once, and outlive each other #opencl", function()
    assert.are.equal(("built\n"):rep(6), outcomes(support.opencl))
  end)

  it("each keep the hiprtc that they found #hip", function()
    assert.are.equal(("built\n"):rep(5) .. "unavailable\n", outcomes("hip:gfx90a", "GPULUA_HIPRTC"))
  end)

  it("each keep the NVRTC that they found #cuda", function()
    assert.are.equal(("built\n"):rep(5) .. "unavailable\n", outcomes("cuda:sm_90", "GPULUA_NVRTC"))
  end)
end)
