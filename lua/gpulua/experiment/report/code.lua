-- The machine code of a row, against that of its strict build.

local changes = require "gpulua.listing.changes"
local errors = require "gpulua.errors"

local code = { CONTEXT = 3 }

---Like pcall, for an action that needs machine code: nil and the reason if there is none.
---@generic T
---@param action fun(...): T
---@param ... any
---@return T?, string?
function code.if_available(action, ...)
  local ok, value = pcall(action, ...)
  if not ok and not (errors.is(value) and value.kind ~= "interrupted") then
    error(value, 0)
  end
  return ok and value or nil, not ok and value.message or nil
end

---@param lines gpulua.DiffLine[]
---@return string
function code.format(lines)
  local out = {}
  for index, hunk in ipairs(changes.hunks(lines, code.CONTEXT)) do
    out[#out + 1] = index > 1 and "...\n" or nil
    for _, line in ipairs(hunk) do
      out[#out + 1] = line.op .. line.text .. "\n"
    end
  end
  return table.concat(out)
end

---@param builds gpulua.Build[]
---@param strict gpulua.Build[]?
---@return gpulua.RowCode
function code.summary(builds, strict)
  local summary = {}
  for _, build in ipairs(builds) do
    for _, kernel in ipairs(build:audit().kernels) do
      for _, field in ipairs { "fused", "approximate", "flushing" } do
        summary[field] = (summary[field] or 0) + #(kernel[field] or {})
      end
      for _, field in ipairs { "registers", "spills" } do
        summary[field] = kernel[field] and math.max(kernel[field], summary[field] or 0)
          or summary[field]
      end
    end
  end
  if strict then
    summary.added, summary.removed = changes.count(changes.between(strict, builds))
  end
  return summary
end

return code
