// OpenCL's queues, and waiting for them. OpenCL's own waits cannot be interrupted, so these watch
// an event instead.
#include "backends/opencl/queue.h"

#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A GPU's driver may call back milliseconds late, so its events are polled: without pause at first,
// then with naps that are a small share of the time waited so far.
#define SPIN_SECONDS 0.01
#define NAP_SHARE 0.01
#define LONGEST_NAP 0.02
// How long closing waits for work whose results nobody can read any more.
#define CLOSE_SECONDS 3.0
// How long the other exit handlers then have.
#define EXIT_SECONDS 1.0
#define MOST_RETIRED 1024
#define MOST_RETIRED_BYTES ((size_t)64 << 20)

typedef struct {
  const Device *device;
  cl_context context;
} SharedContext;

// A context costs a GPU hundreds of megabytes, so each device has one, for the life of the process.
static LIST(SharedContext) contexts;
static LIST(DeviceQueue *) queues;
static pid_t owner;
static sem_t completions;

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  sem_post(&completions);
}

// Ends early at a completion or a signal.
static void nap(double seconds) {
  double until = clock_seconds() + seconds;
  struct timespec deadline = {.tv_sec = (time_t)until, .tv_nsec = (long)(fmod(until, 1) * 1e9)};
  sem_clockwait(&completions, CLOCK_MONOTONIC, &deadline);
}

// Positive while the command is pending, and negative if it failed.
static cl_int status_of(cl_event event) {
  cl_int status = CL_COMPLETE;
  cl_int asked =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
  return asked == CL_SUCCESS ? status : asked;
}

static bool wait_for(DeviceQueue *queue, cl_event event, double limit, Error *error) {
  cl_int status = status_of(event);
  if (status > CL_COMPLETE && !opencl_check(clFlush(queue->commands), "start queued work", error))
    return false;
  // Spinning would take a core from a CPU device.
  bool calls_back = status > CL_COMPLETE && strcmp(queue->device->type, "cpu") == 0 &&
                    clSetEventCallback(event, CL_COMPLETE, on_complete, NULL) == CL_SUCCESS;
  for (double begun = clock_seconds(); status > CL_COMPLETE; status = status_of(event)) {
    queue->was_abandoned = !interrupt_check(error);
    if (queue->was_abandoned)
      return false;
    double waited = clock_seconds() - begun;
    if (waited > limit)
      return FAIL(error, ERROR_TIMEOUT, "%s is still busy", queue->device->id);
    if (calls_back || waited > SPIN_SECONDS)
      nap(fmin(fmax(waited, calls_back ? 0.1 : 0) * NAP_SHARE, LONGEST_NAP));
  }
  return opencl_check(status, "finish queued work, as when a kernel goes out of bounds", error);
}

static void release_retired(DeviceQueue *queue) {
  for (size_t i = 0; i < queue->retired.count; i++) {
    const Retired *object = &queue->retired.items[i];
    if (object->memory)
      clReleaseMemObject(object->memory);
    else if (object->kernel)
      clReleaseKernel(object->kernel);
    else
      clReleaseProgram(object->program);
  }
  queue->retired.count = queue->retired_bytes = 0;
}

void opencl_retire(DeviceQueue *queue, Retired object) {
  size_t size = 0;
  if (object.memory)
    clGetMemObjectInfo(object.memory, CL_MEM_SIZE, sizeof size, &size, NULL);
  *LIST_ADD(&queue->retired) = object;
  queue->retired_bytes += size;
  if (queue->pending == 0)
    release_retired(queue);
}

static bool drain(DeviceQueue *queue, double limit, Error *error) {
  if (queue->pending == 0)
    return true;
  cl_event marker = NULL;
  if (!opencl_check(clEnqueueMarkerWithWaitList(queue->commands, 0, NULL, &marker),
                    "wait for queued work", error))
    return false;
  bool ok = wait_for(queue, marker, limit, error);
  clReleaseEvent(marker);
  // This returns at once. It lets a driver print what kernels wrote, and report late faults.
  ok = ok && opencl_check(clFinish(queue->commands), "finish queued work", error);
  if (ok)
    queue->pending = 0;
  if (ok || error->kind == ERROR_DRIVER)
    release_retired(queue);
  return ok;
}

bool opencl_finish(DeviceQueue *queue, Error *error) {
  return drain(queue, INFINITY, error);
}

