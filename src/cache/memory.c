// The memory level: the entries that were used last, up to a fixed size.
#include "cache/level.h"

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
typedef struct Memory {
  LIST_HEAD(Bucket, Item) buckets[BUCKETS];
  TAILQ_HEAD(Items, Item) items;
  size_t total_bytes;
} Memory;

static struct Bucket *bucket_of(Memory *memory, const Digest *request) {
  return &memory->buckets[digest_bits(request) % BUCKETS];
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

static void link_first(Memory *memory, Item *item) {
  LIST_INSERT_HEAD(bucket_of(memory, &item->entry.request), item, in_bucket);
  TAILQ_INSERT_HEAD(&memory->items, item, by_use);
  memory->total_bytes += item->bytes;
}

static void unlink_item(Memory *memory, Item *item) {
  LIST_REMOVE(item, in_bucket);
  TAILQ_REMOVE(&memory->items, item, by_use);
  memory->total_bytes -= item->bytes;
}

static void drop(Memory *memory, Item *item) {
  unlink_item(memory, item);
  entry_free(&item->entry);
  free(item);
}

static void shrink_to(Memory *memory, size_t bytes) {
  for (Item *item = TAILQ_LAST(&memory->items, Items), *newer; item && memory->total_bytes > bytes;
       item = newer) {
    newer = TAILQ_PREV(item, Items, by_use);
    drop(memory, item);
  }
}

static void copy_result(Entry *to, const Entry *from) {
  to->artifact = artifact_retain(from->artifact);
  to->number = from->number;
  to->checks = from->checks;
  manifest_copy(&to->manifest, &from->manifest);
}

// It fills only what a hit needs, since no level is nearer.
static void find(Cache *cache, Lookup *lookups, size_t count) {
  Memory *memory = cache->memory;
  for (size_t i = 0; i < count; i++) {
    const CacheRequest *request = lookups[i].request;
    Item *item = LIST_FIRST(bucket_of(memory, &request->digest));
    while (item && !(digest_equal(&item->entry.request, &request->digest) &&
                     entry_answers(cache, &item->entry, request)))
      item = LIST_NEXT(item, in_bucket);
    if (!item)
      continue;
    unlink_item(memory, item);
    link_first(memory, item);
    copy_result(&lookups[i].entry, &item->entry);
    lookups[i].entry.name = mem_string(item->entry.name);
  }
}

bool memory_may_have(Cache *cache, const Digest *request) {
  const Item *item = LIST_FIRST(bucket_of(cache->memory, request));
  while (item && !digest_equal(&item->entry.request, request))
    item = LIST_NEXT(item, in_bucket);
  return item != NULL;
}

const Entry *memory_find_last(Cache *cache, const char *name) {
  for (const Item *item = TAILQ_FIRST(&cache->memory->items); item; item = TAILQ_NEXT(item, by_use))
    if (strcmp(item->entry.name, name) == 0)
      return &item->entry;
  return NULL;
}

// The copy takes the place of any entry with its key.
static void add(Memory *memory, Entry *entry) {
  size_t variants = 0;
  for (Item *item = LIST_FIRST(bucket_of(memory, &entry->request)), *next; item; item = next) {
    next = LIST_NEXT(item, in_bucket);
    if (digest_equal(&item->entry.request, &entry->request) &&
        (digest_equal(&item->entry.key, &entry->key) || ++variants >= MAX_VARIANTS))
      drop(memory, item);
  }
  size_t bytes = estimate_bytes(entry);
  if (bytes > BUDGET_BYTES)
    return;
  shrink_to(memory, BUDGET_BYTES - bytes);
  Item *item = mem_zeroed(sizeof *item);
  item->bytes = bytes;
  item->entry =
      (Entry){.request = entry->request, .key = entry->key, .name = mem_string(entry->name)};
  item->entry.checks = CHECKS_REVISION;
  item->entry.facts = entry->facts;
  entry->facts = (Text){0};
  copy_result(&item->entry, entry);
  link_first(memory, item);
}

static void store(Cache *cache, Entry *entries, size_t count) {
  for (size_t i = 0; i < count; i++)
    add(cache->memory, &entries[i]);
}

void memory_clear(Cache *cache) {
  shrink_to(cache->memory, 0);
}

static void open_memory(Cache *cache) {
  cache->memory = mem_zeroed(sizeof(Memory));
  TAILQ_INIT(&cache->memory->items);
}

static void close_memory(Cache *cache) {
  memory_clear(cache);
  free(cache->memory);
}

const Level memory_level = {.found = FOUND_IN_MEMORY,
                            .open = open_memory,
                            .close = close_memory,
                            .find = find,
                            .store = store};
