-- Colour, tables and progress bars. Colour and bars appear only on a terminal.

local core = require "gpulua.core"
local text = require "gpulua.text"

local terminal = {}

---@alias gpulua.Style "bold"|"dim"|"red"|"green"|"yellow"|"cyan"
local codes = { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 }

---@param file file*
---@return boolean
local function takes_escapes(file)
  return core.isatty(file) and os.getenv("TERM") ~= "dumb"
end

---`value` in a style, if the file that it is meant for is a terminal and NO_COLOR is not set.
---Its own control characters are spelled out.
---@param style gpulua.Style?
---@param value string
---@param file? file* standard output, unless given
---@return string
function terminal.paint(style, value, file)
  value = core.printable(value)
  if style and takes_escapes(file or io.stdout) and (os.getenv("NO_COLOR") or "") == "" then
    return ("\27[%dm%s\27[0m"):format(codes[style], value)
  end
  return value
end

---Prints text that may hold a file's name or a compiler's words, with control characters spelled out.
---@param value string
function terminal.print(value)
  print(core.printable(value))
end

---One line of valid text, with no control character that a terminal would obey.
---@param value any
---@return string
local function printable(value)
  return core.printable((text.valid_utf8(tostring(value)):gsub("[\t\n\r]", " ")))
end

---A cell is any value, `nil` for an empty one, or `{ value, style = "red" }`.
---@alias gpulua.Cell any

---A title, or `{ title, align = "right" }`.
---@alias gpulua.Column string|{ [1]: string, align: string? }

---Aligned lines, each with its newline. The line of titles is left out if they are all empty.
---@param columns gpulua.Column[]
---@param rows gpulua.Cell[][]
---@param file? file* where the text will go; standard output, unless given
---@return string
function terminal.table(columns, rows, file)
  local titles, widths, has_titles = {}, {}, false
  for index, column in ipairs(columns) do
    titles[index] = { type(column) == "table" and column[1] or column, style = "bold" }
    has_titles = has_titles or titles[index][1] ~= ""
  end
  local grid = {}
  for number, row in
    ipairs(table.move(rows, 1, #rows, has_titles and 2 or 1, { has_titles and titles or nil }))
  do
    grid[number] = {}
    for index = 1, #columns do
      local cell = type(row[index]) == "table" and row[index] or { row[index] }
      local value = cell[1] == nil and "" or printable(cell[1])
      grid[number][index] = { value = value, width = utf8.len(value), style = cell.style }
      widths[index] = math.max(widths[index] or 0, grid[number][index].width)
    end
  end

  local lines = {}
  for number, cells in ipairs(grid) do
    local parts = {}
    for index, cell in ipairs(cells) do
      local value = terminal.paint(cell.style, cell.value, file)
      local padding = (" "):rep(widths[index] - cell.width)
      parts[index] = columns[index].align == "right" and padding .. value or value .. padding
    end
    lines[number] = table.concat(parts, "  "):match("^(.*[^ ])") or ""
  end
  return table.concat(lines, "\n") .. (#lines > 0 and "\n" or "")
end

---A bar on standard error, which `close` or a `<close>` variable erases.
---@class gpulua.Progress
---@field private label string
---@field private total integer
---@field private visible boolean
---@field private started number
---@field private drawn? number
local Progress = {}
Progress.__index = Progress

local BAR_COLUMNS = 24
local REDRAW_SECONDS = 0.05

---@param done integer
---@param note? string what is being worked on
function Progress:update(done, note)
  local now = core.clock()
  if not self.visible or (self.drawn and now - self.drawn < REDRAW_SECONDS) then
    return
  end
  self.drawn = now
  local filled = math.floor(BAR_COLUMNS * math.min(done / math.max(self.total, 1), 1))
  local left = done > 0 and (now - self.started) * (self.total - done) / done or 0
  local line = printable(
    ("%s [%s%s] %d/%d%s %s"):format(
      self.label,
      ("#"):rep(filled),
      ("."):rep(BAR_COLUMNS - filled),
      done,
      self.total,
      left >= 1 and (", %.0f s left"):format(left) or "",
      note or ""
    )
  )
  -- A line that wrapped could not be erased.
  local past_edge = utf8.offset(line, core.terminal_width())
  io.stderr:write("\r", line:sub(1, past_edge and past_edge - 1), "\27[K")
end

---Erases the bar. A later `update` draws it again, so this also makes room for a message.
function Progress:close()
  if self.drawn then
    io.stderr:write("\r\27[K")
    self.drawn = nil
  end
end
Progress.__close = Progress.close

---@param label string
---@param total integer
---@return gpulua.Progress
function terminal.progress(label, total)
  local bar = { label = label, total = total, started = core.clock() }
  bar.visible = takes_escapes(io.stderr)
  return setmetatable(bar, Progress)
end

return terminal
