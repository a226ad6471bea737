// Reads an .npz file, which is a zip archive with a .npy file for each array.
#include "base/clock.h"
#include "data/files/formats.h"
#include "data/files/libzip.h"
#include "data/files/npy.h"

#include <fcntl.h>

#define UNPACK_STEP ((size_t)4 << 20)
// No deflated stream unpacks to more than this many times its size.
#define DEFLATE_MOST_RATIO 1032

static bool read_bytes(void *member, size_t offset, void *to, size_t size, Error *error) {
  (void)offset;
  for (size_t done = 0; done < size;) {
    if (!interrupt_check(error))
      return false;
    zip_int64_t got = libzip.fread(member, (char *)to + done,
                                   size - done < UNPACK_STEP ? size - done : UNPACK_STEP);
    if (got <= 0)
      return FAIL(error, ERROR_USAGE, "it is damaged: %s",
                  got ? libzip.file_strerror(member) : "it is shorter than the archive says");
    done += (size_t)got;
  }
  return true;
}

// libzip checks the checksum when a read finds the end.
static bool read_end(zip_file_t *member, Error *error) {
  zip_int64_t got = libzip.fread(member, &(char){0}, 1);
  return got == 0 ||
         FAIL(error, ERROR_USAGE, "it is damaged: %s",
              got < 0 ? libzip.file_strerror(member) : "it is longer than the archive says");
}

static bool describe_member(zip_t *zip, size_t index, zip_stat_t *status, Error *error) {
  return libzip.stat_index(zip, index, 0, status) == 0 ||
         FAIL(error, ERROR_USAGE, "%s", libzip.strerror(zip));
}

// Reads the header, and the elements too unless `into` is NULL.
static bool read_member(zip_t *zip, size_t index, NpyHeader *header, Array *into, Error *error) {
  *header = (NpyHeader){0};
  zip_stat_t status;
  if (!describe_member(zip, index, &status, error))
    return false;
  zip_file_t *member = libzip.fopen_index(zip, index, 0);
  if (!member)
    return FAIL(error, ERROR_USAGE, "%s", libzip.strerror(zip));
  const ByteSource source = {read_bytes, member, status.size, true};
  bool ok = npy_header_read(&source, header, error) &&
            (header->data_offset + layout_bytes(&header->layout) == source.size ||
             FAIL(error, ERROR_USAGE, "it has more bytes than its shape needs")) &&
            (!into || (layout_match(&into->layout, &header->layout, "it", error) &&
                       npy_read_elements(&source, header, into, error) && read_end(member, error)));
  libzip.fclose(member);
  return ok;
}

static bool fetch(InputFile *file, size_t index, Array *into, Error *error) {
  NpyHeader header;
  bool ok = read_member(file->state, index, &header, into, error);
  record_release(header.layout.record);
  return ok;
}

static void close_archive(void *zip) {
  libzip.discard(zip);
}

static bool open_archive(InputFile *file, Error *error) {
  FILE *stream = fdopen(fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0), "rb");
  if (!stream)
    return FAIL(error, ERROR_LIMIT, "too many files are open");
  zip_error_t why = {0};
  zip_source_t *source = libzip.source_filep_create(stream, 0, -1, &why);
  file->state = source ? libzip.open_from_source(source, ZIP_RDONLY, &why) : NULL;
  file->release_state = close_archive;
  if (!file->state) {
    error_format(error, ERROR_USAGE, "it is truncated, damaged or no .npz file (%s)",
                 libzip.error_strerror(&why));
    source ? libzip.source_free(source) : (void)fclose(stream);
  }
  libzip.error_fini(&why);
  return file->state != NULL;
}

// The name of the array, which the caller frees. NULL for one that is not wanted, and for the
// folders and attributes that an archiver adds.
static char *array_name(const zip_stat_t *status, const LoadOptions *options) {
  const char *path = status->name;
  if (ends_with(path, "/") || (starts_with(path, "__MACOSX/") && strstr(path, "/._")))
    return NULL;
  char *name = mem_substring(path, strlen(path) - (ends_with(path, ".npy") ? strlen(".npy") : 0));
  if (load_wants(options, name))
    return name;
  free(name);
  return NULL;
}

typedef struct {
  size_t stored, unpacked, headers;
} Totals;

// Members that share their bytes, or claim too many, are found before anything is unpacked.
static bool check_sizes(const InputFile *file, const zip_stat_t *status, Totals *totals,
                        Error *error) {
  bool is_stored = status->comp_method == ZIP_CM_STORE;
  if (!is_stored && status->comp_method != ZIP_CM_DEFLATE)
    return FAIL(error, ERROR_USAGE, "it is compressed with method %d, where NumPy uses deflate",
                status->comp_method);
  if (status->encryption_method != ZIP_EM_NONE)
    return FAIL(error, ERROR_USAGE, "it is encrypted");
  if (!is_stored && __builtin_add_overflow(totals->unpacked, status->size, &totals->unpacked))
    totals->unpacked = SIZE_MAX;
  if (!host_memory_holds(totals->unpacked, 1, error))
    return FAIL(error, ERROR_LIMIT,
                "the archive would unpack to %zu MiB or more, which is past "
                "this machine's memory",
                totals->unpacked >> 20);
  if (status->comp_size > file->size - totals->stored ||
      (is_stored ? status->size != status->comp_size
                 : status->size / DEFLATE_MOST_RATIO > status->comp_size))
    return FAIL(error, ERROR_USAGE, "the archive is too small for the size that it claims");
  totals->stored += status->comp_size;
  return true;
}

static bool add_member(InputFile *file, size_t index, const char *name, Totals *totals,
                       FileContents *contents, Error *error) {
  NpyHeader header;
  bool ok = read_member(file->state, index, &header, NULL, error);
  if (ok)
    contents_add(contents, name, input_defer(file, name, &header.layout, fetch, index));
  record_release(header.layout.record);
  totals->headers += header.data_offset;
  return ok && (totals->headers <= ARCHIVE_MAX_INDEX ||
                FAIL(error, ERROR_LIMIT, "the headers of the arrays take more than %zu MiB",
                     ARCHIVE_MAX_INDEX >> 20));
}

bool npz_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error) {
  if (file->size == 0)
    return FAIL(error, ERROR_USAGE, "it is truncated to no bytes");
  if (!libzip_load(error) || !open_archive(file, error))
    return false;
  Totals totals = {0};
  size_t count = (size_t)libzip.get_num_entries(file->state, 0);
  bool ok = true;
  for (size_t index = 0; ok && index < count; index++) {
    zip_stat_t status;
    ok = describe_member(file->state, index, &status, error);
    char *name = ok ? array_name(&status, options) : NULL;
    if (name && !(check_sizes(file, &status, &totals, error) &&
                  add_member(file, index, name, &totals, contents, error))) {
      error_prefix(error, "at '%s', ", name);
      ok = false;
    }
    free(name);
  }
  return ok;
}
