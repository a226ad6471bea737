// A set of devices with a default policy: the parent of every program and buffer.
//
// Every object in runtime/ is reference-counted and holds a reference to what it needs, so they can
// be released in any order. A function that returns one gives the caller a reference, and each
// `_release` accepts NULL. Objects belong to one thread.
#pragma once

#include "compile/session.h"
#include "runtime/queue.h"

// A device within a context.
typedef struct {
  const Device *device;
  const Runtime *runtime;
  Queue *queue; // NULL until context_open_lane has opened it.
} Lane;

typedef struct {
  size_t references;
  Session *session; // It outlives the context.
  Policy policy;
  bool use_cache;
  size_t variables_shared; // Each changes what launches do, so that older graphs are out of date.
  size_t lane_count;       // At least 1.
  Lane lanes[];
} Context;

// `devices` is not empty and holds none twice. Copies the policy. Loads no driver.
Context *context_new(Session *session, const Devices *devices, const Policy *policy,
                     bool use_cache);
Context *context_retain(Context *context);
void context_release(Context *context);

// Opens the lane's queue at first use. A compile-only target gives an `unavailable` error.
const Lane *context_open_lane(Context *context, size_t lane, Error *error);
// The first lane that is not a compile-only target, or else 0, which will refuse to open.
size_t context_first_real_lane(const Context *context);
// Fails with a `limit` error if one allocation on the device cannot be that large.
bool lane_can_allocate(const Lane *lane, size_t bytes, Error *error);
// Waits for all work on every lane.
bool context_finish(Context *context, Error *error);
