#include "compile/launcher/launcher.h"

#include "base/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static int become(Launcher *launcher, const Strings *command) {
  Strings words = {0};
  strings_add_all(&words, command);
  *LIST_ADD(&words) = NULL;
  execvp(words.items[0], words.items);
  error_format(&launcher->error, ERROR_UNAVAILABLE, "cannot run %s: %s", command->items[0],
               strerror(errno));
  strings_free(&words);
  return EXIT_FAILURE;
}

static void note_user_dirs(const Strings *options, Strings *dirs) {
  static const char *const names[] = {"-isystem", "--system-include", "-system-include",
                                      "-idirafter"};
  for (size_t i = 0; i < options->count; i++)
    for (size_t k = 0; k < COUNT_OF(names); k++) {
      if (!starts_with(options->items[i], names[k]))
        continue;
      const char *dir = options->items[i] + strlen(names[k]);
      dir = *dir ? dir + (*dir == '=') : options->items[i + 1];
      char *real = realpath(dir, NULL);
      if (real && strcmp(real, "/usr/include") != 0)
        strings_add(dirs, real);
      free(real);
    }
}

static int compile_sources(Launcher *launcher, const OptionTable *table, const Strings *command,
                           const CommandLine *line) {
  launcher->directory = file_make_temporary_directory();
  launcher->owns_directory = launcher->directory;
  if (!launcher->directory) {
    error_format(&launcher->error, ERROR_UNAVAILABLE, "cannot make a directory in %s: %s",
                 file_temporary_root(), strerror(errno));
    return EXIT_FAILURE;
  }
  note_user_dirs(&line->device_options, &launcher->user_dirs);
  // The compiler's name may lead to ccache, which would not know the policy.
  setenv("CCACHE_DISABLE", "1", 1);
  Screening screening = {0};
  command_line_screen(launcher->policy, table, line, &screening);
  Strings screened = {0};
  strings_add(&screened, command->items[0]);
  strings_add_all(&screened, &screening.passed);
  for (size_t i = 0; i < screening.environment.count; i++)
    setenv(screening.environment.items[i].name, screening.environment.items[i].value, 1);
  int status = LAUNCHER_REFUSED;
  if (table != &nvcc_option_table)
    status = clang_launch(launcher, &screened, command, &screening);
  else if (launcher_take(launcher, &screening))
    status = nvcc_launch(launcher, &screened);
  strings_free(&screened);
  screening_free(&screening);
  return status;
}

// PTX and preprocessed source were made under options that gpulua has not seen.
static bool doubt_inputs(Launcher *launcher, const CommandLine *line) {
  static const char *const endings[] = {".ptx", ".cup", ".cui", ".hipi"};
  bool ok = true;
  for (size_t i = 0; ok && i < line->inputs.count; i++)
    for (size_t k = 0; k < COUNT_OF(endings); k++) {
      if (!ends_with(line->inputs.items[i], endings[k]))
        continue;
      char *why = mem_format("%s is a compiler's output, not source", line->inputs.items[i]);
      ok = launcher_doubt(launcher, RULES_ALL, why);
      free(why);
    }
  return ok;
}

int launcher_compile(Launcher *launcher, const Strings *command) {
  const OptionTable *table = command_line_table(command->items[0]);
  Strings arguments = {.items = command->items + 1, .count = command->count - 1};
  CommandLine line = {0};
  int status = EXIT_FAILURE;
  if (!table)
    error_format(&launcher->error, ERROR_USAGE, "%s is none of nvcc, hipcc and Clang",
                 command->items[0]);
  else if (!command_line_sort(table, &arguments, NULL, &line, &launcher->error))
    status = EXIT_FAILURE;
  else if (!doubt_inputs(launcher, &line))
    status = LAUNCHER_REFUSED;
  else if (line.sources.count > 0 || command_line_variables_add_sources(table))
    status = compile_sources(launcher, table, command, &line);
  else if (launcher->warnings.count > 0)
    status = launcher_run(launcher, command, NULL);
  else
    status = become(launcher, command);
  command_line_free(&line);
  return status;
}

void launcher_free(Launcher *launcher) {
  if (launcher->owns_directory)
    file_remove_tree(launcher->directory);
  free(launcher->directory);
  strings_free(&launcher->warnings);
  strings_free(&launcher->user_dirs);
  error_free(&launcher->error);
  *launcher = (Launcher){0};
}
