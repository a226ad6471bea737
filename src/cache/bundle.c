#include "cache/bundle.h"

#include "base/file.h"
#include "cache/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_INDEX_BYTES ((uint64_t)64 << 20)

static bool read_at(const Bundle *bundle, uint64_t offset, size_t size, Text *bytes) {
  text_truncate(bytes, 0);
  return pread(bundle->descriptor, text_extend(bytes, size), size, (off_t)offset) == (ssize_t)size;
}

static bool refuse(const Bundle *bundle, const char *cause, Error *error) {
  error_format(error, ERROR_USAGE, "cannot use the bundle %s: %s", bundle->path, cause);
  error->file = mem_string(bundle->path);
  return false;
}

static bool refuse_as_damaged(const Bundle *bundle, Error *error) {
  return refuse(bundle, "it is damaged or cut short", error);
}

// The newer of two entries for one request lies later in the file, and comes first here.
static int compare_items(const void *a, const void *b) {
  const BundleItem *first = a, *second = b;
  int order = memcmp(first->request.bytes, second->request.bytes, DIGEST_SIZE);
  return order ? order : (first->offset < second->offset) - (first->offset > second->offset);
}

// Entries fill the space between the header and the index, so a checksum covers every byte.
static bool decode_index(Bundle *bundle, Reader bytes, uint64_t index_offset) {
  Reader in = record_open(bytes, BUNDLE_INDEX_MAGIC, 0);
  uint64_t offset = BUNDLE_HEADER_BYTES;
  for (size_t left = wire_get_count(&in); left > 0 && !in.failed; left--) {
    BundleItem *item = LIST_ADD(&bundle->items);
    item->request = get_digest(&in);
    item->size = wire_get_below(&in, ENTRY_MAX_BYTES + 1);
    item->offset = offset;
    offset += item->size;
  }
  if (bundle->items.count > 1)
    qsort(bundle->items.items, bundle->items.count, sizeof(BundleItem), compare_items);
  return wire_finished(&in) && offset == index_offset;
}

static bool read_index(Bundle *bundle, uint64_t file_size, Text *bytes, Error *error) {
  if (!read_at(bundle, 0, BUNDLE_HEADER_BYTES, bytes) ||
      !starts_with(bytes->data, BUNDLE_HEADER_MAGIC))
    return refuse(bundle, "it is not a gpulua bundle", error);
  Reader version = wire_reader(bytes->data + RECORD_MAGIC_SIZE, sizeof(uint32_t));
  if (wire_get_u32(&version) != RECORD_VERSION)
    return refuse(bundle, "this gpulua does not know the version of its format", error);
  Reader header = record_open(text_reader(bytes), BUNDLE_HEADER_MAGIC, 0);
  uint64_t offset = wire_get_u64(&header);
  return (wire_finished(&header) && offset < file_size && file_size - offset <= MAX_INDEX_BYTES &&
          read_at(bundle, offset, file_size - offset, bytes) &&
          decode_index(bundle, text_reader(bytes), offset)) ||
         refuse_as_damaged(bundle, error);
}

bool bundle_open(Bundle *bundle, const char *path, Error *error) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  *bundle = (Bundle){.path = mem_string(path),
                     .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  struct stat status;
  Text bytes = {0};
  bool ok = bundle->descriptor < 0 || fstat(bundle->descriptor, &status) != 0
                ? refuse(bundle, strerror(errno), error)
            : !S_ISREG(status.st_mode)
                ? refuse(bundle, "not a regular file", error)
                : read_index(bundle, (uint64_t)status.st_size, &bytes, error);
  text_free(&bytes);
  if (!ok)
    bundle_close(bundle);
  return ok;
}

bool bundle_read(const Bundle *bundle, const BundleItem *item, Text *bytes, Entry *entry,
                 Error *error) {
  if (read_at(bundle, item->offset, item->size, bytes) && entry_decode(text_reader(bytes), entry) &&
      digest_equal(&entry->request, &item->request))
    return true;
  entry_free(entry);
  return refuse_as_damaged(bundle, error);
}

void bundle_close(Bundle *bundle) {
  if (bundle->descriptor >= 0)
    close(bundle->descriptor);
  free(bundle->path);
  free(bundle->items.items);
  *bundle = (Bundle){.descriptor = -1};
}

