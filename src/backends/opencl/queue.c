// OpenCL's queues, and polling their events.
#include "backends/opencl/queue.h"

#include "base/clock.h"

#include <math.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>

#define NAP_SECONDS 0.001

typedef struct {
  const Device *device;
  cl_context context;
} SharedContext;

// A context costs a GPU hundreds of megabytes, so each device has one, for the life of the process.
static LIST(SharedContext) contexts;
static sem_t completions;

static void CL_CALLBACK on_complete(cl_event event, cl_int status, void *unused) {
  (void)event, (void)status, (void)unused;
  sem_post(&completions);
}

// Ends early at a completion or a signal.
static void nap(void) {
  double until = clock_seconds() + NAP_SECONDS;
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

static cl_int begin_wait(DeviceQueue *queue, cl_event event) {
  if (status_of(event) <= CL_COMPLETE)
    return CL_SUCCESS;
  cl_int status = clFlush(queue->commands);
  // Spinning would take a core from a CPU device. A GPU's driver may call back milliseconds late.
  queue->calls_back = strcmp(queue->device->type, "cpu") == 0 &&
                      clSetEventCallback(event, CL_COMPLETE, on_complete, NULL) == CL_SUCCESS;
  return status;
}

static void drop_marker(DeviceQueue *queue) {
  if (queue->marker)
    clReleaseEvent(queue->marker);
  queue->marker = NULL;
}

// OpenCL cannot be asked about a whole queue, so a marker's event stands for all work.
WorkState opencl_poll(DeviceQueue *queue, DeviceTimer *timer, bool is_first, Error *error) {
  if (is_first && !timer) {
    drop_marker(queue);
    if (!opencl_check(clEnqueueMarkerWithWaitList(queue->commands, 0, NULL, &queue->marker),
                      "wait for queued work", error))
      return WORK_FAILED;
  }
  cl_event event = timer ? (cl_event)timer : queue->marker;
  if (is_first && !opencl_check(begin_wait(queue, event), "start queued work", error))
    return WORK_FAILED;
  if (!is_first && queue->calls_back)
    nap();
  cl_int status = status_of(event);
  if (status > CL_COMPLETE)
    return WORK_BUSY;
  drop_marker(queue);
  // The real wait returns at once. It lets a driver print what kernels wrote, and report faults.
  bool ok =
      opencl_check(status, "finish queued work, as when a kernel goes out of bounds", error) &&
      opencl_check(timer ? clWaitForEvents(1, &event) : clFinish(queue->commands),
                   "finish queued work", error);
  return ok ? WORK_DONE : WORK_FAILED;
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
  if (contexts.count == 0)
    sem_init(&completions, 0, 0);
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
  return queue;
}

void opencl_close(DeviceQueue *queue) {
  clReleaseCommandQueue(queue->commands);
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
  if (!read_clock(event, CL_PROFILING_COMMAND_START, &begun, error) ||
      !read_clock(event, CL_PROFILING_COMMAND_END, &ended, error))
    return false;
  if (!queue->has_epoch)
    queue->epoch = begun;
  queue->has_epoch = true;
  *start = (double)(int64_t)(begun - queue->epoch) * 1e-9;
  *seconds = ended > begun ? (double)(ended - begun) * 1e-9 : 0;
  return true;
}
