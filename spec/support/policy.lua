-- What the policy's specs share.

local core = require "gpulua.core"

local helpers = {}

-- Calls `action` while an environment variable has this value, and gives its result.
function helpers.with_variable(name, value, action)
  local before = os.getenv(name)
  core.setenv(name, value)
  local _ <close> = setmetatable({}, {
    __close = function()
      core.setenv(name, before)
    end,
  })
  return action()
end

-- The words of a string, as a list.
function helpers.words(text)
  return require("pl.stringx").split(text)
end

return helpers
