// Fuzzes the readers of CSV and raw files. The first byte chooses the type, and the second the
// delimiter and how much to skip.
#include "files.h"

static Record *make_record(void) {
  Record *record = record_new();
  Error error = {0};
  FUZZ_REQUIRE(record_add(record, &(RecordField){"a", 0, {SCALAR_I8, .count = 1}, false}, &error));
  FUZZ_REQUIRE(
      record_add(record, &(RecordField){"v", 8, layout_flat(SCALAR_C64, 2), false}, &error));
  FUZZ_REQUIRE(record_finish(record, 24, 0, &error));
  return record;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char delimiters[] = {',', ';', '\t', ' ', 0};
  if (size < 2)
    return 0;
  Layout type = {.type = data[0] % SCALAR_COUNT, .count = 1};
  type.record = type.type == SCALAR_NONE ? make_record() : NULL;
  LoadOptions options = {.type = data[0] < 0xf0 ? &type : NULL,
                         .skip = data[1] >> 6,
                         .delimiter = delimiters[data[1] % COUNT_OF(delimiters)]};
  options.format = options.delimiter ? FORMAT_CSV : FORMAT_RAW;
  fuzz_file(data + 2, size - 2, options);
  record_release(type.record);
  return 0;
}
