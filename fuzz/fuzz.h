// What each fuzz target defines, and how it states what must hold.
#ifndef GPULUA_FUZZ_H
#define GPULUA_FUZZ_H

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Unlike assert, it is there in every type of build.
#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : abort())

#endif
