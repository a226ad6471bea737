// The program's instructions and parameters, each decoded once.
#pragma once

#include "base/memory.h"
#include "simulator/events.h"
#include "simulator/shadow.h"

typedef enum {
  ACTION_UNREAD,
  ACTION_OTHER, // Its result has no shadow.
  ACTION_ARITHMETIC,
  ACTION_MOVE,
  ACTION_PICK, // A condition chooses each lane of its result.
  ACTION_PHI,
  ACTION_EXTRACT,
  ACTION_INSERT,
  ACTION_SHUFFLE,
  ACTION_LOAD,
  ACTION_STORE,
  ACTION_COPY,
  ACTION_BRANCH,
  ACTION_CALL,
  ACTION_RETURN,
  ACTION_GROUP_ID, // This and the rest say where the work-item is.
  ACTION_GLOBAL_ID,
  ACTION_GROUP_COUNT,
  ACTION_GLOBAL_SIZE,
  ACTION_LINEAR_ID,
} Action;

typedef struct Step Step;

typedef struct {
  LLVMValueRef value;
  const Step *step; // NULL for a constant.
  bool is_float, is_pointer;
} Operand;

struct Step {
  LLVMValueRef value;
  Step *next;           // The one that last came after it.
  uint32_t number;      // From 1.
  uint32_t slot, lanes; // Its place among a work-item's lanes. It has none if it is void.
  Action action;
  const Formula *formula;
  LIST(Operand) operands;
  LIST(const Step *) parameters; // Of the function that it calls.
  bool enters_library; // It calls gpulua's math library, and `action` is due when that returns.
  bool is_aggregate, is_volatile, is_unsigned;
  bool names_pixel; // Of a 2-D image, with no sampler.
  bool is_support;  // It is in a function that gpulua has for a type, whose caller is blamed.
  char *operation, *variable; // The name of what it reads or writes may be NULL.
  char *file, *kernel;        // As the compiler knows them.
  unsigned line;
};

// The step of the running instruction. Steps last until steps_reset.
Step *step_running(const Running *running);
const Step *step_numbered(uint32_t number);
// Those that are decoded from now on belong to the program of this instruction's function.
void steps_note_kernel(LLVMValueRef instruction);
// The lanes that a work-item needs for all the steps so far.
size_t steps_lanes(void);
void steps_reset(void);
