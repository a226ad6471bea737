// Follows a work-item from one instruction to the next.
#include "simulator/access.h"
#include "simulator/check.h"

#include <string.h>

#define STEPS_BETWEEN_CLOCKS 4096

static void load(Item *item, const Step *step, Actual result) {
  const Place *place = &item->read;
  bool is_known = place->bytes && !step->is_aggregate && place->size >= result.size * step->lanes;
  const Block *block = is_known ? launch_block(item, place) : NULL;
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
  Block *block = launch_block(item, place);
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
static void relocate(const Item *item, const Running *running, const Step *step, Actual result) {
  uint64_t sizes[3], answer = 0;
  for (size_t d = 0; d < 3; d++)
    sizes[d] = check.group_counts[d] * launch_group_size[d];
  if (step->action == ACTION_LINEAR_ID) {
    uint32_t id[3];
    for (size_t d = 0; d < 3; d++)
      id[d] = item->id[d] - (uint32_t)launch_offset[d];
    answer = id[0] + sizes[0] * (id[1] + sizes[1] * id[2]);
  } else {
    uint64_t d = actual_unsigned(running->operand(running, step->operands.items[0].value), 0);
    if (d >= 3)
      return;
    uint64_t answers[] = {launch_group_id[d],
                          launch_offset[d] + launch_group_id[d] * launch_group_size[d] +
                              running->local[d],
                          check.group_counts[d], sizes[d]};
    answer = answers[step->action - ACTION_GROUP_ID];
  }
  memcpy(result.data, &answer, result.size);
}

// Without a sampler, nothing says what lies outside an image. Oclgrind goes on into the next row.
static void check_pixel(Item *item, const Running *running, const Step *step) {
  Actual at = running->operand(running, step->operands.items[1].value);
  size_t size[2];
  running->image_size(running->operand(running, step->operands.items[0].value), size);
  int32_t x = (int32_t)actual_unsigned(at, 0), y = (int32_t)actual_unsigned(at, 1);
  if (item->has_strayed || ((size_t)x < size[0] && (size_t)y < size[1]))
    return;
  Moment moment = item_moment(item, step);
  Finding *finding = check_count(KIND_OUT_OF_BOUNDS, &moment);
  if (finding->count == 1)
    finding->message =
        mem_format("the pixel (%d, %d) is outside an image of %zu by %zu", x, y, size[0], size[1]);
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
    access_copy(item, &item->written, &item->read, step->number);
    break;
  case ACTION_CALL:
    for (size_t i = 0; i < step->parameters.count; i++)
      pass_lanes(item, step->parameters.items[i], step, i);
    break;
  default:
    if (step->names_pixel)
      check_pixel(item, running, step);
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
  Item *item = launch_item(running);
  const Step *step = step_running(running);
  while (!item->library_depth && item->lanes.count < steps_lanes())
    *LIST_ADD(&item->lanes) = (Lane){0};
  if (step->action >= ACTION_GROUP_ID && check.chosen.count)
    relocate(item, running, step, result);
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
