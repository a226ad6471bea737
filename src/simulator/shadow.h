// Beside each lane of a value goes its shadow: what more precise arithmetic gives from the same
// inputs, and the sum that has done most to magnify its error.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Clang cannot call glibc's functions of this type.
#ifdef __clang__
typedef long double Wide;
#else
typedef _Float128 Wide;
#endif

#define MOST_LANES 16
#define MOST_OPERANDS 3

// In the last coordinate of an item, this means that its group acted as a whole.
#define GROUP_MARK 0x80000000u

// An instruction in a stage, and a work-item that ran it.
typedef struct {
  uint32_t step, stage, item[3];
} Moment;

// All zeroes is an initialised value that has no error.
typedef struct {
  Wide exact;
  double error;       // `exact` less the actual value.
  double terms[2];    // What cancelled.
  Moment culprit;     // Where. It counts only if `gain` is above 0.
  float gain;         // How many times that magnified the relative error.
  uint32_t undefined; // The step that read this from uninitialised memory, or 0.
  uint8_t size;       // The bytes of the float that `exact` shadows, or 0 if it shadows none.
} Lane;

typedef struct {
  double actual;
  const Lane *lane;
} Number;

// A row of the table of operations and math functions.
typedef struct Formula Formula;

// Never NULL: an unknown function keeps the relative error of its worst operand.
const Formula *formula_named(const char *name);
// Whether each lane of its result depends on all the lanes of its operands.
bool formula_mixes_lanes(const Formula *formula);

// One lane of an operation. `numbers` has `lanes` of each operand in turn, of which `lane` is the
// result's own; unless the formula mixes lanes, those two are 1 and 0.
typedef struct {
  const Formula *formula;
  const Number *numbers;
  size_t count, lanes, lane;
  double result;
  uint8_t size;
  Moment moment;
} Operation;

Lane shadow_of(const Operation *operation);

// How far the actual value is from the exact one, in units of the last place; infinite for a NaN.
double shadow_ulps(const Lane *lane, double actual);
// Whether a cancellation is what has made this value's error.
bool shadow_has_culprit(const Lane *lane, double actual);
