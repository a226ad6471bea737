// Reads AMD's code objects, of version 4 and later. The bytes are untrusted.
#ifndef GPULUA_BACKENDS_HIP_CODE_OBJECT_H
#define GPULUA_BACKENDS_HIP_CODE_OBJECT_H

#include "backends/hip/comgr.h"
#include "backends/object.h"
#include "compile/artifact/artifact.h"

// What comes before an architecture in a target's name.
#define AMD_TARGET_PREFIX "amdgcn-amd-amdhsa--"

// Such as "gfx90a:xnack-", which the caller frees; NULL for bytes that are no code object. It
// does without comgr, which only workers load.
char *code_object_arch(const Text *binary);
// Adds a symbol, under its lowered name, for each kernel of the binary.
bool code_object_read_symbols(const Comgr *comgr, Artifact *artifact, Error *error);
// As Rtc.find_lowered.
char *code_object_find_lowered(const Text *binary, size_t index);

#endif
