// gpulua-worker SCRATCH: runs the jobs that its parent sends, and ends when the parent does.
#include "backends/offline/offline.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "compile/worker/compile.h"
#include "compile/worker/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// Compilers leak. A worker is replaced once it has grown by this much since its first job.
#define MOST_GROWTH_BYTES ((size_t)512 << 20)
// After this long without a job, it gives back its memory and the GPU's.
#define MOST_IDLE_MILLISECONDS (10 * 60 * 1000)

// Waits for the parent to go, however it does, and then leaves nothing behind. Only a process
// outside this one's group can end it and its linkers first, and remove their files afterwards.
static void *follow_parent(void *unused) {
  (void)unused;
  struct pollfd parent = {.fd = CHILD_DESCRIPTOR, .events = POLLRDHUP};
  while (poll(&parent, 1, -1) < 0) {
  }
  pid_t worker = getpid();
  pid_t sweeper = fork();
  if (sweeper > 0)
    return NULL;
  if (sweeper == 0) {
    setpgid(0, 0);
    kill(-worker, SIGKILL);
    for (int tries = 0; tries < 1000 && getppid() == worker; tries++)
      clock_sleep(0.005);
  }
  for (int tries = 0; tries < 10 && !file_remove_tree(scratch.top); tries++)
    clock_sleep(0.01);
  kill(0, SIGKILL);
  return NULL;
}

// Leaves the rest to follow_parent.
_Noreturn static void await_end(void) {
  for (;;)
    pause();
}

