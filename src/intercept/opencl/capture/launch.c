// A launch may wait for an event that the application sets only later, so nothing here blocks.
// The queue gets the steps below, each after the last, and a thread opens the two gates.
//
//   the application's wait list, reads, gate, the kernel, reads, gate, a marker
//
// The gates keep the files ahead of the application: a kernel that crashes leaves its inputs, and
// a process that exits as soon as its launch has ended leaves the outputs.
#include "base/threads.h"
#include "intercept/opencl/capture/capturing.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>

typedef struct {
  cl_command_queue queue;
  cl_kernel kernel;
  bool is_task;
  cl_uint dimensions;
  const size_t *offset, *global, *group;
  cl_uint wait_count;
  const cl_event *waits;
} Launch;

// The reads on one side of the kernel.
typedef struct {
  cl_event last; // NULL if none was queued.
  cl_int status; // Of queueing them.
  cl_event gate;
  LIST(cl_event) held; // A reference to each event that was queued with them.
} Stage;

// The thread owns it, but touches a stage only once `queued` has been posted for that.
typedef struct {
  Capture *capture;
  Stage before, after;
  bool is_refused; // By the driver.
  sem_t queued;
} Flight;

static cl_int enqueue(const Launch *launch, cl_uint count, const cl_event *waits, cl_event *event) {
  if (launch->is_task)
    return uncaptured.clEnqueueTask(launch->queue, launch->kernel, count, waits, event);
  return uncaptured.clEnqueueNDRangeKernel(launch->queue, launch->kernel, launch->dimensions,
                                           launch->offset, launch->global, launch->group, count,
                                           waits, event);
}

static void release(cl_event event) {
  if (event)
    uncaptured.clReleaseEvent(event);
}

static void hold(Stage *stage, cl_event event) {
  if (event && uncaptured.clRetainEvent(event) == CL_SUCCESS)
    *LIST_ADD(&stage->held) = event;
}

// PoCL 3.1 aborts if it fails an event that nobody holds, so after a failure they are kept for
// good.
static void let_go(Stage *stage, bool has_failed) {
  for (size_t i = 0; !has_failed && i < stage->held.count; i++)
    release(stage->held.items[i]);
  free((void *)stage->held.items);
}

static cl_context context_of(cl_command_queue queue) {
  cl_context context = NULL;
  uncaptured.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
  return context;
}

// A buffer that the host may not read goes through a copy.
static cl_int read_buffer(cl_command_queue queue, const GivenBuffer *buffer, char *host,
                          Stage *stage, cl_uint count, const cl_event *waits, cl_event *event) {
  const size_t origin[3] = {0}, pixels[3] = {buffer->width, buffer->height, 1};
  if (buffer->width)
    return uncaptured.clEnqueueReadImage(queue, buffer->memory, CL_FALSE, origin, pixels, 0, 0,
                                         host, count, waits, event);
  size_t size = buffer->pointer.size;
  cl_mem_flags flags = 0;
  cl_int status =
      uncaptured.clGetMemObjectInfo(buffer->memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
  if (!(flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)))
    return uncaptured.clEnqueueReadBuffer(queue, buffer->memory, CL_FALSE, 0, size, host, count,
                                          waits, event);
  cl_mem copy =
      uncaptured.clCreateBuffer(context_of(queue), CL_MEM_READ_WRITE, size, NULL, &status);
  if (!copy)
    return status;
  cl_event copied = NULL;
  status = uncaptured.clEnqueueCopyBuffer(queue, buffer->memory, copy, 0, 0, size, count, waits,
                                          &copied);
  if (status == CL_SUCCESS)
    status =
        uncaptured.clEnqueueReadBuffer(queue, copy, CL_FALSE, 0, size, host, 1, &copied, event);
  hold(stage, copied);
  release(copied);
  uncaptured.clReleaseMemObject(copy);
  return status;
}

// One follows another, since those of sub-buffers that overlap fill the same bytes.
static void queue_reads(cl_command_queue queue, Capture *capture, const GivenBuffers *buffers,
                        cl_uint count, const cl_event *waits, Stage *stage) {
  for (size_t i = 0; i < buffers->count && stage->status == CL_SUCCESS; i++) {
    const GivenBuffer *buffer = &buffers->items[i];
    cl_event read = NULL;
    stage->status = read_buffer(queue, buffer, capture_bytes_of(capture, &buffer->pointer), stage,
                                i ? 1 : count, i ? &stage->last : waits, &read);
    if (stage->status == CL_SUCCESS)
      stage->last = *LIST_ADD(&stage->held) = read;
  }
}

static cl_int await(Flight *flight, const Stage *stage) {
  while (sem_wait(&flight->queued) != 0) {
  }
  cl_int status = stage->last ? uncaptured.clWaitForEvents(1, &stage->last) : CL_SUCCESS;
  return stage->status != CL_SUCCESS ? stage->status : status;
}

static void open_gate(cl_event gate) {
  uncaptured.clSetUserEventStatus(gate, CL_COMPLETE);
  release(gate);
}

static void *save_flight(void *data) {
  Flight *flight = data;
  cl_int status = await(flight, &flight->before);
  if (status == CL_SUCCESS)
    capture_save_before(flight->capture);
  else
    capture_refuse(flight->capture,
                   "an event that it waited for failed, or its buffers could not be read "
                   "(OpenCL error %d)",
                   status);
  open_gate(flight->before.gate);
  bool has_failed = status != CL_SUCCESS;
  status = await(flight, &flight->after);
  if (status == CL_SUCCESS && !flight->is_refused)
    capture_save_after(flight->capture);
  (flight->is_refused ? capture_cancel : capture_end)(flight->capture);
  open_gate(flight->after.gate);
  has_failed |= status != CL_SUCCESS;
  let_go(&flight->before, has_failed);
  let_go(&flight->after, has_failed);
  sem_destroy(&flight->queued);
  free(flight);
  return NULL;
}

