#include "simulator/item.h"

#include "simulator/check.h"

#include <llvm-c/Core.h>
#include <string.h>

#define HALF_MAGNITUDE 0x7fff
#define HALF_INFINITY 0x7c00

static const Lane constants[MOST_LANES];

const Lane *item_operand(const Item *item, const Step *step, size_t index) {
  const Step *source = step->operands.items[index].step;
  return source ? &item->lanes.items[source->slot] : constants;
}

Lane *item_result(Item *item, const Step *step) {
  return &item->lanes.items[step->slot];
}

Moment item_moment(const Item *item, const Step *step) {
  for (size_t depth = item->calls.count; step->is_support && depth > 0; depth--)
    step = item->calls.items[depth - 1];
  return (Moment){step->number, check.stage, {item->id[0], item->id[1], item->id[2]}};
}

void item_require(const Item *item, const Lane *lane) {
  if (lane->undefined) {
    Moment moment = item_moment(item, step_numbered(lane->undefined));
    check_count(KIND_UNINITIALIZED, &moment);
  }
}

double actual_float(Actual value, size_t lane) {
  float narrow = 0;
  double wide = 0;
  memcpy(value.size == sizeof narrow ? (void *)&narrow : (void *)&wide,
         value.data + lane * value.size, value.size);
  return value.size == sizeof narrow ? narrow : wide;
}

uint64_t actual_unsigned(Actual value, size_t lane) {
  uint64_t number = 0;
  memcpy(&number, value.data + lane * value.size, value.size);
  return number;
}

static Actual actual_operand(const Running *running, const Step *step, size_t index) {
  return running->operand(running, step->operands.items[index].value);
}

static size_t lanes_of_operand(const Step *step, size_t index) {
  const Step *source = step->operands.items[index].step;
  return source ? source->lanes : 1;
}

// The origin of whatever uninitialised value has gone into a lane of the result.
static uint32_t undefined_input(const Item *item, const Step *step, size_t lane, bool mixes_lanes) {
  for (size_t index = 0; index < step->operands.count; index++) {
    const Lane *lanes = item_operand(item, step, index);
    size_t count = lanes_of_operand(step, index);
    bool is_parallel = count == step->lanes && !mixes_lanes;
    for (size_t i = is_parallel ? lane : 0; i < (is_parallel ? lane + 1 : count); i++)
      if (lanes[i].undefined)
        return lanes[i].undefined;
  }
  return 0;
}

// A NaN is new unless an operand was one, and an infinity unless an operand was not finite.
static void check_class(const Operation *operation, const Lane *lane, int vector_lane) {
  Kind kind = isnan(operation->result) ? KIND_NAN : KIND_INFINITY;
  for (size_t i = 0; i < operation->count; i++) {
    double operand = operation->numbers[i].actual;
    if (kind == KIND_NAN ? isnan(operand) : !isfinite(operand))
      return;
  }
  Finding *finding = check_count(kind, &operation->moment);
  if (finding->count > 1)
    return;
  for (size_t i = 0; i < operation->count; i++)
    finding->operands[finding->operand_count++] = operation->numbers[i].actual;
  finding->result = operation->result;
  finding->lane = vector_lane;
  finding->is_aftermath = shadow_has_culprit(lane, operation->result);
  finding->exact = (double)lane->exact;
}

// The shadow of an integer of more than 53 bits starts from the nearest double.
static double number_in(const Step *step, size_t index, Actual value, size_t lane) {
  if (step->operands.items[index].is_float)
    return actual_float(value, lane);
  uint64_t bits = actual_unsigned(value, lane), sign = UINT64_C(1) << (8 * value.size - 1);
  return step->is_unsigned ? (double)bits : (double)(int64_t)((bits ^ sign) - sign);
}

static void calculate(Item *item, const Running *running, const Step *step, Actual result) {
  Actual values[MOST_OPERANDS] = {0};
  size_t count = 0;
  for (; count < step->operands.count && count < MOST_OPERANDS &&
         !step->operands.items[count].is_pointer;
       count++)
    values[count] = actual_operand(running, step, count);
  bool mixes = formula_mixes_lanes(step->formula);
  for (size_t lane = 0; lane < step->lanes; lane++) {
    Number numbers[MOST_OPERANDS * MOST_LANES];
    Operation operation = {step->formula,
                           numbers,
                           .lanes = mixes ? values[0].count : 1,
                           .lane = mixes ? lane : 0,
                           .result = actual_float(result, lane),
                           .size = (uint8_t)result.size,
                           .moment = item_moment(item, step)};
    for (size_t index = 0; index < count; index++)
      for (size_t i = 0; i < operation.lanes; i++) {
        size_t at = mixes ? i : values[index].count > 1 ? lane : 0;
        numbers[operation.count++] = (Number){number_in(step, index, values[index], at),
                                              &item_operand(item, step, index)[at]};
      }
    uint32_t undefined = undefined_input(item, step, lane, mixes);
    Lane *own = &item_result(item, step)[lane];
    *own = undefined ? (Lane){.undefined = undefined} : shadow_of(&operation);
    if (!undefined && !isfinite(operation.result))
      check_class(&operation, own, step->lanes > 1 ? (int)lane + 1 : 0);
  }
}