// Frees the frame.
static void send_frame(Text *frame, size_t begun) {
  frame_end(frame, begun);
  for (size_t done = 0; done < frame->size;) {
    ssize_t sent = send(CHILD_DESCRIPTOR, frame->data + done, frame->size - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      await_end();
    done += sent > 0 ? (size_t)sent : 0;
  }
  text_free(frame);
}

// A compiler that lacks its files may fail or go wrong in any way, so no result can be trusted. The
// parent sees that the directory has gone, and gives the job to a new worker.
static void end_if_broken(void) {
  if (scratch_is_whole())
    return;
  file_remove_tree(scratch.top);
  _exit(1);
}

// The receipt goes first, so that a parent of another version learns why nothing else follows.
static bool receive_request(Request *request) {
  Text received = {0};
  Reader frame = {0};
  FrameState state = FRAME_PARTIAL;
  while (state == FRAME_PARTIAL) {
    if (frame_receive(CHILD_DESCRIPTOR, &received) <= 0)
      await_end();
    Reader stream = wire_reader(received.data, received.size);
    state = frame_next(&stream, &frame);
  }
  end_if_broken();
  Text receipt = {0};
  size_t begun = frame_begin(&receipt);
  text_add(&receipt, PROTOCOL_VERSION);
  send_frame(&receipt, begun);
  bool ok = state == FRAME_WHOLE && request_decode(&frame, request);
  text_free(&received);
  return ok;
}

// The parent reads it only if no other reply comes, and must then replace this worker.
static void reply_early(const Job *result) {
  end_if_broken();
  Text frames = {0};
  frame_end(&frames, frame_begin(&frames));
  size_t begun = frame_begin(&frames);
  reply_encode(&frames, result, true);
  send_frame(&frames, begun);
}

static void await_next_job(void) {
  struct pollfd parent = {.fd = CHILD_DESCRIPTOR, .events = POLLIN};
  if (poll(&parent, 1, MOST_IDLE_MILLISECONDS) == 0) {
    shutdown(CHILD_DESCRIPTOR, SHUT_RDWR);
    await_end();
  }
}

static void check_arch(const Target *target, Error *error) {
  Strings known = {0};
  if (!target->backend->compiler->has_arch(target, &known, error) && error->kind == ERROR_NONE) {
    char *list = strings_join(&known, ", ");
    error_format(error, ERROR_USAGE, "%s %d has no architecture '%s'; it has %s",
                 target->fp.compiler, target->fp.version, target->fp.arch, list);
    free(list);
  }
  strings_free(&known);
}

static void run_request(const Request *request, Job *result) {
  const Target *target = result->target;
  const Compiler *compiler = target_compiler(target);
  for (const char *const *variable = compiler->variables; *variable; variable++)
    putenv((char *)*variable);
  if (request->kind == JOB_COMPILE) {
    compile_job(request, result, reply_early);
    return;
  }
  result->artifact = artifact_new();
  if (request->kind == JOB_TRIAL_LOAD) {
    text_add_bytes(&result->artifact->binary, request->binary.data, request->binary.size);
    compiler->trial_load(target, result->artifact, &result->error);
  } else if (request->kind == JOB_CHECK_ARCH && compiler->has_arch) {
    check_arch(target, &result->error);
  } else if (request->kind == JOB_GENERATE && compiler->generate) {
    CompileInput input = {
        .target = target, .policy = &request->policy, .options = &request->options};
    CodeRequest code = {
        .binary = &request->binary, .kernel = request->kernel, .variant = request->variant};
    compiler->generate(&input, &code, &result->artifact->binary, &result->error);
  } else if (request->kind == JOB_DISASSEMBLE && compiler->disassemble) {
    compiler->disassemble(target, &request->binary, &result->artifact->listing, &result->error);
  }
}

// getrusage would count the parent's memory too.
static size_t resident_bytes(void) {
  Text sizes = {0};
  Error unreadable = {0};
  file_read("/proc/self/statm", BUFSIZ, &sizes, NULL, &unreadable);
  const char *second = strchr(text_string(&sizes), ' ');
  size_t pages = second ? strtoul(second, NULL, 10) : 0;
  text_free(&sizes);
  error_free(&unreadable);
  return pages * (size_t)sysconf(_SC_PAGESIZE);
}

static bool is_worn(void) {
  static size_t first;
  size_t now = resident_bytes();
  first = first ? first : now;
  return now > first + MOST_GROWTH_BYTES;
}

static void serve(const Request *request) {
  Job result = {0};
  Target target = request->target;
  target.backend = backend_named(request->backend, &result.error);
  if (target.backend) {
    target.fp.table =
        target.program ? target.backend->offline->option_table : target.backend->option_table;
    result.target = &target;
    run_request(request, &result);
  }
  end_if_broken();
  scratch_note();
  // A foreign binary that a driver refused, or code that it gave up on, may have damaged it.
  bool suspect = (request->kind == JOB_TRIAL_LOAD || request->kind == JOB_GENERATE) &&
                 result.error.kind != ERROR_NONE;
  Text reply = {0};
  size_t begun = frame_begin(&reply);
  reply_encode(&reply, &result, is_worn() || suspect);
  send_frame(&reply, begun);
  job_free(&result);
}

static bool was_started_by_gpulua(int argc) {
  struct stat status;
  return argc == 2 && getpgrp() == getpid() && fstat(CHILD_DESCRIPTOR, &status) == 0 &&
         S_ISSOCK(status.st_mode);
}

int main(int argc, char **argv) {
  if (!was_started_by_gpulua(argc)) {
    fputs("gpulua-worker runs compilers for gpulua, which starts it when needed\n", stderr);
    return 2;
  }
  // A linker that kept the socket open would hide this process's death.
  fcntl(CHILD_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
  pthread_t follower;
  if (!scratch_enter(argv[1]) || (errno = pthread_create(&follower, NULL, follow_parent, NULL))) {
    perror("gpulua-worker cannot start");
    return 1;
  }
  scratch_note();
  Request request = {0};
  while (receive_request(&request)) {
    serve(&request);
    request_free(&request);
    scratch_empty();
    // The output of one job is no clue to the crash of another.
    if (ftruncate(STDOUT_FILENO, 0) != 0)
      perror("gpulua-worker cannot empty its output");
    await_next_job();
  }
  request_free(&request);
  fputs("gpulua-worker got a damaged request\n", stderr);
  return 1;
}
