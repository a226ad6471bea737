// Judges the cache entries of earlier releases. Most still answer, but not one whose code or
// verdict a later fix may change.
#pragma once

#include "compile/compilation.h"

// CacheRequest.is_outdated, for a Compilation. It sets `outdating_fix`, and starts no worker.
bool outdated_by_a_fix(void *compilation, const Artifact *artifact, const Manifest *manifest);
