// Finds PTX in which NVIDIA's compiler may have taken `c * truth` for `truth ? c : 0`, which is
// wrong for a negative, infinite or NaN constant. It does so when it moves the product into the
// branches that made its operand. The PTX then looks like a choice that the source made, so there
// is no repair, and some sound programs are reported too.
#pragma once

#include "fpguard/audit/listing.h"
#include "fpguard/verdict.h"

// Adds a caveat if the function has such a choice.
void nvvm_check_products(const Policy *policy, const ListedFunction *function, Caveats *caveats);
