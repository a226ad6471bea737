// A global offset on HIP and CUDA, whose drivers have none. The program is compiled once more, with
// a gpu_global_id that adds a variable, and each launch sets that variable first.
#pragma once

#include "runtime/launch/kernel.h"

// Fills the kernel's `shifted`, unless that is done.
bool offset_prepare(Kernel *kernel, Error *error);
// Queues what gives the next launch of that code this offset.
bool offset_set(const Kernel *kernel, const size_t offset[3], Error *error);
