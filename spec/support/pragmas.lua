-- The ways to write a pragma, for the specs of the source screen.

local pragmas = {}

-- Macros that the forms below need, on one line each.
pragmas.macros = "#define DO(x) _Pragma(#x)\n#define EXPAND(x) DO(x)\n"

-- Each form puts the words of a pragma into source text.
pragmas.forms = {
  { "a directive", "#pragma %s" },
  { "an indented directive with comments", "\t/* a */ #  /* b */ pragma %s // c" },
  { "a digraph", "%%:pragma %s" },
  { "a directive split by backslashes", "#pra\\\ngma \\\r\n%s" },
  { "_Pragma", '_Pragma("%s")' },
  { "_Pragma over several lines", '_Pragma ( "%s"\n)' },
  { "a macro's argument", "DO(%s)" },
  { "an argument that passes through two macros", "EXPAND(%s)" },
}

-- The number of the line after `text`, which is empty or ends a line.
function pragmas.next_line(text)
  return select(2, text:gsub("\n", "")) + 1
end

-- Every form of these words.
function pragmas.all_forms(words)
  local texts = {}
  for i, form in ipairs(pragmas.forms) do
    texts[i] = form[2]:format(words)
  end
  return texts
end

-- The lines that a build's warnings name in `file`, as overridden.
function pragmas.overridden_lines(build, file)
  local lines = {}
  for _, warning in ipairs(build.warnings) do
    local name, line = warning:match "^(.-):(%d+): #pragma .* is overridden"
    if name == file then
      table.insert(lines, tonumber(line))
    end
  end
  return lines
end

return pragmas
