// Follows work-items and their memory through a launch.
#include "simulator/events.h"

#include "base/text.h"
#include "simulator/check.h"
#include "simulator/item.h"
#include "simulator/races.h"

#include <string.h>

#define STEPS_BETWEEN_CLOCKS 4096
#define FATAL_ERROR "OCLGRIND FATAL ERROR"

static size_t group_size[3], group_id[3];
static Blocks global_blocks, local_blocks;
// By position in the group. Without barriers only one is in use at a time, so they are shared.
static LIST(Item *) items, spare_items;
// Stands for a group or the host, which have no lanes or variables.
static Item whole;

static Item **slot_of(const Running *running) {
  const size_t *local = running->local;
  return &items.items[local[0] + group_size[0] * (local[1] + group_size[1] * local[2])];
}

static Item *item_of(const Running *running) {
  return running && running->item && *slot_of(running) ? *slot_of(running) : &whole;
}

static void retire(Item **slot) {
  if (*slot) {
    blocks_release_all(&(*slot)->variables);
    *LIST_ADD(&spare_items) = *slot;
  }
  *slot = NULL;
}

bool on_launch(const size_t sizes[3]) {
  memcpy(group_size, sizes, sizeof group_size);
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
  memcpy(group_id, check.chosen.count ? &check.chosen.items[3 * group[0]] : group, sizeof group_id);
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
    item->id[d] = (uint32_t)(group_id[d] * group_size[d] + running->local[d]);
  item->lanes.count = item->calls.count = item->library_depth = 0;
  steps_note_kernel(running->instruction);
}

void on_item_end(const Running *running) {
  retire(slot_of(running));
}

