#include "compile/protocol.h"

#include "base/limits.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A binary, its listing and a log.
#define LARGEST_FRAME (3 * LIMIT_BINARY_BYTES)
#define RECEIVE_BYTES ((size_t)256 << 10)

void request_encode(Text *out, const Job *job) {
  const Target *target = job->target;
  wire_put_u32(out, job->kind);
  wire_put_string(out, target->backend->name);
  wire_put_optional(out, target->locator);
  wire_put_optional(out, target->program);
  wire_put_optional(out, target->companion);
  wire_put_optional(out, target->fp.compiler);
  wire_put_optional(out, target->fp.arch);
  wire_put_u32(out, (uint32_t)target->fp.version);
  wire_put_u32(out, target->fp.unsupported);
  wire_put_u32(out, target->fp.kind);
  wire_put_u32(out, (uint32_t)target->fp.llvm_version);
  wire_put_u32(out, target->fp.is_amd_gpu);
  if (job->kind == JOB_COMPILE) {
    const Strings none = {0};
    policy_encode(out, job->policy);
    unit_encode(out, job->unit);
    wire_put_strings(out, job->options ? job->options : &none);
    wire_put_strings(out, job->kernels ? job->kernels : &none);
    wire_put_string(out, job->prelude ? job->prelude : "");
    wire_put_u32(out, job->wants_served);
  } else if (job->kind != JOB_CHECK_ARCH) {
    wire_put_bytes(out, job->binary->data, job->binary->size);
  }
  if (job->kind == JOB_GENERATE) {
    policy_encode(out, job->policy);
    wire_put_strings(out, job->options);
    wire_put_string(out, job->kernel);
    wire_put_string(out, job->variant);
  }
}

bool request_decode(Reader *in, Request *request) {
  request->kind = (JobKind)wire_get_below(in, JOB_KIND_COUNT);
  request->backend = wire_get_string(in);
  request->target.locator = wire_get_optional(in);
  request->target.program = wire_get_optional(in);
  request->target.companion = wire_get_optional(in);
  request->target.fp.compiler = wire_get_optional(in);
  request->target.fp.arch = wire_get_optional(in);
  request->target.fp.version = (int)wire_get_u32(in);
  request->target.fp.unsupported = wire_get_u32(in);
  request->target.fp.kind = (ToolchainKind)wire_get_u32(in);
  request->target.fp.llvm_version = (int)wire_get_u32(in);
  request->target.fp.is_amd_gpu = wire_get_below(in, 2);
  if (request->kind == JOB_COMPILE) {
    policy_decode(in, &request->policy);
    unit_decode(in, &request->unit);
    wire_get_strings(in, &request->options);
    wire_get_strings(in, &request->kernels);
    request->prelude = wire_get_string(in);
    request->wants_served = wire_get_below(in, 2);
  } else if (request->kind != JOB_CHECK_ARCH) {
    wire_get_bytes(in, &request->binary);
  }
  if (request->kind == JOB_GENERATE) {
    policy_decode(in, &request->policy);
    wire_get_strings(in, &request->options);
    request->kernel = wire_get_string(in);
    request->variant = wire_get_string(in);
  }
  return wire_finished(in);
}

void request_free(Request *request) {
  free(request->backend);
  free((char *)request->target.locator);
  free((char *)request->target.program);
  free((char *)request->target.companion);
  free((char *)request->target.fp.compiler);
  free((char *)request->target.fp.arch);
  policy_free(&request->policy);
  unit_free(&request->unit);
  strings_free(&request->options);
  strings_free(&request->kernels);
  free(request->prelude);
  free(request->kernel);
  free(request->variant);
  text_free(&request->binary);
  *request = (Request){0};
}

void reply_encode(Text *out, const Job *job, bool worn) {
  wire_put_u32(out, worn);
  wire_put_u32(out, job->error.kind != ERROR_NONE);
  if (job->error.kind != ERROR_NONE)
    error_encode(out, &job->error);
  else
    artifact_encode(out, job->artifact);
  manifest_encode(out, &job->manifest);
  wire_put_optional(out, job->uncacheable);
  served_encode(out, &job->served);
}

bool reply_decode(Reader *in, Job *job, bool *worn) {
  *worn = wire_get_below(in, 2);
  if (wire_get_below(in, 2))
    error_decode(in, &job->error);
  else
    job->artifact = artifact_decode(in);
  manifest_decode(in, &job->manifest);
  job->uncacheable = wire_get_optional(in);
  served_decode(in, &job->served);
  return wire_finished(in) && (job->artifact || job->error.kind != ERROR_NONE);
}

size_t frame_begin(Text *out) {
  wire_put_u64(out, 0);
  return out->size;
}

void frame_end(Text *out, size_t begun) {
  uint64_t size = htole64(out->size - begun);
  memcpy(out->data + begun - sizeof size, &size, sizeof size);
}

FrameState frame_next(Reader *stream, Reader *frame) {
  Reader rest = *stream;
  uint64_t size = wire_get_u64(&rest);
  if (size > LARGEST_FRAME)
    return FRAME_MALFORMED;
  if (rest.failed || size > rest.left)
    return FRAME_PARTIAL;
  *frame = wire_reader(rest.next, size);
  *stream = wire_reader(rest.next + size, rest.left - size);
  return FRAME_WHOLE;
}

ptrdiff_t frame_receive(int socket, Text *stream) {
  size_t before = stream->size;
  char *room = text_extend(stream, RECEIVE_BYTES);
  ssize_t got = TEMP_FAILURE_RETRY(recv(socket, room, RECEIVE_BYTES, 0));
  text_truncate(stream, before + (got > 0 ? (size_t)got : 0));
  return got;
}
