#include "compile/choice/choice.h"

#include "backends/offline/offline.h"
#include "compile/choice/host_code.h"
#include "fpguard/options/command_line.h"
#include "fpguard/options/table.h"

#include <string.h>

const Device *choice_offline_device(Session *session, const Device *base, const Strings *options,
                                    Error *error) {
  session_lock(session);
  const Device *device = offline_device(&session->inventory, base, options, error);
  session_unlock(session);
  return device;
}

// The context chooses the architecture, so a project's own list of them is only compared with it.
static void warn_of_architectures(const CommandLine *line, Compilation *draft) {
  const char *arch = draft->device->target.fp.arch;
  if (line->architectures.count == 0 || strings_contain(&line->architectures, arch) ||
      strings_contain(&line->architectures, "native"))
    return;
  char *list = strings_join(&line->architectures, ", ");
  strings_adopt(&draft->inputs->screening.warnings,
                mem_format("the options ask for %s, but %s is built for its device's %s", list,
                           draft->inputs->name, arch));
  free(list);
}

static bool has_only_options(const CommandLine *line, Error *error) {
  const Strings *files = line->sources.count ? &line->sources : &line->inputs;
  if (files->count > 0)
    return FAIL(error, ERROR_USAGE, "'%s' is among the options, but is not one", files->items[0]);
  return !line->needs_linking ||
         FAIL(error, ERROR_USAGE, "an option such as -rdc=true or -fgpu-rdc makes " UNLINKED_CODE);
}

// As for the other compilers, one item may be "-O3 --ftz true". But a define, a path and what is
// handed to another tool may have spaces of their own.
static bool holds_several(const OptionTable *table, const char *item) {
  size_t size = strcspn(item, WHITE_SPACE);
  char *first = mem_substring(item, size);
  Option option = {.attached = first};
  option_look_up(table, &option);
  bool is_for_tool = starts_with(first, "-X") || strstr(first, "-options=");
  bool several = item[0] == '-' && item[size] && option_kind(&option) < OPTION_DEFINE &&
                 (option_valued(table, first) ||
                  (!is_for_tool && item[size + strspn(item + size, WHITE_SPACE)] == '-'));
  free(first);
  return several;
}

static bool add_items(const OptionTable *table, const Strings *items, Strings *words,
                      Error *error) {
  bool is_value = false;
  for (size_t i = 0; i < items->count; i++) {
    if (is_value || !holds_several(table, items->items[i]))
      strings_add(words, items->items[i]);
    else if (!options_split(items->items[i], words, error))
      return false;
    is_value = !is_value && option_valued(table, words->items[words->count - 1]);
  }
  return true;
}

static bool add_variable(const char *name, Strings *words, Error *error) {
  const char *value = name ? getenv(name) : NULL;
  bool ok = !value || options_split(value, words, error);
  if (!ok)
    error_prefix(error, "in the environment variable %s, ", name);
  return ok;
}

// Only the options that bear on device code are screened, keyed and passed on. Those of the
// variables are among them, so that the watch sees all that they make the compiler read.
static Compilation *draft_sorted(Session *session, const CompileRequest *request,
                                 bool with_variables, Error *error) {
  const OfflineCompiler *offline = request->device->target.backend->offline;
  const OptionTable *table = offline->option_table;
  Strings words = {0};
  CommandLine line = {0};
  bool ok = add_variable(with_variables ? offline->options_before : NULL, &words, error) &&
            add_items(table, &request->options, &words, error) &&
            add_variable(with_variables ? offline->options_after : NULL, &words, error) &&
            command_line_sort(table, &words, NULL, &line, error) && has_only_options(&line, error);
  const Device *device =
      ok ? choice_offline_device(session, request->device, &line.host_options, error) : NULL;
  CompileRequest sorted = *request;
  sorted.options = line.device_options;
  Compilation *draft = device ? compilation_draft(session, &sorted, device, error) : NULL;
  if (draft)
    warn_of_architectures(&line, draft);
  command_line_free(&line);
  strings_free(&words);
  return draft;
}

static Compilation *draft_offline(Session *session, const CompileRequest *request, Error *error) {
  Compilation *draft = draft_sorted(session, request, true, error);
  if (draft || error->kind == ERROR_UNAVAILABLE)
    return draft;
  // The screen of the environment alone names the variable, and gives each violation once.
  Error named = {0};
  compilation_free(draft_sorted(session, request, false, &named));
  if (named.kind == error->kind)
    error_move(error, &named);
  error_free(&named);
  return NULL;
}

static CompileRequest *copy_request(const CompileRequest *request, const CompileInputs *inputs) {
  CompileRequest *copy = mem_zeroed(sizeof *copy);
  *copy = (CompileRequest){.device = request->device,
                           .ceiling = &inputs->ceiling,
                           .policy = &inputs->policy,
                           .source = request->source,
                           .timeout = request->timeout,
                           .skips_cache = request->skips_cache};
  strings_add_all(&copy->options, &request->options);
  strings_add_all(&copy->kernels, &request->kernels);
  pairs_set_all(&copy->overrides.defines, &request->overrides.defines);
  pairs_set_all(&copy->overrides.headers, &request->overrides.headers);
  return copy;
}

static void explain_lack(const CompileRequest *request, Error *error) {
  if (error->kind == ERROR_UNAVAILABLE)
    error_prefix(error, "%s has host code, which %s cannot build, and ", request->source->name,
                 request->device->target.fp.compiler);
}

