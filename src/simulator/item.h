// A work-item's state in the check, and what each instruction does to it.
#pragma once

#include "simulator/block.h"

typedef struct {
  uint32_t id[3];
  LIST(Lane) lanes;         // By the steps' slots.
  LIST(const Step *) calls; // Those that have not returned.
  size_t library_depth;     // How many of them are within gpulua's math library, or lead there.
  LLVMValueRef branch;      // The last one that it took.
  Blocks variables;
  // What the running instruction has accessed. `bytes` is NULL if nothing, or nothing valid.
  Place read, written;
  bool has_strayed; // It has accessed memory out of bounds.
} Item;

// The lanes of an operand, of which a constant has as many as are needed.
const Lane *item_operand(const Item *item, const Step *step, size_t index);
Lane *item_result(Item *item, const Step *step);
Moment item_moment(const Item *item, const Step *step);

// Reports a lane that comes from uninitialised memory, since it is about to matter.
void item_require(const Item *item, const Lane *lane);
// Gives the result its lanes, for any action but a load, store, copy, call or return.
void item_compute(Item *item, const Running *running, const Step *step, Actual result);
// Reports a float that has been stored as an infinite half.
void item_check_halves(const Item *item, const Running *running, const Step *step);

double actual_float(Actual value, size_t lane);
uint64_t actual_unsigned(Actual value, size_t lane);
