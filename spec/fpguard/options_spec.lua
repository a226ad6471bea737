local core = require "gpulua.core"
local gpu = require "gpulua"
local helpers = require "spec.support.policy"
local support = require "spec.support"
local tablex = require "pl.tablex"

local words = helpers.words
local strict = gpu.policy()
local overriding = gpu.policy { on_conflict = "override" }

local UNSAFE = "contraction reassociation div_sqrt denormals signed_zeros approx_functions"
local FAST =
  "contraction reassociation div_sqrt denormals finite_math signed_zeros approx_functions"

local REQUIRED = {
  opencl = words "-cl-kernel-arg-info -cl-fp32-correctly-rounded-divide-sqrt",
  hip = words [[-ferror-limit=0 -fuse-cuid=none -mno-unsafe-fp-atomics -ffp-contract=off
    -fhip-fp32-correctly-rounded-divide-sqrt -fno-gpu-flush-denormals-to-zero]],
  cuda = words "--fmad=false --ftz=false --prec-div=true --prec-sqrt=true",
}

local function with_required(backend, options)
  return tablex.insertvalues(tablex.copy(options), REQUIRED[backend])
end

local function only_violation(policy, backend, options)
  local verdict = policy:check(backend, options)
  assert.is_false(verdict.ok)
  assert.are.equal(1, #verdict.violations)
  return verdict.violations[1]
end

local function passes(policy, backend, options)
  local verdict = policy:check(backend, options)
  assert.are.same({}, verdict.violations)
  assert.is_true(verdict.ok)
  return verdict
end

describe("a relaxing option", function()
  local from_opencl = {
    ["-cl-fast-relaxed-math"] = FAST,
    ["-cl-unsafe-math-optimizations"] = UNSAFE,
    ["-cl-mad-enable"] = "contraction",
    ["-cl-denorms-are-zero"] = "denormals",
    ["-cl-finite-math-only"] = "finite_math",
    ["-cl-no-signed-zeros"] = "signed_zeros",
    ["-cl-single-precision-constant"] = "precision",
  }
  local from_clang = tablex.merge(from_opencl, {
    ["-ffast-math"] = FAST,
    ["-Ofast"] = FAST,
    ["-ffp-model=fast"] = FAST,
    ["-ffp-model=precise"] = "contraction",
    ["-funsafe-math-optimizations"] = UNSAFE,
    ["-ffinite-math-only"] = "finite_math",
    ["-fno-honor-nans"] = "finite_math",
    ["-fno-honor-infinities"] = "finite_math",
    ["-fno-signed-zeros"] = "signed_zeros",
    ["-fassociative-math"] = "reassociation",
    ["-freciprocal-math"] = "reassociation div_sqrt",
    ["-fapprox-func"] = "div_sqrt approx_functions",
    ["-fgpu-approx-transcendentals"] = "approx_functions",
    ["-fdenormal-fp-math=preserve-sign"] = "denormals",
    ["-fdenormal-fp-math=ieee,preserve-sign"] = "denormals",
    ["-fcuda-flush-denormals-to-zero"] = "denormals",
    ["-ffp-eval-method=double"] = "precision",
  }, true)
  local relaxing = {
    opencl = tablex.merge(from_clang, { ["-ffp-contract=fast"] = "contraction" }, true),
    hip = tablex.merge(from_clang, {
      ["-D__AMDGCN_UNSAFE_FP_ATOMICS__"] = "atomics",
      ["-D__AMDGCN_UNSAFE_FP_ATOMICS__=1"] = "atomics",
      ["-D __AMDGCN_UNSAFE_FP_ATOMICS__"] = "atomics",
      ["--define-macro=__AMDGCN_UNSAFE_FP_ATOMICS__"] = "atomics",
    }, true),
    cuda = {},
  }
  for _, dashes in ipairs { "-", "--" } do
    relaxing.cuda[dashes .. "use_fast_math"] = "contraction div_sqrt denormals approx_functions"
    for _, joint in ipairs { "=", " " } do
      relaxing.cuda[dashes .. "fmad" .. joint .. "true"] = "contraction"
      relaxing.cuda[dashes .. "ftz" .. joint .. "true"] = "denormals"
      relaxing.cuda[dashes .. "prec-div" .. joint .. "false"] = "div_sqrt"
      relaxing.cuda[dashes .. "prec-sqrt" .. joint .. "false"] = "div_sqrt"
    end
  end

  for backend, options in tablex.sort(relaxing) do
    for option, rules in tablex.sort(options) do
      it(("%s on %s needs exactly its rules waived"):format(option, backend), function()
        rules = words(rules)
        local violation = only_violation(strict, backend, option)
        assert.are.equal("fp_policy", violation.kind)
        assert.are.equal(option, violation.option)
        assert.are.same(rules, violation.rules)
        assert.is_truthy(tablex.find(rules, violation.rule))
        assert.are.same(rules, core.rules_relaxed_by(backend, option))

        local allowed = passes(support.waive(table.unpack(rules)), backend, option)
        assert.are.same(words(option), tablex.sub(allowed.options, 1, #words(option)))
        for at, rule in ipairs(rules) do
          local others = tablex.copy(rules)
          table.remove(others, at)
          assert.are.same(
            { rule },
            only_violation(support.waive(table.unpack(others)), backend, option).rules
          )
        end

        local dropped = passes(overriding, backend, option)
        assert.are.same(REQUIRED[backend], dropped.options)
        assert.are.equal(1, #dropped.warnings)
        assert.matches(option, dropped.warnings[1], 1, true)
      end)
    end
  end

  it("is refused with its rule, the consequence and the way to waive it", function()
    local message = only_violation(strict, "opencl", "-cl-denorms-are-zero").message
    for _, part in ipairs {
      "-cl-denorms-are-zero",
      "subnormal values may become zero",
      'waive = { "denormals" }',
      "--waive denormals",
      "--override",
    } do
      assert.matches(part, message, 1, true)
    end
  end)

  it("is refused with a line for each rule, and offers no override that would fail", function()
    local policy = gpu.policy { warnings = "error" }
    local message = only_violation(policy, "cuda", "--use_fast_math").message
    assert.matches("^option %-%-use_fast_math breaks 4 rules:\n  contraction +a%*b%+c", message)
    assert.matches("--waive contraction,div_sqrt,denormals,approx_functions ", message, 1, true)
    assert.does_not.match("override", message)
  end)

  it("is reported beside all the others", function()
    local verdict = strict:check("opencl", "-cl-mad-enable -w -cl-no-signed-zeros -frobnicate")
    local rules = tablex.imap(function(violation)
      return violation.rule
    end, verdict.violations)
    assert.are.same({ "contraction", "signed_zeros", "known_options" }, rules)
  end)

  it("is refused on NVRTC even where a later option would win", function()
    assert.are.equal(
      "--fmad=true",
      only_violation(strict, "cuda", "--fmad=true --fmad=false").option
    )
  end)

  it("is found inside an item that a driver would split", function()
    local option = "-cl-fast-relaxed-math"
    for _, form in ipairs {
      "-w %s",
      "-w\t%s",
      "-w\n%s",
      "-w\r\n%s",
      " %s ",
      '"%s"',
      "'%s'",
      '"-w %s"',
      "-DA=1 %s",
      "-DA=1\t%s",
      "-D A=1\n%s",
      "-I/a b %s",
    } do
      assert.are.equal(
        option,
        only_violation(strict, "opencl", { form:format(option) }).option,
        form
      )
    end
    assert.are.equal("--fmad true", only_violation(strict, "cuda", { " --fmad true " }).option)
    assert.are.equal(
      "-use_fast_math",
      only_violation(strict, "cuda", { " -use_fast_math\t" }).option
    )
  end)

  it("is found inside the value of a harmless option", function()
    local violation = only_violation(strict, "opencl", "-cl-std=CL1.2,-cl-mad-enable")
    assert.are.equal("contraction", violation.rule)
  end)
end)

describe("an option that HIP's required options cancel", function()
  for option, rule in
    tablex.sort {
      ["-ffp-contract=fast"] = "contraction",
      ["-ffp-contract=on"] = "contraction",
      ["-ffp-contract=fast-honor-pragmas"] = "contraction",
      ["-fgpu-flush-denormals-to-zero"] = "denormals",
      ["-fno-hip-fp32-correctly-rounded-divide-sqrt"] = "div_sqrt",
      ["-munsafe-fp-atomics"] = "atomics",
    }
  do
    it(option .. " warns, and comes before them", function()
      local verdict = passes(strict, "hip", { option })
      assert.are.same(with_required("hip", { option }), verdict.options)
      assert.are.equal(1, #verdict.warnings)
      assert.matches(option .. " is overridden", verdict.warnings[1], 1, true)
      assert.are.same({ rule }, core.rules_relaxed_by("hip", option))

      assert.are.same({}, passes(support.waive(rule), "hip", option).warnings)
      assert.are.equal(rule, only_violation(gpu.policy { warnings = "error" }, "hip", option).rule)
    end)
  end
end)

describe("an optimisation level on CUDA", function()
  it("passes, and is left out", function()
    assert.are.same(REQUIRED.cuda, passes(strict, "cuda", "-O3").options)
  end)
end)

describe("an unknown option", function()
  local unknown = {
    opencl = { "-frobnicate", "-cl-nv-arch=sm_90", "-Xclang -x", "@flags", "-Wp,-x", "stray" },
    hip = {
      "-O4",
      "-Xclang -x",
      "-Xclang=-x",
      "-mllvm -x",
      "-Wp,-x",
      "-Wl,-x",
      "-Wa,-x",
      "-Xpreprocessor -x",
      "-Xarch_device -x",
      "-Xarch_gfx90a",
      "--config x.cfg",
      "--config=x.cfg",
      "@flags",
      "-include-pch x.pch",
      "--",
    },
    cuda = {
      "-Xnvvm=-x",
      "-Xptxas -x",
      "--ptxas-options=-v,-x",
      "--fmad=yes",
      "-ffast-math",
      "@flags",
      "--use-pch=x",
    },
  }
  for backend, options in tablex.sort(unknown) do
    for _, option in ipairs(options) do
      it(("%s on %s needs trust or a waiver"):format(option, backend), function()
        local violation = only_violation(strict, backend, option)
        assert.are.same({ "known_options" }, violation.rules)
        assert.are.equal(option, violation.option)
        assert.matches(('trust = { "%s" }'):format(option), violation.message, 1, true)

        local kept = with_required(backend, words(option))
        assert.are.same(kept, passes(gpu.policy { trust = { option } }, backend, option).options)
        assert.are.same(kept, passes(support.waive "known_options", backend, option).options)
        assert.are.same(REQUIRED[backend], passes(overriding, backend, option).options)
      end)
    end
  end

  for _, case in ipairs {
    { "opencl", "-cl-mad-enable;", "contraction" },
    { "hip", "-Xclang -ffast-math", "reassociation" },
    { "hip", "-Xclang -ffp-contract=fast", "contraction" },
    { "hip", "-Xclang -menable-no-nans", "finite_math" },
    { "hip", "-Wp,-DA,-ffinite-math-only", "finite_math" },
    { "hip", "-Wp,-D__AMDGCN_UNSAFE_FP_ATOMICS__", "atomics" },
    { "hip", "-Xpreprocessor -fno-signed-zeros", "signed_zeros" },
    { "hip", "-Xarch_device -munsafe-fp-atomics", "atomics" },
    { "hip", "-mllvm -enable-unsafe-fp-math", "reassociation" },
    { "cuda", "-Xnvvm=-fast-math", "approx_functions" },
    { "cuda", "-Xptxas --fmad=true", "contraction" },
  } do
    local backend, option, rule = table.unpack(case)
    it(option .. " carries no relaxation past trust or that waiver", function()
      assert.are.equal("known_options", only_violation(strict, backend, option).rule)
      assert.are.equal(
        rule,
        only_violation(gpu.policy { trust = { option } }, backend, option).rule
      )
      assert.are.equal(rule, only_violation(support.waive "known_options", backend, option).rule)
    end)
  end

  it("is not trusted because its carrier is", function()
    only_violation(gpu.policy { trust = { "-mllvm -x" } }, "hip", "-mllvm -y")
  end)
end)

describe("a harmless option", function()
  for backend, line in
    tablex.sort {
      opencl = [[-DA -D B=2 -UC -I/x -I y -include h.h -cl-std=CL2.0 -w -Werror -g -cl-opt-disable
      -cl-nv-verbose -cl-nv-maxrregcount=32 -cl-fp32-correctly-rounded-divide-sqrt]],
      hip = [[-O0 -O1 -O2 -O3 -std=c++17 -Wall -Wno-unused -Werror -g -ffp-contract=off
      -fno-fast-math
      -fdenormal-fp-math=ieee -I/opt/rocm/include -isystem /x -DROCWMMA_ARCH_GFX90A=1 -UNDEBUG
      --gpu-max-threads-per-block=256 -Rpass-analysis=kernel-resource-usage]],
      cuda = [[--std=c++17 -std=c++20 -lineinfo -G --maxrregcount=32 -maxrregcount 64 --fmad false
      -ftz=false -DA=1 --define-macro=B -U C -I/x --include-path y --pre-include=h.h
      -include g.h -Xptxas -v -default-device --diag-suppress=177]],
    }
  do
    it("passes on " .. backend .. ", before the required ones", function()
      local verdict = passes(strict, backend, line)
      assert.are.same({}, verdict.warnings)
      assert.are.same(with_required(backend, words(line)), verdict.options)
    end)
  end

  it("keeps the spaces, quotes and dashes of a define or a path", function()
    local options =
      { '-DS="a -cl-mad-enable b"', "-DDIFFERENCE=x -w", "-I/space test/dir-g", "-I", "a -Ofast" }
    assert.are.same(with_required("opencl", options), passes(strict, "opencl", options).options)
  end)

  it("may share an item with another", function()
    local verdict = passes(strict, "opencl", { "-DA=1 -DB=2  -cl-std=CL1.2\n-w", "" })
    assert.are.same(with_required("opencl", words "-DA=1 -DB=2 -cl-std=CL1.2 -w"), verdict.options)
  end)

  it("is chosen by back end", function()
    local options = { opencl = "-w", hip = { "-O2" } }
    assert.are.equal("-w", passes(strict, "opencl", options).options[1])
    assert.are.equal("-O2", passes(strict, "hip", options).options[1])
    assert.are.same(REQUIRED.cuda, passes(strict, "cuda", options).options)
    support.raises("usage", function()
      strict:check("hip", { hpi = "-O2" })
    end, "hpi")
  end)
end)

describe("a waiver", function()
  it("leaves out the required options of its rule, and no others", function()
    for backend, by_rule in pairs {
      opencl = { div_sqrt = "-cl-fp32-correctly-rounded-divide-sqrt" },
      hip = {
        contraction = "-ffp-contract=off",
        div_sqrt = "-fhip-fp32-correctly-rounded-divide-sqrt",
        denormals = "-fno-gpu-flush-denormals-to-zero",
        atomics = "-mno-unsafe-fp-atomics",
      },
      cuda = {
        contraction = "--fmad=false",
        denormals = "--ftz=false",
        div_sqrt = "--prec-div=true --prec-sqrt=true",
      },
    } do
      for _, rule in ipairs(core.rules()) do
        local left = tablex.filter(REQUIRED[backend], function(option)
          return not (by_rule[rule.name] or ""):find(option, 1, true)
        end)
        assert.are.same(left, passes(support.waive(rule.name), backend).options)
      end
    end
  end)
end)

describe("a malformed list", function()
  local lax = gpu.policy { waive = "all", reason = "a spec", on_conflict = "override" }

  it("with an option that lacks its value is refused under any policy", function()
    for _, backend in ipairs { "opencl", "hip", "cuda" } do
      for _, options in ipairs {
        { "-I" },
        { "-D" },
        { "-w -U" },
        { "-include" },
        { "-I", "" },
        { "-I", "-w" },
        { "-I " },
      } do
        local violation = only_violation(lax, backend, options)
        assert.are.equal("usage", violation.kind)
        assert.matches("needs a value", violation.message)
      end
    end
    assert.are.equal("usage", only_violation(lax, "hip", "-Xclang").kind)
    assert.are.equal("usage", only_violation(lax, "cuda", "--fmad").kind)
  end)

  it("with a define that is no macro, or spans lines, is refused", function()
    for _, option in ipairs { "-D=1", "-D1A", "-DA B", "-UA=1", "-DA=1\n#pragma x", "-DA=\\" } do
      assert.are.equal("usage", only_violation(lax, "opencl", { option }).kind, option)
    end
  end)

  it("with a forced header that no #include could name is refused", function()
    assert.are.equal("usage", only_violation(lax, "opencl", { "-include", 'a"\n#error' }).kind)
  end)

  it("with an architecture points at gpu.context", function()
    for backend, options in pairs {
      hip = { "--offload-arch=gfx90a", "--gpu-architecture=gfx90a", "-mcpu=gfx90a" },
      cuda = { "-arch=sm_90", "-arch sm_90", "--gpu-architecture=compute_90" },
    } do
      for _, option in ipairs(options) do
        local violation = only_violation(lax, backend, option)
        assert.are.equal("usage", violation.kind)
        assert.matches("gpu.context", violation.message, 1, true)
      end
    end
  end)

  it("past the limits is refused", function()
    assert.are.equal(
      "limit",
      only_violation(strict, "opencl", { "-DA=" .. ("x"):rep(300000) }).kind
    )
    assert.are.equal("limit", only_violation(strict, "opencl", ("-w "):rep(5000)).kind)
    support.raises("limit", function()
      strict:check("opencl", (" "):rep(300000))
    end)
  end)
end)

describe("the splitter", function()
  it("reads words as a shell does", function()
    local line = [[ a  'b c'"d e" \"f\ g "h\"\\\i" '\' '' j\]] .. "\nk \\\n\tl"
    local shell = support.execute { "sh", "-c", "printf '%s|' " .. line }
    assert.are.equal([[a|b cd e|"f g|h"\\i|\||jk|l|]], shell.stdout)
    assert.are.equal(shell.stdout, table.concat(core.split_options(line), "|") .. "|")
  end)

  it("expands nothing, and takes CRLF", function()
    assert.are.same(
      { "$HOME", "*", "~", "#", "`a`", "b" },
      core.split_options("$HOME * ~ #\r\n`a` \\\r\nb")
    )
  end)

  it("names an open quote", function()
    support.raises("usage", function()
      strict:check("opencl", "-w -DA='x")
    end, "closing '", "-DA='x")
  end)
end)

describe("what the REPL asks", function()
  it("explains an option on the back end that has it", function()
    assert.are.same(
      { backend = "hip", rules = words(FAST), verdict = "refused" },
      core.explain_option "-ffast-math"
    )
    assert.are.same(
      { backend = "cuda", rules = { "denormals" }, verdict = "refused" },
      core.explain_option "--ftz true"
    )
    assert.are.equal("opencl", core.explain_option("-cl-mad-enable").backend)
    assert.are.equal("overridden", core.explain_option("-ffp-contract=fast").verdict)
    assert.are.equal("refused", core.explain_option("-ffp-contract=fast", "opencl").verdict)
    assert.are.equal("accepted", core.explain_option("-O3", "hip").verdict)
    assert.is_nil(core.explain_option "-frobnicate")
    assert.is_nil(core.explain_option("-Wall", "cuda"))
  end)

  it("lists each back end's own options", function()
    local names = core.option_names "opencl"
    assert.is_truthy(tablex.find(names, "-cl-std=") and tablex.find(names, "-cl-mad-enable"))
    assert.is_nil(tablex.find(names, "-ffast-math") or tablex.find(names, "-Wp,"))
  end)

  it("describes every rule", function()
    local rules = core.rules()
    assert.are.same(
      gpu.policy { waive = "all", reason = "a spec" }.waive,
      tablex.imap(function(rule)
        assert.matches("strict .* relaxed ", rule.example)
        assert.are_not.equal(rule.holds, rule.consequence)
        return rule.name
      end, rules)
    )
  end)
end)
