// What gpulua's own callers of the library may know of a result, beyond the public header.
#pragma once

#include "compile/compilation.h"

#include <gpulua/gpulua.h>

// Of a compile that succeeded. It lasts as long as the result.
const Compilation *result_compilation(const GpuluaResult *result);
