#include "data/array.h"

#include "base/clock.h"
#include "data/npy_header.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_STEP ((size_t)32 << 20)
// A tile of a column-major file, in elements. The odd width keeps its rows out of one cache set.
#define TILE_WIDTH ((size_t)4099)
#define TILE_AREA (64 * TILE_WIDTH)

static size_t smaller(size_t a, size_t b) {
  return a < b ? a : b;
}

static bool read_at(int file, size_t offset, char *to, size_t size, Error *error) {
  for (size_t done = 0; done < size;) {
    if (!interrupt_check(error))
      return false;
    ssize_t got = pread(file, to + done, smaller(size - done, READ_STEP), (off_t)(offset + done));
    if (got == 0)
      return FAIL(error, ERROR_USAGE, "it was truncated while it was being read");
    if (got < 0 && errno != EINTR)
      return FAIL(error, ERROR_USAGE, "%s", strerror(errno));
    done += got > 0 ? (size_t)got : 0;
  }
  return true;
}

// A column-major file is a matrix with a row for each value of the last index, and a column for
// each combination of the others.
typedef struct {
  size_t row, rows, column, columns;
  char *data;
} Tile;

static bool read_tile(int file, const NpyHeader *header, size_t width, const Tile *tile,
                      Error *error) {
  size_t size = scalar_size(header->layout.type), row_bytes = tile->columns * size;
  size_t offset = header->data_offset + (tile->row * width + tile->column) * size;
  if (tile->columns == width)
    return read_at(file, offset, tile->data, tile->rows * row_bytes, error);
  for (size_t row = 0; row < tile->rows; row++)
    if (!read_at(file, offset + row * width * size, tile->data + row * row_bytes, row_bytes, error))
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
  size_t size = scalar_size(array->layout.type);
  for (size_t column = 0; column < tile->columns; column++) {
    size_t start = column_position(&array->layout, tile->column + column) + tile->row;
    for (size_t row = 0; row < tile->rows; row++)
      element_store(array->data, size, start + row,
                    element_load(tile->data, size, row * tile->columns + column));
  }
}

static bool read_transposed(int file, const NpyHeader *header, Array *array, Error *error) {
  const Layout *layout = &array->layout;
  size_t height = layout->lengths[layout->rank - 1], width = layout->count / height;
  Tile tile = {.data = mem_zeroed(TILE_AREA * scalar_size(layout->type))};
  bool ok = true;
  for (; ok && tile.row < height; tile.row += tile.rows) {
    tile.rows = smaller(height - tile.row, TILE_AREA / smaller(width, TILE_WIDTH));
    for (tile.column = 0; ok && tile.column < width; tile.column += tile.columns) {
      tile.columns = smaller(width - tile.column, TILE_WIDTH);
      ok = read_tile(file, header, width, &tile, error);
      place_tile(&tile, array);
    }
  }
  free(tile.data);
  return ok;
}

static void swap_bytes(Array *array) {
  Array parts = array_parts(array);
  size_t size = scalar_size(parts.layout.type);
  for (size_t i = 0; i < parts.layout.count; i++)
    element_store(parts.data, size, i,
                  __builtin_bswap64((uint64_t)array_bits(&parts, i)) >> (64 - 8 * size));
}

static bool read_header(int file, NpyHeader *header, Error *error) {
  struct stat status;
  if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
    return FAIL(error, ERROR_USAGE, "it is not a regular file");
  size_t file_size = (size_t)status.st_size, size = smaller(file_size, NPY_MAX_HEADER);
  char *start = mem_zeroed(size);
  bool ok = read_at(file, 0, start, size, error) && npy_header_parse(start, size, header, error);
  free(start);
  if (ok && file_size - header->data_offset < layout_bytes(&header->layout))
    return FAIL(error, ERROR_USAGE, "it is truncated: its shape needs %zu bytes, and it has %zu",
                layout_bytes(&header->layout), file_size - header->data_offset);
  return ok;
}

static Array *read_array(int file, Error *error) {
  NpyHeader header;
  Array *array = read_header(file, &header, error) ? array_new(&header.layout, error) : NULL;
  if (!array)
    return NULL;
  const Layout *layout = &array->layout;
  if (header.fortran_order && layout->rank > 1 && layout->count > 0
          ? !read_transposed(file, &header, array, error)
          : !read_at(file, header.data_offset, array->data, layout_bytes(layout), error)) {
    array_release(array);
    return NULL;
  }
  if (header.big_endian)
    swap_bytes(array);
  return array;
}

Array *npy_load(const char *path, Error *error) {
  Array *array = NULL;
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (file < 0) {
    error_format(error, ERROR_USAGE, "%s", strerror(errno));
  } else {
    array = read_array(file, error);
    close(file);
  }
  if (!array) {
    error_prefix(error, "cannot load %s: ", path);
    error->file = mem_string(path);
  }
  return array;
}
