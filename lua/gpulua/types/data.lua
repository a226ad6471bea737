---@meta

---@class gpulua
local gpu = {}

---The name of an element type that is not a record. `c64` and `c128` are complex.
---@alias gpulua.ScalarType "f16"|"bf16"|"f32"|"f64"|"c64"|"c128"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"bool"

---Any element type.
---@alias gpulua.Type gpulua.ScalarType|gpulua.Record

---A Lua number, or a typed scalar of the type that is wanted. Floats are rounded once, to nearest
---even. Integers must be whole and in range; a `u64` of 2^63 or more is a negative Lua integer, as
---in `0xffffffffffffffff`. A `bool` is true, false, 1 or 0.
---A record is a table of its fields, where any that is left out is zero, or 0 for all zeros in `fill`.
---@alias gpulua.Element number|boolean|gpulua.Value|table

---Typed data in host memory, indexed from 1 in row-major order: `a[i]`, `a[i] = x`, `#a`. Reading
---past the end gives nil, so `ipairs` works. A `bool` reads as a boolean, and a complex number as a
---typed scalar. A record reads as its place in the array, so `a[i].tag = 1` changes the array.
---@class gpulua.Array
---@field type any a `gpulua.Type`: the name of a scalar type, or a record
---@field shape integer[] the length of each dimension, slowest first
---@field [integer] any the element at that index
local Array = {}

---Makes an array. A count gives zeros, nested lists give a shape, and another array is copied and
---converted; records by the names of their fields.
---@param type gpulua.Type the element type
---@param data integer|table|gpulua.Array a count, a list that may be nested, or an array
---@return gpulua.Array # the new array
function gpu.array(type, data) end

---Makes an array from the bit pattern of each element.
---@param type gpulua.ScalarType the element type
---@param bits integer[] one bit pattern for each element
---@return gpulua.Array # a flat array
function gpu.from_bits(type, bits) end

---Makes an array from raw little-endian bytes.
---@param type gpulua.Type the element type
---@param bytes string a whole number of elements
---@return gpulua.Array # a flat array
function gpu.from_bytes(type, bytes) end

---The type of a struct with named fields. Two records are equal if their sizes and fields are.
---@class gpulua.Record
---@field size integer its size in bytes, with padding
---@field alignment integer the struct's alignment, in bytes
---@field fields gpulua.RecordField[] its fields, in order
local Record = {}

---One field of a record.
---@class gpulua.RecordField
---@field name string the field's name
---@field type gpulua.Type its element type
---@field shape integer[] empty unless the field is an array or a vector
---@field offset integer where it starts in the record, in bytes

---A list of fields, each `{ name, type }`, `{ name, type, length }` or `{ name, type, shape }`. A
---field may also have `lanes`, for a vector such as `float4`, and its own `align` or `offset`.
---@class gpulua.RecordDefinition
---@field backend? "opencl"|"hip"|"cuda" needed only for a vector that they lay out differently
---@field packed? boolean leaves out all padding
---@field align? integer the least alignment
---@field size? integer in bytes, if it is more than the fields need

---Declares a struct, laid out as a compiler lays it out:
---`gpu.record { { "tag", "u8" }, { "v", "f32", 3 } }`.
---@param definition gpulua.RecordDefinition the fields, and any settings of the layout
---@return gpulua.Record # a type for arrays and buffers
function gpu.record(definition) end

---Releases the record. Arrays and buffers of it are not affected.
function Record:close() end

---A format of files that hold arrays.
---@alias gpulua.FileFormat "npy"|"npz"|"safetensors"|"csv"|"raw"

---What `gpu.load` takes besides the path.
---@class gpulua.LoadOptions
---@field format? gpulua.FileFormat by default from the file's first bytes and its extension
---@field names? string[] the arrays to take from an archive; all by default
---@field type? gpulua.Type the element type, which a raw file needs; for CSV it is `"f64"` by default
---@field shape? integer[] the shape of a raw or CSV file
---@field skip? integer bytes to pass over at the start of a raw file, or lines of CSV
---@field delimiter? string what separates the columns of CSV; a comma by default

---Reads a file. A `.npy`, CSV or raw file gives an array. An `.npz` or `.safetensors` file gives a
---table of arrays by name; if they are large, each is read when its elements are first used.
---@param path string the file to read
---@param options? gpulua.LoadOptions what the file itself does not say
---@return any data an array, or a table of arrays by name
---@return table<string, string>? metadata the metadata of a `.safetensors` file that has any
function gpu.load(path, options) end

