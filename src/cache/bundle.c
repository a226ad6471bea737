#include "cache/bundle.h"

#include "base/file.h"
#include "cache/level.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#define MAX_INDEX_BYTES ((uint64_t)64 << 20)
// Whatever the umask, since one that others can write is refused.
#define BUNDLE_MODE 0644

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

static const char *index_magic(bool is_signed) {
  return is_signed ? BUNDLE_SIGNED_INDEX_MAGIC : BUNDLE_INDEX_MAGIC;
}

// Entries fill the space between the header and the index, so a checksum covers every byte.
static bool decode_index(Bundle *bundle, Reader bytes, uint64_t index_offset) {
  bundle->is_signed = starts_with(bytes.next, BUNDLE_SIGNED_INDEX_MAGIC);
  Reader in = record_open(bytes, index_magic(bundle->is_signed), 0);
  uint64_t offset = BUNDLE_HEADER_BYTES;
  for (size_t left = wire_get_count(&in); left > 0 && !in.failed; left--) {
    BundleItem *item = LIST_ADD(&bundle->items);
    item->request = get_digest(&in);
    item->size = wire_get_below(&in, ENTRY_MAX_BYTES + 1);
    item->signature = bundle->is_signed ? get_digest(&in) : (Digest){0};
    item->offset = offset;
    offset += item->size;
  }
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

// In a sticky directory, such as /tmp, others can add files but replace none.
static const char *exposure_of_directory(const char *path) {
  char *real = realpath(path, NULL);
  const char *directory = real ? dirname(real) : NULL;
  struct stat status = {0};
  // A file that is open but deleted is in no directory.
  if (directory && stat(directory, &status) == 0 && (status.st_mode & S_ISVTX))
    status.st_mode = 0;
  bool is_exposed = directory && file_exposure(directory, &status);
  free(real);
  return is_exposed ? "another user can replace files in its directory" : NULL;
}

// `status` is that of the open file, so it describes the bytes that will be read.
static bool check_trust(Bundle *bundle, const struct stat *status, const char *secret,
                        Error *error) {
  const char *exposure = file_exposure(bundle->path, status);
  exposure = exposure ? exposure : exposure_of_directory(bundle->path);
  bundle->secret = exposure && bundle->is_signed ? secret : NULL;
  if (!exposure || bundle->secret)
    return true;
  char *cause = mem_format("%s, and its entries are code; %s, or if you trust it, copy it with "
                           "`install -m 644` to a directory that only you can write",
                           exposure,
                           bundle->is_signed ? "set the GPULUA_REMOTE_KEY that signed it"
                                             : "export it with GPULUA_REMOTE_KEY set, to sign it");
  refuse(bundle, cause, error);
  free(cause);
  return false;
}

bool bundle_open(Bundle *bundle, const char *path, const char *secret, Error *error) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  *bundle = (Bundle){.path = mem_string(path),
                     .descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)};
  struct stat status;
  Text bytes = {0};
  bool ok = bundle->descriptor < 0 || fstat(bundle->descriptor, &status) != 0
                ? refuse(bundle, strerror(errno), error)
            : !S_ISREG(status.st_mode)
                ? refuse(bundle, "not a regular file", error)
                : read_index(bundle, (uint64_t)status.st_size, &bytes, error) &&
                      check_trust(bundle, &status, secret, error);
  text_free(&bytes);
  if (!ok)
    bundle_close(bundle);
  return ok;
}

