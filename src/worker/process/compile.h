// A compile job: the source is screened, and compiled under the watch.
#ifndef GPULUA_WORKER_PROCESS_COMPILE_H
#define GPULUA_WORKER_PROCESS_COMPILE_H

#include "worker/protocol.h"

// Fills the result fields of `result`, whose `target` is set.
void compile_request(const Request *request, Job *result);

#endif