---How a file of arrays is written.
---@class gpulua.SaveOptions
---@field format? gpulua.FileFormat by default the extension, or `"npy"` for any other name
---@field compress? boolean compresses an `.npz` file
---@field metadata? table<string, string> text to store in a `.safetensors` file

---Writes a table of arrays, by name, as `.npz` or `.safetensors`; or one array as `array:save` does.
---@param path string the file to write
---@param data table<string, gpulua.Array>|gpulua.Array arrays by name, or one array
---@param options? gpulua.SaveOptions the format and its settings
function gpu.save(path, data, options) end

---Writes a file in the format that its extension names, or else as `.npy`. In an archive the array
---is called `arr_0`. If that fails, an earlier file of that name is left as it was.
---@param path string the file to write
---@param options? gpulua.SaveOptions the format and its settings
function Array:save(path, options) end

---A copy of one field of every record. Its shape is the array's, and then the field's.
---@param name string the field's name
---@return gpulua.Array # the copy
function Array:field(name) end

---Sets one field of every record, from a list or an array of the field's type.
---@param name string the field's name
---@param data table|gpulua.Array a value for each record
---@return gpulua.Array self this array
function Array:set_field(name, data) end

---The bit pattern of one element.
---@param index integer which element, from 1
---@return integer # its bits
function Array:bits(index) end

---The raw little-endian bytes.
---@return string # a copy of the array's memory
function Array:bytes() end

---The elements, as a flat list. Records become plain tables.
---@return any[] # a copy of the elements
function Array:totable() end

---Sets every element.
---@param value gpulua.Element the value for every element
---@return gpulua.Array self this array
function Array:fill(value) end

---Sets element `i` to `start + (i - 1) * step`.
---@param start? number the first value; 0 by default
---@param step? number the difference between neighbours; 1 by default
---@return gpulua.Array self this array
function Array:range(start, step) end

---Fills with uniform random values, which for one seed are the same on every machine and in every
---release. Floats are at least `low` and less than `high`, by default 0 and 1. Integers are from
---`low` to `high` inclusive, by default the whole range of the type.
---@param seed integer chooses the values
---@param low? number the lower bound
---@param high? number the upper bound
---@return gpulua.Array self this array
function Array:random(seed, low, high) end

---Fills with random bit patterns, so that floats have every exponent, subnormals and NaNs.
---@param seed integer chooses the patterns
---@return gpulua.Array self this array
function Array:random_bits(seed) end

---Replaces the elements with as many others, from a list or an array of the same type.
---@param data table|gpulua.Array the new elements
---@return gpulua.Array self this array
function Array:write(data) end

---A flat array that shares elements `first` to `last` with this one.
---@param first integer the first element, from 1
---@param last? integer the last element; by default the array's last
---@return gpulua.Array # the slice
function Array:slice(first, last) end

---An array that shares these elements and has another shape.
---@param shape integer[] the new lengths, whose product must be the number of elements
---@return gpulua.Array # the reshaped array
function Array:reshape(shape) end

---An array that shares these bytes and reads them as another type.
---@param type gpulua.Type the new element type
---@return gpulua.Array # the view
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
---@field max_absolute number the largest `abs(actual - expected)`, worked out in `f64`
---@field max_relative number the largest such error over `abs(expected)`; `math.huge` if a 0 changed
---@field outliers? integer with an `absolute` or `relative` tolerance, the elements that break it
---@field first_outlier? integer the index of the first of those
---@field within_tolerance? boolean with a tolerance, whether every bound of it is kept

---How `gpu.compare` judges.
---@class gpulua.CompareOptions
---@field nan? "equal"|"bits" whether NaNs of different bits match; they do by default
---@field tolerance? gpulua.Tolerance the bounds for `within_tolerance`

---Compares two arrays of one type and length. An `f64` `expected` may also serve a narrower float,
---and a `c128` a `c64`: errors are then fractions of the narrow type's ULP, and an element matches
---if it is `expected` correctly rounded. Any NaN equals any other, unless `nan` is `"bits"`.
---@param actual gpulua.Array the values to judge
---@param expected gpulua.Array the values that they should have
---@param options? gpulua.CompareOptions how to compare
---@return gpulua.Comparison # the counts and the errors
function gpu.compare(actual, expected, options) end

---Typed data in device memory. `#buffer` counts its elements. It works with the kernels of every
---device of its context.
---@class gpulua.Buffer
---@field type any a `gpulua.Type`: the name of a scalar type, or a record
---@field shape integer[] that of the data that it was made from
local Buffer = {}

---@class gpulua.Context
local Context = {}

