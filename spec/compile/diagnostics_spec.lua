local compilers = require "spec.support.compilers"
local support = require "spec.support"

local function assert_plain(log)
  for _, noise in ipairs { "gpulua[-_][smw]", "%.gpulua", "tempfile" } do
    assert.is_nil(log:find(noise), log)
  end
end

for _, compiler in ipairs(compilers.all) do
  describe("a diagnostic " .. compiler.tag, function()
    local function failure(settings, ...)
      local err = support.raises("compile", function()
        compiler.context():program(settings):build()
      end, ...)
      assert_plain(err.log)
      return err
    end

    it("has the one mistake of a file with a byte-order mark and CRLF, on its line", function()
      local text = "\239\187\191// é\r\n"
        .. compiler.kernel
        .. " {\r\n  x[0] = a_wrong_name;\r\n}\r\n"
      local file = support.directory { ["my é (1).src"] = text } .. "/my é (1).src"
      local err =
        failure({ file = file, defines = { A = 1, B = 2 } }, file .. ":3: ", "a_wrong_name")
      assert.are.same({ file, 3 }, { err.file, err.line })
      assert.are.equal(1, select(2, err.log:gsub("error: ", "")), err.log)
      assert.is_nil(err.log:find "included from", err.log)
    end)

    it("counts lines that end in a lone CR", function()
      local text = "// note\r" .. compiler.kernel .. " {\r  x[0] = a_wrong_name;\r}\r"
      assert.are.equal(3, failure({ source = text }, "a_wrong_name").line)
    end)

    it("names a header, past a warning and in the second of two files", function()
      local directory = support.directory {
        ["one.src"] = "#warning careful\n",
        ["two.src"] = '\n#include "sub/a.h"\n',
        ["sub/a.h"] = "\n\n\n#error stop: here\n",
      }
      local err =
        failure({ files = { directory .. "/one.src", directory .. "/two.src" } }, "stop: here")
      assert.are.same({ directory .. "/sub/a.h", 4 }, { err.file, err.line })
      assert.matches(directory .. "/one.src", err.log, 1, true)
    end)

    it("puts a brace that is never closed at the end of the source", function()
      local err = failure { source = compiler.kernel .. " {\n x[0] = 1;\n", name = "k.src" }
      assert.are.same({ "k.src", 2 }, { err.file, err.line })
    end)

    it("sees defines with braces, commas, quotes and spaces as they were given", function()
      local source = compiler.kernel
        .. [[ {
        int a[] = A;
        typedef char two[sizeof(a) == 2 * sizeof(int) && sizeof(S) == 4 ? 1 : -1];
        x[0] = a[1] + sizeof(two);
        #warning reached
      }]]
      local defines = { A = "{0,1}", S = '"H H"' }
      local log = compiler
        .context()
        :program({ source = source, name = "k.src", defines = defines })
        :build().log
      assert.matches("k%.src[:(]5.*reached", log)
      assert_plain(log)
    end)
  end)
end
