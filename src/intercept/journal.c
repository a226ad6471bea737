// A record is a list of names and values, each ended by a NUL, and then an empty name. One write
// appends it, so those of different processes do not mix. lua/gpulua/run/journal.lua reads them.
#include "base/digest.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/save.h"
#include "intercept/intercept.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define MEMORY_VERSION 1

static void add_field(Text *record, const char *name, const char *value) {
  if (!value)
    return;
  text_add_bytes(record, name, strlen(name) + 1);
  text_add_bytes(record, value, strlen(value) + 1);
}

// Tells this process from every other, in this run or an earlier one.
static char *process_name(void) {
  return mem_format("%d %s", (int)getpid(), intercept_journal());
}

// Frees the record. The file is opened each time, since an application may close any descriptor.
static void append(const char *api, Text *record) {
  int before = errno;
  add_field(record, "api", api);
  add_field(record, "process", program_invocation_short_name);
  const char *path = intercept_journal();
  int journal = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
  if (journal < 0 || !file_write_all(journal, record->data, record->size + 1)) {
    char *message = mem_format("the summary will lack a program: %s", strerror(errno));
    intercept_complain("warning: ", message);
    free(message);
  }
  if (journal >= 0)
    close(journal);
  text_free(record);
  errno = before;
}

static void describe(const char *name, const GpuluaResult *result, Text *record) {
  add_field(record, "name", name);
  add_field(record, "device", result->device);
  add_field(record, "key", result->key);
  add_field(record, "conformant", result->conformant ? "true" : NULL);
  add_field(record, "reproducible", result->reproducible ? "true" : NULL);
  for (const GpuluaPair *kernel = result->kernels; kernel->key; kernel++)
    add_field(record, "kernel", kernel->key);
  for (const GpuluaPair *rule = result->rules; rule->key; rule++)
    add_field(record, rule->value, rule->key);
  for (const char *const *warning = result->warnings; *warning; warning++)
    add_field(record, "warning", *warning);
}

void intercept_record(const char *api, const char *name, const GpuluaResult *result) {
  Text record = {0}, message = {0};
  describe(name, result, &record);
  add_field(&record, "cache", result->cache);
  if (result->error) {
    intercept_add_message(result, &message);
    add_field(&record, "error", result->error);
    add_field(&record, "message", text_string(&message));
    add_field(&record, "rule", result->rule);
    if (strcmp(result->error, "compile") != 0)
      intercept_complain("", text_string(&message));
  }
  text_free(&message);
  append(api, &record);
}

void intercept_record_unverified(const char *api, const char *name, const char *reason) {
  Text record = {0};
  add_field(&record, "name", name);
  add_field(&record, "reason", reason);
  append(api, &record);
}

void intercept_record_note(const char *api, const char *sentence) {
  Text record = {0};
  add_field(&record, "note", sentence);
  append(api, &record);
}

// NULL if the run has no folder.
static char *memory_path(const void *bytes, size_t size) {
  const char *folder = intercept_setting("FOLDER");
  Digest digest = digest_of(bytes, size);
  return folder ? mem_format("%s/built/%s", folder, digest_hex(&digest).string) : NULL;
}

void intercept_remember(const void *bytes, size_t size, const char *name,
                        const GpuluaResult *result, const Pairs *kept) {
  int before = errno;
  Text record = {0}, file = {0};
  char *path = memory_path(bytes, size), *builder = process_name();
  describe(name, result, &record);
  wire_put_u32(&file, MEMORY_VERSION);
  wire_put_string(&file, builder);
  wire_put_bytes(&file, text_string(&record), record.size);
  wire_put_pairs(&file, kept ? kept : &(Pairs){0});
  // Without the file, the binary is unverified when it comes back.
  if (path)
    save_file(path, file.data, file.size);
  free(builder);
  free(path);
  text_free(&record);
  text_free(&file);
  errno = before;
}

static bool read_memory(const void *bytes, size_t size, bool *is_own, Text *record, Pairs *kept) {
  int before = errno;
  char *path = memory_path(bytes, size), *self = process_name();
  Text file = {0};
  Error absent = {0};
  if (path)
    file_read(path, LIMIT_BINARY_BYTES, &file, NULL, &absent);
  Reader in = wire_reader(text_string(&file), file.size);
  bool is_known = wire_get_u32(&in) == MEMORY_VERSION;
  char *builder = wire_get_string(&in);
  *is_own = strcmp(builder, self) == 0;
  wire_get_bytes(&in, record);
  wire_get_pairs(&in, kept);
  is_known = is_known && wire_finished(&in);
  free(builder);
  free(self);
  free(path);
  error_free(&absent);
  text_free(&file);
  errno = before;
  return is_known;
}

bool intercept_recall(const void *bytes, size_t size, Pairs *kept) {
  bool is_own;
  Text record = {0};
  Pairs found = {0};
  bool is_known = read_memory(bytes, size, &is_own, &record, &found);
  for (size_t i = 0; is_known && kept && i < found.count; i++)
    pairs_add(kept, found.items[i].name, found.items[i].value);
  pairs_free(&found);
  text_free(&record);
  return is_known;
}

void intercept_record_binary(const char *api, const char *name, const void *bytes, size_t size) {
  bool is_own;
  Text record = {0};
  Pairs kept = {0};
  if (!read_memory(bytes, size, &is_own, &record, &kept)) {
    intercept_record_unverified(api, name, "it arrived as a binary that gpulua did not build");
  } else if (!is_own) {
    add_field(&record, "cache", "application");
    append(api, &record);
  }
  pairs_free(&kept);
  text_free(&record);
}
