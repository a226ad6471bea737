// Polynomials in pieces. A table has a row for each x at which 1 + x has a given number of bits
// after its first. A row holds 14 coefficients and then low parts for the first 6, and serves the
// x that are nearest. Each term is less than half of the one before.
#ifndef GPULUA_SPECIAL_PIECES_H
#define GPULUA_SPECIAL_PIECES_H

#include "core/round.h"

#define GPULUA_PIECE_SIZE 20

// Gives where the row starts, if the table starts at 1 + x = `first`. Sets *h to x less the row's
// own, which is exact if |h| <= |x|. Shrinking x keeps that so where 1 + x rounds up to an edge.
GPULUA_FUNCTION int gpulua_find_piece(double x, int bits, double first, double *h) {
  unsigned row = (gpulua_high(gpulua_fma(x, 1 - 0x1p-21, 1.0)) + (0x80000u >> bits)) >> (20 - bits);
  *h = x - (gpulua_from_words(row << (20 - bits), 0u) - 1.0);
  return GPULUA_PIECE_SIZE * (int)(row - (gpulua_high(first) >> (20 - bits)));
}

// Sets the pair p. It is a macro because OpenCL 1.2 has no pointer to every address space. LOOP is
// GPULUA_ROLLED on a rare path, since loading a whole row at once would take registers from the
// kernel, and is otherwise empty.
#define GPULUA_EVALUATE_PIECE(p, table, start, h, LOOP) \
  do { \
    p = gpulua_pair_of(table[start + 13], 0.0); \
    LOOP for (int i = 12; i > 5; i--) \
      p.hi = gpulua_fma(p.hi, h, table[start + i]); \
    LOOP for (int i = 5; i >= 0; i--) \
      p = gpulua_step(h, p, gpulua_pair_of(table[start + i], table[start + 14 + i])); \
  } while (0)

#endif
