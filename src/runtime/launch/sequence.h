// Checked launches, copies and fills that run in order, again and again. It retains what they use.
#pragma once

#include "runtime/launch/event.h"
#include "runtime/launch/kernel.h"

typedef enum {
  STEP_LAUNCH,
  STEP_COPY,
  STEP_FILL,
} StepKind;

typedef struct {
  StepKind kind;
  Call call;
  Buffer *to, *from;
  Element bits;
  double start, seconds; // Of the latest timed run.
} Step;

typedef struct {
  Context *context;
  LIST(Step) steps;
  bool has_run;            // Since the last change.
  DeviceGraph *graph;      // Of the steps as they are.
  size_t variables_shared; // The context's count, at the last run.
} Sequence;

Sequence *sequence_new(Context *context);
void sequence_free(Sequence *sequence);

// Copies the range and arguments of `call`.
bool sequence_add_launch(Sequence *sequence, const Call *call, Error *error);
bool sequence_add_copy(Sequence *sequence, Buffer *to, Buffer *from, Error *error);
bool sequence_add_fill(Sequence *sequence, Buffer *to, Element bits, Error *error);

// `step` is a launch that has an argument at `position`. A failure changes nothing.
bool sequence_set_argument(Sequence *sequence, Step *step, size_t position,
                           const Argument *argument, Error *error);
void sequence_set_fill(Sequence *sequence, Step *step, Element bits);

// Queues the steps. They were replayed if `graph` is set afterwards.
bool sequence_run(Sequence *sequence, Error *error);
// Runs them one by one, waits, and sets their times.
bool sequence_run_timed(Sequence *sequence, Error *error);
