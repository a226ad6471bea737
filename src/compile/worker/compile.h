// A compile job: the source is screened, and compiled under the watch.
#pragma once

#include "compile/protocol.h"

// Fills the result fields of `result`, whose `target` is set.
void compile_job(const Request *request, Job *result);
