std = "lua54"
max_line_length = false -- StyLua wraps the lines.
exclude_files = { "build*/**" }

files["**/*_spec.lua"] = { std = "+busted" }
files["spec/**"] = { std = "+busted" }
-- Declarations have parameters and classes, but no bodies that would use them.
files["lua/gpulua/types/**"] = { ignore = { "21.", "241" } }
