// A compile job: the source is screened, and compiled under the watch.
#ifndef GPULUA_COMPILE_WORKER_COMPILE_H
#define GPULUA_COMPILE_WORKER_COMPILE_H

#include "compile/protocol.h"

// Fills the result fields of `result`, whose `target` is set.
void compile_job(const Request *request, Job *result);

#endif
