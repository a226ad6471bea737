// The OpenCL loader's layer.
//
// The application's handle is a real program of the driver's, but no kernel of one with source
// runs. Kernels come from a second program, loaded from the binaries that the compile library gave.
// Calls that involve no program go straight to the driver, so a launch costs nothing more.
#pragma once

#include "intercept/intercept.h"

#include <CL/cl_icd.h>

#define LAYER_API "opencl"
#define LIBRARY_OPTION "-create-library"

// The next layer, or the drivers.
extern cl_icd_dispatch layer_next;

// What one clCompileProgram was given. Everything is owned.
typedef struct {
  char *source, *options;
  Pairs headers;
} Piece;

typedef LIST(Piece) Pieces;

// The last build, compile or link of a program for one device. Everything is owned.
typedef struct {
  cl_build_status status;
  cl_program_binary_type type;
  char *options; // The application's.
  Text log;
  Pieces pieces; // Of an object or a library.
  // Of an executable.
  Pairs request; // The source, headers and options that intercept_compile got.
  Text binary;
  char *load_options;
  const GpuluaResult *result; // NULL if the application gave back one of our binaries.
} DeviceBuild;

typedef enum {
  FROM_SOURCE,
  FROM_LINK,
  FROM_OUR_BINARY,
  FROM_ELSEWHERE
} Origin;

typedef struct {
  cl_program handle; // The first member, by which it is found.
  cl_context context;
  Origin origin;
  char *source;
  // For FROM_ELSEWHERE, why it is unverified. The driver then answers for it, and `builds` is idle.
  const char *reason;
  cl_uint device_count;
  cl_device_id *devices;

  // The lock guards the rest. `builds` and `loaded` do not change while it has kernels.
  DeviceBuild *builds; // One for each device.
  cl_program loaded;   // NULL until a build has succeeded.
  cl_uint references, kernels;
  bool is_building;
  bool is_described; // The driver has built `handle`, to describe its kernels.
  bool is_kept;      // It outlasts its last release.
  bool is_listed;    // For FROM_ELSEWHERE: the journal has it.
} LayerProgram;

// --- programs.c

void layer_lock(void);
void layer_unlock(void);
void layer_add_programs(cl_icd_dispatch *table);
// Takes over the reference to `handle`. NULL gives NULL.
LayerProgram *layer_track(cl_program handle, cl_context context, Origin origin);
// As clReleaseProgram.
cl_int layer_release(cl_program handle);
// NULL for one that the layer did not see made. It lasts as long as the application's reference.
LayerProgram *layer_find(cl_program handle);
// The same, and NULL too if the driver answers for it.
LayerProgram *layer_find_ours(cl_program handle);
// The program of a kernel, or NULL unless it is ours. It lasts as long as the kernel.
LayerProgram *layer_program_of(cl_kernel kernel);
// Its build for the device, or for the nearest that the device is a part of; or NULL.
DeviceBuild *layer_build_for(const LayerProgram *program, cl_device_id device);
void layer_free_build(DeviceBuild *build);
void layer_copy_pieces(Pieces *to, const Pieces *from);
void layer_free_pieces(Pieces *pieces);
// NULL for a device that is not a part of another.
cl_device_id layer_parent_device(cl_device_id device);
// Journals a program that the driver has built.
void layer_record_unverified(cl_program handle, const char *reason);

// --- build.c

typedef void(CL_CALLBACK *LayerNotify)(cl_program program, void *user_data);

// New builds for some of a program's devices. Those of the others have status CL_BUILD_NONE.
typedef struct {
  LayerProgram *program;
  DeviceBuild *builds;
} Attempt;

void layer_add_build(cl_icd_dispatch *table);
// Checks a call's arguments. If they pass, the builds for its devices are in progress, and
// layer_finish must follow.
cl_int layer_begin(Attempt *attempt, LayerProgram *program, cl_uint count,
                   const cl_device_id *devices, const char *options);
// Sets a build's request and result, and journals nothing. `more_options` may be NULL.
void layer_compile(DeviceBuild *build, cl_device_id device, const Piece *piece,
                   const char *more_options);
// Journals that result, and sets the build's status, log and binary from it.
void layer_settle(DeviceBuild *build);
// Fails each of its builds, and journals that.
void layer_fail(const Attempt *attempt, const char *message);
// Loads the executables, and makes the builds the program's. False if any has failed.
bool layer_finish(Attempt *attempt);

// --- options.c

// Adds an application's options to a request for the compile library.
void layer_add_options(Pairs *request, const char *options);
// As intercept_check.
const GpuluaResult *layer_check_options(const char *options);
// Options that have passed the policy, less those that it drops. The caller frees them.
char *layer_screened_options(const char *options);

// --- driver.c

typedef LIST(cl_program) Handles;

void layer_release_all(Handles *handles);
// The caller releases the object, also after a failure.
cl_program layer_driver_compile(cl_context context, cl_uint count, const cl_device_id *devices,
                                const Piece *piece, cl_int *status);
// False if the last of `objects` has failed. PoCL 3.1 crashes if it is asked to link that one.
bool layer_driver_compile_all(cl_context context, cl_uint count, const cl_device_id *devices,
                              const Pieces *pieces, Handles *objects);
// The driver's own object or library for one device's pieces, which the caller releases; or NULL.
cl_program layer_driver_object(cl_context context, cl_device_id device, const DeviceBuild *build);
// These append. The second is for a program that is built for one device.
void layer_read_log(cl_program program, cl_device_id device, Text *log);
void layer_read_binary(cl_program program, Text *binary);

// --- link.c, join.c and queries.c

void layer_add_link(cl_icd_dispatch *table);
// Makes one piece that means what these do when linked. False if that cannot be made sure of.
bool layer_join(const Pieces *pieces, Piece *joined);
void layer_add_queries(cl_icd_dispatch *table);
