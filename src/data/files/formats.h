// What each format provides. A loader of an archive adds deferred arrays. A saver leaves the errors
// of writing in `save`, and fails only for what the format cannot hold.
#pragma once

#include "base/save.h"
#include "data/files/input.h"

// Adds the one array of a format without names, and lends it.
Array *contents_add_zeros(FileContents *contents, const Layout *layout, Error *error);

static inline bool load_wants(const LoadOptions *options, const char *name) {
  return !options->names || strings_contain(options->names, name);
}

bool npy_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error);
bool npz_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error);
bool safetensors_load(InputFile *file, const LoadOptions *options, FileContents *contents,
                      Error *error);
bool csv_load(InputFile *file, const LoadOptions *options, FileContents *contents, Error *error);

bool npz_save(Save *save, const FileContents *contents, bool compress, Error *error);
bool safetensors_save(Save *save, const FileContents *contents, Error *error);
bool csv_save(Save *save, const Array *array, Error *error);
