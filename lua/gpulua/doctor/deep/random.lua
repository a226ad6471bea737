-- Seeded choices that are the same on every machine, and leave math.random alone.

---@class gpulua.DeepRandom
---@field bits fun(): integer 64 random bits
---@field below fun(limit: integer): integer from 0 to `limit - 1`
---@field chance fun(percent: integer): boolean
---@field pick fun(list: any[]): any

---@param ... integer together they choose the stream
---@return gpulua.DeepRandom
return function(...)
  local seed = 0
  -- SplitMix64.
  local function bits()
    seed = seed + 0x9E3779B97F4A7C15
    local mixed = (seed ~ (seed >> 30)) * 0xBF58476D1CE4E5B9
    mixed = (mixed ~ (mixed >> 27)) * 0x94D049BB133111EB
    return mixed ~ (mixed >> 31)
  end
  for _, part in ipairs { ... } do
    seed = bits() ~ part
  end
  seed = bits()
  return {
    bits = bits,
    below = function(limit)
      return (bits() >> 1) % limit
    end,
    chance = function(percent)
      return (bits() >> 1) % 100 < percent
    end,
    pick = function(list)
      return list[(bits() >> 1) % #list + 1]
    end,
  }
end
