#include "cache/local/read_ahead.h"

#include "base/threads.h"
#include "cache/local/catalog.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>

enum {
  LEAST_BATCH = 32, // A smaller one is read in less time than threads take to start.
  CHUNK = 8,        // Waking a thread costs too much to do it for each request.
  MOST_THREADS = 3, // That many read as fast as one prepares.
};

typedef struct {
  Digest request;
  Entry entry;
} Slot;

typedef struct ReadAhead {
  const Settings *settings;
  uint64_t stamp; // Of the database, before any thread read it.
  pthread_t threads[MOST_THREADS];
  size_t started, most_threads;
  sem_t ready; // Posted for each full chunk, and at the end once for each thread.
  _Atomic size_t full_chunks, next_chunk;
  size_t count, capacity;
  Slot slots[];
} ReadAhead;

// Only the newest variant is tried.
static void read_chunk(Cache *reader, Slot *slots) {
  store_keep_tables(reader->store, true);
  for (Slot *slot = slots; slot < slots + CHUNK; slot++) {
    Variants variants = index_get_variants(reader, &slot->request);
    if (variants.count > 0)
      catalog_read(reader, variants.items[0].number, &(Reader){0}, &slot->entry);
  }
  store_keep_tables(reader->store, false);
}

// Each thread has a view of the database to itself, as another process would.
static void *read_chunks(void *argument) {
  ReadAhead *ahead = argument;
  Cache reader = {.settings = *ahead->settings};
  database_open(&reader);
  for (;;) {
    if (sem_wait(&ahead->ready) != 0)
      continue;
    size_t chunk = ahead->next_chunk++;
    if (chunk >= ahead->full_chunks)
      break;
    read_chunk(&reader, &ahead->slots[chunk * CHUNK]);
  }
  database_close(&reader);
  return NULL;
}

// malloc reserves 64 MiB of addresses for each thread, which a limit on them might not leave over.
static size_t count_spare_threads(void) {
  struct rlimit addresses;
  if (getrlimit(RLIMIT_AS, &addresses) != 0 || addresses.rlim_cur != RLIM_INFINITY)
    return 0;
  size_t cores = thread_cores();
  return cores > MOST_THREADS ? MOST_THREADS : cores - 1;
}

static ReadAhead *begin(Cache *cache, size_t capacity) {
  ReadAhead *ahead = mem_zeroed(sizeof *ahead + capacity * sizeof(Slot));
  ahead->settings = &cache->settings;
  ahead->stamp = database_stamp(cache);
  ahead->most_threads = count_spare_threads();
  // With no thread to spare, or no database, it takes no request.
  ahead->capacity = ahead->most_threads > 0 && ahead->stamp ? capacity : 0;
  sem_init(&ahead->ready, 0, 0);
  return ahead;
}

void read_ahead_ask(Cache *cache, const CacheRequest *request, size_t more) {
  if (!cache->read_ahead && more + 1 >= LEAST_BATCH && !cache->is_child)
    cache->read_ahead = begin(cache, more + 1);
  ReadAhead *ahead = cache->read_ahead;
  if (!ahead || ahead->count == ahead->capacity)
    return;
  ahead->slots[ahead->count++].request = request->digest;
  if (ahead->count % CHUNK != 0)
    return;
  ahead->full_chunks++;
  sem_post(&ahead->ready);
  if (ahead->started < ahead->most_threads)
    ahead->started += thread_start(&ahead->threads[ahead->started], read_chunks, ahead) == 0;
}

// The caller reads the chunks that no thread has got to.
static void end_threads(ReadAhead *ahead) {
  for (size_t i = 0; i <= ahead->started; i++)
    sem_post(&ahead->ready);
  read_chunks(ahead);
  for (size_t i = 0; i < ahead->started; i++)
    pthread_join(ahead->threads[i], NULL);
  sem_destroy(&ahead->ready);
}

void read_ahead_finish(Cache *cache, Lookup *lookups, size_t count) {
  ReadAhead *ahead = cache->read_ahead;
  if (!ahead)
    return;
  cache->read_ahead = NULL;
  end_threads(ahead);
  // A write since then may have removed an entry, or replaced it.
  Slot *slot = ahead->slots;
  Slot *end = slot + (count > 0 && database_stamp(cache) == ahead->stamp ? ahead->count : 0);
  for (Lookup *lookup = lookups; slot < end && lookup < lookups + count; lookup++) {
    const Digest *request = &lookup->request->digest;
    if (!digest_equal(&slot->request, request))
      continue;
    if (slot->entry.artifact && digest_equal(&slot->entry.request, request) &&
        entry_answers(cache, &slot->entry, lookup->request)) {
      lookup->entry = slot->entry;
      slot->entry = (Entry){0};
    }
    slot++;
  }
  for (size_t i = 0; i < ahead->count; i++)
    entry_free(&ahead->slots[i].entry);
  free(ahead);
}
