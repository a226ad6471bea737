local darktable = require "spec.support.darktable"
local json = require "gpulua.json"
local support = require "spec.support"

describe("gpulua build on darktable's programs #tools #slow", function()
  local cache = support.directory()

  local function build(executable, ...)
    local words = { executable, "build", "--json", "--device", support.opencl, ... }
    local programs = darktable.programs()
    table.move(programs, 1, #programs, #words + 1, words)
    local result = support.execute(words, { env = { GPULUA_CACHE_DIR = cache } })
    local records = json.decode(result.stdout)
    assert.are.equal(36, records and #records, result.stderr)
    return records, result.status
  end

  it("refuses those that include common.h, naming its pragma's line", function()
    local header = support.read(darktable.directory() .. "/common.h")
    local _, newlines = header:match("^(.-)FP_CONTRACT ON"):gsub("\n", "")
    local records, status = build(support.executable)
    assert.are.equal(3, status)
    local refused = 0
    for _, record in ipairs(records) do
      if record.error or support.read(record.file):find('#include "common.h"', 1, true) then
        refused = refused + 1
        assert.are.equal("contraction", record.error.rule, record.error.message)
        assert.matches("common.h:" .. newlines + 1, record.error.message, 1, true)
      end
    end
    assert.is_true(refused > 30)
  end)

  it("builds all with --override, and then needs no worker", function()
    local records, status = build(support.executable, "--override")
    assert.are.equal(0, status)
    local kernels = 0
    for _, record in ipairs(records) do
      kernels = kernels + #record.kernels
      assert.is_true(record.conformant, record.file)
    end
    assert.are.equal(289, kernels)

    -- With no worker beside it, this copy could not start one.
    local alone = support.directory() .. "/gpulua"
    assert.are.equal(0, support.execute({ "cp", support.executable, alone }).status)
    for _, record in ipairs((build(alone, "--override"))) do
      assert.are.equal("disk", record.cache, record.file)
    end
  end)
end)
