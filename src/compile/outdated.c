#include "compile/outdated.h"

bool outdated_by_a_fix(void *owner, const Artifact *artifact, const Manifest *manifest) {
  (void)owner, (void)artifact, (void)manifest;
  return false;
}
