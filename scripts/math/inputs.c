#include "subjects.h"

#include <float.h>
#include <math.h>
#include <string.h>

// Each comes with both signs and both neighbours. Most are where some function changes its method,
// overflows, underflows or has an exact case.
static const double specials[] = {
    0, 1, 2, 3, 0.5, 0.25, 1.5, 10, INFINITY, NAN, DBL_MAX, DBL_MIN, FLT_MAX, FLT_MIN, 0x1p-1074,
    0x1p-149, 0x1p24, 0x1p53, 0x1p64, 0x1p-600, 0x1.8p-1073, 0x1.8p-148, 75, 150, 1075, 1024,
    // The rest are only for functions of one argument.
    4, 6, 8, 9, 14, 15, 16, 20, 22, 23, 27, 28, 35, 36, 38, 45, 80, 87, 88, 126, 128, 149, 171, 172,
    184, 190, 308, 324, 710, 711, 746, 1022, 1074, 1076, 0x1p-9, 0x1.6p-9, 0x1p-12, 0x1p-24,
    0x1p-25, 0x1p-26, 0x1p-27, 0x1p-28, 0x1p-29, 0x1p-53, 0x1p-54, 0x1p-55, 0x1p-100, 0x1p-128,
    0x1p-500, 0x1p-1024, 0x1p20, 0x1p22, 0x1p23, 0x1p42, 0x1p51, 0x1p52, 0x1p60, 0x1p500, 0x1p1000,
    0x1p1022, 0x1p1023, M_PI, M_PI_2, M_PI_4, 100 * M_PI, M_E, M_LN2, 0.0625, 0.03125, 0.75, 2.5,
    1e22, 88.72283935546875, 103.972076416015625, 89.415985107421875, 709.782712893384,
    708.3964185322641, 745.1332191019411, 710.4758600739439, 171.6243769563027,
    2.5599833278516383e305, 26.54, 27.226, 2.4570247382208006, 2.7476826467274127, 3.14358088834998,
    3.955294284858598, 4.039361839740537, 4.991544640560048, 9.000002755714823,
    0x1.6ac5b262ca1ffp849};
#define SPECIALS (6 * (sizeof specials / sizeof *specials))
#define PAIRED_SPECIALS ((size_t)6 * 26)

static const double integers[] = {0, 1,  -1, 2,   -2,   3,    -3,    4,         -4,
                                  5, 34, 75, -75, -150, 1024, -1075, INT32_MAX, INT32_MIN};
#define INTEGERS (sizeof integers / sizeof *integers)

// Of all f32 arguments, atan2 comes nearest to a midpoint at these.
static const Input hardest_angles[] = {{0x1.800006p1, 0x1.000006p23},
                                       {0x1.7ffffap1, 0x1.fffff4p22}};
#define ANGLES (sizeof hardest_angles / sizeof *hardest_angles)

static double special(bool is_f32, size_t index) {
  double x = specials[index / 6], towards = index % 3 == 1 ? 0 : INFINITY;
  if (is_f32)
    x = index % 3 ? nextafterf((float)x, (float)towards) : (float)x;
  else if (index % 3)
    x = nextafter(x, towards);
  return index % 6 < 3 ? x : -x;
}

size_t special_count(const Subject *subject) {
  if (subject->arguments == WITH_INTEGER)
    return PAIRED_SPECIALS * INTEGERS;
  return subject->arguments == ONE_ARGUMENT ? SPECIALS : PAIRED_SPECIALS * PAIRED_SPECIALS + ANGLES;
}

Input special_input(const Subject *subject, bool is_f32, size_t index) {
  if (subject->arguments == ONE_ARGUMENT)
    return (Input){special(is_f32, index), 0};
  size_t second = index / PAIRED_SPECIALS;
  if (second == PAIRED_SPECIALS)
    return hardest_angles[index % PAIRED_SPECIALS];
  return (Input){special(is_f32, index % PAIRED_SPECIALS),
                 subject->arguments == WITH_INTEGER ? integers[second] : special(is_f32, second)};
}

