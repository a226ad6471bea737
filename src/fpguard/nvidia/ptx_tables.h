// Moves the math library's tables to global memory, in the PTX of NVIDIA's OpenCL.
//
// OpenCL C 1.2 allows a table only in constant memory, which serves the lanes of a warp one at a
// time. That makes a function up to 40 times slower.
#pragma once

#include "base/text.h"

// Changes no result. It leaves the PTX as it is if a table's address goes anywhere but into loads.
void ptx_tables_move(Text *ptx);
