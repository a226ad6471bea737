#include "data/files/formats.h"

void contents_add(FileContents *contents, const char *name, Array *array) {
  *LIST_ADD(&contents->arrays) = (NamedArray){mem_string(name), array};
}

void contents_free(FileContents *contents) {
  for (size_t i = 0; i < contents->arrays.count; i++) {
    free(contents->arrays.items[i].name);
    array_release(contents->arrays.items[i].array);
  }
  free(contents->arrays.items);
  pairs_free(&contents->metadata);
  *contents = (FileContents){0};
}

Array *contents_add_zeros(FileContents *contents, const Layout *layout, Error *error) {
  Array *array = array_new(layout, error);
  if (array)
    contents_add(contents, "", array);
  return array;
}
