// The logarithm of a positive finite double, within 2^-230.
#ifndef GPULUA_WIDE_LOG_H
#define GPULUA_WIDE_LOG_H

#include "log/shared.h"
#include "wide/exp.h"

GPULUA_FUNCTION void gpulua_wide_log_of(gpulua_wide *r, double x) {
  gpulua_near v = gpulua_log_of(x);
  gpulua_wide_set(r, x);
  gpulua_wide_log(r, r, v.hi, v.lo);
}

#endif
