// All that outlasts one compile: the devices, the workers and the cache.
//
// Any thread may use a session, through the functions of compile/ that take one. They hold its lock
// except while they wait for a worker, so compiles run in parallel. The child of a fork may use it
// too, and starts workers of its own. At exit, idle workers end and statistics are saved.
#pragma once

#include "cache/cache.h"
#include "compile/pool.h"

// What the probes found on an untested toolchain.
typedef struct {
  Digest name;
  Pairs findings;
} Probed;

typedef struct Session {
  bool skips_probing;   // Set before any compile, and only in the process that runs the probes.
  pthread_mutex_t lock; // Guards the rest.
  Warnings warnings;
  Hashes hashes;
  Inventory inventory;
  LIST(Probed) probed;
  Pool pool;
  Cache *cache; // NULL until session_cache.
  bool is_held_for_fork;
  struct Session *next;
} Session;

// `report` gets each warning once, with the lock held. It may be NULL.
Session *session_new(void (*report)(const char *message, void *context), void *context);
// No call may be running in it. Its devices go with it.
void session_free(Session *session);

void session_lock(Session *session);
void session_unlock(Session *session);
// For the holder of the lock. The first call reads the cache's settings from the environment.
Cache *session_cache(Session *session);

// These take the lock themselves.
bool session_run(Session *session, Job *job, Error *error);
void session_warn(Session *session, const char *message);

// Appends the real devices of every back end.
void devices_list(Session *session, Devices *out);
// As Backend.available.
bool devices_can_compile(Session *session, const Backend *backend, Error *error);

// `id` is "opencl", "opencl:1" or "hip:gfx90a"; or NULL for GPULUA_DEVICE, else the best device.
// `arch`, if not NULL, replaces a real device's own architecture. If the toolchain lacks it, the
// device's own is used, with a warning.
const Device *device_find(Session *session, const char *id, const char *arch, Error *error);
// A compile-only target with the architecture of `id`, and the NVRTC or hiprtc at this path.
const Device *device_of_library(Session *session, const char *id, const char *library,
                                Error *error);
