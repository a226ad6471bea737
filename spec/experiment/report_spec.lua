local dir = require "pl.dir"
local json = require "gpulua.json"
local lab = require "spec.support.experiment"
local support = require "spec.support"

local HOSTILE = '=1+1,"<script>alert(1)</script>\27[2J\255'

describe("an experiment's report", function()
  local result

  lazy_setup(function()
    result = lab.run {
      name = "<b>&",
      variants = {
        { name = HOSTILE, waive = { "contraction" }, group = 1 },
        { options = "-cl-fast-relaxed-math" },
      },
    }
  end)

  local function saved(name)
    local path = support.directory() .. "/" .. name
    result:save(path)
    assert.are.same({ path }, dir.getfiles(path:match("^(.*)/")))
    return support.read(path)
  end

  it("on a terminal has the figures, the worst input and the verdict", function()
    local text = tostring(result)
    assert.matches(
      "\nvariant +time +spread +speed%-up +by relaxing +mismatches +max ULP +mean ULP +verdict\n",
      text
    )
    assert.matches("1  8.64e%+08  2.16e%+08  out of tolerance\n", text)
    assert.matches(
      "element 1 is 5.96046448e-08, not 0 (inputs there: 1.00024414, -1.00048828)",
      text,
      1,
      true
    )
    assert.matches("\n%-cl%-fast%-relaxed%-math[- ]+refused\n", text)
    assert.matches("\nbest: strict", text)
    assert.is_nil(text:find("[\27\255]"))
  end)

  it("as CSV has exact numbers, and no cell that a spreadsheet would run", function()
    local text = saved("é report.CSV")
    assert.matches("^name,params.group,status,", text)
    assert.matches('\r\n"\'=1+1,""<script>', text, 1, true)
    assert.matches("\r\n'-cl-fast-relaxed-math,,refused,", text, 1, true)
    assert.matches(",1.000244140625,5.9604644775390625e-08,0.0,", text, 1, true)
    assert.is_number(utf8.len(text))
  end)

  it("as JSON has the exact values", function()
    local data = json.decode(saved("report.json"))
    assert.are.same({ 1, 0, { 0, 1, 2 } }, { data.version, data.best, data.devices[1].rows })
    assert.are.same(result.rows[1], data.rows[1])
    assert.are.same(result.rows[2].worst, data.rows[2].worst)
  end)

  it("as HTML has a plot, keeps text as text and loads nothing", function()
    local page = saved("report.html")
    assert.are.equal(2, select(2, page:match('class="narrow".-</svg>'):gsub("<circle", "")))
    assert.matches("<h1>&lt;b&gt;&amp;</h1>", page, 1, true)
    assert.matches("&quot;&lt;script&gt;alert", page, 1, true)
    assert.are.equal(1, select(2, page:gsub("<script", "")))
    assert.is_nil(
      page:find("src=") or page:find("href=") or page:find("url%(") or page:find('"%-?nan')
    )
    assert.is_number(utf8.len(page))
  end)

  it("names a file that it cannot write", function()
    support.raises("usage", function()
      result:save(support.directory() .. "/absent/report.csv")
    end, "absent/report.csv: No such file")
    support.raises("usage", function()
      result:save("report.xlsx")
    end, ".csv, .json or .html")
  end)
end)

describe("a CSV cell", function()
  it("tells a negative number from a sum that a spreadsheet would work out", function()
    local rows = { { name = "-1+2", params = { X = -1.5e-7 } } }
    local csv = require "gpulua.experiment.report.csv" { rows = rows }
    assert.matches("\n'-1+2,-1.5e-07,", csv, 1, true)
  end)
end)