// nvcc's table takes any -f or -W for the host's, which alone shows nothing.
static bool is_for_driver(const Backend *backend, const CommandLine *line, const Strings *options) {
  OptionEffect own = {0};
  Error malformed = {0};
  fpguard_effect(backend->option_table, &line->device_options, &own, &malformed);
  error_free(&malformed);
  bool found = !own.listed || line->files.count > 0;
  for (size_t i = 0; i < options->count; i++)
    found |= starts_with(options->items[i], "-gencode") ||
             starts_with(options->items[i], "--generate-code") ||
             starts_with(options->items[i], "-Xcompiler") ||
             starts_with(options->items[i], "-ccbin");
  return found;
}

bool choice_offline_effect(const Backend *backend, const Strings *options, OptionEffect *effect) {
  if (!backend->offline)
    return false;
  CommandLine line = {0};
  Error malformed = {0};
  const OptionTable *table = backend->offline->option_table;
  bool has = command_line_sort(table, options, NULL, &line, &malformed) &&
             has_only_options(&line, &malformed) && is_for_driver(backend, &line, options) &&
             fpguard_effect(table, &line.device_options, effect, &malformed) && effect->listed;
  command_line_free(&line);
  error_free(&malformed);
  return has;
}

static bool has_offline_options(const CompileRequest *request) {
  return choice_offline_effect(request->device->target.backend, &request->options,
                               &(OptionEffect){0});
}

static Compilation *draft_first(Session *session, const CompileRequest *request, Error *error) {
  const OfflineCompiler *offline = request->device->target.backend->offline;
  const char *named = request->source->compiler;
  if (named && offline && strcmp(named, offline->name) == 0)
    return draft_offline(session, request, error);
  if (named && (!offline || strcmp(named, offline->replaced) != 0)) {
    if (offline)
      error_format(error, ERROR_USAGE, "%s compiles with %s or %s, not with '%s'",
                   request->device->id, offline->replaced, offline->name, named);
    else
      error_format(error, ERROR_USAGE, "%s has only its driver's compiler, so leave out compiler",
                   request->device->id);
    return NULL;
  }
  Compilation *draft = compilation_draft(session, request, request->device, error);
  if (named || !offline || request->binary)
    return draft;
  if (draft) {
    draft->fallback = copy_request(request, draft->inputs);
  } else if (host_code_is_plain(request->source) ||
             (host_code_is_possible(request->source) && has_offline_options(request))) {
    // What was refused may be an option that only the offline compiler has.
    Error own = {0};
    error_move(&own, error);
    draft = draft_offline(session, request, error);
    if (error->kind == ERROR_UNAVAILABLE && !has_offline_options(request))
      error_move(error, &own);
    explain_lack(request, error);
    error_free(&own);
  }
  return draft;
}

static bool is_coherent(const CompileRequest *request, Error *error) {
  if (request->kernels.count > 0 && !request->device->target.backend->front_end.is_cpp)
    return FAIL(error, ERROR_USAGE, "%s has no C++ kernels to instantiate, so leave out kernels",
                request->device->id);
  const Source *overrides = &request->overrides;
  return !request->binary ||
         overrides->defines.count + overrides->headers.count + request->kernels.count == 0 ||
         FAIL(error, ERROR_USAGE,
              "a program made from a binary takes no defines, headers or kernels");
}

Compilation *compilation_prepare(Session *session, const CompileRequest *request, Error *error) {
  if (!ceiling_admits(request->ceiling, request->policy, error) ||
      (request->binary && !ceiling_admits_binaries(request->ceiling, error)) ||
      !is_coherent(request, error) || !source_refresh(request->source, error))
    return NULL;
  Compilation *compilation = compilation_probe(draft_first(session, request, error), error);
  if (compilation)
    key_seal(compilation);
  if (compilation && request->binary)
    compilation_settle(compilation, artifact_retain(request->binary), &(Manifest){0},
                       FOUND_NOWHERE);
  return compilation;
}

// Its key is not that of a program that names the compiler, whose entry says nothing of what the
// back end's own would do.
static Compilation *draft_successor(const Compilation *compilation, Error *error) {
  Compilation *offline = draft_offline(compilation->session, compilation->fallback, error);
  if (offline) {
    offline->inputs->replaced = mem_string(digest_hex(&compilation->request.digest).string);
    key_seal(offline);
  }
  return offline;
}

Compilation *choice_foresee(const Compilation *compilation, bool always) {
  Error ignored = {0};
  Compilation *offline = always || host_code_is_possible(compilation->fallback->source)
                             ? draft_successor(compilation, &ignored)
                             : NULL;
  error_free(&ignored);
  return offline;
}

bool choice_take_over(Compilation *compilation, Compilation *offline, Error *error) {
  if (!compilation_probe(offline, error))
    return false;
  Compilation replaced = *compilation;
  *compilation = *offline;
  compilation->request.owner = compilation;
  *offline = replaced;
  compilation_free(offline);
  return true;
}

bool choice_fall_back(Compilation *compilation, Error *error) {
  const CompileRequest *request = compilation->fallback;
  // A refusal from a compile that host code cut short may lack some of the violations.
  if (!request || compilation->artifact ||
      (error->kind != ERROR_COMPILE && error->kind != ERROR_FP_POLICY))
    return false;
  const char *log = error->log ? error->log : "";
  bool has_host_code = host_code_is_plain(request->source) || host_code_is_in_log(log);
  if (!has_host_code && !host_library_is_in_log(log))
    return false;
  Error failure = {0};
  if (choice_take_over(compilation, draft_successor(compilation, &failure), &failure)) {
    error_free(error);
    return true;
  }
  explain_lack(request, &failure);
  if (failure.kind == ERROR_UNAVAILABLE && !failure.log)
    failure.log = mem_string(error->log);
  if (failure.kind != ERROR_UNAVAILABLE || (has_host_code && error->kind != ERROR_FP_POLICY))
    error_move(error, &failure);
  error_free(&failure);
  return false;
}
