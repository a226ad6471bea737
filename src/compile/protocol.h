// What a parent and its worker say to each other, as frames on a socket. For each request the
// worker sends a receipt at once, and a reply when the job is done. In between it may send an empty
// frame and an early reply, which stands if the worker then dies or passes its time limit.
#pragma once

#include "compile/pool.h"

// The whole of a receipt. Its form never changes, so any two versions can tell that they differ.
#define PROTOCOL_VERSION "gpulua " GPULUA_VERSION ", protocol 6"

// A job as the worker holds it. All zeroes is empty, and everything is owned.
typedef struct {
  JobKind kind;
  char *backend;
  Target target; // Without its back end and its table, which the name gives.
  Policy policy;
  Unit unit;
  Strings options, kernels;
  char *prelude;
  bool wants_served;
  Text binary;
  char *kernel, *variant;
} Request;

void request_encode(Text *out, const Job *job);
// The decoders return false for malformed bytes. What they have filled must be freed either way.
bool request_decode(Reader *in, Request *request);
void request_free(Request *request);

// These carry the result fields of a job. A worker that is `worn` asks to be replaced.
void reply_encode(Text *out, const Job *job, bool worn);
bool reply_decode(Reader *in, Job *job, bool *worn);

// Whatever is appended to `out` between these two calls is one frame.
size_t frame_begin(Text *out);
void frame_end(Text *out, size_t begun);

typedef enum {
  FRAME_PARTIAL,
  FRAME_WHOLE,
  FRAME_MALFORMED,
} FrameState;

// Looks at the start of `stream`. If a whole frame is there, it borrows it and steps past it.
FrameState frame_next(Reader *stream, Reader *frame);
// Appends what one recv gives, and returns its result.
ptrdiff_t frame_receive(int socket, Text *stream);
