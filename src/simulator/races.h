// Finds accesses by two work-items that no barrier orders, where one is a write. Oclgrind's own
// detector keeps every race in a list that it searches for each new one, so its time grows with the
// square of their number. This one keeps a few accesses for each address.
#pragma once

#include "simulator/block.h"

void races_begin_launch(void);
void races_begin_group(void);
void races_barrier(bool fences_local, bool fences_global);
// Takes a valid access to global or local memory, before it happens.
void races_note(Block *block, const Access *access, const Moment *moment);
