local json = require "gpulua.json"
local support = require "spec.support"

describe("JSON", function()
  it("reads back every float with the same bits", function()
    math.randomseed(1)
    local numbers = { 0.1, -0.0, 1e300, 5e-324, 2 ^ 53, 1 / 3, math.huge, -math.huge }
    while #numbers < 2000 do
      local number = string.unpack("d", string.pack("j", math.random(0)))
      numbers[#numbers + 1] = number == number and number or nil
    end
    local decoded = json.decode(json.encode(numbers))
    for index, number in ipairs(numbers) do
      assert.are.equal(("%a"):format(number), ("%a"):format(decoded[index]))
    end
  end)

  it("keeps integers and whole floats apart", function()
    assert.are.equal("[3,3.0,9223372036854775807]", json.encode { 3, 3.0, math.maxinteger })
    assert.are.equal(math.maxinteger, json.decode("[9223372036854775807]")[1])
  end)

  it("tells NaN and infinity from strings that spell them", function()
    assert.are.equal('["NaN","Infinity","-Infinity"]', json.encode { 0 / 0, 1 / 0, -1 / 0 })
    local strings = { "NaN", "Infinity", "-Infinity", 'a"NaN', '"NaN"', { NaN = "x" } }
    assert.are.same(strings, json.decode(json.encode(strings)))
    local nan = json.decode(json.encode { error = 0 / 0 }).error
    assert.is_true(nan ~= nan)
  end)

  it("sorts keys, and tells objects from lists", function()
    local value = { n = 3, b = { 1, nil, false }, a = {}, c = json.object() }
    assert.are.equal('{"a":[],"b":[1,null,false],"c":{},"n":3}', json.encode(value))
    assert.are.equal('{"n":3}', json.encode { n = 3 })
    assert.are.equal('{\n  "a": [\n    1\n  ]\n}', json.encode({ a = { 1 } }, { indent = true }))
  end)

  it("escapes control characters and replaces invalid UTF-8", function()
    assert.are.equal('"é\\n\\u0000\\""', json.encode('é\n\0"'))
    assert.are.equal("a\u{FFFD}b\u{FFFD}", json.decode(json.encode("a\xFFb\xC3")))
  end)

  it("refuses a cycle, and text that is cut short or has more after it", function()
    local cycle = {}
    cycle[1] = cycle
    support.raises("usage", function()
      json.encode(cycle)
    end, "contains itself")
    for _, text in ipairs { '{"a":[1,', "", "[1] x" } do
      local value, message = json.decode(text)
      assert.is_nil(value)
      assert.is_string(message)
    end
  end)
end)
