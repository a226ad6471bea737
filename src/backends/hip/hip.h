// AMD GPUs, through hiprtc and the HIP runtime: what the back end's files share.
#pragma once

#include "backends/hip/comgr.h"
#include "backends/object.h"
#include "backends/rtc/compile.h"
#include "backends/stream/driver.h"

// What comes before an architecture in a target's name.
#define AMD_TARGET_PREFIX "amdgcn-amd-amdhsa--"
// With a number from 1, the variable that holds the address of a name expression.
#define HIP_NAMING "__hiprtc_"

extern Driver hip_driver;
extern const Compiler hiprtc_compiler;
extern const OfflineCompiler hipcc_offline;

// Whether this machine may have an AMD GPU, which it tells without loading anything.
bool hip_has_gpu(Error *error);
// As driver_start, with the runtime that belongs to this library and major version of hiprtc.
bool hip_start(const char *hiprtc, int version, Error *error);
// As ToolchainSearch.find_companion. It loads nothing, so it needs no worker.
char *hiprtc_find_comgr(const char *library, Error *error);
// In a worker, the comgr that belongs to the target's hiprtc; or NULL after an error.
const Comgr *hip_load_comgr(const Target *target, Error *error);
// As Compiler.disassemble.
bool hip_disassemble_for(const Target *target, const Text *binary, Text *listing, Error *error);

// These read AMD's code objects, of version 4 and later. The bytes are untrusted.

// Such as "gfx90a:xnack-", which the caller frees; NULL for bytes that are no code object. It
// does without comgr, which only workers load.
char *code_object_arch(const Text *binary);
// Adds a symbol, under its lowered name, for each kernel of the binary.
bool code_object_read_symbols(const Comgr *comgr, Artifact *artifact, Error *error);
// As Rtc.find_lowered.
char *code_object_find_lowered(const Text *binary, size_t index);
// Appends the target, then each function in the order of their addresses: a label, a kernel's
// denormal modes, and the instructions. Comments at the end give shared memory and the data that is
// not zero. It shows no addresses of code, so two listings compare well.
bool hip_disassemble(const Comgr *comgr, const Text *binary, Text *listing, Error *error);
// Gives the artifact this binary and its kernels' resources, provided that it has the same kernels.
bool hip_adopt_binary(const Comgr *comgr, const Text *binary, Artifact *artifact);
// As rtc_compile, with fpguard's repairs.
bool hip_compile(const Rtc *rtc, const Comgr *comgr, const CompileInput *input, Artifact *out,
                 Error *error);
