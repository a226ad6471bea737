// NVRTC or hiprtc as a session knows it, which never loads either: where it is, what
// identifies it, and the devices that compile with it.
#pragma once

#include "backends/stream/driver.h"

// How to find one. Lists end with NULL.
struct ToolchainSearch {
  ToolchainKind kind;
  const char *compiler; // "NVRTC"
  const char *vendor;
  const char *variable;         // Names the library, or its directory.
  const char *const *libraries; // As for library_in, best first.
  const char *const *prefixes;  // Variables that name a place to look in, and such places.
  const char *advice;           // What to install.
  // The library that holds the rest of the compiler, or NULL after an `unavailable` error. The
  // caller frees the path.
  char *(*find_companion)(const char *library, Error *error);
  // Whether this version has the architecture for certain.
  bool (*has_arch)(const Toolchain *toolchain, const char *arch);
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
  Pairs identity; // Made with the first device.
  Devices devices;
};

// These three are a Backend's. Until the inventory has the toolchain, each reads the environment
// and searches.
bool toolchain_available(const Backend *backend, Inventory *inventory, Error *error);
bool toolchain_list(const Backend *backend, Inventory *inventory, Devices *out, Error *error);
const Device *toolchain_for_arch(const Backend *backend, Inventory *inventory, const char *arch,
                                 const Device *real, Error *error);
// Frees all but its devices.
void toolchain_free(Toolchain *toolchain);

// The numbers after ".so." in a library's file name. Each is -1 if it is not there.
void toolchain_file_version(const char *path, int *major, int *minor);
