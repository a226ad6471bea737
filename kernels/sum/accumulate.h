// gpu_accumulate(sums, index, value): an exact atomicAdd. An f32 takes one atomic, and an f64 two.
#include "words.h"

// Says whether the term is to be added. If not, the sum's flags or the header tell of it.
GPULUA_SUM_FUNCTION bool gpulua_sum_admits(GPULUA_SUM_GLOBAL gpulua_word *words, gpulua_word count,
                                           gpulua_word index, gpulua_term term, unsigned top) {
  if (index < count && term.position != top)
    return true;
  if (index < count)
    gpulua_sum_atomic_or(words + GPULUA_SUM_HEADER + index, (gpulua_word)gpulua_term_flags(term));
  else
    gpulua_sum_atomic_or(words + GPULUA_SUM_FAULTS,
                         (gpulua_word)(count ? GPULUA_SUM_BAD_INDEX : GPULUA_SUM_BAD_TYPE));
  return false;
}

GPULUA_SUM_FUNCTION void gpu_accumulate(GPULUA_SUM_GLOBAL gpu_accumulators_f32 *sums,
                                        gpulua_word index, float value) {
  GPULUA_SUM_GLOBAL gpulua_word *words = (GPULUA_SUM_GLOBAL gpulua_word *)sums;
  const gpulua_word count = words[GPULUA_SUM_COUNT_F32];
  const gpulua_term term = gpulua_term_of(value);
  if (gpulua_sum_admits(words, count, index, term, GPULUA_SUM_TOP_F32))
    gpulua_sum_add_to_word(words + GPULUA_SUM_HEADER + index, count, term.position / 8,
                           (int)gpulua_term_value(term) * (1 << term.position % 8));
}

#ifdef GPULUA_SUM_HAS_F64
GPULUA_SUM_FUNCTION void gpu_accumulate(GPULUA_SUM_GLOBAL gpu_accumulators_f64 *sums,
                                        gpulua_word index, double value) {
  GPULUA_SUM_GLOBAL gpulua_word *words = (GPULUA_SUM_GLOBAL gpulua_word *)sums;
  const gpulua_word count = words[GPULUA_SUM_COUNT_F64];
  const gpulua_term term = gpulua_term_of(value);
  if (gpulua_sum_admits(words, count, index, term, GPULUA_SUM_TOP_F64))
    gpulua_sum_add(words + GPULUA_SUM_HEADER + index, count, gpulua_term_value(term),
                   term.position);
}
#endif
