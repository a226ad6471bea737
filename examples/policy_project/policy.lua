-- The project's policy: the default for every build, and a ceiling that no script can loosen.

local gpu = require "gpulua"

return gpu.policy {
  intrinsics = "refuse",
  warnings = "error",
  -- gpu.experiment may still try relaxed variants, to show what they would cost.
  experiments = true,
  rules = {
    -- A source rule sees the program's own text, and then that with the headers that it includes.
    no_double = {
      stage = "source",
      check = function(program)
        local code = program.source:gsub("/%*.-%*/", ""):gsub("//[^\n]*", "")
        return not code:find("%f[%w_]double%d*%f[^%w_]"), "our devices have no fast f64"
      end,
    },
    few_arguments = {
      stage = "build",
      check = function(build)
        for _, kernel in ipairs(build:symbols()) do
          if #kernel.args > 8 then
            return false, kernel.name .. " has more than 8 parameters; pass a struct"
          end
        end
        return true
      end,
    },
  },
}
