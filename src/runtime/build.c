#include "runtime/build.h"

#include "compile/pool.h"

#include <string.h>

#define DEFAULT_TIMEOUT_SECONDS 600
// Raise this when the same inputs would compile to something else, as after a change to the source
// screen. Releases that share it share cache entries.
#define KEY_REVISION "1"

void build_order_free(BuildOrder *order) {
  strings_free(&order->options);
  strings_free(&order->kernels);
  source_free(&order->overrides);
  pairs_free(&order->builtin_headers);
}

Build *build_new(Program *program, size_t lane, BuildInputs *inputs, bool is_instance) {
  Build *build = mem_zeroed(sizeof *build);
  build->references = 1;
  build->program = program_retain(program);
  build->lane = lane;
  build->device = program->context->lanes[lane].device;
  build->inputs = inputs;
  build->is_instance = is_instance;
  return build;
}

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

void build_seal(Build *build) {
  const BuildInputs *inputs = build->inputs;
  const Screening *screening = &inputs->screening;
  Pairs *facts = &build->request.facts;
  pairs_add(facts, "key revision", KEY_REVISION);
  pairs_add(facts, "back end", build->device->target.backend->name);
  pairs_set_all(facts, &build->device->identity);
  add_list_fact(facts, "options", &screening->passed);
  add_list_fact(facts, "kernels", &build->kernels);
  pairs_add(facts, "prelude", text_string(&screening->prelude));
  for (size_t i = 0; i < screening->environment.count; i++) {
    const Pair *variable = &screening->environment.items[i];
    *LIST_ADD(facts) = (Pair){mem_format("$%s", variable->name), mem_string(variable->value)};
  }
  policy_describe(&inputs->policy, facts);
  unit_describe(&inputs->unit, facts);
  build->request.name = build->program->source.name;
  build->request.device = build->device->id;
  build->request.unit = &inputs->unit;
  cache_seal(&build->request);
}

static bool screen(Build *build, const BuildOrder *order, Error *error) {
  Screening *screening = &build->inputs->screening;
  Pairs defines = {0};
  pairs_set_all(&defines, &build->program->source.defines);
  pairs_set_all(&defines, &order->overrides.defines);
  fpguard_screen(order->policy, &build->device->target.fp, &order->options, &defines, screening);
  pairs_free(&defines);
  if (screening->violations.count > 0)
    error_copy(error, &screening->violations.items[0]);
  return screening->violations.count == 0;
}

static bool fits_program(const Build *build, const BuildOrder *order, Error *error) {
  if (order->kernels.count > 0 && !build->device->target.backend->compiler->instantiates)
    return FAIL(error, ERROR_USAGE, "%s has no C++ kernels to instantiate, so leave out kernels",
                build->device->id);
  const Source *overrides = &order->overrides;
  return !build->program->binaries ||
         overrides->defines.count + overrides->headers.count + order->kernels.count == 0 ||
         FAIL(error, ERROR_USAGE,
              "a program made from a binary takes no defines, headers or kernels");
}

static void assemble(Build *build, const BuildOrder *order) {
  const Screening *screening = &build->inputs->screening;
  Pairs headers = {0};
  pairs_set_all(&headers, &order->builtin_headers);
  pairs_set_all(&headers, &build->device->system_headers);
  UnitExtras extras = {.overrides = &order->overrides,
                       .macros = text_string(&screening->macros),
                       .forced_includes = &screening->forced_includes,
                       .include_dirs = &screening->include_dirs,
                       .system_dirs = &build->device->system_dirs,
                       .system_headers = &headers};
  unit_assemble(&build->inputs->unit, &build->program->source, &extras);
  pairs_free(&headers);
}

