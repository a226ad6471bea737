// What the hooks of `gpulua run` share. They live in the application's processes, and learn all
// that they need from the environment. Any thread may call these, and so may the child of a fork.
// They keep errno and the floating-point environment.
#pragma once

#include "base/text.h"

#include <gpulua/gpulua.h>

// False outside `gpulua run`, as in the processes that gpulua itself starts, and in a thread that
// is inside intercept_compile. A hook then passes every call on untouched.
bool intercept_is_active(void);
// The path of the run's journal, or NULL outside a run.
const char *intercept_journal(void);
// The variable GPULUA_RUN_`name`, as lua/gpulua/commands/run.lua set it; NULL if it is empty.
const char *intercept_setting(const char *name);

// As gpulua_compile, with the run's policy added to `request`. Warnings go to standard error. Pass
// the result to intercept_record, and free it with gpulua_result_free.
const GpuluaResult *intercept_compile(const Pairs *request);
// Likewise for gpulua_check.
const GpuluaResult *intercept_check(const Pairs *request);
// Appends what belongs in the application's build log: the compiler's output, and our error.
void intercept_log(const GpuluaResult *result, Text *log);

// Appends the message of a result that is an error, with advice that fits `gpulua run`.
void intercept_add_message(const GpuluaResult *result, Text *text);
// Writes a line to standard error. `kind` is "" or "warning: ".
void intercept_complain(const char *kind, const char *message);

// The journal, from which the summary and the report are made. `api` is "opencl", "nvrtc",
// "hiprtc", "cuda" or "hip". `name` is the program's; with NULL, its kernels stand for it.

// A build, whether it succeeded or not. Any error but the compiler's own goes to standard error,
// and a violation makes the command exit with 3.
void intercept_record(const char *api, const char *name, const GpuluaResult *result);
// Code that runs unchecked. `reason` is a clause, such as "it arrived as SPIR-V".
void intercept_record_unverified(const char *api, const char *name, const char *reason);
// Something that the hooks cannot see or do, as a sentence. The summary shows each once.
void intercept_record_note(const char *api, const char *sentence);

// Binaries that we built come back from applications' own caches, in later runs too. This notes
// that `bytes` are `result`'s code under the run's policy. `kept`, which may be NULL, is for the
// hook's own use.
void intercept_remember(const void *bytes, size_t size, const char *name,
                        const GpuluaResult *result, const Pairs *kept);
// Whether they were remembered. If so, it appends to `kept`, which may be NULL.
bool intercept_recall(const void *bytes, size_t size, Pairs *kept);
// Records a binary that the application loads: with its verdict if it was remembered, and as
// unverified if not. Nothing is added for one that this process has built itself.
void intercept_record_binary(const char *api, const char *name, const void *bytes, size_t size);
