#include "compile/library/settings.h"

#include "base/file.h"

#include <string.h>
#include <strings.h>

void library_settings_add(Pairs *pairs, const char *key, const char *value) {
  static const char *const lists[] = {"source", "file",  "options", "include",
                                      "kernel", "waive", "trust"};
  bool is_list = false;
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    is_list |= strcmp(key, lists[i]) == 0;
  (is_list ? pairs_add : pairs_set)(pairs, key, value);
}

static bool is(const Pair *pair, const char *key) {
  return strcmp(pair->name, key) == 0;
}

static bool read_switch(const Pair *pair, const char *off, const char *on, bool *value,
                        Error *error) {
  *value = strcasecmp(pair->value, on) == 0;
  return *value || strcasecmp(pair->value, off) == 0 ||
         FAIL(error, ERROR_USAGE, "%s must be %s or %s, not '%s'", pair->name, off, on,
              pair->value);
}

static bool read_waiver(const char *name, RuleSet *waived, Error *error) {
  Rule rule = 0;
  bool is_all = strcmp(name, "all") == 0;
  if (!is_all && !rule_from_name(name, &rule))
    return FAIL(error, ERROR_USAGE, "there is no rule called '%s' to waive", name);
  *waived |= is_all ? RULES_ALL : RULE_BIT(rule);
  return true;
}

static bool read_waivers(const char *list, RuleSet *waived, Error *error) {
  char *names = mem_lower_case(list), *rest = names;
  bool ok = true;
  for (const char *name; ok && (name = strsep(&rest, RULE_SEPARATORS));)
    ok = !*name || read_waiver(name, waived, error);
  free(names);
  return ok;
}

static bool read_policy(const Pair *pair, Policy *policy, Error *error) {
  if (is(pair, "waive"))
    return read_waivers(pair->value, &policy->waived, error);
  if (is(pair, "trust"))
    return options_split(pair->value, &policy->trusted, error);
  if (is(pair, "on_conflict"))
    return read_switch(pair, "refuse", "override", &policy->override, error);
  if (is(pair, "intrinsics"))
    return read_switch(pair, "allow", "refuse", &policy->refuse_intrinsics, error);
  if (is(pair, "warnings"))
    return read_switch(pair, "warn", "error", &policy->warnings_are_errors, error);
  if (is(pair, "reproducible"))
    return read_switch(pair, "false", "true", &policy->reproducible, error);
  return is(pair, "reason") || FAIL(error, ERROR_USAGE, "there is no setting '%s'", pair->name);
}

static bool read_pair(const Pair *pair, LibrarySettings *settings, bool *has_policy, Error *error) {
  CompileRequest *request = &settings->request;
  Source *source = &settings->source;
  const char *value = pair->value;
  if (is(pair, "source"))
    return source_add_text(source, source->name ? source->name : "<source>", value, strlen(value),
                           error);
  if (is(pair, "file"))
    return source_add_file(source, value, error);
  if (is(pair, "options"))
    return options_split(value, &request->options, error);
  if (starts_with(pair->name, "define:"))
    return source_add_define(source, strchr(pair->name, ':') + 1, value, error);
  if (starts_with(pair->name, "header:"))
    return source_add_header(source, strchr(pair->name, ':') + 1, value, strlen(value), error);
  if (is(pair, "cache"))
    return read_switch(pair, "on", "off", &request->skips_cache, error);
  if (is(pair, "timeout")) {
    char *end;
    request->timeout = (double)strtol(value, &end, 10);
    return (request->timeout > 0 && !*end) ||
           FAIL(error, ERROR_USAGE, "timeout must be whole seconds above 0, not '%s'", value);
  }
  if (is(pair, "include"))
    source_add_include_dir(source, value);
  else if (is(pair, "kernel"))
    strings_add(&request->kernels, value);
  else if (!is(pair, "device") && !is(pair, "name") && !is(pair, "compiler") &&
           !is(pair, "library") && !is(pair, "path"))
    return *has_policy = read_policy(pair, &settings->policy, error);
  return true;
}

static void place_texts(Source *source, const char *path) {
  for (size_t i = 0; path && i < source->parts.count; i++) {
    SourcePart *part = &source->parts.items[i];
    if (!part->path) {
      part->path = file_absolute_path(path);
      part->is_unsaved = true;
    }
  }
}

bool library_settings_read(const Pairs *pairs, const Ceiling *ceiling, LibrarySettings *settings,
                           Error *error) {
  Policy *policy = &settings->policy;
  settings->request.policy = policy;
  settings->request.ceiling = ceiling;
  Source *source = settings->request.source = &settings->source;
  *policy = ceiling_strict_policy(ceiling);
  policy->reason = mem_string(pairs_get(pairs, "reason"));
  source->name = mem_string(pairs_get(pairs, "name"));
  source->compiler = mem_lower_case(pairs_get(pairs, "compiler"));
  settings->device = pairs_get(pairs, "device");
  settings->library = pairs_get(pairs, "library");
  bool has_policy = false;
  for (size_t i = 0; i < pairs->count; i++)
    if (!read_pair(&pairs->items[i], settings, &has_policy, error))
      return false;
  place_texts(source, pairs_get(pairs, "path"));
  if (!has_policy)
    policy_copy(policy, &ceiling->policy);
  if (!source->name && source->parts.count > 0)
    source->name = mem_string(source->parts.items[source->parts.count - 1].label);
  return policy_check_reason(policy, error) && ceiling_admits(ceiling, policy, error);
}

void library_settings_free(LibrarySettings *settings) {
  compile_request_free(&settings->request);
  source_free(&settings->source);
  policy_free(&settings->policy);
}
