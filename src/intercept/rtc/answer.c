// The entry point of gpulua-rtc.so.
#include "intercept/rtc/hooks.h"

#include <errno.h>

intptr_t gpulua_answer(const Call *call) {
  // A vendor's function may call another, as a runtime calls its driver.
  static _Thread_local bool is_answering;
  if (is_answering || !intercept_is_active())
    return call_forward(call);
  int before = errno;
  is_answering = true;
  Hook hook = call->binding->hook;
  intptr_t status = hook <= HOOK_LAST_OF_COMPILER  ? answer_compiler(call)
                    : hook < HOOK_FIRST_OF_CAPTURE ? answer_load(call)
                    : hook < HOOK_LAUNCH           ? answer_handle(call)
                                                   : answer_launch(call);
  is_answering = false;
  errno = before;
  return status;
}
