-- Finds the edges in a picture, from file to file: blur, gradient, and a stretch to full contrast.
--
--   gpulua image_edges.lua [INPUT.pgm [OUTPUT.pgm [TRACE.json]]]
--
-- The pictures are binary 8-bit PGM files, which most image editors read and write. Without an
-- input it draws one, and the output is edges.pgm unless named. Perfetto opens the trace.

local gpu = require "gpulua"

local SOURCE = [[
// A pixel at an offset from this work-item's. The border repeats outwards.
#define WITHIN(i, size) min(max(i, 0), size - 1)
#define AT(dx, dy) (float)in[WITHIN(y + dy, height) * width + WITHIN(x + dx, width)]

GPU_KERNEL void blur(GPU_GLOBAL float *out, GPU_GLOBAL const PIXEL *in, int width, int height) {
  const int x = gpu_global_id(0), y = gpu_global_id(1);
  if (x >= width || y >= height)
    return;
  float sum = 0;
  for (int dy = -1; dy <= 1; dy++)
    sum += (dy == 0 ? 2 : 1) * (AT(-1, dy) + 2 * AT(0, dy) + AT(1, dy));
  out[y * width + x] = sum / 16;
}

GPU_KERNEL void sobel(GPU_GLOBAL float *out, GPU_GLOBAL const float *in, int width, int height) {
  const int x = gpu_global_id(0), y = gpu_global_id(1);
  if (x >= width || y >= height)
    return;
  const float across = AT(1, -1) + 2 * AT(1, 0) + AT(1, 1) - AT(-1, -1) - 2 * AT(-1, 0) - AT(-1, 1);
  const float down = AT(-1, 1) + 2 * AT(0, 1) + AT(1, 1) - AT(-1, -1) - 2 * AT(0, -1) - AT(1, -1);
  out[y * width + x] = sqrt(across * across + down * down);
}

GPU_KERNEL void stretch(GPU_GLOBAL PIXEL *out, GPU_GLOBAL const float *in,
                        GPU_GLOBAL const float *peak, int width, int height) {
  const int x = gpu_global_id(0), y = gpu_global_id(1);
  if (x < width && y < height)
    out[y * width + x] = *peak > 0 ? (PIXEL)(AT(0, 0) / *peak * 255 + 0.5f) : 0;
}
]]

---@param path string
---@return gpulua.Array
local function read_pgm(path)
  local file <close> = assert(io.open(path, "rb"))
  assert(file:read(2) == "P5", path .. " is not a binary PGM file")
  local header = {}
  while #header < 3 do
    local number = file:read("n")
    assert(number or file:read("l"), path .. " ends in its header") -- A comment.
    header[#header + 1] = number
  end
  local width, height, white = table.unpack(header)
  assert(white <= 255, path .. " has more than 8 bits a pixel")
  local pixels = file:read(1) and file:read("a") or ""
  assert(#pixels >= width * height, path .. " is cut short")
  return gpu.from_bytes("u8", pixels:sub(1, width * height)):reshape { height, width }
end

---@return gpulua.Array
local function draw_rings()
  local pixels = gpu.array("u8", 240 * 320)
  for index = 0, #pixels - 1 do
    local radius = math.sqrt((index % 320 - 160) ^ 2 + (index // 320 - 120) ^ 2)
    pixels[index + 1] = radius // 24 % 2 * 160 + 40
  end
  return pixels:reshape { 240, 320 }
end

local picture = arg[1] and read_pgm(arg[1]) or draw_rings()
local height, width = table.unpack(picture.shape)

local ctx <close> = gpu.context()
local filters = ctx:builder():set_name("filters"):add_type("PIXEL", "u8"):set_source(SOURCE)

---@param kernel string
---@param ... string the buffers
---@return gpulua.Stage
local function filter(kernel, ...)
  local args = { ... }
  table.move({ width, height }, 1, 2, #args + 1, args)
  local tiles = { grid = { (width + 15) // 16, (height + 15) // 16 }, block = { 16, 16 } }
  return { name = kernel, program = filters, kernel = kernel, launch = tiles, args = args }
end

local edges <close> = ctx:pipeline {
  name = "edges",
  buffers = {
    picture = { "u8", #picture },
    smooth = { "f32", #picture },
    slope = { "f32", #picture },
    peak = { "f32", 1 },
  },
  stages = {
    filter("blur", "smooth", "picture"),
    filter("sobel", "slope", "smooth"),
    { name = "peak", reduce = gpu.op.max("f32"), input = "slope", output = "peak" },
    filter("stretch", "picture", "slope", "peak"),
  },
}

local profile = edges:profile { picture = picture }
local path = arg[2] or "edges.pgm"
local output = assert(io.open(path, "wb"))
assert(output:write(("P5\n%d %d\n255\n"):format(width, height), edges:read("picture"):bytes()))
assert(output:close())
print(profile)
print(("wrote %s, %d by %d"):format(path, width, height))
if arg[3] then
  profile:save_trace(arg[3])
end
