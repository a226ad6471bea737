-- No define, header or part of a source can swallow the text that follows it.

local compilers = require "spec.support.compilers"
local support = require "spec.support"

local FRAGMENTS = {
  "1",
  "x",
  "R",
  "u8R",
  " ",
  "\t",
  "\f",
  "\v",
  "\r",
  "\n",
  "\r\n",
  "\\",
  "??/",
  "??'",
  "?",
  "/",
  "*",
  "/*",
  "*/",
  "//",
  '"',
  '"',
  "'",
  "'",
  "(",
  ")",
  'R"(',
  ')"',
  "1'0",
  "#",
  "\26",
  "\u{2028}",
}

-- Each would close what another has left open, and so hide that from the compiler.
local CLOSERS = { '"*/"', '/*)"*/', "/**/" }

for _, compiler in ipairs(compilers.all) do
  describe("the text after " .. compiler.tag, function()
    local kernel = compiler.kernel .. " { x[0] = 1; }\n"
    local needs_v = "#if V != 4\n#error V is lost\n#endif\n"
    -- Trigraphs and digit separators come and go with the standard.
    local standards = compiler.tag == "#opencl" and { {} } or { {}, { "-std=c++14" } }

    local function build(settings, options)
      return compiler.context():program(settings):build { options = options }
    end

    it("a define is kept if the define ends in a splice", function()
      local defines, source = {}, ""
      for index, value in ipairs { "1 ??/", "1 ??/ \t", "1 ??/\r\n", "1 \\\f", "1 // ??/" } do
        defines["D" .. index], defines["D" .. index .. "_NEXT"] = value, 4
        source = source .. needs_v:gsub("V", "D" .. index .. "_NEXT")
      end
      for _, options in ipairs(standards) do
        assert.is_truthy(build({ source = source .. kernel, defines = defines }, options))
      end
    end)

    it("a define or an option is safe, since one that would run on is refused", function()
      for _, value in ipairs {
        "1 \\ ",
        "/*",
        '"??/"" /*',
        "??' /*",
        "1'0 /*",
        'R"(',
        'R"(")" /*',
        'R" "(',
      } do
        support.raises("usage", function()
          build { source = kernel, defines = { A = value } }
        end, "define A")
        support.raises("usage", function()
          build({ source = kernel }, { "-D", "A=" .. value })
        end, "defines A")
      end
      support.raises("usage", function()
        build({ source = kernel }, { "-DA=1??/", "-DV=4" })
      end, "defines A")
      local defines = { A = 'R"(/*)"', B = '"ERROR" "(/*"', C = "'\"' /* it's */", V = 4 }
      assert.is_truthy(build { source = needs_v .. kernel, defines = defines })
    end)

    if compiler.tag ~= "#opencl" then
      it("a raw string in a define is kept, and so are its line breaks", function()
        local source = "static_assert(sizeof S == 7 && S[1] == 10 && S[2] == 10 && S[4] == 10);"
        local defines = { S = 'R"x(a\n\r\n"\n)x"\n"b"', V = 4 }
        assert.is_truthy(build { source = needs_v .. source .. kernel, defines = defines })
      end)
    end

    -- A compiler may object to a value, but it must go on to the next line.
    it("a random define is kept", function()
      math.randomseed(tonumber(os.getenv("SPEC_SEED")) or 1)
      local defines, source, accepted = {}, {}, 0
      for _ = 1, 1200 do
        local value = {}
        for index = 1, math.random(6) do
          value[index] = FRAGMENTS[math.random(#FRAGMENTS)]
        end
        value = table.concat(value)
        local ctx = compiler.context()
        if pcall(ctx.program, ctx, { source = "", defines = { A = value } }) then
          accepted = accepted + 1
          local name = ("D%05d"):format(accepted)
          defines[name], defines[name .. "_A"] = value, 4
          defines[name .. "_B"] = CLOSERS[math.random(#CLOSERS)]
          source[accepted] = ("#if %s_A != 4\n#error LOST %s\n#endif\n"):format(name, name)
        end
      end
      assert.is_true(accepted > 100)
      source = table.concat(source) .. "#error THE END\n"
      for _, options in ipairs(standards) do
        local err = support.raises("compile", function()
          build({ source = source, defines = defines }, options)
        end)
        local lost = err.log:match("LOST (D%d+)")
        assert.is_nil(lost and ("%q"):format(defines[lost]))
        assert.matches("THE END", err.log)
      end
    end)

    it("a part or a header is kept, or the build fails there", function()
      local function around(ending)
        local directory = support.directory { ["1"] = ending, ["2"] = '#define V 4 /*)"*/\n' }
        return {
          {
            files = {
              directory .. "/1",
              directory .. "/2",
              support.write(directory .. "/3", needs_v .. kernel),
            },
          },
          {
            source = '#include "1"\n#define V 4 /*)"*/\n' .. needs_v .. kernel,
            headers = { ["1"] = ending },
          },
        }
      end
      for _, ending in ipairs { "// \\", "#define A \\ \r", "// ??/\n", "/* open", '#define A R"(' } do
        for _, settings in ipairs(around(ending)) do
          local ok, err = pcall(build, settings)
          assert(
            ok or err.kind == "compile" and err.file:find("1$"),
            ("%q: %s"):format(ending, err)
          )
          assert.is_false(ok and ending == "/* open")
        end
      end
    end)
  end)
end

describe("a compiler that cannot be watched #pocl #slow", function()
  it("fails on a part that leaves a comment open", function()
    local directory = support.directory { a = "/* open", b = "/**/ kernel void k(void) {}" }
    local printed = support.script(
      ([[local program = gpu.context(%q):program { files = { "a", "b" } }
        print(select(2, pcall(program.build, program)))]]):format(support.opencl),
      { cwd = directory, env = { LD_PRELOAD = support.build_dir .. "/fixtures/unwatched.so" } }
    )
    assert.matches("a:1: [^\n]*still open", printed)
  end)
end)