void item_check_halves(const Item *item, const Running *running, const Step *step) {
  Actual floats = actual_operand(running, step, 0);
  Actual halves = {sizeof(uint16_t), floats.count, (unsigned char *)item->written.bytes};
  for (size_t lane = 0; lane < item->written.size / halves.size && lane < floats.count; lane++) {
    Number number = {actual_float(floats, lane), constants};
    Operation operation = {.numbers = &number,
                           .count = 1,
                           .result = copysign(INFINITY, number.actual),
                           .moment = item_moment(item, step)};
    if ((actual_unsigned(halves, lane) & HALF_MAGNITUDE) == HALF_INFINITY)
      check_class(&operation, constants, floats.count > 1 ? (int)lane + 1 : 0);
  }
}

// The instruction has its condition first, and the function last, after the operand for false. For
// a vector, the function looks only at the top bit.
static Lane picked(const Item *item, const Running *running, const Step *step, size_t lane) {
  bool is_call = LLVMIsACallInst(step->value);
  size_t index = is_call ? 2 : 0;
  Actual conditions = actual_operand(running, step, index);
  size_t at = conditions.count > 1 ? lane : 0;
  const Lane *condition = &item_operand(item, step, index)[at];
  uint64_t bits = actual_unsigned(conditions, at);
  bool holds = is_call && conditions.count > 1 ? bits >> (8 * conditions.size - 1) : bits != 0;
  return condition->undefined ? *condition
                              : item_operand(item, step,
                                             holds     ? 1
                                             : is_call ? 0
                                                       : 2)[lane];
}

static Lane shuffled(const Item *item, const Running *running, const Step *step, size_t lane) {
  size_t count = LLVMGetVectorSize(LLVMTypeOf(step->operands.items[0].value)), index = 0;
  size_t mask = step->operands.count - 1;
  if (LLVMIsACallInst(step->value))
    index = actual_unsigned(actual_operand(running, step, mask), lane) % (count * mask);
  else
    index = (size_t)LLVMGetMaskValue(step->value, (unsigned)lane);
  return index < 2 * count ? item_operand(item, step, index / count)[index % count] : *constants;
}

static size_t incoming_index(const Item *item, const Step *step) {
  LLVMBasicBlockRef from = LLVMGetInstructionParent(item->branch);
  unsigned index = 0;
  while (index + 1 < step->operands.count && LLVMGetIncomingBlock(step->value, index) != from)
    index++;
  return index;
}

// Reports an index that is uninitialised or past the last lane.
static size_t vector_index(const Item *item, const Running *running, const Step *step,
                           size_t lane) {
  size_t last = step->operands.count - 1;
  size_t index = actual_unsigned(actual_operand(running, step, last), 0);
  size_t count = LLVMGetVectorSize(LLVMTypeOf(step->operands.items[0].value));
  Moment moment = item_moment(item, step);
  Finding *finding = lane == 0 && index >= count ? check_count(KIND_OUT_OF_BOUNDS, &moment) : NULL;
  if (finding && finding->count == 1)
    finding->message = mem_format("a vector of %zu has no lane %zu", count, index);
  if (lane == 0)
    item_require(item, item_operand(item, step, last));
  return index;
}

static Lane lane_of_result(const Item *item, const Running *running, const Step *step,
                           size_t lane) {
  switch (step->action) {
  case ACTION_PICK:
    return picked(item, running, step, lane);
  case ACTION_PHI:
    return item_operand(item, step, incoming_index(item, step))[lane];
  case ACTION_EXTRACT: {
    size_t index = vector_index(item, running, step, lane);
    return index < lanes_of_operand(step, 0) ? item_operand(item, step, 0)[index] : *constants;
  }
  case ACTION_INSERT:
    return vector_index(item, running, step, lane) == lane ? *item_operand(item, step, 1)
                                                           : item_operand(item, step, 0)[lane];
  case ACTION_SHUFFLE:
    return shuffled(item, running, step, lane);
  default:
    if (step->action == ACTION_MOVE && lanes_of_operand(step, 0) == step->lanes)
      return item_operand(item, step, 0)[lane];
    return (Lane){.undefined = undefined_input(item, step, lane, false)};
  }
}

void item_compute(Item *item, const Running *running, const Step *step, Actual result) {
  if (step->action == ACTION_ARITHMETIC) {
    calculate(item, running, step, result);
    return;
  }
  for (size_t lane = 0; lane < step->lanes; lane++)
    item_result(item, step)[lane] = lane_of_result(item, running, step, lane);
}
