#include "data/array.h"

#include "base/save.h"
#include "data/npy_header.h"

bool npy_save(const Array *array, const char *path, Error *error) {
  Text header = {0};
  npy_header_format(&array->layout, &header);
  Save save;
  save_begin(&save, path);
  save_write(&save, header.data, header.size);
  save_write(&save, array->data, layout_bytes(&array->layout));
  text_free(&header);
  if (save_finish(&save))
    return true;
  error_format(error, ERROR_USAGE, "cannot save %s: %s", path, strerror(save.failure));
  error->file = mem_string(path);
  return false;
}
