#include "compile/library/project.h"

#include "base/file.h"
#include "compile/executable.h"
#include "compile/library/settings.h"

#include <math.h>
#include <string.h>

static bool ask(const Project *project, const Pairs *settings, Pairs *answer, Text *bytes,
                Error *error) {
  Pairs question = {0};
  pairs_add(&question, "policy", project->path);
  for (size_t i = 0; i < settings->count; i++)
    pairs_add(&question, settings->items[i].name, settings->items[i].value);
  bool ok = executable_ask("gpulua.project", &question, INFINITY, answer, bytes, error);
  if (error->kind == ERROR_CRASH)
    error_prefix(error, "cannot run the project's policy %s: ", project->path);
  pairs_free(&question);
  return ok;
}

void project_load(Project *project) {
  const char *file = getenv(CEILING_VARIABLE);
  if (!file || !*file)
    return;
  project->path = file_absolute_path(file);
  Pairs answer = {0};
  Text has_rules = {0};
  LibrarySettings settings = {0};
  if (ask(project, &(Pairs){0}, &answer, &has_rules, &project->error) &&
      library_settings_read(&answer, &(Ceiling){0}, &settings, &project->error))
    ceiling_set(&project->ceiling, file, &settings.policy);
  project->has_custom_rules = has_rules.size > 0;
  library_settings_free(&settings);
  text_free(&has_rules);
  pairs_free(&answer);
}

bool project_check_rules(const Project *project, const Pairs *settings, const Digest *key,
                         Error *error) {
  Pairs answer = {0};
  Text checked = {0};
  bool ok = ask(project, settings, &answer, &checked, error) &&
            (strcmp(text_string(&checked), digest_hex(key).string) == 0 ||
             FAIL(error, ERROR_FP_POLICY,
                  "the rules of %s were checked on another build, since a file has changed",
                  project->ceiling.file));
  text_free(&checked);
  pairs_free(&answer);
  return ok;
}

void project_free(Project *project) {
  ceiling_free(&project->ceiling);
  free(project->path);
  error_free(&project->error);
}
