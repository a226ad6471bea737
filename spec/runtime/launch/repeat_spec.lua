-- A launch like the last takes a short path, which must miss no change.

local gpu = require "gpulua"
local launch = require "spec.support.launch"
local stand_in = require "spec.support.stand_in"
local support = require "spec.support"

local SOURCE = "__global__ void add(int n, int *sum) { *sum += n; }"
local PRELUDE = ([[
  local add, one = context:program(%q):build():kernel("add"), { global = 1 }
  local function helper(name) return assert(package.loadlib(%q, name)) end
]]):format(SOURCE, support.build_dir .. "/fixtures/other_context.so")

describe("a repeated launch", function()
  local spec = launch.specs(it, function(reason)
    pending(reason)
  end)

  spec("gives what a first launch would, whatever changes", function(ctx, kernels)
    math.randomseed(19)
    local range, x = { global = 4 }, ctx:buffer("f32", 4):fill(1)
    local ys, sums = { ctx:buffer("f32", 4), ctx:buffer("f32", 4) }, { 0, 0 }
    local which, items, count = 1, 4, gpu.i32(4)
    for _ = 1, 1000 do
      local change, factor = math.random(16), math.random(9)
      if change == 1 then
        which = 3 - which
      elseif change == 2 then
        range.global = math.random(3, 4)
      elseif change == 3 then
        items = math.random(3, 4)
        count = math.random(2) == 1 and items or gpu.i32(items)
      elseif change == 4 then
        local contents = ys[which]:read()
        ys[which] = nil
        collectgarbage()
        ys[which] = ctx:buffer("f32", contents)
      elseif change == 5 then
        assert.is_false(pcall(kernels.axpy.launch, kernels.axpy, range, 1, x, ys[which], 1 << 40))
      end
      kernels.axpy:launch(range, change == 6 and gpu.f32(factor) or factor, x, ys[which], count)
      local reaches_last = range.global == 4 and items == 4
      sums[which] = sums[which] + (reaches_last and factor or 0)
    end
    assert.are.same(sums, { ys[1]:read()[4], ys[2]:read()[4] })
  end)

  spec("refuses what was closed since the last", function(ctx, kernels)
    for position = 1, 2 do
      local x, y = ctx:buffer("f32", 1), ctx:buffer("f32", 1)
      local function run()
        kernels.axpy:launch({ global = 1 }, 1, x, y, 1)
      end
      run()
      run()
      if position == 1 then
        x:close()
      else
        setmetatable({}, {
          __gc = function()
            y:close()
          end,
        })
        collectgarbage()
      end
      support.raises("closed", run, "buffer")
      support.raises("closed", run, "buffer")
    end
  end)

  it("passes its own arguments after a pipeline's, and regains its context #cuda", function()
    local output = stand_in.cuda(PRELUDE .. [[
      for n = 1, 2 do add:launch(one, n, gpu.null) end
      local sequence = require("gpulua.core").sequence(context)
      sequence:launch(add, { global = 2 }, 7, gpu.null)
      add:launch(one, 3, gpu.null)
      sequence:run()
      add:launch(one, 4, gpu.null)
      helper "select_no_context"()
      add:launch(one, 5, gpu.null)
    ]], { GPU_FAULT = "strict launch" })
    assert.are.equal(
      "1 2 3 7 4 set context set context 5",
      (output:gsub("\nlaunch[^\n]*", ""):gsub("\n", " "))
    )
  end)

  it("runs when another library has changed the context #gpu", function()
    local _ = support.gpu "cuda" or pending "needs an NVIDIA GPU"
    local output = support.script('local context = gpu.context "cuda:0"\n' .. PRELUDE .. [[
      local sum = context:buffer("i32", 1)
      for _, name in ipairs { "select_no_context", "select_new_context" } do
        for n = 1, 4 do
          add:launch(one, n, sum)
          if n == 2 then helper(name)() end
        end
      end
      print(sum:read()[1])
    ]])
    assert.are.equal("20", output)
  end)
end)
