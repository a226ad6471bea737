#include "runtime/launch/sequence.h"

Sequence *sequence_new(Context *context) {
  Sequence *sequence = mem_zeroed(sizeof *sequence);
  sequence->context = context_retain(context);
  return sequence;
}

static void mark_changed(Sequence *sequence) {
  const Lane *lane = &sequence->context->lanes[0];
  if (sequence->graph)
    queue_retire(lane->queue, lane->runtime->release_graph, sequence->graph, 0);
  sequence->graph = NULL;
  sequence->has_run = false;
}

static void free_step(Step *step) {
  for (size_t i = 0; i < step->call.argument_count; i++)
    argument_release(&step->call.arguments[i]);
  call_free(&step->call);
  kernel_release(step->call.kernel);
  buffer_release(step->to);
  buffer_release(step->from);
}

void sequence_free(Sequence *sequence) {
  mark_changed(sequence);
  for (size_t i = 0; i < sequence->steps.count; i++)
    free_step(&sequence->steps.items[i]);
  free(sequence->steps.items);
  context_release(sequence->context);
  free(sequence);
}

static bool check_owner(const Sequence *sequence, const Context *owner, const char *what,
                        Error *error) {
  return owner == sequence->context ||
         FAIL(error, ERROR_USAGE, "the %s belongs to another context", what);
}

static bool add_step(Sequence *sequence, const Step *step) {
  mark_changed(sequence);
  *LIST_ADD(&sequence->steps) = *step;
  return true;
}

bool sequence_add_launch(Sequence *sequence, const Call *call, Error *error) {
  if (!check_owner(sequence, call->kernel->context, "kernel", error))
    return false;
  Step step = {.kind = STEP_LAUNCH};
  call_init(&step.call, call->kernel);
  step.call.fields = call->fields;
  step.call.argument_count = call->argument_count;
  memcpy(step.call.arguments, call->arguments, call_capacity(call) * sizeof *call->arguments);
  if (!call_bind_ahead(&step.call, error)) {
    call_free(&step.call);
    return false;
  }
  kernel_retain(call->kernel);
  for (size_t i = 0; i < call->argument_count; i++)
    argument_retain(&call->arguments[i]);
  return add_step(sequence, &step);
}

bool sequence_add_copy(Sequence *sequence, Buffer *to, Buffer *from, Error *error) {
  return check_owner(sequence, to->context, "buffer", error) &&
         buffer_check_copy(to, from, error) &&
         add_step(sequence,
                  &(Step){.kind = STEP_COPY, .to = buffer_retain(to), .from = buffer_retain(from)});
}

bool sequence_add_fill(Sequence *sequence, Buffer *to, Element bits, Error *error) {
  return check_owner(sequence, to->context, "buffer", error) &&
         add_step(sequence, &(Step){.kind = STEP_FILL, .to = buffer_retain(to), .bits = bits});
}

bool sequence_set_argument(Sequence *sequence, Step *step, size_t position,
                           const Argument *argument, Error *error) {
  Argument *slot = &step->call.arguments[position];
  if (argument_equal(slot, argument))
    return true;
  Argument old = *slot;
  *slot = *argument;
  if (!call_bind_ahead(&step->call, error)) {
    *slot = old;
    call_bind(&step->call, error); // It passed before.
    return false;
  }
  mark_changed(sequence);
  argument_retain(slot);
  argument_release(&old);
  return true;
}

void sequence_set_fill(Sequence *sequence, Step *step, Element bits) {
  if (step->bits != bits)
    mark_changed(sequence);
  step->bits = bits;
}

static bool run_step(Step *step, DeviceTimer **timer, Error *error) {
  return step->kind == STEP_LAUNCH ? call_run(&step->call, timer, error)
         : step->kind == STEP_COPY ? buffer_copy(step->to, step->from, timer, error)
                                   : buffer_fill(step->to, step->bits, timer, error);
}

static bool run_steps(Sequence *sequence, Error *error) {
  for (size_t i = 0; i < sequence->steps.count; i++)
    if (!run_step(&sequence->steps.items[i], NULL, error))
      return false;
  return true;
}

static bool record_graph(Sequence *sequence, const Lane *lane, Error *error) {
  if (!lane->runtime->begin_graph(lane->queue->handle, error))
    return false;
  bool recorded = run_steps(sequence, error);
  Error later = {0};
  sequence->graph = lane->runtime->end_graph(lane->queue->handle, recorded ? error : &later);
  error_free(&later);
  if (!recorded)
    mark_changed(sequence);
  return sequence->graph != NULL;
}

// Recording costs more than running, so steps that change before every run are never recorded.
// Neither are those of several devices, whose buffers may have to move between two steps.
bool sequence_run(Sequence *sequence, Error *error) {
  const Lane *lane = &sequence->context->lanes[0];
  if (sequence->variables_shared != sequence->context->variables_shared)
    mark_changed(sequence);
  sequence->variables_shared = sequence->context->variables_shared;
  if (sequence->has_run && sequence->steps.count > 0 && sequence->context->lane_count == 1 &&
      lane->runtime->begin_graph)
    return (sequence->graph || record_graph(sequence, lane, error)) &&
           queue_make_room(lane->queue, error) &&
           lane->runtime->replay_graph(lane->queue->handle, sequence->graph, error);
  sequence->has_run = run_steps(sequence, error);
  return sequence->has_run;
}

bool sequence_run_timed(Sequence *sequence, Error *error) {
  size_t count = sequence->steps.count;
  Step *steps = sequence->steps.items;
  Event **events = mem_zeroed(count * sizeof(Event *));
  bool ok = true;
  for (size_t i = 0; i < count; i++) {
    DeviceTimer *timer = NULL;
    ok = ok && run_step(&steps[i], &timer, error);
    size_t lane = steps[i].to ? buffer_lane(steps[i].to) : steps[i].call.kernel->build->lane;
    events[i] = event_new(sequence->context, lane, timer);
  }
  for (size_t i = 0; i < count; i++) {
    // A step with nothing to do starts where the one before it ended.
    events[i]->start = i ? steps[i - 1].start + steps[i - 1].seconds : 0;
    ok = ok && event_wait(events[i], error);
    steps[i].start = events[i]->start;
    steps[i].seconds = events[i]->seconds;
    event_free(events[i]);
  }
  free((void *)events);
  return ok;
}
