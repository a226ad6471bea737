#include "cache/local/catalog.h"

#include <string.h>

#define MAX_REASONS 20
#define MAX_PHRASE_BYTES 100

static bool is_digest(const char *value) {
  size_t digits = strspn(value, "0123456789abcdef");
  return digits == 2 * (size_t)DIGEST_SIZE && !value[digits];
}

static void split(const char *value, const char *separator, Strings *parts) {
  while (*value) {
    size_t size = strcspn(value, separator);
    strings_adopt(parts, mem_substring(value, size));
    value += size + (value[size] != '\0');
  }
}

// What `value` has and `other` lacks: the lines, or of one long line such as options, the words.
static char *own_parts(const char *value, const char *other) {
  bool by_words = !strchr(value, '\n') && !strchr(other, '\n') &&
                  strlen(value) + strlen(other) > MAX_PHRASE_BYTES;
  Strings parts = {0}, others = {0}, own = {0};
  split(value, by_words ? " " : "\n", &parts);
  split(other, by_words ? " " : "\n", &others);
  for (size_t i = 0; i < parts.count; i++)
    if (!strings_contain(&others, parts.items[i]))
      strings_add(&own, parts.items[i]);
  char *joined = own.count ? strings_join(&own, by_words ? " " : ", ") : mem_string("(none)");
  strings_free(&parts);
  strings_free(&others);
  strings_free(&own);
  return joined;
}

// Either value may be NULL, for a fact that only one side has.
static char *describe_change(const char *name, const char *before, const char *after) {
  if (!before || !after)
    return mem_format("%s was %s", name, before ? "removed" : "added");
  char *was = own_parts(before, after), *is = own_parts(after, before);
  char *phrase = is_digest(before) || is_digest(after) || strcmp(was, is) == 0
                     ? mem_format("%s changed", name)
                     : mem_format("%s %s → %s", name, was, is);
  free(was);
  free(is);
  return phrase;
}

// Both are sorted by name.
static void compare_facts(const Pairs *before, const Pairs *after, Strings *reasons) {
  for (size_t i = 0, j = 0; i < before->count || j < after->count;) {
    int order = i == before->count  ? 1
                : j == after->count ? -1
                                    : strcmp(before->items[i].name, after->items[j].name);
    const char *name = order < 0 ? before->items[i].name : after->items[j].name;
    const char *old_value = order <= 0 ? before->items[i++].value : NULL;
    const char *new_value = order >= 0 ? after->items[j++].value : NULL;
    if (order != 0 || strcmp(old_value, new_value) != 0)
      strings_adopt(reasons, describe_change(name, old_value, new_value));
  }
}

// Under other roots, the old manifest's paths would name files that nobody has read.
static bool has_same_roots(const Pairs *before, const Pairs *after) {
  const char *old_roots = pairs_get(before, "directory layout");
  const char *new_roots = pairs_get(after, "directory layout");
  return old_roots && new_roots ? strcmp(old_roots, new_roots) == 0 : old_roots == new_roots;
}

static void compare(Cache *cache, const Entry *last, const CacheRequest *request,
                    Strings *reasons) {
  Pairs before = {0}, after = {0};
  Reader in = text_reader(&last->facts);
  wire_get_pairs(&in, &before);
  facts_abridge(request, &after);
  Strings all = {0};
  compare_facts(&before, &after, &all);
  if (has_same_roots(&before, &after))
    manifest_matches(&last->manifest, request->unit, &cache->readings, &all);
  if (all.count == 0)
    strings_add(&all, digest_equal(&last->request, &request->digest)
                          ? "nothing changed, but the stored result could not be used"
                          : "the order of its inputs changed");
  for (size_t i = 0; i < all.count && i < MAX_REASONS; i++)
    strings_add(reasons, all.items[i]);
  if (all.count > MAX_REASONS)
    strings_adopt(reasons, mem_format("and %zu more changes", all.count - MAX_REASONS));
  strings_free(&all);
  pairs_free(&before);
  pairs_free(&after);
}

void cache_explain(Cache *cache, const CacheRequest *request, Strings *reasons) {
  Entry stored = {0};
  Error fault = {0};
  database_refresh(cache);
  const Entry *last = catalog_find_last(cache, request->name, request->device, &stored)
                          ? &stored
                          : memory_find_last(cache, request->name);
  bool has_fault = database_take_fault(cache, &fault);
  if (last)
    compare(cache, last, request, reasons);
  else if (has_fault)
    strings_add(reasons, fault.message);
  else
    strings_adopt(reasons, mem_format("the cache has no earlier build of %s", request->name));
  readings_free(&cache->readings);
  error_free(&fault);
  entry_free(&stored);
}
