local changes = require "gpulua.listing.changes"
local gpu = require "gpulua"
local lab = require "spec.support.experiment"
local listing = require "gpulua.listing"
local support = require "spec.support"

local function changed(old, new)
  local lines = {}
  for _, line in ipairs(listing.diff(listing.read(old), listing.read(new))) do
    lines[#lines + 1] = line.op ~= " " and line.op .. line.text or nil
  end
  return lines
end

local function ptx(body)
  return ".version 8.0\n.entry k()\n{\n.reg .b32 %r<20>;\n.reg .pred %p<20>;\n" .. body .. "\n}\n"
end

local function amd(body)
  return '.amdgcn_target "gfx90a"\n\nk:\n' .. body .. "\n"
end

describe("a diff of machine code", function()
  -- In each, D is the result, A and B are operands, and L is a label.
  local dialects = {
    [ptx] = {
      register = "%%r%d",
      label = "$L__BB0_%d",
      add = "add.s32 D, A, B;",
      accumulate = "@%q sub.s32 D, A, B;",
      branch = "@%q bra L;",
      store = "st.global.b32 [A], B;",
    },
    [amd] = {
      register = "v%d",
      label = ".L%d",
      add = "v_add_f32_e32 D, A, B",
      accumulate = "v_fmac_f32_e32 D, A, B",
      branch = "s_cbranch_scc1 L",
      store = "global_store_dword A, B, off",
    },
  }
  local kinds = { "add", "add", "accumulate", "branch", "store", "store" }

  local function write(program, wrap, rename)
    local dialect, lines = dialects[wrap], {}
    for index, step in ipairs(program) do
      lines[index] = dialect.label:format(rename(index))
        .. ":\n"
        .. dialect[step.kind]:gsub("%u", function(key)
          return dialect[key == "L" and "label" or "register"]:format(rename(step[key]))
        end)
    end
    return wrap(table.concat(lines, "\n"))
  end

  -- The oracle: what a program stores, when `path` decides its branches.
  local function run(program, path)
    local values, stored, at = {}, {}, 1
    for turn = 1, 30 do
      local step = program[at] or { kind = "end" }
      local a, b = values[step.A] or 0, values[step.B] or 0
      local old = step.kind == "accumulate" and values[step.D] or 0
      if step.kind == "add" or step.kind == "accumulate" then
        values[step.D] = ((a * 1000003 + b) * 1000033 + old) * 1000037 + at
      end
      stored[#stored + 1] = step.kind == "store" and a .. " " .. b or nil
      at = step.kind == "branch" and (path >> turn % 5) & 1 == 1 and step.L or at + 1
    end
    return stored
  end

  for name, wrap in pairs { PTX = ptx, ["AMD code"] = amd } do
    it(
      "ignores a renaming, and sees every change of what is computed, in random " .. name,
      function()
        math.randomseed(1)
        local seen = 0
        for _ = 1, 150 do
          local program = {}
          for index = 1, 10 do
            local step = { kind = kinds[math.random(#kinds)], L = math.random(5, 14) }
            step.D, step.A, step.B = math.random(3, 6), math.random(3, 6), math.random(3, 6)
            program[index] = step
          end
          -- The first steps give each register a value.
          for register = 3, 6 do
            table.insert(program, 1, { kind = "add", D = register, A = 0, B = 1 })
          end
          local function renamed(number)
            return number < 3 and number or 19 - number
          end
          local old, before = write(program, wrap, math.abs), {}
          assert.are.same({}, changed(old, write(program, wrap, renamed)))
          for path = 0, 31 do
            before[path] = run(program, path)
          end
          program[math.random(5, 14)][({ "D", "A", "B", "L" })[math.random(4)]] = math.random(5, 6)
          for path = 0, 31 do
            if table.concat(before[path], ",") ~= table.concat(run(program, path), ",") then
              assert.is_true(#changed(old, write(program, wrap, renamed)) > 0, old)
              seen = seen + 1
              break
            end
          end
        end
        assert.is_true(seen > 15)
      end
    )
  end

  it("shows swapped operands beside another change, and nothing for later numbers", function()
    local start = "mov.u32 %r1, %tid.x;\nmov.u32 %r2, %tid.y;\n"
    local old = start .. "neg.s32 %r3, %r1;\nsub.s32 %r4, %r1, %r2;\nst.u32 [%r1], %r4;"
    local new = start .. "sub.s32 %r3, %r2, %r1;\nst.u32 [%r1], %r3;"
    assert.are.same(
      { "-neg.s32 %r3, %r1;", "-sub.s32 %r4, %r1, %r2;", "+sub.s32 %r3, %r2, %r1;" },
      changed(ptx(old), ptx(new))
    )
  end)

  it("keeps the numbers that have a meaning", function()
    for _, case in ipairs {
      { ptx, "mov.u32 %r1, %envreg@;" },
      { ptx, "ld.global.u32 %r1, [BB0_@];" },
      { ptx, "mov.u32 %r@, 0;\n{ .reg .b32 %r1;\nst.u32 [0], %r@; }" },
      { amd, "global_store_dword v9, v@, off" },
      { amd, "v_mov_b32_e32 v9, s@" },
      { amd, "s_mov_b64 exec, 1\nv_mov_b32_e32 v@, 0\ns_mov_b64 exec, -1\nds_write_b32 v9, v@" },
      { amd, "v_mov_b32_e32 v1@, 0\ns_swappc_b64 s[30:31], s[4:5]" },
    } do
      local wrap, body = table.unpack(case)
      assert.is_true(#changed(wrap((body:gsub("@", "1"))), wrap((body:gsub("@", "2")))) > 0, body)
    end
  end)

  for tag, target in pairs { cuda = "cuda:sm_90", hip = "hip:gfx90a" } do
    it("names the lines of two fused operations, in the code that was built #" .. tag, function()
      local result = gpu.experiment {
        program = gpu.context(target):program {
          name = "k.cu",
          headers = {
            ["step.h"] = "\n__device__ float step(float a, float b) { return a * b + 3; }",
          },
          source = [[#include "step.h"
            extern "C" __global__ void k(float *x) {
              float a = x[0] * x[1] + x[2];
              x[3] = step(a, x[4]) / x[5];
            }]],
        },
        kernel = "k",
        launch = { global = 1 },
        args = { gpu.out("f32", 6) },
        variants = { { name = "fused", waive = { "contraction" } } },
        store = false,
      }
      local text, code = result:diff("fused"), result.rows[2].code
      assert.matches("@ k.cu:3: float a = x%[0%] %* x%[1%] %+ x%[2%];\n[^@]*%+[^\n]*fma", text)
      assert.matches("@ step.h:2: __device__ float step[^@]*%+[^\n]*fma", text)
      assert.is_true(code.removed >= 4 and code.removed + code.added <= 12, text)
      assert.are.equal(code.added, select(2, text:gsub("\n%+", "")))
    end)

    it("takes no instruction from the build that tells the lines #" .. tag, function()
      local program = gpu.context(target):program "__global__ void k(int *x) { *x = N; }"
      local function build(value, options)
        return { program:build { defines = { N = value }, options = options } }
      end
      local shown = {}
      for _, line in
        ipairs(changes.between(build(11), build(12), function()
          return build(13, changes.LINE_OPTIONS[tag])
        end))
      do
        shown[#shown + 1] = line.op ~= " " and line.op .. line.text:match("%d+%f[%D];?$") or nil
      end
      assert.matches("^%-11;?%+12;?$", table.concat(shown))
    end)
  end

  it("sees a change in nothing but a table or the size of shared memory #hip", function()
    local program = gpu.context("hip:gfx90a"):program [=[
      __constant__ int small[2] = {1, A};
      struct Far { char gap[20000]; int last; };
      __device__ Far far = {{1}, B};
      extern "C" __global__ void k(int *x) {
        __shared__ int s[C];
        s[x[0]] = small[x[1]] + far.gap[x[3]];
        __syncthreads();
        x[0] = s[x[4]];
      }]=]
    local function build(name)
      local defines = { A = 64, B = 64, C = 64 }
      defines[name or "A"] = name and 96 or 64
      return { program:build { defines = defines } }
    end
    for _, name in ipairs { "A", "B", "C" } do
      assert.are.same({ 1, 1 }, { changes.count(changes.between(build(), build(name))) }, name)
    end
  end)
end)

describe("a diff from NVIDIA's OpenCL #gpu", function()
  it("names the line of a fused operation", function()
    local device = support.gpu("cuda") and support.gpu("opencl") or pending("needs an NVIDIA GPU")
    local text = lab.run({ variants = { { waive = { "contraction" } } } }, device):diff(2)
    assert.matches("@ affine.cl:7: y%[i%] = [^@]*\n%+[^\n]*fma", text)
  end)
end)
