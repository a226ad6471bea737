// Finds out what the types of a program's parameters stand for, where its binary leaves that open.
#pragma once

#include "backends/backend.h"
#include "compile/worker/copies.h"

// `input` is known to compile, with the files of `copies` as they are served now. It may run the
// compiler again, so the watch must be active. A type that gets no answer stays unresolved.
void types_resolve(const CompileInput *input, const Copies *copies, Artifact *artifact);
