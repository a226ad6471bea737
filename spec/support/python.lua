-- Runs code in Debian's Python, which has NumPy. It must succeed. Gives what it printed.

local assert = require "luassert"
local support = require "spec.support"

return function(directory, code)
  local result = support.execute({ "/usr/bin/python3", "-c", code }, { cwd = directory })
  assert.are.equal(0, result.status, result.stderr)
  return result.stdout
end
