// The safetensors format: the length of a JSON object, that object, and the tensors that it places.
#include "data/files/formats.h"

#include <jansson.h>

#define METADATA "__metadata__"
#define LENGTH_BYTES sizeof(uint64_t)

typedef struct {
  char string[8];
} Dtype;

// The format's names are ours in capitals, but it has no C128.
static Dtype dtype_of(ScalarType type) {
  Dtype dtype = {0};
  for (size_t i = 0; type != SCALAR_NONE && type != SCALAR_C128 && scalar_name(type)[i]; i++)
    dtype.string[i] = (char)(scalar_name(type)[i] - (scalar_name(type)[i] >= 'a' ? 'a' - 'A' : 0));
  return dtype;
}

static bool read_layout(const char *dtype, const json_t *shape, Layout *layout, Error *error) {
  for (ScalarType type = SCALAR_FIRST; type < SCALAR_COUNT; type++)
    if (*dtype && strcmp(dtype, dtype_of(type).string) == 0)
      layout->type = type;
  if (layout->type == SCALAR_NONE)
    return FAIL(error, ERROR_USAGE,
                "gpulua has no type for '%.32s'; take the other tensors with { names = ... }",
                dtype);
  layout->rank = json_array_size(shape);
  if (layout->rank > LAYOUT_MAX_RANK)
    return FAIL(error, ERROR_LIMIT, "there are more than %d dimensions", LAYOUT_MAX_RANK);
  bool valid = json_is_array(shape);
  for (size_t i = 0; valid && i < layout->rank; i++) {
    const json_t *length = json_array_get(shape, i);
    valid = json_is_integer(length) && json_integer_value(length) >= 0;
    layout->lengths[i] = (size_t)json_integer_value(length);
  }
  return valid ? layout_measure(layout, error)
               : FAIL(error, ERROR_USAGE, "the shape is no list of lengths");
}

static bool fetch(InputFile *file, size_t offset, Array *into, Error *error) {
  return input_read(file, offset, into->data, layout_bytes(&into->layout), error);
}

// In bytes, from the start of the data.
typedef struct {
  json_int_t begin, end;
} Extent;

typedef struct {
  InputFile *file;
  size_t start; // Of the data.
  LIST(Extent) extents;
} Index;

static bool read_tensor(Index *index, const char *name, json_t *entry, const LoadOptions *options,
                        FileContents *contents, Error *error) {
  const char *dtype;
  json_t *shape;
  Extent extent;
  if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &dtype, "shape", &shape, "data_offsets",
                  &extent.begin, &extent.end) != 0 ||
      extent.begin < 0 || extent.end < extent.begin)
    return FAIL(error, ERROR_USAGE, "there is no dtype, shape or pair of data_offsets in order");
  *LIST_ADD(&index->extents) = extent;
  if (!load_wants(options, name))
    return true;
  Layout layout = {0};
  if (!read_layout(dtype, shape, &layout, error))
    return false;
  size_t size = (size_t)(extent.end - extent.begin);
  if (layout_bytes(&layout) != size)
    return FAIL(error, ERROR_USAGE, "the shape needs %zu bytes, and data_offsets give %zu",
                layout_bytes(&layout), size);
  contents_add(contents, name,
               input_defer(index->file, name, &layout, fetch, index->start + (size_t)extent.begin));
  return true;
}

static bool read_metadata(json_t *metadata, Pairs *pairs, Error *error) {
  const char *key;
  json_t *value;
  bool valid = json_is_object(metadata) || json_is_null(metadata);
  json_object_foreach(metadata, key, value) {
    valid = valid && json_is_string(value);
    if (valid)
      pairs_add(pairs, key, json_string_value(value));
  }
  return valid || FAIL(error, ERROR_USAGE, "there is something other than strings");
}

static int by_place(const void *a, const void *b) {
  const Extent *x = a, *y = b;
  return x->begin != y->begin ? (x->begin > y->begin) - (x->begin < y->begin)
                              : (x->end > y->end) - (x->end < y->end);
}

// The format requires that the tensors cover the data exactly.
static bool check_extents(Index *index, Error *error) {
  if (index->extents.count > 1)
    qsort(index->extents.items, index->extents.count, sizeof(Extent), by_place);
  json_int_t end = 0;
  for (size_t i = 0; i < index->extents.count; end = index->extents.items[i++].end)
    if (index->extents.items[i].begin != end)
      return FAIL(error, ERROR_USAGE, "its tensors overlap or leave a gap at byte %lld", end);
  size_t size = index->file->size - index->start;
  return (size_t)end == size ||
         FAIL(error, ERROR_USAGE, "it is %s: its tensors need %lld bytes, and it has %zu",
              (size_t)end > size ? "truncated" : "too long", end, size);
}