bool opencl_reclaim(DeviceQueue *queue, Error *error) {
  return (queue->retired_bytes < MOST_RETIRED_BYTES && queue->retired.count < MOST_RETIRED) ||
         opencl_finish(queue, error);
}

// False if the queue is still at work. Ctrl-C is left for the script to see.
static bool wind_down(DeviceQueue *queue) {
  Error error = {0};
  drain(queue, queue->was_abandoned ? SPIN_SECONDS : CLOSE_SECONDS, &error);
  if (error.kind == ERROR_INTERRUPTED)
    interrupt_request();
  bool is_idle = error.kind != ERROR_INTERRUPTED && error.kind != ERROR_TIMEOUT;
  error_free(&error);
  queue->was_abandoned = !is_idle;
  return is_idle;
}

static void *exit_regardless(void *status) {
  clock_sleep(EXIT_SECONDS);
  _exit(*(int *)status);
}

// PoCL compiles on its own threads at a first launch, and crashes if the process exits under it.
// Intel's runtime waits for its kernels when it is unloaded, even for one that never ends.
static void wind_down_all(int status, void *unused) {
  (void)unused;
  bool is_idle = true;
  for (size_t i = 0; getpid() == owner && i < queues.count; i++)
    is_idle = wind_down(queues.items[i]) && is_idle;
  if (is_idle)
    return;
  static int exit_status;
  exit_status = status;
  fflush(NULL);
  pthread_t watchdog;
  pthread_create(&watchdog, NULL, exit_regardless, &exit_status);
}

static cl_context context_for(const Device *device, Error *error) {
  for (size_t i = 0; i < contexts.count; i++)
    if (contexts.items[i].device == device)
      return contexts.items[i].context;
  cl_device_id id = opencl_device_id(device);
  cl_platform_id platform = NULL;
  clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform, NULL);
  cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(properties, 1, &id, NULL, NULL, &status);
  if (!opencl_check(status, "open the device", error))
    return NULL;
  if (contexts.count == 0) {
    owner = getpid();
    sem_init(&completions, 0, 0);
    on_exit(wind_down_all, NULL);
  }
  *LIST_ADD(&contexts) = (SharedContext){device, context};
  return context;
}

DeviceQueue *opencl_open(const Device *device, Error *error) {
  cl_context context = context_for(device, error);
  if (!context)
    return NULL;
  cl_int status = CL_SUCCESS;
  cl_command_queue commands =
      clCreateCommandQueue(context, opencl_device_id(device), CL_QUEUE_PROFILING_ENABLE, &status);
  if (!opencl_check(status, "make a queue", error))
    return NULL;
  DeviceQueue *queue = mem_zeroed(sizeof *queue);
  *queue = (DeviceQueue){.device = device, .context = context, .commands = commands};
  *LIST_ADD(&queues) = queue;
  return queue;
}

// A driver may wait when its queue is released, so one that is still at work stays on the list.
void opencl_close(DeviceQueue *queue) {
  if (!wind_down(queue))
    return;
  for (size_t i = 0; i < queues.count; i++)
    if (queues.items[i] == queue)
      queues.items[i] = queues.items[--queues.count];
  clReleaseCommandQueue(queue->commands);
  free(queue->retired.items);
  free(queue);
}

static bool read_clock(cl_event event, cl_profiling_info moment, cl_ulong *time, Error *error) {
  return opencl_check(clGetEventProfilingInfo(event, moment, sizeof *time, time, NULL),
                      "read the device's clock", error);
}

bool opencl_read_timer(DeviceQueue *queue, DeviceTimer *timer, double *start, double *seconds,
                       Error *error) {
  cl_event event = (cl_event)timer;
  cl_ulong begun = 0, ended = 0;
  if (!wait_for(queue, event, INFINITY, error) ||
      !opencl_check(clWaitForEvents(1, &event), "finish queued work", error) ||
      !read_clock(event, CL_PROFILING_COMMAND_START, &begun, error) ||
      !read_clock(event, CL_PROFILING_COMMAND_END, &ended, error))
    return false;
  if (!queue->has_epoch)
    queue->epoch = begun;
  queue->has_epoch = true;
  *start = (double)(int64_t)(begun - queue->epoch) * 1e-9;
  *seconds = ended > begun ? (double)(ended - begun) * 1e-9 : 0;
  return true;
}
