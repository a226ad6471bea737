// Finds PTX in which NVIDIA's compiler may have taken `c * truth` for `truth ? c : 0`, which is
// wrong for a negative, infinite or NaN constant. It does so when it moves the product into the
// branches that made its operand. The PTX then looks like a choice that the source made, so there
// is no repair. Some sound programs are reported too, and docs/internals/compiler-faults.md lists
// the faulty ones that are not.
#pragma once

#include "fpguard/audit/listing.h"
#include "fpguard/repairs/comparisons.h"

// Adds a caveat if the listing, which is the program's, has such a choice.
void nvvm_check_products(const CompiledProgram *program, const Listing *listing, Caveats *caveats);
