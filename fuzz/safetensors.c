// Fuzzes the reader of .safetensors files. Where the input is a header, a NUL and the data, the
// header's length is put right, so that edits of the JSON get past that check.
#include "files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *end = size > 0 && data[0] == '{' ? memchr(data, 0, size) : NULL;
  Text file = {0};
  if (end) {
    uint64_t length = (uint64_t)(end - data);
    text_add_bytes(&file, &length, sizeof length);
    text_add_bytes(&file, data, length);
    text_add_bytes(&file, end + 1, size - length - 1);
  }
  fuzz_file(end ? (const uint8_t *)file.data : data, end ? file.size : size,
            (LoadOptions){.format = FORMAT_SAFETENSORS});
  text_free(&file);
  return 0;
}
