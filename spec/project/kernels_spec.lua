local core = require "gpulua.core"

describe("the device code of a release", function()
  it("keeps its text, so that its cache entries still hit", function()
    local digests = {
      ["stock/map.h"] = "bf1b065719d1849d",
      ["stock/reduce.h"] = "14183f1007078b1f",
      ["stock/scan.h"] = "c8b6cf3494ee93fd",
      ["stock/sweep.h"] = "6651c5d2c207e8c7",
      ["types/f16.h"] = "1e96950c5488816c",
    }
    for path, digest in pairs(digests) do
      assert.are.equal(digest, core.digest(core.embedded(path)):sub(1, 16), path)
    end
  end)
end)
