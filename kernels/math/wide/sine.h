// Sets r to sin(a + quarters pi/2), within 2^-240, given enough terms: 25 for |a| <= pi/4, and 34
// for |a| <= pi.
#ifndef GPULUA_WIDE_SINE_H
#define GPULUA_WIDE_SINE_H

#include "wide/number.h"

GPULUA_FUNCTION void gpulua_wide_sine(gpulua_wide *r, const gpulua_wide *a, unsigned quarters,
                                      int count) {
  gpulua_wide z;
  gpulua_wide_multiply(&z, a, a);
  z.negative = 1;
  gpulua_wide_series(&z, &z, count, 4, quarters & 1 ? -2 : 2, 0);
  if (!(quarters & 1))
    gpulua_wide_multiply(&z, &z, a);
  z.negative ^= (int)(quarters >> 1 & 1);
  *r = z;
}

#endif
