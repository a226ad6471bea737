// Saves launches for gpu.replay, in the format that docs/internals/formats.md describes. A hook
// calls capture_begin, describes the launch, and then:
//
//   if (capture_reserve(capture)) {
//     fill each region's `bytes`, and call capture_save_before
//     launch, fill them again, and call capture_save_after
//   }
//   capture_end(capture);
//
// Nothing here fails the application: a launch that cannot be saved leaves a record that says why.
// A Capture belongs to one thread at a time, and any number of threads and processes may share a
// folder. These calls may change errno.
#pragma once

#include "base/text.h"

// All zeroes is empty. Everything is owned.
typedef struct {
  Text source;
  Pairs headers;   // By the names that include them. The toolchain's own are left out.
  Strings options; // As the application gave them, one word each.
} CaptureProgram;

void capture_program_free(CaptureProgram *program);

typedef struct {
  unsigned dimensions;
  size_t global[3]; // In work-items, also on HIP and CUDA.
  size_t group[3];  // All zeroes if the driver chooses.
  size_t offset[3];
  size_t shared_bytes;
} CaptureRange;

// A pointer, and the part of an allocation that a kernel can reach through it. For an OpenCL
// sub-buffer that is the sub-buffer, and for a bare address it is the whole allocation.
typedef struct {
  uint64_t allocation; // Any number that tells allocations apart, such as the base address.
  size_t start, size;  // Of that part, in bytes from the start of the allocation.
  size_t target;       // Where it points, likewise.
  bool is_address;     // Nothing says where its array ends.
} CapturePointer;

// Parts that overlap are joined into one region.
typedef struct {
  uint64_t allocation;
  size_t start, size;
  char *bytes; // Room for `size` of them, which the capture owns.
} CaptureRegion;

typedef struct Capture Capture;

// Whether this process runs under --capture. If not, a hook need not follow launches at all.
bool capture_is_on(void);
// Counts a launch, and gives NULL unless the filter wants it. `kernel` is what build:kernel takes:
// the name expression, where there is one. `backend` is "opencl", "cuda" or "hip".
Capture *capture_begin(const char *backend, const char *kernel);

// These copy what they are given. Arguments are added in order.
void capture_set_program(Capture *capture, const CaptureProgram *program);
void capture_set_device(Capture *capture, const char *name);
void capture_set_range(Capture *capture, const CaptureRange *range);
void capture_add_value(Capture *capture, const void *bytes, size_t size);
// Says that the value just added, a struct, holds an address at byte `at`.
void capture_add_member(Capture *capture, size_t at, const CapturePointer *pointer);
// NULL is a null pointer.
void capture_add_pointer(Capture *capture, const CapturePointer *pointer);
void capture_add_local(Capture *capture, size_t size);
// `settings` is a JSON object of those that make it again in Lua. A sampler has no `pixels`.
void capture_add_object(Capture *capture, const char *settings, const CapturePointer *pixels);
// Says why the launch cannot be replayed, as in "argument 2 is a pipe". The first reason stands,
// and later steps save no data.
void capture_refuse(Capture *capture, const char *format, ...) PRINTF_LIKE(2);

// Makes the regions. False if the launch was refused, or would take the folder past its limit.
bool capture_reserve(Capture *capture);
// They hold until capture_end.
CaptureRegion *capture_regions(Capture *capture, size_t *count);
// Where a pointer's part lies in the `bytes` of its region.
char *capture_bytes_of(Capture *capture, const CapturePointer *pointer);
// From here on the launch can be replayed, even if the kernel then crashes the process.
void capture_save_before(Capture *capture);
void capture_save_after(Capture *capture);

// Both free it. The second is for a launch that the driver refused, and leaves no record or count.
void capture_end(Capture *capture);
void capture_cancel(Capture *capture);
// Takes back the count ahead of capture_cancel, so that the application's next try is captured.
// Another thread may be saving the capture meanwhile.
void capture_uncount(Capture *capture);
