// The math library as plain C, beside MPFR's and the C library's forms of each function.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <mpfr.h>

typedef enum {
  ONE_ARGUMENT,
  TWO_ARGUMENTS,
  WITH_INTEGER,
} Arguments;

// Arguments and results of either precision travel as doubles.
typedef double Evaluate(double x, double y);

typedef struct {
  const char *name;
  Arguments arguments;
  double low, high; // The ordinary range of the first argument.
  int (*exact)(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t rounding);
  Evaluate *f32, *f64;
  double (*libm)(double); // The control, or NULL.
} Subject;

// An approximation that the library made, (hi + lo) 2^scale, and the bound that it claims.
typedef struct {
  double hi, lo, error;
  int scale;
} Observation;

// The magnitude that the last step rounded: a fraction in limbs, least first, times 2^exponent.
typedef struct {
  unsigned limbs[8];
  int exponent;
  bool is_set;
} WideObservation;

extern const Subject subjects[];
extern const size_t subject_count;

// The value of GPULUA_MATH_FORCE_SLOW.
extern int forced_slow;
// The library appends to these, and the caller resets the count.
extern Observation observations[4];
extern size_t observation_count;
// The library sets this, and the caller clears it.
extern WideObservation wide_observation;

typedef struct {
  double x, y;
} Input;

// Special values and their neighbours, in every combination. The index is below the count.
size_t special_count(const Subject *subject);
Input special_input(const Subject *subject, bool is_f32, size_t index);

// Takes turns at every exponent, the ordinary range, short numbers, those near integers, those
// beside the rows of tables, and ties.
// The input is in the ordinary range if `index % INPUT_KINDS` is 0.
#define INPUT_KINDS 8
Input random_input(const Subject *subject, bool is_f32, uint64_t seed, uint64_t index);
