local compilers = require "spec.support.compilers"
local gpu = require "gpulua"
local json = require "gpulua.json"
local support = require "spec.support"

local FOUR = [[
#include "../inc, é/fused.h"
#pragma OPENCL FP_CONTRACT ON
kernel void k(global float *x) {
  x[0] = native_sin(x[1]);
  x[1] = native_exp(x[2]);
#if 0
#pragma OPENCL FP_CONTRACT ON
  x[2] = native_log(x[3]);
#endif
}]]

local repository = support.directory {
  [".git/HEAD"] = "",
  ["src/four.cl"] = FOUR,
  ["src/shares.cl"] = '#include "../inc, é/fused.h"\nkernel void k() {}',
  ["inc, é/fused.h"] = "\r\n\r\n#pragma STDC FP_CONTRACT ON\r\n",
  ["src/broken.cl"] = [[
    kernel void k() {
      one = 1;
      two = 2;
      int three __attribute__((unavailable("100% {0} [a](b)")));
      three = 3;
    }]],
  ["src/clean.cl"] = "kernel void k() {}",
  ["src/template.cuh"] = "\ntemplate <class T> __global__ void k(T *x) {}",
  ["refuse.lua"] = 'return { intrinsics = "refuse" }',
  ["lenient.lua"] = 'return { waive = { "contraction" }, reason = "r", trust = { "-new" } }',
}

local function build(...)
  local options = { cwd = repository .. "/src", env = { GPULUA_DEVICE = support.opencl } }
  return support.gpulua({ "build", ... }, options)
end

-- Each result of a SARIF log in a few words, then the results themselves and the exit status.
local function sarif(...)
  local result = build("--format", "sarif", ...)
  local log, found = assert(json.decode(result.stdout)), {}
  assert.are.equal("2.1.0", log.version)
  local run = log.runs[1]
  for index, each in ipairs(run.results) do
    assert.are.equal(each.ruleId, run.tool.driver.rules[each.ruleIndex + 1].id)
    local place = each.locations[1].physicalLocation
    local uri, line = place.artifactLocation.uri, place.region.startLine
    found[index] = ("%s %s %s:%d"):format(each.level, each.ruleId, uri, line)
  end
  return found, run.results, result.status
end

local function rules_and_lines(failure)
  local found = {}
  for index, each in ipairs { failure, table.unpack(failure.others or {}) } do
    found[index] = each.rule .. " " .. each.line
  end
  return found
end

