// The folder of a capture, which processes share, and the settings that `gpulua run` passes on.
// Only capture.c uses it.
#pragma once

#include "base/digest.h"
#include "base/text.h"

typedef struct {
  const char *directory; // Absolute, or NULL when there is no capture.
  const char *run;       // Names this `gpulua run` among those that wrote to the folder.
  const char *policy;    // A JSON object.
  Strings patterns;
  int64_t skip, count, limit;
} FolderSettings;

const FolderSettings *folder_settings(void);

// Counts a launch of the kernel. Gives its number in the folder, or 0 if it is not wanted.
int64_t folder_claim(const char *kernel);
void folder_unclaim(const char *kernel);
// This process claims no more launches of the kernel.
void folder_stop(const char *kernel);

// Counts bytes against the limit, or fails and counts none. A negative size gives room back.
bool folder_reserve(int64_t size);

// Returns false and leaves the cause in errno. Readers see a file whole or not at all.
// Data is stored once, under its digest, and `*added` grows by its size if it was new.
bool folder_store(const void *bytes, size_t size, DigestHex *name, int64_t *added);
void folder_record(int64_t number, const Text *json);
void folder_remove_record(int64_t number);
