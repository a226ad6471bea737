// Any bytes, as a cache entry and as a bundle. A fuzzer cannot guess a checksum, so the bytes also
// go inside sound frames, where they reach the decoders behind it.
#include "base/file.h"
#include "cache/bundle.h"
#include "fuzz.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// What the decoder accepts must survive being stored again.
static void check_entry(Reader bytes) {
  Entry entry = {0}, again = {0};
  Text first = {0}, second = {0};
  if (entry_decode(bytes, &entry)) {
    entry_encode(&first, &entry);
    FUZZ_REQUIRE(entry_decode(text_reader(&first), &again));
    entry_encode(&second, &again);
    FUZZ_REQUIRE(first.size == second.size && memcmp(first.data, second.data, first.size) == 0);
  }
  FUZZ_REQUIRE(first.size > 0 || !entry.artifact);
  entry_free(&entry);
  entry_free(&again);
  text_free(&first);
  text_free(&second);
}

// Anybody can write to a file in memory, so it needs signatures unless its mode is changed.
static void check_bundle(Reader file) {
  int descriptor = memfd_create("bundle", MFD_CLOEXEC);
  FUZZ_REQUIRE(file_write_all(descriptor, file.next, file.left));
  FUZZ_REQUIRE(file.left % 4 == 0 || fchmod(descriptor, 0600) == 0);
  char *path = mem_format("/proc/self/fd/%d", descriptor);
  Bundle bundle;
  Text bytes = {0};
  Error error = {0};
  if (bundle_open(&bundle, path, "secret", &error)) {
    for (size_t i = 0; i < bundle.items.count; i++) {
      const BundleItem *item = &bundle.items.items[i];
      FUZZ_REQUIRE(item->offset + item->size <= file.left);
      Entry entry = {0};
      bundle_read(&bundle, item, &bytes, &entry, &error);
      entry_free(&entry);
    }
    bundle_close(&bundle);
  }
  error_free(&error);
  text_free(&bytes);
  free(path);
  close(descriptor);
}

static Text frame(const char *magic, Reader payload) {
  Text record = {0};
  record_begin(&record, magic);
  text_add_bytes(&record, payload.next, payload.left);
  record_end(&record, 0);
  return record;
}

// The input is the index's payload, behind its length, and then an entry's.
static void check_framed_bundle(const char *magic, Reader input) {
  Text index = frame(magic, wire_get_view(&input));
  Text entry = frame(ENTRY_MAGIC, input);
  Text offset = {0};
  wire_put_u64(&offset, BUNDLE_HEADER_BYTES + entry.size);
  Text file = frame(BUNDLE_HEADER_MAGIC, text_reader(&offset));
  text_add_bytes(&file, entry.data, entry.size);
  text_add_bytes(&file, index.data, index.size);
  check_bundle(text_reader(&file));
  text_free(&file);
  text_free(&offset);
  text_free(&entry);
  text_free(&index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Reader input = wire_reader(data, size);
  check_entry(input);
  check_bundle(input);
  Text entry = frame(ENTRY_MAGIC, input);
  check_entry(text_reader(&entry));
  text_free(&entry);
  check_framed_bundle(BUNDLE_INDEX_MAGIC, input);
  check_framed_bundle(BUNDLE_SIGNED_INDEX_MAGIC, input);
  return 0;
}