---Makes a buffer. A count gives zeros. An array must have the same type.
---@param type gpulua.Type the element type
---@param data integer|table|gpulua.Array a count, a list that may be nested, or an array
---@return gpulua.Buffer # the new buffer
function Context:buffer(type, data) end

---Makes an array, as `gpu.array` does, in page-locked memory. Buffers read into it and write from
---it at the full speed of the bus.
---@param type gpulua.Type the element type
---@param data integer|table|gpulua.Array a count, a list that may be nested, or an array
---@return gpulua.Array # the new array
function Context:pinned_array(type, data) end

---Waits for earlier work, and gives the contents.
---@param into? gpulua.Array one of the same type and length, to fill in place of a new one
---@return gpulua.Array # the contents, on the host
function Buffer:read(into) end

---Replaces the elements with as many others, from a list, or an array or buffer of the same type.
---A buffer is copied on the device. To write a part, write to a slice.
---@param data table|gpulua.Array|gpulua.Buffer the new elements
---@return gpulua.Buffer self this buffer
function Buffer:write(data) end

---Sets every element, on the device.
---@param value gpulua.Element the value for every element
---@return gpulua.Buffer self this buffer
function Buffer:fill(value) end

---A flat buffer that shares elements `first` to `last` with this one. OpenCL passes a slice to a
---kernel only if it starts at a multiple of the device's alignment.
---@param first integer the first element, from 1
---@param last? integer the last element; by default the buffer's last
---@return gpulua.Buffer # the slice
function Buffer:slice(first, last) end

---A buffer that shares these bytes and reads them as another type.
---@param type gpulua.Type the new element type
---@return gpulua.Buffer # the view
function Buffer:view(type) end

---Releases the buffer. Pending work, slices and views are not affected.
function Buffer:close() end

---An OpenCL image of 1 to 3 dimensions.
---@class gpulua.Image
---@field type gpulua.ScalarType the type of each channel
---@field dimensions 1|2|3 how many dimensions it has
---@field width integer the pixels in a row
---@field height? integer the rows of a 2-D image, or of each layer of a 3-D one
---@field depth? integer the layers of a 3-D image
---@field channels integer the values in a pixel
---@field normalized boolean whether kernels see its integers as floats
local Image = {}

---Sizes that are left out come from the shape of `data`: `{ [[depth,] height,] width [, channels] }`.
---@class gpulua.ImageSettings
---@field type? gpulua.ScalarType of each channel; by default that of `data`, or `"f32"`
---@field width? integer the pixels in a row
---@field height? integer the rows, for 2 or 3 dimensions
---@field depth? integer the layers, for 3 dimensions
---@field dimensions? 1|2|3 by default as many as have a size; `data` of rank 2 or 3 alone is a 2-D image
---@field channels? 1|2|4 the values in a pixel; 1 by default
---@field normalized? boolean kernels see 8- and 16-bit integers as floats from 0, or -1, to 1
---@field data? table|gpulua.Array the pixels, row after row; zeros by default

---Makes an image for an `image1d_t`, `image2d_t` or `image3d_t` parameter.
---@param settings gpulua.ImageSettings its format, size and contents
---@return gpulua.Image # the new image
function Context:image(settings) end

---Waits for earlier work, and gives the pixels, shaped `{ depth, height, width, channels }`. The
---shape leaves out the dimensions that the image lacks, and a single channel.
---@param into? gpulua.Array one of the same type and length, to fill in place of a new one
---@return gpulua.Array # the pixels, on the host
function Image:read(into) end

---Replaces all the pixels.
---@param data table|gpulua.Array the new pixels, row after row
---@return gpulua.Image self this image
function Image:write(data) end

---Releases the image.
function Image:close() end

---How a kernel reads an image.
---@class gpulua.Sampler
---@field addressing string what a coordinate outside the image reads
---@field filter string whether neighbouring pixels are blended
---@field normalized boolean whether coordinates run from 0 to 1
local Sampler = {}

---What `ctx:sampler` takes.
---@class gpulua.SamplerSettings
---@field addressing? "clamp_to_edge"|"clamp"|"repeat"|"mirrored_repeat"|"none" what a coordinate outside the image reads; "clamp_to_edge" by default
---@field filter? "nearest"|"linear" whether neighbouring pixels are blended; "nearest" by default
---@field normalized? boolean coordinates run from 0 to 1, as the repeating modes need

---Makes a sampler for a `sampler_t` parameter.
---@param settings? gpulua.SamplerSettings how it reads
---@return gpulua.Sampler # the new sampler
function Context:sampler(settings) end

---Releases the sampler.
function Sampler:close() end