// The thread takes none of the application's signals.
static Flight *start_flight(cl_command_queue queue, Capture *capture) {
  Flight *flight = mem_zeroed(sizeof *flight);
  flight->capture = capture;
  flight->before.gate = uncaptured.clCreateUserEvent(context_of(queue), NULL);
  flight->after.gate = uncaptured.clCreateUserEvent(context_of(queue), NULL);
  sem_init(&flight->queued, 0, 0);
  pthread_t thread;
  if (flight->before.gate && flight->after.gate &&
      thread_start(&thread, save_flight, flight) == 0) {
    pthread_detach(thread);
    return flight;
  }
  capture_refuse(capture, "there was no thread or event to spare for saving it");
  release(flight->before.gate);
  release(flight->after.gate);
  free(flight);
  return NULL;
}

// Gives the application its event, and takes over `own`.
static void queue_marker(cl_command_queue queue, cl_event own, Stage *stage, cl_event *event) {
  cl_event waits[] = {own, stage->gate}, marker = NULL;
  uncaptured.clEnqueueMarkerWithWaitList(queue, COUNT_OF(waits), waits, &marker);
  hold(stage, own);
  hold(stage, marker);
  if (event && marker) {
    stand_ins_add(marker, own);
    *event = marker;
  } else if (event) {
    *event = own;
  } else {
    release(marker);
    release(own);
  }
}

static cl_int fly(const Launch *launch, Flight *flight, const GivenBuffers *buffers,
                  cl_event *event) {
  cl_command_queue queue = launch->queue;
  cl_event *waits = mem_zeroed((launch->wait_count + 1) * sizeof(cl_event)), own = NULL;
  cl_event gate = waits[launch->wait_count] = flight->before.gate;
  if (launch->wait_count)
    memcpy(waits, launch->waits, launch->wait_count * sizeof(cl_event));
  uncaptured.clRetainEvent(gate);
  queue_reads(queue, flight->capture, buffers, launch->wait_count, launch->waits, &flight->before);
  uncaptured.clFlush(queue);
  sem_post(&flight->queued);

  cl_int status = enqueue(launch, launch->wait_count + 1, waits, &own);
  release(gate);
  free(waits);
  flight->is_refused = status != CL_SUCCESS;
  if (status == CL_SUCCESS) {
    queue_reads(queue, flight->capture, buffers, 1, &own, &flight->after);
    queue_marker(queue, own, &flight->after, event);
  } else {
    capture_uncount(flight->capture);
    uncaptured.clEnqueueMarkerWithWaitList(queue, 1, &flight->after.gate, NULL);
  }
  uncaptured.clFlush(queue);
  sem_post(&flight->queued);
  return status;
}

static void set_range(Capture *capture, const Launch *launch) {
  CaptureRange range = {.dimensions = launch->dimensions};
  for (cl_uint i = 0; i < launch->dimensions; i++) {
    range.global[i] = launch->global[i];
    range.group[i] = launch->group ? launch->group[i] : 0;
    range.offset[i] = launch->offset ? launch->offset[i] : 0;
  }
  capture_set_range(capture, &range);
}

// The others are the driver's to judge, and run nothing.
static bool is_well_formed(const Launch *launch) {
  bool ok = launch->global && launch->dimensions >= 1 && launch->dimensions <= 3 &&
            (launch->wait_count == 0) == (launch->waits == NULL);
  for (cl_uint i = 0; ok && i < launch->dimensions; i++)
    ok = launch->global[i] > 0;
  return ok;
}

static cl_int capture_launch(const Launch *launch, cl_event *event) {
  int cause = errno;
  GivenBuffers buffers = {0};
  Capture *capture =
      is_well_formed(launch) ? describe_launch(launch->queue, launch->kernel, &buffers) : NULL;
  if (capture)
    set_range(capture, launch);
  Flight *flight =
      capture && capture_reserve(capture) ? start_flight(launch->queue, capture) : NULL;
  cl_int status = flight ? fly(launch, flight, &buffers, event)
                         : enqueue(launch, launch->wait_count, launch->waits, event);
  if (capture && !flight)
    (status == CL_SUCCESS ? capture_end : capture_cancel)(capture);
  free(buffers.items);
  errno = cause;
  return status;
}

static cl_int launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                           const size_t *offset, const size_t *global, const size_t *group,
                           cl_uint wait_count, const cl_event *waits, cl_event *event) {
  Launch launch = {queue, kernel, false, dimensions, offset, global, group, wait_count, waits};
  return capture_launch(&launch, event);
}

static cl_int launch_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count,
                          const cl_event *waits, cl_event *event) {
  const size_t one = 1;
  return capture_launch(&(Launch){queue, kernel, true, 1, NULL, &one, &one, wait_count, waits},
                        event);
}

void capturing_install(cl_icd_dispatch *table) {
  if (!capture_is_on())
    return;
  uncaptured = *table;
  settings_install(table);
  stand_ins_install(table);
  table->clEnqueueNDRangeKernel = launch_range;
  table->clEnqueueTask = launch_task;
}
