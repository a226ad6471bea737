// A compile job: the source is screened, and compiled under the watch.
#pragma once

#include "compile/protocol.h"

// Fills the result fields of `result`, whose `target` is set. Before the compiler is asked about
// types, which may crash it, `reply_early` gets a result that lacks only those.
void compile_job(const Request *request, Job *result, void (*reply_early)(const Job *));
