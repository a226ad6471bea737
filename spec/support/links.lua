-- The links of the manual, in the checkout or in a package.

local dir = require "pl.dir"
local path = require "pl.path"
local utils = require "pl.utils"

local links = {}

function links.prose_of(page)
  return (assert(utils.readfile(page)):gsub("```.-```", ""))
end

-- The anchors that GitHub gives a page's headings, less the numbered ones of repeated headings.
local anchors_of = utils.memoize(function(page)
  local anchors = {}
  for heading in ("\n" .. links.prose_of(page)):gmatch("\n#+ ([^\n]*)") do
    anchors[heading:lower():gsub("[^%w_ -]", ""):gsub(" ", "-")] = true
  end
  return anchors
end)

-- Those that lead to no file or heading.
function links.dead_in(pages)
  local dead = {}
  for _, page in ipairs(pages) do
    for file, anchor in links.prose_of(page):gmatch("%]%(([%w_./-]*)#?([%w_-]*)%)") do
      local target = file == "" and page or path.dirname(page) .. "/" .. file
      if not path.exists(target) or anchor ~= "" and not anchors_of(target)[anchor] then
        dead[#dead + 1] = ("%s: %s#%s"):format(page, file, anchor)
      end
    end
  end
  return dead
end

function links.dead_under(directory)
  return links.dead_in(dir.getallfiles(directory, "*.md"))
end

return links