bool bundle_read(const Bundle *bundle, const BundleItem *item, Text *bytes, Entry *entry,
                 Error *error) {
  if (!read_at(bundle, item->offset, item->size, bytes))
    return refuse_as_damaged(bundle, error);
  if (bundle->secret &&
      !record_is_signed(bundle->secret, &item->request, text_reader(bytes), item->signature.bytes))
    return refuse(bundle, "it was altered, or signed with another GPULUA_REMOTE_KEY", error);
  if (entry_decode(text_reader(bytes), entry) && digest_equal(&entry->request, &item->request))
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

static void find_in(Cache *cache, const Bundle *bundle, Lookup *lookup) {
  const Digest *request = &lookup->request->digest;
  Text bytes = {0};
  Error error = {0};
  for (size_t i = first_item_of(bundle, request);
       !lookup->entry.artifact && i < bundle->items.count &&
       digest_equal(&bundle->items.items[i].request, request);
       i++) {
    if (!bundle_read(bundle, &bundle->items.items[i], &bytes, &lookup->entry, &error))
      warn_once(cache->warnings, "%s", error.message);
    else if (!entry_answers(cache, &lookup->entry, lookup->request))
      entry_free(&lookup->entry);
  }
  error_free(&error);
  text_free(&bytes);
}

// Sorts its items by request. One that cannot be used is left empty.
static void open_in_place(Cache *cache, Bundle *bundle, const char *path) {
  Error error = {0};
  bundle_open(bundle, path, cache->settings.remote_secret, &error);
  if (bundle->items.count > 1)
    qsort(bundle->items.items, bundle->items.count, sizeof(BundleItem), compare_items);
  if (error.kind != ERROR_NONE)
    warn_once(cache->warnings, "%s", error.message);
  error_free(&error);
}

static void find(Cache *cache, Lookup *lookups, size_t count) {
  const Strings *paths = &cache->settings.bundles;
  for (Lookup *lookup = lookups; lookup < lookups + count; lookup++)
    for (size_t i = 0; i < paths->count && !lookup->entry.artifact; i++) {
      if (i == cache->bundles.count)
        open_in_place(cache, LIST_ADD(&cache->bundles), paths->items[i]);
      find_in(cache, &cache->bundles.items[i], lookup);
    }
}

static void close_bundles(Cache *cache) {
  for (size_t i = 0; i < cache->bundles.count; i++)
    bundle_close(&cache->bundles.items[i]);
  free(cache->bundles.items);
}

const Level bundle_level = {.found = FOUND_ON_DISK, .close = close_bundles, .find = find};

// The header is filled in at the end, which a pipe or a device does not allow.
void bundle_begin(BundleWriter *writer, const char *path, const char *secret) {
  *writer = (BundleWriter){.path = path, .secret = secret, .size = BUNDLE_HEADER_BYTES};
  struct stat status;
  if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
    writer->save.failure = ESPIPE;
  else
    save_begin_with_mode(&writer->save, path, BUNDLE_MODE);
  save_write(&writer->save, (char[BUNDLE_HEADER_BYTES]){0}, BUNDLE_HEADER_BYTES);
}

void bundle_add(BundleWriter *writer, const Digest *request, Reader entry) {
  put_digest(&writer->items, request);
  wire_put_u32(&writer->items, (uint32_t)entry.left);
  if (writer->secret) {
    Digest signature = record_sign(writer->secret, request, entry);
    put_digest(&writer->items, &signature);
  }
  writer->count++;
  save_write(&writer->save, entry.next, entry.left);
  writer->size += entry.left;
}

bool bundle_finish(BundleWriter *writer, Error *error) {
  Text index = {0}, header = {0};
  record_begin(&index, index_magic(writer->secret != NULL));
  wire_put_u32(&index, writer->count);
  text_add_bytes(&index, writer->items.data, writer->items.size);
  record_end(&index, 0);
  save_write(&writer->save, index.data, index.size);
  record_begin(&header, BUNDLE_HEADER_MAGIC);
  wire_put_u64(&header, writer->size);
  record_end(&header, 0);
  if (!writer->save.failure)
    save_overwrite(&writer->save, 0, header.data, header.size);
  writer->size += index.size;
  text_free(&index);
  text_free(&header);
  if (save_finish(&writer->save))
    return true;
  error_format(error, ERROR_USAGE, "cannot write %s: %s", writer->path,
               errno == ESPIPE ? "not a regular file" : strerror(errno));
  error->file = mem_string(writer->path);
  return false;
}

void bundle_writer_free(BundleWriter *writer) {
  save_abandon(&writer->save);
  text_free(&writer->items);
}
