#include "data/files/formats.h"
#include "data/files/npy.h"

#include <strings.h>

const char *const file_format_names[] = {"npy", "npz", "safetensors", "csv", "raw", NULL};

FileFormat file_format_of(const char *path) {
  const char *dot = strrchr(path, '.');
  for (FileFormat format = FORMAT_NPY; dot && format < FORMAT_UNSTATED; format++)
    if (strcasecmp(dot + 1, file_format_names[format]) == 0)
      return format;
  return FORMAT_NPY;
}

// The first release saved .npy bytes under every name, so their mark counts before the extension.
static bool find_format(InputFile *file, const LoadOptions *options, FileFormat *format,
                        Error *error) {
  char start[9] = {0};
  if (!input_read(file, 0, start, file->size < sizeof start ? file->size : sizeof start, error))
    return false;
  FileFormat named = file_format_of(file->path);
  *format = options->format != FORMAT_UNSTATED                    ? options->format
            : memcmp(start, NPY_MAGIC, sizeof NPY_MAGIC - 1) == 0 ? FORMAT_NPY
            : named != FORMAT_NPY                                 ? named
            : options->type                                       ? FORMAT_RAW
            : memcmp(start, "PK", 2) == 0                         ? FORMAT_NPZ
            : start[7] == '\0' && start[8] == '{'                 ? FORMAT_SAFETENSORS
                                                                  : FORMAT_NPY;
  return true;
}

static bool check_options(const LoadOptions *options, FileFormat format, Error *error) {
  bool is_bare = format == FORMAT_RAW || format == FORMAT_CSV;
  const char *unused = options->names && !file_format_has_names(format) ? "names"
                       : options->delimiter && format != FORMAT_CSV     ? "delimiter"
                       : is_bare                                        ? NULL
                       : options->type                                  ? "type"
                       : options->shape                                 ? "shape"
                       : options->skip                                  ? "skip"
                                                                        : NULL;
  return !unused || FAIL(error, ERROR_USAGE, "its format is %s, for which there is no option '%s'",
                         file_format_names[format], unused);
}

static bool apply_shape(const Layout *shape, Layout *layout, Error *error) {
  Layout shaped = *shape;
  shaped.type = layout->type;
  shaped.record = layout->record;
  *layout = shaped;
  return layout_measure(layout, error);
}

static bool raw_load(InputFile *file, const LoadOptions *options, FileContents *contents,
                     Error *error) {
  if (!options->type)
    return FAIL(error, ERROR_USAGE, "a raw file needs its type, as in { type = \"f32\" }");
  if (options->skip > file->size)
    return FAIL(error, ERROR_USAGE, "it has only %zu bytes to skip", file->size);
  Layout bytes = layout_flat(SCALAR_U8, file->size - options->skip), layout = *options->type;
  if (options->shape ? !apply_shape(options->shape, &layout, error)
                     : !layout_retype(&bytes, options->type, &layout, error))
    return false;
  if (layout_bytes(&layout) != bytes.count)
    return FAIL(error, ERROR_USAGE, "its type and shape need %zu bytes, and it has %zu",
                layout_bytes(&layout), bytes.count);
  Array *array = contents_add_zeros(contents, &layout, error);
  return array && input_read(file, options->skip, array->data, bytes.count, error);
}

static bool shaped_csv_load(InputFile *file, const LoadOptions *options, FileContents *contents,
                            Error *error) {
  if (!csv_load(file, options, contents, error))
    return false;
  Layout *layout = &contents->arrays.items[0].array->layout, found = *layout;
  return !options->shape ||
         (apply_shape(options->shape, layout, error) && layout_match(layout, &found, "it", error));
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const NamedArray *)a)->name, ((const NamedArray *)b)->name);
}

static void sort_arrays(FileContents *contents, int (*order)(const void *, const void *)) {
  if (contents->arrays.count > 1)
    qsort(contents->arrays.items, contents->arrays.count, sizeof(NamedArray), order);
}

