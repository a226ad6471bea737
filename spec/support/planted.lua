-- Small portable kernels with one fault each. «a¦b» is a in the faulty kernel and b in its mended
-- twin, and the fault is on the line that says "here".

local gpu = require "gpulua"

local planted = {}

local LAYOUT = [[
#include <gpulua.h>
%s
GPU_KERNEL void k(GPU_GLOBAL const float *x, GPU_GLOBAL float *y) {
  int i = gpu_global_id(0), l = gpu_local_id(0);
  %s
}
]]

-- stylua: ignore
planted.cases = {
  { "a root of a negative number", "nan", "y[i] = sqrt(«x[i] - 3¦fabs(x[i] - 3)»); // here" },
  { "0 / 0", "nan", [[
    float d = x[i] - 3;
    y[i] = «¦d == 0 ? 1 : »sin(d) / d; // here]] },
  { "a logarithm in a header", "nan", "y[i] = entropy(x[i] - 2);", header = [[
    GPU_FUNCTION float entropy(float p) {
      if (p «==¦<=» 0) return 0;
      return -p * log(p); // here
    }]] },
  { "a macro", "nan", [[
    float ratio = x[i] / 4;
    y[i] = ANGLE(ratio); // here]], top = "#define ANGLE(c) acos(«c¦fmin(c, 1.0f)»)" },
  { "a helper function", "infinity", "y[i] = weight(x[i]) + 1;", top = [[
    GPU_FUNCTION float weight(float r) {
      return 1 / ((r - 5) * (r - 5)« ¦ + 0.5f»); // here
    }]] },
  { "one lane of a vector", "infinity", [[
    float4 v;
    v.x = 1, v.y = 2, v.z = x[i] - «6¦9», v.w = 4;
#ifdef GPU_OPENCL
    v = 1 / v; // here for OpenCL
#else
    v = make_float4(1 / v.x, 1 / v.y, 1 / v.z, 1 / v.w); // here for CUDA
#endif
    y[i] = v.x + v.z;]] },
  { "a late round of a loop", "infinity", [[
    float power = 1;
    for (int round = 0; round < «45¦40»; round++)
      power = power * x[i]; // here
    y[i] = power / 2;]] },
  { "an exponential", "infinity", "y[i] = exp(12 * x[i]« ¦ - 96»); // here" },
  { "a narrowing", "infinity", [[
    double wide = x[i] * 1e38;
    y[i] = (float)(wide« ¦ / 10»); // here]] },
  { "a mask that meets itself", "nan", [[
    float score = x[i] > 4 ? x[i] : -INFINITY, most = fmax(score, «score¦0.0f»);
    y[i] = exp(score - most); // here]] },
  { "1 - cos", "cancellation", [[
    float t = x[i] * 1e-3f, s = sin(t / 2);
    float gap = «1 - cos(t)¦2 * s * s»; // here
    y[i] = gap / (t * t);]] },
  { "neighbouring roots of doubles", "cancellation", [[
    double n = x[i] * 1e14, a = sqrt(n + 1), b = sqrt(n);
    y[i] = «a - b¦1 / (a + b)»; // here]] },
  { "a cancellation through local memory", "cancellation", [[
    GPU_SHARED float tile[4];
    tile[l] = «exp¦expm1»(x[i] * 1e-6f);
    gpu_barrier();
    y[i] = tile[3 - l]« - 1¦»; // here]] },
  { "a write past the end", "out_of_bounds", "y[i« + 1¦»] = x[i]; // here" },
  { "a read before the start", "out_of_bounds", [[
    float left = «¦i == 0 ? 0 : »x[i - 1]; // here
    y[i] = x[i] + left;]] },
  { "an index past local memory", "out_of_bounds", [[
    GPU_SHARED float tile[4];
    tile[l] = x[i];
    gpu_barrier();
    y[i] = tile[(l + 1)« ¦ % 4»]; // here]] },
  { "an index past a private array", "out_of_bounds", [[
    float taps[3] = {1, 2, 3};
    y[i] = taps[i % «4¦3»]; // here]], simulator_only = true },
  { "a missing barrier", "race", [[
    GPU_SHARED float tile[4];
    tile[l] = x[i];
    «¦gpu_barrier();»
    y[i] = tile[3 - l]; // here]] },
  { "groups that write one element", "race", "y[«l¦i»] = x[i]; // here", simulator_only = true },
  { "a sum that is not atomic", "race", [[
    GPU_SHARED float total[4];
    total[l] = 0;
    gpu_barrier();
    total[«0¦l»] += x[i]; // here
    gpu_barrier();
    y[i] = total[0];]] },
  { "a variable that one branch leaves unset", "uninitialized", [[
    float scale« ¦ = 1»;
    if (x[i] > 2) scale = 2;
    float scaled = scale * x[i]; // here
    y[i] = scaled;]] },
  { "a part of local memory that nobody wrote", "uninitialized", [[
    GPU_SHARED float tile[8];
    tile[l] = «¦tile[l + 4] = »x[i];
    gpu_barrier();
    y[i] = tile[2 * l]; // here]] },
}

planted.sound = {
  ["Kahan's sum"] = [[
    float sum = 0, carry = 0;
    for (int round = 0; round < 200; round++) {
      float term = x[round % 8] / 7 - carry, next = sum + term;
      carry = (next - sum) - term;
      sum = next;
    }
    y[i] = l ? sum : carry;]],
  ["a deliberate INFINITY"] = [[
    float least = INFINITY, mask = i % 2 ? 0 : -INFINITY;
    for (int j = 0; j < i; j++) least = fmin(least, x[j]);
    y[i] = least * 2 + exp(x[i] + mask);]],
  ["a NaN that is passed along"] = "y[i] = sqrt((i ? x[i] : NAN) + 1) * 2;",
  ["an exact difference of close inputs"] = "y[i] = (x[i] + 1048576) - 1048576;",
}

function planted.settings(context, body, top, headers)
  local source = LAYOUT:format(top or "", body)
  return {
    program = context:program { name = "planted", source = source, headers = headers },
    kernel = "k",
    launch = { global = 8, group = 4 },
    args = { gpu.array("f32", { 1, 2, 3, 4, 5, 6, 7, 8 }), gpu.out("f32", 8) },
  }
end

local function line_of(text, backend)
  local at = text:find("// here for " .. backend, 1, true) or text:find("// here", 1, true)
  return at and select(2, text:sub(1, at):gsub("\n", "")) + 1
end

-- Gives the settings of a check, and the kind, file and line that it must find unless `is_mended`.
function planted.make(context, case, is_mended, backend)
  local function choose(text)
    return text and (text:gsub("«(.-)¦(.-)»", is_mended and "%2" or "%1"))
  end
  local header = choose(case.header)
  local top = header and '#include "inner.h"' or choose(case.top)
  local settings = planted.settings(context, choose(case[3]), top, { ["inner.h"] = header })
  local line = line_of(header or settings.program.source, backend or "OpenCL")
  return settings, { ("%s %s:%d"):format(case[2], header and "inner.h" or "planted", line) }
end

function planted.places(result)
  local places = {}
  for index, finding in ipairs(result.findings) do
    places[index] = ("%s %s:%d"):format(finding.kind, finding.file, finding.line)
  end
  return places
end

return planted