static Block *block_of(Item *item, const Place *place) {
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

static Moment moment_of(const Item *item, const Running *running) {
  Moment moment = item_moment(item, blamed_step(item, running));
  for (size_t d = 0; item == &whole && d < 3; d++)
    moment.item[d] = (uint32_t)(group_id[d] * group_size[d]);
  return moment;
}

static void copy(Item *item, const Place *to, const Place *from, uint32_t reader) {
  if (!to->bytes || !from->bytes || to->size != from->size)
    return;
  block_of(item, to); // Making it may move the other.
  const Block *source = block_of(item, from);
  block_copy(block_of(item, to), (size_t)to->offset, source, (size_t)from->offset, to->size,
             reader);
  // A struct's padding is never written, so only a copy of nothing at all is sure to be a fault.
  bool is_empty = to->space == SPACE_GLOBAL && source->undefined;
  for (size_t i = 0; is_empty && i < from->size; i++)
    is_empty = source->undefined[(size_t)from->offset + i];
  if (is_empty)
    item_require(item, &(Lane){.undefined = reader});
}

static void judge_outputs(const Place *place) {
  const Block *block = block_of(&whole, place);
  for (size_t i = 0; i < place->size; i++) {
    const Lane *lane = block_shadow(block, (size_t)place->offset + i);
    if (!lane || i + lane->size > place->size)
      continue;
    double actual = actual_float((Actual){lane->size, 1, (unsigned char *)place->bytes + i}, 0);
    if (!shadow_has_culprit(lane, actual) || shadow_ulps(lane, actual) <= check.threshold_ulps)
      continue;
    Finding *finding = check_count(KIND_CANCELLATION, &lane->culprit);
    double error =
        isfinite(actual) ? fabs((double)((lane->exact - actual) / lane->exact)) : INFINITY;
    finding->error = fmax(finding->error, error);
    if (finding->count == 1) {
      memcpy(finding->operands, lane->terms, sizeof lane->terms);
      finding->operand_count = COUNT_OF(lane->terms);
      finding->result = actual;
      finding->exact = (double)lane->exact;
    }
  }
}

// A copy between buffers writes the very bytes that it has just read.
static void on_host_access(const Access *access) {
  const Place *place = &access->place;
  if (!place->bytes || place->space != SPACE_GLOBAL)
    return;
  if (access->is_write) {
    block_overwrite(block_of(&whole, place), (size_t)place->offset, place->size);
    if (access->written == whole.read.bytes)
      copy(&whole, place, &whole.read, 0);
  } else if (check.reads_outputs) {
    judge_outputs(place);
  }
  whole.read = access->is_write ? (Place){0} : *place;
}

void on_access(const Running *running, const Access *access) {
  if (!running) {
    on_host_access(access);
    return;
  }
  Item *item = item_of(running);
  const Place *place = &access->place;
  *(access->is_write ? &item->written : &item->read) = *place;
  Block *block = place->bytes ? block_of(item, place) : NULL;
  if (!block || place->space != SPACE_PRIVATE) {
    Moment moment = moment_of(item, running);
    Finding *stray = block || item->has_strayed ? NULL : check_count(KIND_OUT_OF_BOUNDS, &moment);
    if (stray && stray->count == 1)
      stray->access = *access;
    item->has_strayed |= stray && item != &whole;
    if (!block)
      return;
    // A volatile read is how OpenCL C 1.2 spells an atomic one, as before a compare-and-swap.
    Access shared = *access;
    shared.is_atomic |= step_numbered(moment.step)->is_volatile;
    // The group's own copies are told from those of its first work-item.
    moment.item[2] |= item == &whole ? GROUP_MARK : 0;
    races_note(block, &shared, &moment);
    if (access->is_atomic && !access->is_write) {
      Lane lane = block_load(block, (size_t)place->offset, place->size);
      item_require(item, &(Lane){.undefined = lane.undefined ? moment.step : 0});
    }
  }
  if (access->is_write)
    block_overwrite(block, (size_t)place->offset, place->size);
  if (access->is_write && item == &whole)
    copy(item, place, &item->read, step_running(running)->number);
}

void on_variable(const Running *running, const Place *place, const Place *source,
                 bool has_contents) {
  Item *item = item_of(running);
  if (item == &whole || place->space != SPACE_PRIVATE || !place->bytes)
    return;
  blocks_release(&item->variables, place->buffer);
  if (item->library_depth || (has_contents && !source))
    return;
  block_undefine(block_of(item, place));
  if (source)
    copy(item, place, source, NEVER_WRITTEN);
}

void on_release(size_t global_buffer) {
  blocks_release(&global_blocks, global_buffer);
  whole.read = (Place){0};
}

static void load(Item *item, const Step *step, Actual result) {
  const Place *place = &item->read;
  bool is_known = place->bytes && !step->is_aggregate && place->size >= result.size * step->lanes;
  const Block *block = is_known ? block_of(item, place) : NULL;
  for (size_t i = 0; i < step->lanes; i++) {
    Lane *lane = &item_result(item, step)[i];
    *lane =
        block ? block_load(block, (size_t)place->offset + i * result.size, result.size) : (Lane){0};
    lane->undefined = lane->undefined == NEVER_WRITTEN ? step->number : lane->undefined;
  }
  // Otherwise it would hold whatever the simulator had there, and findings would vary.
  if (!place->bytes)
    memset(result.data, 0, result.size * result.count);
}

static void store(Item *item, const Running *running, const Step *step) {
  const Place *place = &item->written;
  if (!place->bytes)
    return;
  if (strstr(step->operation, "_half"))
    item_check_halves(item, running, step);
  const Step *source = step->operands.items[0].step;
  Block *block = block_of(item, place);
  size_t lanes = source ? source->lanes : 0, size = lanes ? place->size / lanes : 0;
  for (size_t i = 0; i < lanes; i++) {
    const Lane *lane = &item_operand(item, step, 0)[i];
    if (place->space == SPACE_GLOBAL)
      item_require(item, lane);
    block_store(block, (size_t)place->offset + i * size, size, lane);
  }
}

static void require_operands(const Item *item, const Step *step, size_t first) {
  for (size_t index = first; index < step->operands.count; index++) {
    const Step *source = step->operands.items[index].step;
    for (size_t i = 0; source && i < source->lanes; i++)
      item_require(item, &item_operand(item, step, index)[i]);
  }
}

// Each group of the small launch answers as the group of the large one that it stands for.
static void relocate(const Running *running, const Step *step, Actual result) {
  uint64_t d = actual_unsigned(running->operand(running, step->operands.items[0].value), 0);
  if (d >= 3)
    return;
  uint64_t answers[] = {group_id[d], group_id[d] * group_size[d] + running->local[d],
                        check.group_counts[d], check.group_counts[d] * group_size[d]};
  memcpy(result.data, &answers[step->action - ACTION_GROUP_ID], result.size);
}

static void pass_lanes(Item *item, const Step *to, const Step *step, size_t operand) {
  memmove(item_result(item, to), item_operand(item, step, operand), to->lanes * sizeof(Lane));
}

static void leave(Item *item, const Running *running, const Step *step) {
  if (item->calls.count == 0)
    return;
  const Step *call = item->calls.items[--item->calls.count];
  if (!item->library_depth && step->operands.count)
    pass_lanes(item, call, step, 0);
  else if (item->library_depth && --item->library_depth == 0 && call->lanes)
    item_compute(item, running, call, running->operand(running, call->value));
}

static void perform(Item *item, const Running *running, const Step *step, Actual result) {
  switch (step->action) {
  case ACTION_LOAD:
    require_operands(item, step, 0);
    load(item, step, result);
    break;
  case ACTION_STORE:
    require_operands(item, step, 1);
    store(item, running, step);
    break;
  case ACTION_COPY:
    require_operands(item, step, 0);
    copy(item, &item->written, &item->read, step->number);
    break;
  case ACTION_CALL:
    for (size_t i = 0; i < step->parameters.count; i++)
      pass_lanes(item, step->parameters.items[i], step, i);
    break;
  default:
    // Such as a branch, an atomic or a write to an image.
    if (step->lanes == 0 || (item->written.bytes && item->written.space == SPACE_GLOBAL))
      require_operands(item, step, 0);
    if (step->action == ACTION_BRANCH)
      item->branch = step->value;
    item_compute(item, running, step, result);
  }
}

static bool has_time(void) {
  static unsigned countdown;
  if (!check.failure && countdown++ % STEPS_BETWEEN_CLOCKS == 0 &&
      countdown_left(&check.limit) <= 0)
    check.failure = mem_string("timeout");
  return !check.failure;
}

bool on_instruction(const Running *running, Actual result) {
  Item *item = item_of(running);
  const Step *step = step_running(running);
  while (!item->library_depth && item->lanes.count < steps_lanes())
    *LIST_ADD(&item->lanes) = (Lane){0};
  if (step->action >= ACTION_GROUP_ID && check.chosen.count)
    relocate(running, step, result);
  if (step->action == ACTION_RETURN)
    leave(item, running, step);
  else if (!item->library_depth && !step->enters_library)
    perform(item, running, step, result);
  if (step->action == ACTION_CALL || step->enters_library) {
    *LIST_ADD(&item->calls) = step;
    item->library_depth += item->library_depth || step->enters_library;
  }
  item->read.bytes = item->written.bytes = NULL;
  item->has_strayed = false;
  return has_time();
}

// Oclgrind also notices an index past the end of an inner array, an address that is not aligned,
// and a barrier that only some of a group reach. Its other invalid accesses are counted above.
void on_error(const Running *running, const char *message) {
  if (starts_with(message, FATAL_ERROR) || !running->instruction) {
    const char *cause = starts_with(message, FATAL_ERROR) ? strchrnul(message, '\n') : message;
    cause += strspn(cause, "\n\t");
    if (!check.failure)
      check.failure = mem_substring(cause, strcspn(cause, "\n"));
    return;
  }
  Item *item = item_of(running);
  if (item->has_strayed || starts_with(message, "Invalid read of size") ||
      starts_with(message, "Invalid write of size"))
    return;
  bool is_divergence = starts_with(message, "Work-group divergence") ||
                       starts_with(message, "Work-item finished without");
  Moment moment = moment_of(item, running);
  Finding *finding = check_count(is_divergence ? KIND_RACE : KIND_OUT_OF_BOUNDS, &moment);
  if (finding->count == 1)
    finding->message = mem_substring(message, strcspn(message, "\n"));
  item->has_strayed = !is_divergence && item != &whole;
}
