---@meta

---@class gpulua
local gpu = {}

---@alias gpulua.ScalarType "f16"|"bf16"|"f32"|"f64"|"c64"|"c128"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"bool"

---A Lua number, or a typed scalar of the type that is wanted. Floats are rounded once, to nearest
---even. Integers must be whole and in range; a `u64` of 2^63 or more is a negative Lua integer, as
---in `0xffffffffffffffff`. A `bool` is true, false, 1 or 0.
---@alias gpulua.Element number|boolean|gpulua.Value

---Typed data in host memory, indexed from 1 in row-major order: `a[i]`, `a[i] = x`, `#a`. Reading
---past the end gives nil, so `ipairs` works. A `bool` reads as a boolean, and a complex number as a
---typed scalar.
---@class gpulua.Array
---@field type gpulua.ScalarType
---@field shape integer[] the length of each dimension, slowest first
---@field [integer] any
local Array = {}

---Makes an array. A count gives zeros, nested lists give a shape, and another array is copied and
---converted.
---@param type gpulua.ScalarType
---@param data integer|table|gpulua.Array
---@return gpulua.Array
function gpu.array(type, data) end

---Makes an array from the bit pattern of each element.
---@param type gpulua.ScalarType
---@param bits integer[]
---@return gpulua.Array
function gpu.from_bits(type, bits) end

---Makes an array from raw little-endian bytes.
---@param type gpulua.ScalarType
---@param bytes string
---@return gpulua.Array
function gpu.from_bytes(type, bytes) end

---Reads a NumPy `.npy` file of any version, byte order and memory order.
---@param path string
---@return gpulua.Array
function gpu.load(path) end

---Writes a `.npy` file. If that fails, an earlier file of that name is left as it was.
---@param path string
function Array:save(path) end

---The bit pattern of one element.
---@param index integer
---@return integer
function Array:bits(index) end

---The raw little-endian bytes.
---@return string
function Array:bytes() end

---The elements, as a flat list.
---@return any[]
function Array:totable() end

---Sets every element.
---@param value gpulua.Element
---@return gpulua.Array self
function Array:fill(value) end

---Sets element `i` to `start + (i - 1) * step`.
---@param start? number 0 by default
---@param step? number 1 by default
---@return gpulua.Array self
function Array:range(start, step) end

---Fills with uniform random values, which for one seed are the same on every machine and in every
---release. Floats are at least `low` and less than `high`, by default 0 and 1. Integers are from
---`low` to `high` inclusive, by default the whole range of the type.
---@param seed integer
---@param low? number
---@param high? number
---@return gpulua.Array self
function Array:random(seed, low, high) end

---Fills with random bit patterns, so that floats have every exponent, subnormals and NaNs.
---@param seed integer
---@return gpulua.Array self
function Array:random_bits(seed) end

---Replaces the elements with as many others, from a list or an array of the same type.
---@param data table|gpulua.Array
---@return gpulua.Array self
function Array:write(data) end

---A flat array that shares elements `first` to `last` with this one.
---@param first integer
---@param last? integer the end by default
---@return gpulua.Array
function Array:slice(first, last) end

---An array that shares these elements and has another shape.
---@param shape integer[]
---@return gpulua.Array
function Array:reshape(shape) end

---An array that shares these bytes and reads them as another type.
---@param type gpulua.ScalarType
---@return gpulua.Array
function Array:view(type) end

---Releases the array. Its slices and views stay usable.
function Array:close() end

---How one array differs from another. An error is the distance in units in the last place (ULP),
---or the difference of two integers. It is `math.huge` where a NaN or an infinity changed, and 0
---between zeros of either sign.
---@class gpulua.Comparison
---@field count integer the elements compared
---@field mismatches integer those whose bits differ
---@field max_ulp number the largest error
---@field mean_ulp number the mean of the finite errors
---@field worst? integer the index of the first mismatch with the largest error
---@field nan_changes integer elements that are NaN on one side only
---@field infinity_changes integer elements that are infinite on one side only, or of opposite signs
---@field subnormal_changes integer elements that are subnormal on one side only
---@field zero_sign_changes integer zeros of opposite signs

