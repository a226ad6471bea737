#include "cache/memory.h"

#include <string.h>
#include <sys/queue.h>

#define BUDGET_BYTES ((size_t)12 << 20)
#define BUCKETS 2048
// Each is checked against the disk on a miss, so one request keeps only a few.
#define MAX_VARIANTS 4
// About what an allocation costs beside its contents.
#define BLOCK_BYTES ((size_t)48)

typedef struct Item {
  Entry entry;
  size_t bytes;
  LIST_ENTRY(Item) in_bucket;
  TAILQ_ENTRY(Item) by_use;
} Item;

// The most recently used comes first in each.
static LIST_HEAD(Bucket, Item) buckets[BUCKETS];
static TAILQ_HEAD(Items, Item) items = TAILQ_HEAD_INITIALIZER(items);
static size_t total_bytes;

static struct Bucket *bucket_of(const Digest *request) {
  return &buckets[digest_bits(request) % BUCKETS];
}

static size_t estimate_bytes(const Entry *entry) {
  const Artifact *artifact = entry->artifact;
  size_t bytes = sizeof(Item) + sizeof(Artifact) + 10 * BLOCK_BYTES + entry->facts.capacity +
                 artifact->binary.capacity + artifact->listing.capacity + artifact->log.capacity +
                 artifact->intrinsics.capacity * (sizeof(Intrinsic) + 2 * BLOCK_BYTES) +
                 entry->manifest.paths.capacity * (sizeof(SeenPath) + BLOCK_BYTES);
  for (size_t i = 0; i < artifact->symbols.count; i++)
    bytes += sizeof(Symbol) + 4 * BLOCK_BYTES +
             artifact->symbols.items[i].params.capacity * (sizeof(Param) + 2 * BLOCK_BYTES);
  return bytes;
}

static void link_first(Item *item) {
  LIST_INSERT_HEAD(bucket_of(&item->entry.request), item, in_bucket);
  TAILQ_INSERT_HEAD(&items, item, by_use);
  total_bytes += item->bytes;
}

static void unlink_item(Item *item) {
  LIST_REMOVE(item, in_bucket);
  TAILQ_REMOVE(&items, item, by_use);
  total_bytes -= item->bytes;
}

static void drop(Item *item) {
  unlink_item(item);
  entry_free(&item->entry);
  free(item);
}

static void shrink_to(size_t bytes) {
  for (Item *item = TAILQ_LAST(&items, Items), *newer; item && total_bytes > bytes; item = newer) {
    newer = TAILQ_PREV(item, Items, by_use);
    drop(item);
  }
}

const Entry *recent_find(const CacheRequest *request) {
  for (Item *item = LIST_FIRST(bucket_of(&request->digest)); item;
       item = LIST_NEXT(item, in_bucket))
    if (digest_equal(&item->entry.request, &request->digest) &&
        entry_matches_disk(&item->entry, request->unit)) {
      unlink_item(item);
      link_first(item);
      return &item->entry;
    }
  return NULL;
}

const Entry *recent_find_last(const char *name) {
  for (const Item *item = TAILQ_FIRST(&items); item; item = TAILQ_NEXT(item, by_use))
    if (strcmp(item->entry.name, name) == 0)
      return &item->entry;
  return NULL;
}

void recent_add(Entry *entry) {
  size_t variants = 0;
  for (Item *item = LIST_FIRST(bucket_of(&entry->request)), *next; item; item = next) {
    next = LIST_NEXT(item, in_bucket);
    if (digest_equal(&item->entry.request, &entry->request) &&
        (digest_equal(&item->entry.key, &entry->key) || ++variants >= MAX_VARIANTS))
      drop(item);
  }
  size_t bytes = estimate_bytes(entry);
  if (bytes > BUDGET_BYTES) {
    entry_free(entry);
    return;
  }
  shrink_to(BUDGET_BYTES - bytes);
  Item *item = mem_zeroed(sizeof *item);
  *item = (Item){.entry = *entry, .bytes = bytes};
  *entry = (Entry){0};
  link_first(item);
}

void recent_clear(void) {
  shrink_to(0);
}
