#include "simulator/races.h"

#include "simulator/check.h"

#include <string.h>

typedef struct {
  uint32_t time, step, item[3];
  bool is_atomic;
} Visit;

// Groups run one after another. So two visits, from different work-items, stand for all: a later
// access is unordered with some earlier one only if it is with one of these.
struct History {
  Visit reads[2], writes[2];
};

// Time advances with each launch, group and barrier. No visit has time 0.
static uint32_t now, launch_time, group_time, local_fence_time, global_fence_time;

void races_begin_launch(void) {
  launch_time = ++now;
}

void races_begin_group(void) {
  group_time = local_fence_time = global_fence_time = ++now;
}

void races_barrier(bool fences_local, bool fences_global) {
  now++;
  local_fence_time = fences_local ? now : local_fence_time;
  global_fence_time = fences_global ? now : global_fence_time;
}

static bool is_unordered(const Visit *visit, Space space) {
  uint32_t fence = space == SPACE_LOCAL ? local_fence_time : global_fence_time;
  return visit->time >= launch_time && (visit->time < group_time || visit->time >= fence);
}

static bool is_same_item(const Visit *a, const Visit *b) {
  return memcmp(a->item, b->item, sizeof a->item) == 0;
}

static const Visit *rival_among(const Visit earlier[2], const Visit *visit, Space space) {
  for (const Visit *other = earlier; other < earlier + 2; other++)
    if (is_unordered(other, space) && !is_same_item(other, visit) &&
        !(other->is_atomic && visit->is_atomic))
      return other;
  return NULL;
}

// A plain access races with more than an atomic one does, so it takes that one's place.
static void remember(Visit earlier[2], const Visit *visit, Space space) {
  bool is_first_own = is_same_item(&earlier[0], visit);
  if (!is_unordered(&earlier[0], space) || (is_first_own && !visit->is_atomic))
    earlier[0] = *visit;
  else if (!is_first_own &&
           (!is_unordered(&earlier[1], space) || (earlier[1].is_atomic && !visit->is_atomic)))
    earlier[1] = *visit;
}

// A word has one history, until something touches a part of one in its page.
static Page *page_for(Block *block, size_t offset, bool is_whole_words) {
  Page *page = &block->pages[offset / PAGE_BYTES];
  uint8_t wanted = is_whole_words ? WORD_BYTES : 1;
  if (page->histories && page->history_bytes <= wanted)
    return page;
  History *finer = mem_zeroed(PAGE_BYTES / wanted * sizeof(History));
  for (size_t i = 0; page->histories && i < PAGE_BYTES; i++)
    finer[i] = page->histories[i / WORD_BYTES];
  free(page->histories);
  page->histories = finer;
  page->history_bytes = wanted;
  return page;
}

static Moment moment_of(const Visit *visit) {
  return (Moment){visit->step, check.stage, {visit->item[0], visit->item[1], visit->item[2]}};
}

// A race between a read and a write is the read's, whichever of them the simulator ran first.
static void report(const Access *access, const Visit *visit, const Visit *rival, bool rival_reads) {
  Moment moment = moment_of(rival_reads ? rival : visit);
  Finding *finding = check_count(KIND_RACE, &moment);
  if (finding->count == 1) {
    finding->other = moment_of(rival_reads ? visit : rival);
    finding->access = (Access){access->place, .is_write = access->is_write && !rival_reads};
  }
}

void races_note(Block *block, const Access *access, const Moment *moment) {
  const Place *place = &access->place;
  const Visit visit = {
      now, moment->step, {moment->item[0], moment->item[1], moment->item[2]}, access->is_atomic};
  size_t offset = (size_t)place->offset;
  bool is_whole_words = (offset | place->size) % WORD_BYTES == 0, has_raced = false;
  for (size_t i = 0; i < place->size;) {
    Page *page = page_for(block, offset + i, is_whole_words);
    History *history = &page->histories[(offset + i) % PAGE_BYTES / page->history_bytes];
    const Visit *writer = rival_among(history->writes, &visit, place->space);
    const Visit *reader =
        access->is_write ? rival_among(history->reads, &visit, place->space) : NULL;
    // Work-items that all write one value, as to a flag, leave the same result in any order.
    if (writer && access->written && !writer->is_atomic &&
        memcmp(access->written + i, place->bytes + i, page->history_bytes) == 0)
      writer = NULL;
    if (!has_raced && (reader || writer)) {
      report(access, &visit, reader ? reader : writer, reader != NULL);
      has_raced = true;
    }
    remember(access->is_write ? history->writes : history->reads, &visit, place->space);
    i += page->history_bytes;
  }
}