// SplitMix64
static uint64_t next(uint64_t *state) {
  uint64_t z = *state += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

static double uniform(uint64_t *state, double low, double high) {
  return fma(high - low, ldexp((double)(next(state) >> 1), -63), low);
}

static int whole(uint64_t *state, int low, int high) {
  return low + (int)(next(state) % (uint64_t)(high - low + 1));
}

static double any_bits(uint64_t *state, bool is_f32) {
  uint64_t bits = next(state);
  float narrow;
  double wide;
  memcpy(&narrow, &bits, sizeof narrow);
  memcpy(&wide, &bits, sizeof wide);
  return is_f32 ? narrow : wide;
}

static double scattered(uint64_t *state, int least, int most) {
  double fraction = uniform(state, -2, 2);
  return ldexp(fraction, whole(state, least, most));
}

static double short_number(uint64_t *state, int most_bits) {
  int limit = 1 << whole(state, 1, most_bits), digits = whole(state, -limit, limit);
  return ldexp(digits, whole(state, -6, 1));
}

// Beside a place where some table has a row, or passes from one row to the next. There a reduced
// argument is least or greatest.
static double beside_row(uint64_t *state, bool is_f32) {
  static const double steps[] = {M_LN2 / 256, M_LN2 / M_LN10 / 256, M_PI / 512, M_PI_2, 0x1p-7,
                                 0x1p-10};
  int limit = 1 << whole(state, 1, whole(state, 0, 3) ? 11 : 21);
  double place = whole(state, -limit, limit);
  place *= steps[whole(state, 0, sizeof steps / sizeof *steps - 1)];
  return fma(place, scattered(state, is_f32 ? -26 : -55, -12), place);
}

static double draw(const Subject *subject, bool is_f32, uint64_t *state, unsigned kind) {
  switch (kind) {
  case 0:
    return uniform(state, subject->low, subject->high);
  case 1:
  case 2:
    return any_bits(state, is_f32);
  case 3:
    return whole(state, 0, 1) ? scattered(state, is_f32 ? -30 : -60, 0) : scattered(state, 0, 10);
  case 4:
    return short_number(state, is_f32 ? 13 : 27);
  case 5: {
    double centre = whole(state, 0, 1) ? 1 : whole(state, -40, 8) / 2.0;
    return centre + scattered(state, is_f32 ? -24 : -53, -2);
  }
  default:
    return beside_row(state, is_f32);
  }
}

// Left to chance, nearly every power would overflow or underflow, and none would be exact.
static double draw_power(bool is_f32, uint64_t *state, unsigned kind, double *x) {
  if (kind == 4) {
    int roots = whole(state, 0, 2);
    for (int i = 0; i < roots; i++)
      *x *= *x;
    return ldexp(whole(state, -2, 9), -roots);
  }
  double reach = is_f32 ? 152 : 1080;
  if (kind != 3)
    *x = fabs(*x);
  double y = uniform(state, -reach, reach) / log2(fabs(*x));
  return kind == 3 ? rint(y) : y;
}

static double odd_below(uint64_t *state, double limit) {
  return 2 * floor(uniform(state, limit / 4, limit / 2)) + 1;
}

// Powers whose odd part has about one bit too many, or whose last bit is half the least subnormal.
static Input power_tie(uint64_t *state, int digits, int least, int most_roots) {
  int roots = whole(state, 0, most_roots), n = whole(state, 2, whole(state, 0, 1) ? 7 : 35);
  bool is_subnormal = whole(state, 0, 1);
  double x = odd_below(state, exp2((is_subnormal ? whole(state, 1, digits) : digits + 1.0) / n));
  x = ldexp(x, is_subnormal ? (least - 1) / n : whole(state, least, -least) / n);
  for (int i = 0; i < roots; i++)
    x *= x;
  double y = ldexp(n, -roots);
  return (Input){roots == 0 && whole(state, 0, 1) ? -x : x, y};
}

// Arguments of which many have a result on a midpoint, or for atan2 just beside one.
static Input draw_tie(const Subject *subject, bool is_f32, uint64_t *state) {
  int digits = is_f32 ? 24 : 53, least = is_f32 ? -149 : -1074;
  if (subject->name[0] == 'p')
    return power_tie(state, digits, least, subject->arguments == WITH_INTEGER ? 0 : 3);
  if (strcmp(subject->name, "atan2") == 0) {
    int bits = whole(state, 1, digits - 1), scale = whole(state, 1, 100);
    double midpoint = odd_below(state, ldexp(1, bits)),
           x = odd_below(state, ldexp(1, digits - bits));
    return (Input){ldexp(midpoint * x, least - 1 + scale), ldexp(x, scale)};
  }
  // The legs of a right triangle with whole sides.
  double m = odd_below(state, exp2(digits / 2.0 + 0.25)), n = odd_below(state, m) + 1;
  int scale = whole(state, least, -least - 2 * digits);
  return (Input){ldexp((m - n) * (m + n), scale), ldexp(2 * m * n, scale)};
}

Input random_input(const Subject *subject, bool is_f32, uint64_t seed, uint64_t index) {
  uint64_t state = next(&seed) ^ index;
  state = next(&state);
  unsigned kind = index % INPUT_KINDS;
  double x = draw(subject, is_f32, &state, kind), y = 0;
  x = is_f32 ? (float)x : x;
  if (kind == 7 && subject->arguments != ONE_ARGUMENT && strcmp(subject->name, "rootn") != 0) {
    Input tie = draw_tie(subject, is_f32, &state);
    x = tie.x;
    y = tie.y;
  } else if (subject->arguments == WITH_INTEGER)
    y = kind == 5 ? trunc(scattered(&state, 0, 29)) : whole(&state, -12, 12);
  else if (subject->arguments == TWO_ARGUMENTS && kind >= 2 && subject->name[0] == 'p')
    y = draw_power(is_f32, &state, kind, &x);
  else if (subject->arguments == TWO_ARGUMENTS)
    y = kind == 2 ? x * scattered(&state, -30, 30) : draw(subject, is_f32, &state, kind);
  bool narrows_y = is_f32 && subject->arguments == TWO_ARGUMENTS;
  return (Input){is_f32 ? (float)x : x, narrows_y ? (float)y : y};
}