Build *build_prepare(Program *program, size_t lane, const BuildOrder *order, Error *error) {
  BuildInputs *inputs = mem_zeroed(sizeof *inputs);
  Build *build = build_new(program, lane, inputs, false);
  policy_copy(&inputs->policy, order->policy);
  inputs->timeout = order->timeout > 0 ? order->timeout : DEFAULT_TIMEOUT_SECONDS;
  inputs->use_cache = program->context->use_cache && !program->binaries;
  if (!fits_program(build, order, error) || !screen(build, order, error) ||
      !source_refresh(&program->source, error)) {
    program_record(program, lane, &order->options, error->message, NULL);
    build_release(build);
    return NULL;
  }
  assemble(build, order);
  strings_add_all(&build->kernels, &order->kernels);
  build_seal(build);
  return build;
}

void build_settle(Build *build, Artifact *artifact, Manifest *manifest, CacheLevel level) {
  const Unit *unit = &build->inputs->unit;
  build->artifact = artifact;
  build->manifest = *manifest;
  *manifest = (Manifest){0};
  build->level = level;
  build->key = build->program->binaries
                   ? digest_of(text_string(&artifact->binary), artifact->binary.size)
                   : cache_entry_key(&build->request, &build->manifest);
  build->log = unit_translate(unit, text_string(&artifact->log));
  strings_add_all(&build->warnings, &build->inputs->screening.warnings);
  for (size_t i = 0; i < artifact->warnings.count; i++)
    strings_adopt(&build->warnings, unit_translate(unit, artifact->warnings.items[i]));
}

Build *build_retain(Build *build) {
  build->references++;
  return build;
}

static void inputs_release(BuildInputs *inputs) {
  policy_free(&inputs->policy);
  screening_free(&inputs->screening);
  unit_free(&inputs->unit);
  free(inputs);
}

void build_release(Build *build) {
  if (!build || --build->references > 0)
    return;
  for (size_t i = 0; i < build->instances.count; i++)
    build_release(build->instances.items[i]);
  free(build->instances.items);
  const Lane *lane = &build->program->context->lanes[build->lane];
  if (build->module)
    lane->runtime->unload(lane->queue, build->module);
  if (!build->is_instance)
    inputs_release(build->inputs);
  artifact_release(build->artifact);
  artifact_release(build->reloaded);
  manifest_free(&build->manifest);
  pairs_free(&build->request.facts);
  strings_free(&build->kernels);
  strings_free(&build->warnings);
  strings_free(&build->miss_reasons);
  free(build->log);
  program_release(build->program);
  free(build);
}

size_t build_footprint(const Build *build) {
  const size_t bookkeeping = 8192;
  return bookkeeping + build->program->source.bytes + build->artifact->binary.size +
         build->artifact->listing.size + build->manifest.paths.count * 2 * sizeof(SeenPath);
}

RuleState build_rule_state(const Build *build, Rule rule) {
  if (build->program->binaries)
    return RULE_UNVERIFIED;
  if (build->inputs->policy.waived & RULE_BIT(rule))
    return RULE_WAIVED;
  if (build->device->target.fp.unsupported & RULE_BIT(rule))
    return RULE_UNSUPPORTED;
  return build->artifact->unverified & RULE_BIT(rule) ? RULE_UNVERIFIED : RULE_ENFORCED;
}

bool build_is_conformant(const Build *build) {
  for (Rule rule = 0; rule < RULE_COUNT; rule++)
    if (build_rule_state(build, rule) != RULE_ENFORCED)
      return false;
  return true;
}

bool build_disassemble(const Build *build, Text *listing, Error *error) {
  const Artifact *artifact = build->artifact;
  const Target *target = &build->device->target;
  if (artifact->listing.size > 0) {
    text_add(listing, artifact->listing.data);
    return true;
  }
  if (!target->backend->compiler->disassemble)
    return FAIL(error, ERROR_UNAVAILABLE, "%s offers no machine code or PTX for this build",
                build->device->toolchain);
  Job job = {.kind = JOB_DISASSEMBLE,
             .target = target,
             .timeout = build->inputs->timeout,
             .binary = &artifact->binary};
  bool ok = pool_run(&job, error);
  if (ok)
    text_add(listing, text_string(&job.artifact->listing));
  job_free(&job);
  return ok;
}