---Compares two arrays of one type and length. An `f64` `expected` may also serve a narrower float,
---and a `c128` a `c64`: errors are then fractions of the narrow type's ULP, and an element matches
---if it is `expected` correctly rounded. Any NaN equals any other, unless `nan` is `"bits"`.
---@param actual gpulua.Array
---@param expected gpulua.Array
---@param options? { nan?: "equal"|"bits" }
---@return gpulua.Comparison
function gpu.compare(actual, expected, options) end

---Typed data in device memory. `#buffer` counts its elements. It works with the kernels of every
---device of its context.
---@class gpulua.Buffer
---@field type gpulua.ScalarType
---@field shape integer[] that of the data that it was made from
local Buffer = {}

---@class gpulua.Context
local Context = {}

---Makes a buffer. A count gives zeros. An array must have the same type.
---@param type gpulua.ScalarType
---@param data integer|table|gpulua.Array
---@return gpulua.Buffer
function Context:buffer(type, data) end

---Makes an array, as `gpu.array` does, in page-locked memory. Buffers read into it and write from
---it at the full speed of the bus.
---@param type gpulua.ScalarType
---@param data integer|table|gpulua.Array
---@return gpulua.Array
function Context:pinned_array(type, data) end

---Waits for earlier work, and gives the contents.
---@param into? gpulua.Array one of the same type and length, to fill in place of a new one
---@return gpulua.Array
function Buffer:read(into) end

---Replaces the elements with as many others, from a list, or an array or buffer of the same type.
---A buffer is copied on the device. To write a part, write to a slice.
---@param data table|gpulua.Array|gpulua.Buffer
---@return gpulua.Buffer self
function Buffer:write(data) end

---Sets every element, on the device.
---@param value gpulua.Element
---@return gpulua.Buffer self
function Buffer:fill(value) end

---A flat buffer that shares elements `first` to `last` with this one. OpenCL passes a slice to a
---kernel only if it starts at a multiple of the device's alignment.
---@param first integer
---@param last? integer the end by default
---@return gpulua.Buffer
function Buffer:slice(first, last) end

---A buffer that shares these bytes and reads them as another type.
---@param type gpulua.ScalarType
---@return gpulua.Buffer
function Buffer:view(type) end

---Releases the buffer. Pending work, slices and views are not affected.
function Buffer:close() end

---A 2-D OpenCL image.
---@class gpulua.Image
---@field type gpulua.ScalarType
---@field width integer
---@field height integer
---@field channels integer
---@field normalized boolean
local Image = {}

---@class gpulua.ImageSettings
---@field type? gpulua.ScalarType of each channel; by default that of `data`, or `"f32"`
---@field width? integer by default from the shape of `data`: `{ height, width [, channels] }`
---@field height? integer
---@field channels? 1|2|4 by default from that shape, or 1
---@field normalized? boolean kernels see 8- and 16-bit integers as floats from 0, or -1, to 1
---@field data? table|gpulua.Array the pixels, row after row; zeros by default

---Makes an image for an `image2d_t` parameter.
---@param settings gpulua.ImageSettings
---@return gpulua.Image
function Context:image(settings) end

---Waits for earlier work, and gives the pixels, shaped `{ height, width, channels }`, or
---`{ height, width }` for one channel.
---@param into? gpulua.Array one of the same type and length, to fill in place of a new one
---@return gpulua.Array
function Image:read(into) end

---Replaces all the pixels.
---@param data table|gpulua.Array
---@return gpulua.Image self
function Image:write(data) end

---Releases the image.
function Image:close() end

---How a kernel reads an image.
---@class gpulua.Sampler
---@field addressing string
---@field filter string
---@field normalized boolean
local Sampler = {}

---@class gpulua.SamplerSettings
---@field addressing? "clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"|"none" the first by default
---@field filter? "nearest"|"linear" the first by default
---@field normalized? boolean coordinates run from 0 to 1, as the repeating modes need

---Makes a sampler for a `sampler_t` parameter.
---@param settings? gpulua.SamplerSettings
---@return gpulua.Sampler
function Context:sampler(settings) end

---Releases the sampler.
function Sampler:close() end
