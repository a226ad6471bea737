// The launch that is running: its group, the work-items of that, and their memory.
#pragma once

#include "simulator/item.h"

// The id is the one that the kernel sees.
extern size_t launch_group_size[3], launch_group_id[3], launch_offset[3];
// Stands for a group or the host, which have no lanes or variables.
extern Item launch_whole;

// Accepts NULL, for the host.
Item *launch_item(const Running *running);
// As block_at, for a place that this item can reach.
Block *launch_block(Item *item, const Place *place);
// Within gpulua's math library, the moment is that of the user's call.
Moment launch_moment(const Item *item, const Running *running);
