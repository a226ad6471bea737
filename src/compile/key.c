// What the cache's key covers.
#include "compile/compilation.h"

#include "compile/outdated.h"

#include <string.h>

// Releases that share this share cache entries. A fix that changes only some builds raises
// CHECKS_REVISION instead.
#define KEY_REVISION "1"

// Length-delimited where it must be, since an item may hold the separator.
static void add_list_fact(Pairs *facts, const char *label, const Strings *list) {
  Text value = {0};
  for (size_t i = 0; i < list->count; i++) {
    const char *item = list->items[i];
    text_add(&value, i ? " " : "");
    if (!*item || strpbrk(item, " '"))
      text_format(&value, "'%zu:%s'", strlen(item), item);
    else
      text_add(&value, item);
  }
  pairs_add(facts, label, text_string(&value));
  text_free(&value);
}

void key_seal(Compilation *compilation) {
  const CompileInputs *inputs = compilation->inputs;
  const Screening *screening = &inputs->screening;
  Pairs *facts = &compilation->request.facts;
  pairs_add(facts, "key revision", KEY_REVISION);
  pairs_add(facts, "back end", compilation->device->target.backend->name);
  pairs_set_all(facts, &compilation->device->identity);
  if (inputs->replaced)
    pairs_add(facts, "request that had host code", inputs->replaced);
  add_list_fact(facts, "options", &screening->passed);
  add_list_fact(facts, "kernels", &compilation->kernels);
  pairs_add(facts, "prelude", text_string(&screening->prelude));
  for (size_t i = 0; i < screening->environment.count; i++) {
    const Pair *variable = &screening->environment.items[i];
    *LIST_ADD(facts) = (Pair){mem_format("$%s", variable->name), mem_string(variable->value)};
  }
  policy_describe(&inputs->policy, facts);
  unit_describe(&inputs->unit, facts);
  compilation->request.name = compilation->inputs->name;
  compilation->request.device = compilation->device->id;
  compilation->request.unit = &inputs->unit;
  compilation->request.is_outdated = outdated_by_a_fix;
  compilation->request.owner = compilation;
  cache_seal(&compilation->request);
}
