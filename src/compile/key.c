// What the cache's key covers.
#include "compile/compilation.h"

#include "compile/outdated.h"

#include <string.h>

// Releases that share this share cache entries. A fix that changes only some builds raises
// CHECKS_REVISION instead.
#define KEY_REVISION "1"

// Length-delimited where it must be, since an item may hold the separator.
static void add_list_fact(Facts *facts, const char *label, const Strings *list) {
  Text value = {0};
  for (size_t i = 0; i < list->count; i++) {
    const char *item = list->items[i];
    text_add(&value, i ? " " : "");
    if (!*item || strpbrk(item, " '"))
      text_format(&value, "'%zu:%s'", strlen(item), item);
    else
      text_add(&value, item);
  }
  facts_add(facts, label, text_string(&value));
  text_free(&value);
}

static void add_all(Facts *facts, const char *kind, const Pairs *pairs) {
  for (size_t i = 0; i < pairs->count; i++)
    facts_add_named(facts, kind, pairs->items[i].name, pairs->items[i].value);
}

static void describe(const void *owner, Facts *facts) {
  const Compilation *compilation = owner;
  const CompileInputs *inputs = compilation->inputs;
  const Screening *screening = &inputs->screening;
  facts_add(facts, "key revision", KEY_REVISION);
  facts_add(facts, "back end", compilation->device->target.backend->name);
  add_all(facts, "", &compilation->device->identity);
  if (inputs->replaced)
    facts_add(facts, "request that had host code", inputs->replaced);
  add_list_fact(facts, "options", &screening->passed);
  add_list_fact(facts, "kernels", &compilation->kernels);
  facts_add(facts, "prelude", text_string(&screening->prelude));
  add_all(facts, "$", &screening->environment);
  policy_describe(&inputs->policy, facts);
  unit_describe(&inputs->unit, facts);
}

void key_seal(Compilation *compilation) {
  compilation->request.describe = describe;
  compilation->request.name = compilation->inputs->name;
  compilation->request.device = compilation->device->id;
  compilation->request.unit = &compilation->inputs->unit;
  compilation->request.is_outdated = outdated_by_a_fix;
  compilation->request.owner = compilation;
  cache_seal(&compilation->request);
}
