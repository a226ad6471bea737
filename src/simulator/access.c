#include "simulator/access.h"

#include "base/text.h"
#include "simulator/check.h"
#include "simulator/races.h"

#include <llvm-c/Core.h>
#include <string.h>

#define FATAL_ERROR "OCLGRIND FATAL ERROR"

void access_copy(Item *item, const Place *to, const Place *from, uint32_t reader) {
  if (!to->bytes || !from->bytes || to->size != from->size)
    return;
  launch_block(item, to); // Making it may move the other.
  const Block *source = launch_block(item, from);
  block_copy(launch_block(item, to), (size_t)to->offset, source, (size_t)from->offset, to->size,
             reader);
  // A struct's padding is never written, so only a copy of nothing at all is sure to be a fault.
  bool is_empty = to->space == SPACE_GLOBAL && source->undefined;
  for (size_t i = 0; is_empty && i < from->size; i++)
    is_empty = source->undefined[(size_t)from->offset + i];
  if (is_empty)
    item_require(item, &(Lane){.undefined = reader});
}

static void judge_outputs(const Place *place) {
  const Block *block = launch_block(&launch_whole, place);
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
    block_overwrite(launch_block(&launch_whole, place), (size_t)place->offset, place->size);
    if (access->written == launch_whole.read.bytes)
      access_copy(&launch_whole, place, &launch_whole.read, 0);
  } else if (check.reads_outputs) {
    judge_outputs(place);
  }
  launch_whole.read = access->is_write ? (Place){0} : *place;
}

// Oclgrind keeps constant memory among the global buffers.
static bool loads_constant(const Running *running) {
  LLVMValueRef load = LLVMIsALoadInst(running->instruction);
  return load && LLVMGetPointerAddressSpace(LLVMTypeOf(LLVMGetOperand(load, 0))) == SPACE_CONSTANT;
}

void on_access(const Running *running, const Access *access) {
  if (!running) {
    on_host_access(access);
    return;
  }
  Item *item = launch_item(running);
  const Place *place = &access->place;
  *(access->is_write ? &item->written : &item->read) = *place;
  Block *block = place->bytes ? launch_block(item, place) : NULL;
  if (!block || place->space != SPACE_PRIVATE) {
    Moment moment = launch_moment(item, running);
    Finding *stray = block || item->has_strayed ? NULL : check_count(KIND_OUT_OF_BOUNDS, &moment);
    if (stray && stray->count == 1) {
      stray->access = *access;
      stray->access.place.space = loads_constant(running) ? SPACE_CONSTANT : place->space;
    }
    item->has_strayed |= stray && item != &launch_whole;
    if (!block)
      return;
    // A volatile read is how OpenCL C 1.2 spells an atomic one, as before a compare-and-swap.
    Access shared = *access;
    shared.is_atomic |= step_numbered(moment.step)->is_volatile;
    // The group's own copies are told from those of its first work-item.
    moment.item[2] |= item == &launch_whole ? GROUP_MARK : 0;
    races_note(block, &shared, &moment);
    if (access->is_atomic && !access->is_write) {
      Lane lane = block_load(block, (size_t)place->offset, place->size);
      item_require(item, &(Lane){.undefined = lane.undefined ? moment.step : 0});
    }
  }
  if (access->is_write)
    block_overwrite(block, (size_t)place->offset, place->size);
  if (access->is_write && item == &launch_whole)
    access_copy(item, place, &item->read, step_running(running)->number);
}

void on_variable(const Running *running, const Place *place, const Place *source,
                 bool has_contents) {
  Item *item = launch_item(running);
  if (item == &launch_whole || place->space != SPACE_PRIVATE || !place->bytes)
    return;
  blocks_release(&item->variables, place->buffer);
  if (item->library_depth || (has_contents && !source))
    return;
  block_undefine(launch_block(item, place));
  if (source)
    access_copy(item, place, source, NEVER_WRITTEN);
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
  Item *item = launch_item(running);
  if (item->has_strayed || starts_with(message, "Invalid read of size") ||
      starts_with(message, "Invalid write of size"))
    return;
  bool is_divergence = starts_with(message, "Work-group divergence") ||
                       starts_with(message, "Work-item finished without");
  Moment moment = launch_moment(item, running);
  Finding *finding = check_count(is_divergence ? KIND_RACE : KIND_OUT_OF_BOUNDS, &moment);
  if (finding->count == 1)
    finding->message = mem_substring(message, strcspn(message, "\n"));
  item->has_strayed = !is_divergence && item != &launch_whole;
}
