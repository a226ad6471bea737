#include "intercept/opencl/capture/capturing.h"

#include <pthread.h>

typedef struct {
  cl_event marker, launch;
  size_t references; // The application's own.
} StandIn;

static LIST(StandIn) stand_ins;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void stand_ins_add(cl_event marker, cl_event launch) {
  pthread_mutex_lock(&lock);
  *LIST_ADD(&stand_ins) = (StandIn){marker, launch, 1};
  pthread_mutex_unlock(&lock);
}

// Changes the count of a stand-in, and gives it as it then is. Any other event stands for itself.
static StandIn find(cl_event event, int change) {
  StandIn found = {event, event, 1};
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < stand_ins.count; i++) {
    StandIn *entry = &stand_ins.items[i];
    if (entry->marker != event)
      continue;
    entry->references += (size_t)change;
    found = *entry;
    if (found.references == 0)
      *entry = stand_ins.items[--stand_ins.count];
    break;
  }
  pthread_mutex_unlock(&lock);
  return found;
}

static cl_int retain_event(cl_event event) {
  find(event, 1);
  return uncaptured.clRetainEvent(event);
}

static cl_int release_event(cl_event event) {
  StandIn found = find(event, -1);
  if (found.references == 0)
    uncaptured.clReleaseEvent(found.launch);
  return uncaptured.clReleaseEvent(event);
}

static cl_int event_info(cl_event event, cl_event_info name, size_t size, void *value,
                         size_t *needed) {
  return uncaptured.clGetEventInfo(name == CL_EVENT_COMMAND_TYPE ? find(event, 0).launch : event,
                                   name, size, value, needed);
}

static cl_int profiling_info(cl_event event, cl_profiling_info name, size_t size, void *value,
                             size_t *needed) {
  return uncaptured.clGetEventProfilingInfo(find(event, 0).launch, name, size, value, needed);
}

void stand_ins_install(cl_icd_dispatch *table) {
  table->clRetainEvent = retain_event;
  table->clReleaseEvent = release_event;
  table->clGetEventInfo = event_info;
  table->clGetEventProfilingInfo = profiling_info;
}
