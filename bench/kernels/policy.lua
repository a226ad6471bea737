-- How to launch the kernels of policy.cl.

---@class bench.PolicyKernel
---@field name string
---@field size fun(scale: integer): integer for `setup`; the scale is 16 on a GPU
---@field setup fun(random: function, n: integer): table, any[] the last argument is the output

---@type bench.PolicyKernel[]
return {
  {
    name = "matmul",
    size = function(scale)
      return 256 * scale
    end,
    setup = function(random, n)
      local range = { global = { n // 4, n // 4 }, group = { 16, 16 } }
      return range, { n, random(n * n), random(n * n), random(n * n) }
    end,
  },
  {
    name = "nbody",
    size = function(scale)
      return 512 * scale * scale
    end,
    setup = function(random, n)
      return { global = n, group = 256 }, { n, random(4 * n), random(3 * n) }
    end,
  },
  {
    name = "heat",
    size = function(scale)
      return 512 * scale
    end,
    setup = function(random, n)
      return { global = { n, n }, group = { 64, 4 } }, { n, 0.2, random(n * n), random(n * n) }
    end,
  },
}
