#include "simulator/check.h"

Check check;
bool check_is_attached;

Finding *check_count(Kind kind, const Moment *moment) {
  Finding *found = NULL;
  for (size_t i = check.findings.count; i > 0 && !found; i--) {
    Finding *other = &check.findings.items[i - 1];
    if (other->moment.step == moment->step && other->kind == kind &&
        other->moment.stage == moment->stage)
      found = other;
  }
  if (!found)
    *(found = LIST_ADD(&check.findings)) = (Finding){kind, *moment, .count = 0};
  found->count++;
  return found;
}

void check_reset(void) {
  for (size_t i = 0; i < check.findings.count; i++)
    free(check.findings.items[i].message);
  free(check.findings.items);
  free(check.chosen.items);
  free(check.failure);
  check = (Check){0};
  steps_reset();
}
