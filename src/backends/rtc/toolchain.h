// NVRTC or hiprtc as a session knows it, which never loads either: where it is, what
// identifies it, and the devices that compile with it.
#pragma once

#include "backends/stream/driver.h"

// How well a version of a compiler suits an architecture and a GPU, from worst to best.
typedef enum {
  FIT_NONE,
  FIT_OLD_DRIVER, // It compiles for the GPU, but the driver may refuse the code.
  FIT_PORTABLE,   // It is older than the GPU, and gives code for the driver to compile.
  FIT_EXACT,
} Fit;

// How to find one. Lists end with NULL.
struct ToolchainSearch {
  ToolchainKind kind;
  const char *compiler; // "NVRTC"
  const char *vendor;
  const char *variable;         // Names the library, or its directory.
  const char *const *libraries; // As for library_in, best first.
  const char *const *prefixes;  // Variables that name a place to look in, and such places.
  const char *const *deeper;    // Patterns for directories under a prefix, tried last; or NULL.
  const char *advice;           // What to install.
  // The library that holds the rest of the compiler, or NULL after an `unavailable` error. The
  // caller frees the path.
  char *(*find_companion)(const char *library, Error *error);
  // Whether this version has the architecture for certain.
  bool (*has_arch)(const Toolchain *toolchain, const char *arch);
  // Chooses among several. `gpu` may be NULL. Without this function, the first serves all.
  Fit (*fit)(const Toolchain *toolchain, const char *arch, const Gpu *gpu);
  // Adds the system directories and headers.
  void (*add_headers)(const Toolchain *toolchain, Device *device);
  // Tells without loading anything that a GPU may be here. May be NULL.
  bool (*has_gpu)(Error *error);
  // Starts the driver, under library_lock. NULL after an `unavailable` error.
  Driver *(*start)(Inventory *inventory, const Toolchain *toolchain, Error *error);
};

struct Toolchain {
  const Backend *backend;
  Hashes *hashes; // The inventory's. The rest is owned.
  char *library, *companion;
  int major, minor;
  bool is_found;  // By a search. Any other serves only the requests that name it.
  Pairs identity; // Made with the first device.
  Devices devices;
};

// These three are a Backend's. Until the inventory has a toolchain that fits exactly, each reads
// the environment and searches.
bool toolchain_available(const Backend *backend, Inventory *inventory, Error *error);
bool toolchain_list(const Backend *backend, Inventory *inventory, Devices *out, Error *error);
const Device *toolchain_for_arch(const Backend *backend, Inventory *inventory, const char *arch,
                                 const Device *real, Error *error);
// A compile-only target of the compiler at this path, whatever a search would find.
const Device *toolchain_of_library(const Backend *backend, Inventory *inventory,
                                   const char *library, const char *arch, Error *error);
// Frees all but its devices.
void toolchain_free(Toolchain *toolchain);

// Passes `visit` the path of each library that may be the compiler, until it returns true.
typedef bool ToolchainVisit(void *context, const char *path);
void toolchain_search(const ToolchainSearch *search, ToolchainVisit *visit, void *context);
// Fills the `unavailable` error for a search that found nothing.
void toolchain_not_found(const ToolchainSearch *search, Error *error);

// The numbers after ".so." in a library's file name. Each is -1 if it is not there.
void toolchain_file_version(const char *path, int *major, int *minor);
