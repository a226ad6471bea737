#include "data/files/npy.h"

#include "data/files/formats.h"

// A tile of a column-major file. The odd width, in elements, keeps its rows out of one cache set.
#define TILE_WIDTH ((size_t)4099)
#define TILE_BYTES (256 * TILE_WIDTH)

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

// A column-major file is a matrix with a row for each value of the last index, and a column for
// each combination of the others.
typedef struct {
  size_t row, rows, column, columns;
  char *data;
} Tile;

static bool read_tile(const ByteSource *source, const NpyHeader *header, size_t width,
                      const Tile *tile, Error *error) {
  size_t size = layout_element_size(&header->layout), row_bytes = tile->columns * size;
  size_t offset = header->data_offset + (tile->row * width + tile->column) * size;
  if (tile->columns == width)
    return source->read(source->from, offset, tile->data, tile->rows * row_bytes, error);
  for (size_t row = 0; row < tile->rows; row++)
    if (!source->read(source->from, offset + row * width * size, tile->data + row * row_bytes,
                      row_bytes, error))
      return false;
  return true;
}

// Where in the row-major array the file's column starts.
static size_t column_position(const Layout *layout, size_t column) {
  size_t position = 0;
  for (size_t axis = 0; axis + 1 < layout->rank; axis++) {
    position = (position + column % layout->lengths[axis]) * layout->lengths[axis + 1];
    column /= layout->lengths[axis];
  }
  return position;
}

static void place_tile(const Tile *tile, Array *array) {
  size_t size = layout_element_size(&array->layout);
  bool is_record = array->layout.record;
  for (size_t column = 0; column < tile->columns; column++) {
    size_t start = column_position(&array->layout, tile->column + column) + tile->row;
    for (size_t row = 0, from = column; row < tile->rows; row++, from += tile->columns)
      if (is_record)
        memcpy(array->data + (start + row) * size, tile->data + from * size, size);
      else
        element_store(array->data, size, start + row, element_load(tile->data, size, from));
  }
}

static bool read_transposed(const ByteSource *source, const NpyHeader *header, Array *array,
                            Error *error) {
  const Layout *layout = &array->layout;
  size_t height = layout->lengths[layout->rank - 1], width = layout->count / height;
  _Static_assert(TILE_BYTES >= RECORD_MAX_BYTES, "a tile holds any element");
  size_t area = TILE_BYTES / layout_element_size(layout);
  // Tiles follow each other in the file if they have whole rows, or only one.
  size_t tile_width = smaller(smaller(width, area), source->is_sequential ? area : TILE_WIDTH);
  Tile tile = {.data = mem_zeroed(TILE_BYTES)};
  bool ok = true;
  for (; ok && tile.row < height; tile.row += tile.rows) {
    tile.rows = smaller(height - tile.row, area / tile_width);
    for (tile.column = 0; ok && tile.column < width; tile.column += tile.columns) {
      tile.columns = smaller(width - tile.column, tile_width);
      ok = read_tile(source, header, width, &tile, error);
      place_tile(&tile, array);
    }
  }
  free(tile.data);
  return ok;
}

static void swap_bytes(const Layout *layout, char *data) {
  size_t size = scalar_size(scalar_part(layout->type)), count = layout_bytes(layout) / size;
  for (size_t i = 0; i < count; i++)
    element_store(data, size, i,
                  __builtin_bswap64((uint64_t)element_load(data, size, i)) >> (64 - 8 * size));
}

static void swap_field(void *data, const RecordField *field, size_t offset) {
  if (field->is_swapped)
    swap_bytes(&field->layout, (char *)data + offset);
}

bool npy_read_elements(const ByteSource *source, const NpyHeader *header, Array *into,
                       Error *error) {
  const Layout *layout = &header->layout;
  if (header->fortran_order && layout->rank > 1 && layout->count > 0
          ? !read_transposed(source, header, into, error)
          : !source->read(source->from, header->data_offset, into->data, layout_bytes(layout),
                          error))
    return false;
  if (header->big_endian)
    swap_bytes(layout, into->data);
  for (size_t i = 0; layout->record && i < layout->count; i++)
    record_visit(layout->record, i * layout->record->size, swap_field, into->data);
  return true;
}

bool npy_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error) {
  (void)options;
  const ByteSource source = {input_read, file, file->size, false};
  NpyHeader header;
  Array *array = npy_header_read(&source, &header, error)
                     ? contents_add_zeros(contents, &header.layout, error)
                     : NULL;
  bool ok = array && npy_read_elements(&source, &header, array, error);
  record_release(header.layout.record);
  return ok;
}
