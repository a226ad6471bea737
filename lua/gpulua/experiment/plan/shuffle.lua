-- A seeded order that is the same in every process, and leaves math.random alone.

---Gives each of 0 to `size - 1` once and then nil, in memory that grows only with the draws.
---@param size integer
---@param seed integer
---@return fun(): integer?
return function(size, seed)
  local moved, drawn = {}, 0
  return function()
    if drawn == size then
      return nil
    end
    -- SplitMix64 picks the next swap of a Fisher-Yates shuffle.
    seed = seed + 0x9E3779B97F4A7C15
    local bits = (seed ~ (seed >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ~ (bits >> 27)) * 0x94D049BB133111EB
    local chosen = drawn + ((bits ~ (bits >> 31)) >> 1) % (size - drawn)
    local value = moved[chosen] or chosen
    moved[chosen] = moved[drawn] or drawn
    moved[drawn], drawn = nil, drawn + 1
    return value
  end
end
