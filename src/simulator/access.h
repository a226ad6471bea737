// What reads and writes do to the knowledge of memory, and the faults that they show.
#pragma once

#include "simulator/launch.h"

// Follows the write of a copy, as block_copy does. It ignores places that are not valid.
void access_copy(Item *item, const Place *to, const Place *from, uint32_t reader);
