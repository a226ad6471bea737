// Fuzzes the readers of .npy and .npz files, which it leaves to their first bytes to tell apart.
#include "files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  fuzz_file(data, size, (LoadOptions){.format = FORMAT_UNSTATED});
  return 0;
}
