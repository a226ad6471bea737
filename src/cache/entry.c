#include "cache/entry.h"

#include "cache/level.h"

#include <endian.h>
#include <string.h>

// Longer facts are stored only as a digest.
#define FACT_MAX_BYTES 1000
#define USUAL_FACTS_BYTES 1024

void cache_seal(CacheRequest *request) {
  Facts covered = {.bytes = {mem_resize(NULL, USUAL_FACTS_BYTES), 0, USUAL_FACTS_BYTES}};
  record_begin(&covered.bytes, "GLrq");
  size_t count_at = covered.bytes.size;
  wire_put_u32(&covered.bytes, 0);
  request->describe(request->owner, &covered);
  memcpy(covered.bytes.data + count_at, &(uint32_t){htole32(covered.count)}, sizeof covered.count);
  request->digest = digest_of(covered.bytes.data, covered.bytes.size);
  text_free(&covered.bytes);
}

Digest cache_entry_key(const CacheRequest *request, const Manifest *manifest) {
  Text covered = {0};
  put_digest(&covered, &request->digest);
  manifest_encode(&covered, manifest);
  Digest key = digest_of(covered.data, covered.size);
  text_free(&covered);
  return key;
}

void facts_abridge(const CacheRequest *request, Pairs *out) {
  Facts facts = {0};
  request->describe(request->owner, &facts);
  for (Reader in = text_reader(&facts.bytes); in.left > 0;) {
    char *label = wire_get_string(&in);
    Reader value = wire_get_view(&in);
    Pair *fact = LIST_ADD(out);
    fact->name = label;
    if (value.left <= FACT_MAX_BYTES) {
      fact->value = mem_substring(value.next, value.left);
    } else {
      Digest digest = digest_of(value.next, value.left);
      fact->value = mem_string(digest_hex(&digest).string);
    }
  }
  text_free(&facts.bytes);
  pairs_sort(out);
}

void entry_make(Entry *entry, const CacheRequest *request, const Manifest *manifest,
                Artifact *artifact) {
  *entry = (Entry){.request = request->digest,
                   .key = cache_entry_key(request, manifest),
                   .name = mem_string(request->name),
                   .device = mem_string(request->device),
                   .checks = CHECKS_REVISION,
                   .artifact = artifact_retain(artifact)};
  manifest_copy(&entry->manifest, manifest);
  Pairs facts = {0};
  facts_abridge(request, &facts);
  wire_put_pairs(&entry->facts, &facts);
  wire_put_u32(&entry->facts, CHECKS_REVISION);
  pairs_free(&facts);
}

void entry_encode(Text *out, const Entry *entry) {
  record_begin(out, ENTRY_MAGIC);
  put_digest(out, &entry->request);
  put_digest(out, &entry->key);
  wire_put_string(out, entry->name);
  wire_put_string(out, entry->device);
  wire_put_bytes(out, entry->facts.data, entry->facts.size);
  manifest_encode(out, &entry->manifest);
  artifact_encode(out, entry->artifact);
  record_end(out, 0);
}

static uint32_t checks_after(const Text *facts) {
  Reader in = text_reader(facts);
  for (size_t strings = 2 * wire_get_count(&in); strings > 0; strings--)
    wire_get_view(&in);
  return in.left > 0 ? wire_get_u32(&in) : 1;
}

bool entry_decode(Reader bytes, Entry *entry) {
  Reader in = record_open(bytes, ENTRY_MAGIC, 0);
  entry->request = get_digest(&in);
  entry->key = get_digest(&in);
  entry->name = wire_get_string(&in);
  entry->device = wire_get_string(&in);
  wire_get_bytes(&in, &entry->facts);
  entry->checks = checks_after(&entry->facts);
  manifest_decode(&in, &entry->manifest);
  entry->artifact = artifact_decode(&in);
  if (!wire_finished(&in))
    entry_free(entry);
  return wire_finished(&in);
}

bool entry_answers(Cache *cache, const Entry *entry, const CacheRequest *request) {
  return manifest_matches(&entry->manifest, request->unit, &cache->readings, NULL) &&
         (entry->checks >= CHECKS_REVISION || !request->is_outdated ||
          !request->is_outdated(request->owner, entry->artifact, &entry->manifest));
}

bool entry_renew(Entry *entry) {
  if (entry->checks >= CHECKS_REVISION)
    return false;
  if (entry->checks > 1)
    text_truncate(&entry->facts, entry->facts.size - sizeof entry->checks);
  wire_put_u32(&entry->facts, entry->checks = CHECKS_REVISION);
  return true;
}

void entry_free(Entry *entry) {
  free(entry->name);
  free(entry->device);
  text_free(&entry->facts);
  manifest_free(&entry->manifest);
  artifact_release(entry->artifact);
  *entry = (Entry){0};
}
