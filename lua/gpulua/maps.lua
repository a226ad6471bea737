-- Tables as maps and lists. Penlight has these too, but builds and launches do not load it.

local maps = {}

---@param map table<string, any>
---@return string[]
function maps.sorted_keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

---A new map, in which `changes` wins.
---@param base? table
---@param changes? table
---@return table
function maps.merge(base, changes)
  local merged = {}
  for _, map in ipairs { base or {}, changes or {} } do
    for key, value in pairs(map) do
      merged[key] = value
    end
  end
  return merged
end

---A new list, with the items of each of these in turn.
---@generic T
---@param lists T[][]
---@return T[]
function maps.flatten(lists)
  local items = {}
  for _, list in ipairs(lists) do
    table.move(list, 1, #list, #items + 1, items)
  end
  return items
end

---A new list, with what `convert` gives for each item and any further arguments.
---@param list any[]
---@param convert function
---@param ... any
---@return any[]
function maps.convert(list, convert, ...)
  local results = {}
  for index, item in ipairs(list) do
    results[index] = convert(item, ...)
  end
  return results
end

---A new list, with a field of each item that has it.
---@param list any[]
---@param field string
---@return any[]
function maps.pluck(list, field)
  local values = {}
  for _, item in ipairs(list) do
    values[#values + 1] = item[field] or nil
  end
  return values
end

return maps
