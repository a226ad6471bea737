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

static double number_in(const Operand *operand, Actual value, size_t lane) {
  return operand->is_float ? actual_float(value, lane) : (int32_t)actual_unsigned(value, lane);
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
        numbers[operation.count++] =
            (Number){number_in(&step->operands.items[index], values[index], at),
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

// Whichever operand has the result's bits. Only a condition or a rival that is uninitialised, and
// not the branch that was passed over, makes the result so.
static Lane picked(const Item *item, const Running *running, const Step *step, Actual result,
                   size_t lane) {
  bool is_call = LLVMIsACallInst(step->value), is_select = strcmp(step->operation, "select") == 0;
  size_t condition = !is_select ? SIZE_MAX : is_call ? 2 : 0;
  Lane found = {0};
  uint32_t undefined = 0;
  bool has_found = false;
  for (size_t index = 0; index < step->operands.count; index++) {
    Actual value = actual_operand(running, step, index);
    size_t at = value.count > 1 ? lane : 0;
    const Lane *own = &item_operand(item, step, index)[at];
    if (own->undefined && (index == condition || !is_select))
      undefined = own->undefined;
    if (index != condition && (!has_found || found.undefined) &&
        actual_unsigned(value, at) == actual_unsigned(result, lane)) {
      found = *own;
      has_found = true;
    }
  }
  return undefined ? (Lane){.undefined = undefined} : found;
}

static size_t incoming_index(const Item *item, const Step *step) {
  LLVMBasicBlockRef from = LLVMGetInstructionParent(item->branch);
  unsigned index = 0;
  while (index + 1 < step->operands.count && LLVMGetIncomingBlock(step->value, index) != from)
    index++;
  return index;
}

static size_t vector_index(const Item *item, const Running *running, const Step *step,
                           size_t operand) {
  item_require(item, item_operand(item, step, operand));
  return actual_unsigned(actual_operand(running, step, operand), 0);
}

static Lane lane_of_result(const Item *item, const Running *running, const Step *step,
                           Actual result, size_t lane) {
  switch (step->action) {
  case ACTION_PICK:
    return picked(item, running, step, result, lane);
  case ACTION_PHI:
    return item_operand(item, step, incoming_index(item, step))[lane];
  case ACTION_EXTRACT: {
    size_t index = vector_index(item, running, step, 1);
    return index < lanes_of_operand(step, 0) ? item_operand(item, step, 0)[index] : *constants;
  }
  case ACTION_INSERT:
    return vector_index(item, running, step, 2) == lane ? *item_operand(item, step, 1)
                                                        : item_operand(item, step, 0)[lane];
  case ACTION_SHUFFLE: {
    int index = LLVMGetMaskValue(step->value, (unsigned)lane);
    unsigned count = LLVMGetVectorSize(LLVMTypeOf(step->operands.items[0].value));
    return index < 0 ? *constants
                     : item_operand(item, step, (unsigned)index / count)[(unsigned)index % count];
  }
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
    item_result(item, step)[lane] = lane_of_result(item, running, step, result, lane);
}
