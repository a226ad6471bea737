#include "backends/stream/queue.h"

#define MOST_SPARE_EVENTS 1024
// Drivers give intervals as floats, which lose a microsecond every ten seconds. So a timer that
// starts this long after the queue's reference becomes the next one.
#define REFERENCE_SPAN_SECONDS 0.25

static int record(StreamQueue *queue, Mark *mark) {
  int status = STREAM_OK;
  if (queue->spare_events.count)
    mark->event = queue->spare_events.items[--queue->spare_events.count];
  else
    status = queue->api->event_create(&mark->event, STREAM_EVENT_TIMED);
  mark->order = queue->marks++;
  return status == STREAM_OK ? queue->api->event_record(mark->event, queue->stream) : status;
}

// An event that is still pending may be recorded again, or destroyed.
static void give_back(StreamQueue *queue, Mark *mark) {
  if (mark->event && queue->spare_events.count < MOST_SPARE_EVENTS)
    *LIST_ADD(&queue->spare_events) = mark->event;
  else if (mark->event)
    queue->api->event_destroy(mark->event);
  mark->event = NULL;
}

bool timers_open(StreamQueue *queue, Error *error) {
  return stream_check(queue, record(queue, &queue->reference), "record an event", error);
}

void timers_close(StreamQueue *queue) {
  give_back(queue, &queue->reference);
  while (queue->spare_events.count)
    queue->api->event_destroy(queue->spare_events.items[--queue->spare_events.count]);
}

void stream_release_timer(DeviceQueue *queue, DeviceTimer *handle) {
  Timer *timer = (Timer *)handle;
  give_back((StreamQueue *)queue, &timer->begin);
  give_back((StreamQueue *)queue, &timer->end);
  free(timer);
}

static bool keep_timer(StreamQueue *queue, DeviceTimer **timer, int status, const char *action,
                       Error *error) {
  if (status != STREAM_OK && timer) {
    stream_release_timer((DeviceQueue *)queue, *timer);
    *timer = NULL;
  }
  return stream_check(queue, status, action, error);
}

bool timer_begin(StreamQueue *queue, DeviceTimer **timer, Error *error) {
  if (!timer)
    return true;
  Timer *made = mem_zeroed(sizeof *made);
  *timer = (DeviceTimer *)made;
  return keep_timer(queue, timer, record(queue, &made->begin), "record an event", error);
}

bool timer_end(StreamQueue *queue, DeviceTimer **timer, int status, const char *action,
               Error *error) {
  if (timer && status == STREAM_OK)
    status = record(queue, &((Timer *)*timer)->end);
  return keep_timer(queue, timer, status, action, error);
}

// Neither vendor documents the interval to an earlier event, so it is always measured forwards.
static bool seconds_between(const StreamQueue *queue, const Mark *from, const Mark *to,
                            double *seconds, Error *error) {
  bool forwards = from->order < to->order;
  float milliseconds = 0;
  int status = queue->api->event_milliseconds(&milliseconds, (forwards ? from : to)->event,
                                              (forwards ? to : from)->event);
  *seconds = (forwards ? milliseconds : -milliseconds) * 1e-3;
  return stream_check(queue, status, "read an event's time", error);
}

bool stream_read_timer(DeviceQueue *handle, DeviceTimer *ended, double *start, double *seconds,
                       Error *error) {
  StreamQueue *queue = (StreamQueue *)handle;
  Timer *timer = (Timer *)ended;
  double offset;
  if (!seconds_between(queue, &timer->begin, &timer->end, seconds, error) ||
      !seconds_between(queue, &queue->reference, &timer->begin, &offset, error))
    return false;
  *start = queue->reference_seconds + offset;
  if (offset > REFERENCE_SPAN_SECONDS || offset < -REFERENCE_SPAN_SECONDS) {
    Mark old = queue->reference;
    queue->reference = timer->begin;
    queue->reference_seconds = *start;
    timer->begin = old;
  }
  return true;
}
