#include "simulator/launch.h"

#include "simulator/check.h"
#include "simulator/races.h"

#include <string.h>

size_t launch_group_size[3], launch_group_id[3], launch_offset[3];
static Blocks global_blocks, local_blocks;
// By position in the group. Without barriers only one is in use at a time, so they are shared.
static LIST(Item *) items, spare_items;
Item launch_whole;

static Item **slot_of(const Running *running) {
  const size_t *local = running->local;
  return &items.items[local[0] +
                      launch_group_size[0] * (local[1] + launch_group_size[1] * local[2])];
}

Item *launch_item(const Running *running) {
  return running && running->item && *slot_of(running) ? *slot_of(running) : &launch_whole;
}

static void retire(Item **slot) {
  if (*slot) {
    blocks_release_all(&(*slot)->variables);
    *LIST_ADD(&spare_items) = *slot;
  }
  *slot = NULL;
}

void on_attach(void) {
  check_is_attached = true;
}

bool on_launch(const size_t sizes[3], const size_t offset[3]) {
  memcpy(launch_offset, offset, sizeof launch_offset);
  memcpy(launch_group_size, sizes, sizeof launch_group_size);
  while (items.count < sizes[0] * sizes[1] * sizes[2])
    *LIST_ADD(&items) = NULL;
  races_begin_launch();
  bool is_first = !check.has_launched;
  check.has_launched = true;
  // What an earlier check has left there names steps that are gone.
  if (is_first)
    blocks_release_all(&global_blocks);
  return is_first;
}

void on_group(const size_t group[3]) {
  memcpy(launch_group_id, check.chosen.count ? &check.chosen.items[3 * group[0]] : group,
         sizeof launch_group_id);
  check.groups_begun++;
  blocks_release_all(&local_blocks);
  races_begin_group();
}

void on_barrier(bool fences_local, bool fences_global) {
  races_barrier(fences_local, fences_global);
}

void on_item_begin(const Running *running) {
  Item **slot = slot_of(running);
  retire(slot);
  Item *item = *slot =
      spare_items.count ? spare_items.items[--spare_items.count] : mem_zeroed(sizeof *item);
  for (size_t d = 0; d < 3; d++)
    item->id[d] = (uint32_t)(launch_offset[d] + launch_group_id[d] * launch_group_size[d] +
                             running->local[d]);
  item->lanes.count = item->calls.count = item->library_depth = 0;
  steps_note_kernel(running->instruction);
}

void on_item_end(const Running *running) {
  retire(slot_of(running));
}

Block *launch_block(Item *item, const Place *place) {
  return block_at(place->space == SPACE_PRIVATE ? &item->variables
                  : place->space == SPACE_LOCAL ? &local_blocks
                                                : &global_blocks,
                  place);
}

// The user's step that is running, which may be a call into the library.
static const Step *blamed_step(const Item *item, const Running *running) {
  return item->library_depth ? item->calls.items[item->calls.count - item->library_depth]
                             : step_running(running);
}

Moment launch_moment(const Item *item, const Running *running) {
  Moment moment = item_moment(item, blamed_step(item, running));
  for (size_t d = 0; item == &launch_whole && d < 3; d++)
    moment.item[d] = (uint32_t)(launch_offset[d] + launch_group_id[d] * launch_group_size[d]);
  return moment;
}

void on_release(size_t global_buffer) {
  blocks_release(&global_blocks, global_buffer);
  launch_whole.read = (Place){0};
}