static bool check_names(FileContents *contents, const Strings *wanted, Error *error) {
  sort_arrays(contents, by_name);
  const NamedArray *arrays = contents->arrays.items;
  size_t count = contents->arrays.count;
  for (size_t i = 1; i < count; i++)
    if (by_name(&arrays[i - 1], &arrays[i]) == 0)
      return FAIL(error, ERROR_USAGE, "it has two arrays called '%s'", arrays[i].name);
  for (size_t i = 0; wanted && i < wanted->count; i++)
    if (count == 0 ||
        !bsearch(&(NamedArray){.name = wanted->items[i]}, arrays, count, sizeof *arrays, by_name))
      return FAIL(error, ERROR_USAGE, "it has no array called '%s'", wanted->items[i]);
  return true;
}

// A small archive then holds no file open, and shows any damage at once.
static bool fetch_if_small(FileContents *contents, Error *error) {
  size_t total = 0;
  for (size_t i = 0; i < contents->arrays.count && total <= ARCHIVE_READ_AT_ONCE; i++)
    total += layout_bytes(&contents->arrays.items[i].array->layout);
  for (size_t i = 0; i < contents->arrays.count && total <= ARCHIVE_READ_AT_ONCE; i++)
    if (!array_fetch(contents->arrays.items[i].array, error))
      return false;
  return true;
}

bool files_load(const char *path, const LoadOptions *options, FileContents *contents,
                Error *error) {
  static bool (*const loaders[])(InputFile *, const LoadOptions *, FileContents *, Error *) = {
      npy_load, npz_load, safetensors_load, shaped_csv_load, raw_load};
  InputFile *file = input_open(path, error);
  bool ok = file && find_format(file, options, &contents->format, error) &&
            check_options(options, contents->format, error) &&
            loaders[contents->format](file, options, contents, error) &&
            check_names(contents, options->names, error);
  input_release(file);
  if (ok)
    return fetch_if_small(contents, error);
  error_prefix(error, "cannot load %s: ", path);
  error->file = mem_string(path);
  return false;
}

// Wider elements go first, so that each array of a safetensors file is aligned.
static int by_width_and_name(const void *a, const void *b) {
  size_t a_size = layout_element_size(&((const NamedArray *)a)->array->layout);
  size_t b_size = layout_element_size(&((const NamedArray *)b)->array->layout);
  return a_size != b_size ? (a_size < b_size) - (a_size > b_size) : by_name(a, b);
}

static bool write_contents(Save *save, const FileContents *contents, bool compress, Error *error) {
  if (contents->format == FORMAT_NPZ)
    return npz_save(save, contents, compress, error);
  if (contents->format == FORMAT_SAFETENSORS)
    return safetensors_save(save, contents, error);
  const Array *array = contents->arrays.items[0].array;
  if (contents->format == FORMAT_CSV)
    return csv_save(save, array, error);
  if (contents->format == FORMAT_NPY) {
    Text header = {0};
    npy_header_format(&array->layout, &header);
    save_write(save, header.data, header.size);
    text_free(&header);
  }
  save_write(save, array->data, layout_bytes(&array->layout));
  return true;
}

bool files_save(const char *path, FileContents *contents, bool compress, Error *error) {
  if (compress && contents->format != FORMAT_NPZ)
    return FAIL(error, ERROR_USAGE, "only an .npz file can be compressed");
  if (contents->metadata.count > 0 && contents->format != FORMAT_SAFETENSORS)
    return FAIL(error, ERROR_USAGE, "only a .safetensors file has metadata");
  sort_arrays(contents, contents->format == FORMAT_NPZ ? by_name : by_width_and_name);
  Save save;
  save_begin(&save, path);
  if (!save.failure && write_contents(&save, contents, compress, error) && save_finish(&save))
    return true;
  if (save.failure)
    error_format(error, ERROR_USAGE, "%s", strerror(save.failure));
  save_abandon(&save);
  error_prefix(error, "cannot save %s: ", path);
  error->file = mem_string(path);
  return false;
}
