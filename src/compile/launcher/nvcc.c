// nvcc finds its steps through the variables that its profile sets. So it is run with those set as
// its dry run shows them and without the profile, and with a `cicc` that is this executable.
#include "compile/launcher/device.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define STEP_PREFIX "#$ "
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_"
// What the step needs to know, a line each: the real directory of cicc, then the user's
// directories.
#define STEP_VARIABLE "GPULUA_CC_STEP"
#define HAS_RUN "the step has run"
#define HAS_REFUSED "the step has refused"

// Sets the profile's variables, and says whether device code is compiled.
static bool read_dry_run(char *text) {
  bool has_step = false;
  for (char *line; (line = strsep(&text, "\n"));) {
    if (!starts_with(line, STEP_PREFIX))
      continue;
    line += strlen(STEP_PREFIX);
    char *equals = line + strspn(line, NAME_CHARACTERS);
    has_step |= starts_with(line, "\"$CICC_PATH/cicc\" ") || starts_with(line, "cicc ");
    // The user's own are shown too, in quotes that they do not have.
    if (*equals == '=' && !starts_with(line, "NVCC_")) {
      *equals = '\0';
      setenv(line, equals + 1, 1);
    }
  }
  return has_step;
}

// Older versions look along PATH for the step.
static bool take_step(Launcher *launcher) {
  const char *real = getenv("CICC_PATH"), *path = getenv("PATH");
  char *self = realpath("/proc/self/exe", NULL), *link = mem_format("%s/cicc", launcher->directory);
  bool ok = (self && symlink(self, link) == 0) ||
            FAIL(&launcher->error, ERROR_UNAVAILABLE, "cannot make %s: %s", link, strerror(errno));
  char *dirs = strings_join(&launcher->user_dirs, "\n");
  char *settings = mem_format("%s\n%s", real ? real : "", dirs);
  char *longer = mem_format("%s:%s", launcher->directory, path ? path : "");
  setenv(STEP_VARIABLE, settings, 1);
  setenv("PATH", longer, 1);
  setenv("CICC_PATH", launcher->directory, 1);
  free(longer);
  free(settings);
  free(dirs);
  free(link);
  free(self);
  return ok;
}

static int run_with(Launcher *launcher, const Strings *command, const char *option, Text *output) {
  Strings words = {0};
  strings_add_all(&words, command);
  strings_add(&words, option);
  int status = launcher_run(launcher, &words, output);
  strings_free(&words);
  return status;
}

int nvcc_launch(Launcher *launcher, const Strings *command) {
  if (strings_contain(command, "--dryrun") || strings_contain(command, "-dryrun"))
    return launcher_run(launcher, command, NULL);
  Text plan = {0};
  int status = run_with(launcher, command, "--dryrun", &plan);
  if (status != 0) {
    for (char *rest = plan.data, *line; (line = strsep(&rest, "\n"));)
      if (*line && !starts_with(line, STEP_PREFIX))
        dprintf(STDERR_FILENO, "%s\n", line);
  } else {
    bool has_step = read_dry_run(plan.data);
    status = take_step(launcher) ? run_with(launcher, command, "--dont-use-profile", NULL)
                                 : EXIT_FAILURE;
    if (status == 0 && has_step && launcher_is_news(launcher, HAS_RUN) &&
        !launcher_doubt(launcher, RULES_ALL, "this nvcc did not show gpulua its device code"))
      status = LAUNCHER_REFUSED;
    // With --threads, nvcc does not pass on a step's status.
    if (status > 0 && !launcher_is_news(launcher, HAS_REFUSED))
      status = LAUNCHER_REFUSED;
  }
  text_free(&plan);
  return status;
}

static int compile_step(Launcher *launcher, const Strings *command) {
  DeviceStep step = {{&cuda_backend, .fp = {&nvcc_option_table, "nvcc", .kind = TOOLCHAIN_NVCC,
                                            .arch = step_value(command, "-arch")}},
                     .output = step_value(command, "-o"),
                     .original = command,
                     .command = command,
                     .root = ""};
  for (size_t i = 1; i < command->count; i++)
    step.input = ends_with(command->items[i], ".cpp1.ii") ? i : step.input;
  step.preprocessed = command->items[step.input];
  Screening screening = {0};
  command_line_screen_step(launcher->policy, &cuda_option_table, command, &screening);
  bool ok = launcher_take(launcher, &screening);
  screening_free(&screening);
  if (ok && strings_contain(command, "-olto"))
    ok = launcher_doubt(launcher, RULES_ALL, "the linker will generate the code, unseen by gpulua");
  if (ok && step.input)
    return device_compile(launcher, &step);
  return ok && launcher_doubt(launcher, RULES_ALL, "gpulua does not know this step of nvcc's")
             ? launcher_run(launcher, command, NULL)
             : LAUNCHER_REFUSED;
}

int launcher_cicc(Launcher *launcher, const Strings *command) {
  char *settings = mem_string(getenv(STEP_VARIABLE)), *rest = settings;
  launcher->directory = mem_string(getenv("CICC_PATH"));
  if (!settings || !launcher->directory) {
    free(settings);
    error_format(&launcher->error, ERROR_USAGE, "only `gpulua cc nvcc` can start this step");
    return EXIT_FAILURE;
  }
  launcher_is_news(launcher, HAS_RUN);
  Strings real = {0};
  strings_adopt(&real, mem_format("%s/cicc", strsep(&rest, "\n")));
  strings_add_all(&real, &(Strings){.items = command->items + 1, .count = command->count - 1});
  while (rest && *rest)
    strings_add(&launcher->user_dirs, strsep(&rest, "\n"));
  int status = compile_step(launcher, &real);
  if (status == LAUNCHER_REFUSED)
    launcher_is_news(launcher, HAS_REFUSED);
  strings_free(&real);
  free(settings);
  return status;
}