static size_t first_item_of(const Bundle *bundle, const Digest *request) {
  size_t low = 0, high = bundle->items.count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (memcmp(bundle->items.items[middle].request.bytes, request->bytes, DIGEST_SIZE) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static bool find_in(const Bundle *bundle, const CacheRequest *request, Entry *entry) {
  Text bytes = {0};
  Error error = {0};
  bool found = false;
  for (size_t i = first_item_of(bundle, &request->digest);
       !found && i < bundle->items.count &&
       digest_equal(&bundle->items.items[i].request, &request->digest);
       i++) {
    if (bundle_read(bundle, &bundle->items.items[i], &bytes, entry, &error))
      found = entry_matches_disk(entry, request->unit);
    else
      warn_once(cache_of_process()->warnings, "%s", error.message);
    if (!found)
      entry_free(entry);
  }
  error_free(&error);
  text_free(&bytes);
  return found;
}

// One that cannot be used is left empty.
static void open_in_place(Bundle *bundle, const char *path) {
  Error error = {0};
  struct stat status;
  if (bundle_open(bundle, path, &error) && fstat(bundle->descriptor, &status) == 0 &&
      (status.st_mode & S_IWOTH)) {
    refuse(bundle, "anybody can write to it, and its entries are code", &error);
    bundle_close(bundle);
  }
  if (error.kind != ERROR_NONE)
    warn_once(cache_of_process()->warnings, "%s", error.message);
  error_free(&error);
}

bool bundles_find(const CacheRequest *request, Entry *entry) {
  static LIST(Bundle) opened;
  const Strings *paths = &cache_settings()->bundles;
  for (size_t i = 0; i < paths->count; i++) {
    if (i == opened.count)
      open_in_place(LIST_ADD(&opened), paths->items[i]);
    if (find_in(&opened.items[i], request, entry))
      return true;
  }
  return false;
}

static void check(BundleWriter *writer, bool succeeded) {
  if (!succeeded && !writer->failure)
    writer->failure = errno;
}

static void write_at(BundleWriter *writer, uint64_t offset, const Text *bytes) {
  int descriptor = writer->bundle.descriptor;
  check(writer, lseek(descriptor, (off_t)offset, SEEK_SET) >= 0 &&
                    file_write_all(descriptor, bytes->data, bytes->size));
}

void bundle_begin(BundleWriter *writer, const char *path) {
  *writer = (BundleWriter){.bundle = {.path = mem_string(path), .descriptor = -1},
                           .temporary = mem_format("%s.%d.part", path, (int)getpid()),
                           .size = BUNDLE_HEADER_BYTES};
  // Renaming would replace a device or a pipe.
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
    writer->failure = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    return;
  }
  writer->bundle.descriptor =
      open(writer->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
  check(writer, writer->bundle.descriptor >= 0);
}

void bundle_add(BundleWriter *writer, const Digest *request, const Text *entry) {
  *LIST_ADD(&writer->bundle.items) = (BundleItem){*request, writer->size, entry->size};
  write_at(writer, writer->size, entry);
  writer->size += entry->size;
}

static void write_frame(BundleWriter *writer) {
  Text index = {0}, header = {0};
  record_begin(&index, BUNDLE_INDEX_MAGIC);
  wire_put_u32(&index, (uint32_t)writer->bundle.items.count);
  for (size_t i = 0; i < writer->bundle.items.count; i++) {
    put_digest(&index, &writer->bundle.items.items[i].request);
    wire_put_u32(&index, (uint32_t)writer->bundle.items.items[i].size);
  }
  record_end(&index, 0);
  write_at(writer, writer->size, &index);
  record_begin(&header, BUNDLE_HEADER_MAGIC);
  wire_put_u64(&header, writer->size);
  record_end(&header, 0);
  write_at(writer, 0, &header);
  writer->size += index.size;
  text_free(&index);
  text_free(&header);
}

bool bundle_finish(BundleWriter *writer, Error *error) {
  write_frame(writer);
  check(writer, fsync(writer->bundle.descriptor) == 0);
  if (!writer->failure)
    check(writer, rename(writer->temporary, writer->bundle.path) == 0);
  if (writer->failure) {
    error_format(error, ERROR_USAGE, "cannot write %s: %s", writer->bundle.path,
                 writer->failure == ESPIPE ? "not a regular file" : strerror(writer->failure));
    error->file = mem_string(writer->bundle.path);
  }
  bundle_abandon(writer);
  return !writer->failure;
}

void bundle_abandon(BundleWriter *writer) {
  if (writer->bundle.descriptor >= 0)
    unlink(writer->temporary);
  free(writer->temporary);
  writer->temporary = NULL;
  bundle_close(&writer->bundle);
}
