-- Solves Poisson's equation on a grid by conjugate gradients. The vectors and the step lengths stay
-- on the device; the host reads one number a round. Dot products have a fixed order, so every
-- device takes the same rounds to the same bits.
--
--   gpulua conjugate_gradient.lua [RIGHT_SIDE.npy [SOLUTION.npy]]
--
-- The right side is a 2-D array, and the solution is zero around it.

local gpu = require "gpulua"

local TOLERANCE = 1e-10

local SOURCE = [[
#include <gpulua.h>

// q = A p, for the five-point Laplacian.
GPU_KERNEL void apply(GPU_GLOBAL double *q, GPU_GLOBAL const double *p, int width, int n) {
  const int i = gpu_global_id(0), column = i % width;
  if (i < n)
    q[i] = 4 * p[i] - (column > 0 ? p[i - 1] : 0) - (column < width - 1 ? p[i + 1] : 0) -
           (i >= width ? p[i - width] : 0) - (i + width < n ? p[i + width] : 0);
}

// out = u + sign * (above / below) * v
GPU_KERNEL void add_scaled(GPU_GLOBAL double *out, GPU_GLOBAL const double *u, double sign,
                           GPU_GLOBAL const double *above, GPU_GLOBAL const double *below,
                           GPU_GLOBAL const double *v, int n) {
  const int i = gpu_global_id(0);
  if (i < n)
    out[i] = u[i] + sign * (*below != 0 ? *above / *below : 0) * v[i];
}
]]

local b = arg[1] and gpu.array("f64", gpu.load(arg[1]))
  or gpu.array("f64", 48 * 64):random(1, -1, 1):reshape { 48, 64 }
assert(#b.shape == 2, "the right side must have two dimensions")
local n, width = #b, b.shape[2]

local ctx <close> = gpu.context()
local program = ctx:program { source = SOURCE, name = "conjugate gradient" }

---@param name string
---@param kernel string
---@param args any[]
---@return gpulua.Stage
local function launch(name, kernel, args)
  local sizes = { grid = (n + 63) // 64, block = 64 }
  return { name = name, program = program, kernel = kernel, launch = sizes, args = args }
end

---@param output string
---@param u string
---@param v string
---@return gpulua.Stage
local function dot(output, u, v)
  local plus, times = gpu.op.plus("f64"), gpu.op.times("f64")
  return { name = output, reduce = plus, map = times, input = { u, v }, output = output }
end

local vector, scalar = { "f64", n }, { "f64", 1 }
local solver <close> = ctx:pipeline {
  name = "conjugate gradient",
  buffers = {
    b = vector,
    x = vector,
    r = vector,
    p = vector,
    q = vector,
    ["b.b"] = scalar,
    ["p.q"] = scalar,
    ["r.r"] = scalar,
    ["old r.r"] = scalar,
    residual = scalar,
  },
  stages = {
    { name = "first x", fill = "x", value = 0 },
    { name = "first r", copy = "b", output = "r" },
    { name = "first p", copy = "b", output = "p" },
    dot("b.b", "b", "b"),
    { name = "first r.r", copy = "b.b", output = "r.r" },
    {
      name = "iterate",
      stop = { buffer = "residual", at_most = TOLERANCE },
      limit = 10 * n,
      stages = {
        launch("q", "apply", { "q", "p", width, n }),
        dot("p.q", "p", "q"),
        launch("x", "add_scaled", { "x", "x", 1, "r.r", "p.q", "p", n }),
        launch("r", "add_scaled", { "r", "r", -1, "r.r", "p.q", "q", n }),
        { name = "old r.r", copy = "r.r", output = "old r.r" },
        dot("r.r", "r", "r"),
        launch("p", "add_scaled", { "p", "r", 1, "r.r", "old r.r", "p", n }),
        {
          name = "residual",
          map = gpu.op.binary("f64", "b != 0 ? sqrt(a / b) : 0"),
          input = { "r.r", "b.b" },
          output = "residual",
        },
      },
    },
  },
}

print(solver:profile { b = b })
local residual = solver:read("residual")[1]
print(("relative residual %.3g after %d rounds"):format(residual, solver.rounds.iterate))
if arg[2] then
  solver:read("x"):reshape(b.shape):save(arg[2])
end
