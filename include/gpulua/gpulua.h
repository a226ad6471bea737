// gpulua's compiler as a C library: it builds OpenCL, HIP and CUDA kernels under the floating-point
// policy and through the cache, and leaves loading and launching to its caller.
//
// Any thread may call it, and so may the child of a fork. It prints nothing and never exits, except
// that it aborts if malloc fails.
#ifndef GPULUA_GPULUA_H
#define GPULUA_GPULUA_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Lists of these end with one whose key is NULL.
typedef struct {
  const char *key, *value;
} GpuluaPair;

// Holds the devices, the workers that compile, the cache and the project's policy.
typedef struct GpuluaSession GpuluaSession;

// Gets each warning once. Calls never overlap, and must not use the session.
typedef void GpuluaWarn(const char *message, void *context);

// Reads GPULUA_POLICY and the cache's variables. It never fails: if they are at fault, every
// request does. `warn` may be NULL.
GpuluaSession *gpulua_session_new(GpuluaWarn *warn, void *context);
// No call may be running in it. Its results stay valid. Accepts NULL.
void gpulua_session_free(GpuluaSession *session);

// Only the library makes these, so later versions can add fields at the end. It owns all that it
// points to. Lists are never NULL, and those of strings end with NULL.
typedef struct {
  // NULL on success. Otherwise the error's kind, such as "fp_policy", "compile" or "usage".
  const char *error;
  const char *message;
  const char *rule, *option, *file; // What the error is about. Each may be NULL.
  int line;                         // 0 if it is unknown.

  const char *log; // The compiler's output, also after a "compile" error. Never NULL.
  const char *const *warnings;
  const char *const *options; // The caller's, with those that the policy requires.

  // The rest is set by a compile that succeeds.
  const unsigned char *binary; // An OpenCL program binary, an AMD code object, a cubin or PTX.
  size_t binary_size;
  const GpuluaPair *kernels; // Each kernel's name, and what the binary calls it.
  const GpuluaPair *rules;   // Each rule: "enforced", "waived", "unsupported" or "unverified".
  bool conformant;           // Every rule is enforced, and no kernel template lacks an instance.
  const char *cache;         // "memory", "disk", "remote", "miss" or "off".
  const char *key;           // The name of its cache entry.
  const char *device;        // Its id, such as "opencl:0".
  // For OpenCL: the cl_device_id that the binary is for, and the options for clBuildProgram. The
  // rules hold only with just these options, since a driver may compile the binary further.
  void *opencl_device;
  const char *load_options;
  // The request had reproducible = "true", and nothing in the build can differ between devices.
  // Otherwise `differences` says what can, with a file and a line where there is one.
  bool reproducible;
  const char *const *differences;
} GpuluaResult;

// A request is a list of settings. Those marked + add up, and of the others the last counts. One
// whose value is NULL is left out.
//
//   device       "opencl", "cuda:0" or "hip:gfx90a"; by default GPULUA_DEVICE, or the best device
//   source +     text to compile; texts and files are joined in order
//   file +       a file to compile
//   name         the program's name in messages
//   path         a file that the texts stand for: #include "NAME" looks beside it. It is not read
//   options +    compiler options, as shell words
//   define:NAME  the text of that macro
//   header:NAME  the text for #include "NAME"
//   include +    a directory to search for headers
//   kernel +     a C++ kernel to instantiate, such as "k<float>"
//   compiler     nvcc, hipcc, nvrtc or hiprtc; by default, one of the first two only for host code
//   library      the path of the NVRTC or hiprtc to use, for a device such as "cuda:sm_90"
//   timeout      the whole seconds that the compiler may take
//   cache        "on" or "off"
//
// With none of the following, the policy is the project's, or else strict. With any, it is as
// gpu.policy makes it, and the project's policy is a ceiling on it.
//
//   waive +      a rule, several with commas between them, or "all"
//   reason       why, which a waiver needs
//   trust +      unknown options to vouch for
//   on_conflict  "refuse" or "override"
//   intrinsics   "allow" or "refuse"
//   warnings     "warn" or "error"
//   reproducible "false" or "true"
//
// The result is never NULL. Free it with gpulua_result_free.
const GpuluaResult *gpulua_compile(GpuluaSession *session, const GpuluaPair *request);
// Judges just the options and defines, and runs none of a project's custom rules. The device must
// be given, but only its back end counts, so no compiler has to be installed.
const GpuluaResult *gpulua_check(GpuluaSession *session, const GpuluaPair *request);
// Accepts NULL.
void gpulua_result_free(const GpuluaResult *result);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
