// Writes an .npz file. libzip gives its bytes to a Save, so it replaces a file as other formats do.
#include "base/clock.h"
#include "data/files/formats.h"
#include "data/files/libzip.h"
#include "data/files/npy.h"

#include <errno.h>

// NumPy's choices. With 1 January 1980 as every date, equal arrays give equal files.
#define DEFLATE_LEVEL 6
#define DOS_DATE (1 << 5 | 1)

typedef struct {
  Save *save;
  zip_uint64_t position, size;
  zip_error_t why;
} Output;

static zip_int64_t write_bytes(Output *out, const void *bytes, zip_uint64_t size) {
  if (out->position == out->size)
    save_write(out->save, bytes, size);
  else
    save_overwrite(out->save, out->position, bytes, size);
  out->position += size;
  out->size = out->position > out->size ? out->position : out->size;
  if (!out->save->failure && !interrupt_is_pending())
    return (zip_int64_t)size;
  libzip.error_set(&out->why, ZIP_ER_WRITE, EIO);
  return -1;
}

// libzip wants a source that it can also read. This one stands for a file that is not there yet.
static zip_int64_t serve(void *output, void *data, zip_uint64_t size, zip_source_cmd_t command) {
  Output *out = output;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_STAT:
    libzip.error_set(&out->why, ZIP_ER_READ, ENOENT);
    return -1;
  case ZIP_SOURCE_ERROR:
    return libzip.error_to_data(&out->why, data, size);
  case ZIP_SOURCE_WRITE:
    return write_bytes(out, data, size);
  case ZIP_SOURCE_TELL_WRITE:
    return (zip_int64_t)out->position;
  case ZIP_SOURCE_SEEK_WRITE: {
    zip_int64_t to =
        libzip.source_seek_compute_offset(out->position, out->size, data, size, &out->why);
    out->position = (zip_uint64_t)to;
    return to < 0 ? -1 : 0;
  }
  default:
    return 0;
  }
}

// `header` must last until the archive is closed.
static bool add_member(zip_t *zip, const NamedArray *named, Text *header, bool compress) {
  npy_header_format(&named->array->layout, header);
  const zip_buffer_fragment_t parts[] = {
      {(zip_uint8_t *)header->data, header->size},
      {(zip_uint8_t *)named->array->data, layout_bytes(&named->array->layout)}};
  zip_source_t *source = libzip.source_buffer_fragment(zip, parts, parts[1].length ? 2 : 1, 0);
  char *path = mem_format("%s.npy", named->name);
  zip_int64_t index = source ? libzip.file_add(zip, path, source, ZIP_FL_ENC_UTF_8) : -1;
  free(path);
  if (index < 0) {
    libzip.source_free(source);
    return false;
  }
  return libzip.file_set_dostime(zip, (zip_uint64_t)index, 0, DOS_DATE, 0) == 0 &&
         libzip.set_file_compression(zip, (zip_uint64_t)index,
                                     compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE, DEFLATE_LEVEL) == 0;
}

static bool write_archive(zip_t *zip, const FileContents *contents, bool compress, Error *error) {
  size_t count = contents->arrays.count, total = 0;
  Text *headers = mem_zeroed(count * sizeof *headers);
  bool ok = true;
  for (size_t i = 0; ok && i < count; i++) {
    const NamedArray *named = &contents->arrays.items[i];
    // libzip would cut a longer name short.
    bool fits = strlen(named->name) <= UINT16_MAX - strlen(".npy");
    ok = (fits && add_member(zip, named, &headers[i], compress)) ||
         FAIL(error, ERROR_USAGE, "'%.200s' cannot be a name in it: %s", named->name,
              fits ? libzip.strerror(zip) : "it is too long");
    total += headers[i].size;
  }
  ok = ok &&
       (total <= ARCHIVE_MAX_INDEX || FAIL(error, ERROR_LIMIT,
                                           "the headers of the arrays would take "
                                           "more than %zu MiB",
                                           ARCHIVE_MAX_INDEX >> 20)) &&
       (libzip.close(zip) == 0 ||
        (interrupt_check(error) && FAIL(error, ERROR_USAGE, "%s", libzip.strerror(zip))));
  if (!ok)
    libzip.discard(zip);
  for (size_t i = 0; i < count; i++)
    text_free(&headers[i]);
  free(headers);
  return ok;
}

bool npz_save(Save *save, const FileContents *contents, bool compress, Error *error) {
  // libzip writes no archive that has no members.
  static const char empty[22] = "PK\5\6";
  if (contents->arrays.count == 0) {
    save_write(save, empty, sizeof empty);
    return true;
  }
  if (!libzip_load(error))
    return false;
  Output out = {.save = save};
  zip_source_t *source = libzip.source_function_create(serve, &out, &out.why);
  zip_t *zip = source ? libzip.open_from_source(source, ZIP_CREATE, &out.why) : NULL;
  if (!zip)
    libzip.source_free(source);
  bool ok = zip ? write_archive(zip, contents, compress, error)
                : FAIL(error, ERROR_USAGE, "%s", libzip.error_strerror(&out.why));
  libzip.error_fini(&out.why);
  return ok;
}
