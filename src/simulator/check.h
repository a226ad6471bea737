// The check that is under way: what Lua has asked for, and what has been found.
#pragma once

#include "base/clock.h"
#include "simulator/step.h"

typedef enum {
  KIND_NAN,
  KIND_INFINITY,
  KIND_CANCELLATION,
  KIND_OUT_OF_BOUNDS,
  KIND_RACE,
  KIND_UNINITIALIZED,
} Kind;

// All that one step has done of one kind, in one stage. All but `count` and `error` describe the
// first time.
typedef struct {
  Kind kind;
  Moment moment;
  uint64_t count;
  double operands[MOST_OPERANDS * MOST_LANES], result, exact;
  size_t operand_count;
  int lane;          // Of a vector, from 1; otherwise 0.
  bool is_aftermath; // A cancellation made this NaN or infinity, where `exact` was due.
  double error;      // The largest relative error in an output.
  Access access;     // Without its bytes.
  Moment other;      // The second party to a race.
  char *message;     // Oclgrind's words, if the finding is its own.
} Finding;

typedef struct {
  Countdown limit;
  double threshold_ulps;
  // If any are chosen, the launch has just that many groups in a row, and each stands for one.
  LIST(size_t) chosen; // Three coordinates for each.
  size_t group_counts[3];
  uint32_t stage;
  bool reads_outputs; // What the host reads now is a result.

  bool has_launched;
  size_t groups_begun;
  char *failure; // Why a launch was abandoned, or NULL.
  LIST(Finding) findings;
} Check;

extern Check check;
// Whether Oclgrind sends its events here.
extern bool check_is_attached;

// Counts one more. The address holds until the next call. If `count` is 1, the caller describes it.
Finding *check_count(Kind kind, const Moment *moment);
void check_reset(void);