describe("a refusal", function()
  local function refusal(compiler, source)
    return support.raises("fp_policy", function()
      local policy = gpu.policy { intrinsics = "refuse" }
      compiler.context():program(source):build { policy = policy }
    end)
  end

  for compiler, calls in pairs {
    [compilers.opencl] = { "native_sin", "native_exp" },
    [compilers.hip] = { "__sinf", "__expf" },
    [compilers.cuda] = { "__sinf", "__expf" },
  } do
    it("has two pragmas and two intrinsics as four findings " .. compiler.tag, function()
      local source = "#pragma STDC FP_CONTRACT ON\n%s {\n#pragma clang fp reassociate(on)\n"
        .. "x[0] = %s(x[1]);\nx[1] = %s(x[2]);\n}"
      local failure = refusal(compiler, source:format(compiler.kernel, table.unpack(calls)))
      local expected = { "contraction 1", "reassociation 3", "intrinsics 4", "intrinsics 5" }
      assert.are.same(expected, rules_and_lines(failure))
      assert.matches(":5: " .. calls[2] .. " is an approximate", tostring(failure), 1, true)
    end)
  end

  it("has a pragma that a macro assembles among the others #opencl", function()
    local failure = refusal(
      compilers.opencl,
      [[
      #define TEXT(words) #words
      #define FUSE(how) _Pragma(TEXT(OPENCL FP_CONTRACT how))
      #pragma STDC FP_CONTRACT ON
      kernel void k(global float *x) { *x = native_sin(*x); }
      FUSE(ON)]]
    )
    local found = rules_and_lines(failure)
    assert.are.equal(3, #found)
    assert.are.equal("intrinsics 4", found[3])
  end)

  it("has every option", function()
    local failure = support.raises("fp_policy", function()
      local program = compilers.opencl.context():program "kernel void k() {}"
      program:build { options = "-cl-mad-enable -w -cl-no-signed-zeros" }
    end)
    assert.are.same({ "-cl-mad-enable", 1 }, { failure.option, #failure.others })
    assert.are.equal("-cl-no-signed-zeros", failure.others[1].option)
  end)

  it("offers only the waivers that the project's policy allows", function()
    local options = { "--option=-cl-no-signed-zeros", "--option=-new" }
    local function advice(...)
      local failure = json.decode(build("--json", "shares.cl", ...).stdout)[1].error
      local messages = { failure.message }
      for index, other in ipairs(failure.others or {}) do
        messages[index + 1] = other.message
      end
      return messages
    end
    local free = advice(table.unpack(options))
    local held = advice("--policy", "../refuse.lua", table.unpack(options))
    assert.are.same({ 3, 3 }, { #free, #held })
    for index, rule in ipairs { "signed_zeros", "known_options", "contraction" } do
      assert.matches("--waive " .. rule, free[index], 1, true)
      assert.matches("refuse.lua allows no waiver of the rule " .. rule, held[index], 1, true)
      assert.is_nil(held[index]:find("waive ") or held[index]:find("trust"))
    end
    assert.matches("--override", held[3], 1, true)

    local code = [[local strict = gpu.policy { waive = {}, trust = {} }
      for _, found in ipairs(strict:check("opencl", "-cl-mad-enable -new").violations) do
        print(found.message)
      end]]
    local printed = support.script(code, { env = { GPULUA_POLICY = repository .. "/lenient.lua" } })
    assert.matches('--waive contraction .*does allow gpu.policy{ trust = { "%-new" } }', printed)
    assert.is_nil(printed:find("--waive known_options", 1, true))
  end)
end)

describe("gpulua build --format", function()
  it("sarif places options, pragmas and intrinsics, and a shared header once", function()
    local found, _, status =
      sarif("four.cl", "shares.cl", "--policy", "../refuse.lua", "--option=-cl-no-signed-zeros")
    table.sort(found)
    assert.are.equal(3, status)
    assert.are.same({
      "error contraction inc%2C%20%C3%A9/fused.h:3",
      "error contraction src/four.cl:2",
      "error intrinsics src/four.cl:4",
      "error intrinsics src/four.cl:5",
      "error signed_zeros src/four.cl:1",
      "error signed_zeros src/shares.cl:1",
    }, found)
  end)

  it("sarif has what a custom rule's objection would hide", function()
    local policy = support.root .. "/examples/policy_project/policy.lua"
    support.write(repository .. "/src/double.cl", "#pragma STDC FP_CONTRACT ON\ndouble f();")
    local found = sarif("double.cl", "--policy", policy, "--option=-cl-no-signed-zeros")
    assert.are.same({
      "error signed_zeros src/double.cl:1",
      "error no_double src/double.cl:1",
      "error contraction src/double.cl:1",
    }, found)
  end)

  it("sarif places each compile error, and keeps its text as text", function()
    local found, results, status = sarif("broken.cl", "absent.cl")
    assert.are.same({
      "error compile src/broken.cl:2",
      "error compile src/broken.cl:3",
      "error compile src/broken.cl:5",
      "error usage src/absent.cl:1",
    }, found)
    assert.are.equal(1, status)
    assert.matches("100% {{0}} \\[a\\](b)", results[3].message.text, 1, true)
  end)

  it("sarif has no results for a clean file", function()
    local found, _, status = sarif("clean.cl")
    assert.are.same({ {}, 0 }, { found, status })
  end)

  it("names a file from the top of the repository, also through a link", function()
    local link = support.directory() .. "/link"
    assert(require("lfs").link(repository, link, true))
    local outside = support.directory { ["k.cl"] = "\n#error here" } .. "/k.cl"
    local found = sarif(link .. "/src/broken.cl", outside)
    assert.are.equal("error compile src/broken.cl:2", found[1])
    assert.are.equal("error compile file://" .. outside .. ":2", found[4])
  end)

  it("github gives one escaped command for each finding", function()
    local refused = build("--format", "github", "shares.cl", "broken.cl")
    local lines = require("pl.stringx").splitlines(refused.stdout)
    assert.are.same({ 3, 4, "" }, { refused.status, #lines, refused.stderr })
    local start = "::error file=inc%2C é/fused.h,line=3,title=gpulua contraction::#pragma STDC"
    assert.are.equal(start, lines[1]:sub(1, #start))
    assert.matches("%0ATo allow it", lines[1], 1, true)
    assert.matches("line=5,title=gpulua compile::.* 100%%25 {0}", lines[4])
    local overridden = build("--format", "github", "--override", "shares.cl")
    assert.are.equal(0, overridden.status)
    assert.matches("^::warning file=inc%%2C é/fused.h,line=3,.*is overridden", overridden.stdout)
  end)

  it("warns of what is unverified #cuda", function()
    local found, _, status = sarif("template.cuh", "--device", "cuda:sm_90")
    assert.are.same({ { "warning unverified src/template.cuh:2" }, 0 }, { found, status })
  end)

  it("json is --json, and takes no other with it", function()
    assert.are.equal("success", json.decode(build("--format", "json", "clean.cl").stdout)[1].status)
    assert.are.equal(2, build("--format", "sarif", "--json", "clean.cl").status)
    assert.are.equal(2, build("--format", "xml", "clean.cl").status)
  end)
end)