static json_t *read_header(Index *index, Error *error) {
  uint64_t length = 0;
  size_t size = index->file->size;
  if (size >= LENGTH_BYTES && !input_read(index->file, 0, &length, LENGTH_BYTES, error))
    return NULL;
  if (size < LENGTH_BYTES || length > size - LENGTH_BYTES) {
    error_format(error, ERROR_USAGE, "it is truncated within its header, or no .safetensors file");
    return NULL;
  }
  if (length > ARCHIVE_MAX_INDEX) {
    error_format(error, ERROR_LIMIT, "its header is longer than %zu MiB", ARCHIVE_MAX_INDEX >> 20);
    return NULL;
  }
  index->start = LENGTH_BYTES + length;
  char *text = mem_zeroed(length);
  json_t *header = NULL;
  json_error_t why;
  if (input_read(index->file, LENGTH_BYTES, text, length, error)) {
    header = json_loadb(text, length, JSON_REJECT_DUPLICATES, &why);
    if (!json_is_object(header)) {
      error_format(error, ERROR_USAGE, "its header is no JSON object: %s",
                   header ? "it is a list" : why.text);
      json_decref(header);
      header = NULL;
    }
  }
  free(text);
  return header;
}

bool safetensors_load(InputFile *file, const LoadOptions *options, FileContents *contents,
                      Error *error) {
  Index index = {.file = file};
  json_t *header = read_header(&index, error), *entry;
  const char *name;
  bool ok = header;
  json_object_foreach(header, name, entry) {
    ok = strcmp(name, METADATA) == 0 ? read_metadata(entry, &contents->metadata, error)
                                     : read_tensor(&index, name, entry, options, contents, error);
    if (!ok) {
      error_prefix(error, "at '%.200s', ", name);
      break;
    }
  }
  ok = ok && check_extents(&index, error);
  free(index.extents.items);
  json_decref(header);
  return ok;
}

static bool add_tensor(json_t *header, const NamedArray *named, size_t *offset, Error *error) {
  const Layout *layout = &named->array->layout;
  Dtype dtype = dtype_of(layout->type);
  if (!dtype.string[0])
    return FAIL(error, ERROR_USAGE, "'%s' holds %s, which safetensors has no dtype for; use .npz",
                named->name, layout_type_name(layout));
  json_t *shape = json_array();
  for (size_t i = 0; i < layout->rank; i++)
    json_array_append_new(shape, json_integer((json_int_t)layout->lengths[i]));
  size_t begin = *offset;
  *offset += layout_bytes(layout);
  json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", dtype.string, "shape", shape,
                            "data_offsets", (json_int_t)begin, (json_int_t)*offset);
  return (json_object_set_new(header, named->name, entry) == 0 &&
          strcmp(named->name, METADATA) != 0) ||
         FAIL(error, ERROR_USAGE, "a name must be UTF-8 and not " METADATA ", unlike '%s'",
              named->name);
}

static bool add_metadata(json_t *header, const Pairs *pairs, Error *error) {
  json_t *metadata = json_object();
  json_object_set_new(header, METADATA, metadata);
  for (size_t i = 0; i < pairs->count; i++)
    if (json_object_set_new(metadata, pairs->items[i].name, json_string(pairs->items[i].value)) !=
        0)
      return FAIL(error, ERROR_USAGE, "the metadata '%s' is not UTF-8", pairs->items[i].name);
  return true;
}

static int add_json(const char *bytes, size_t size, void *text) {
  text_add_bytes(text, bytes, size);
  return 0;
}

bool safetensors_save(Save *save, const FileContents *contents, Error *error) {
  json_t *header = json_object();
  bool ok = contents->metadata.count == 0 || add_metadata(header, &contents->metadata, error);
  for (size_t i = 0, offset = 0; ok && i < contents->arrays.count; i++)
    ok = add_tensor(header, &contents->arrays.items[i], &offset, error);
  Text text = {0};
  json_dump_callback(header, add_json, &text, JSON_COMPACT | JSON_SORT_KEYS);
  json_decref(header);
  while (text.size % LENGTH_BYTES != 0)
    text_add(&text, " ");
  ok = ok && (text.size <= ARCHIVE_MAX_INDEX ||
              FAIL(error, ERROR_LIMIT, "its header would pass %zu MiB", ARCHIVE_MAX_INDEX >> 20));
  if (ok) {
    save_write(save, &(uint64_t){text.size}, LENGTH_BYTES);
    save_write(save, text.data, text.size);
  }
  for (size_t i = 0; ok && i < contents->arrays.count; i++) {
    const Array *array = contents->arrays.items[i].array;
    save_write(save, array->data, layout_bytes(&array->layout));
  }
  text_free(&text);
  return ok;
}
