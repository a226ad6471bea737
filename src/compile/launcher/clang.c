// Clang lists its steps with -###, and hipcc passes that on. The launcher then runs them itself.
#include "base/file.h"
#include "base/limits.h"
#include "compile/launcher/device.h"
#include "fpguard/repairs/amd.h"

#include <string.h>

// ROCm 5 has no later one.
#define LAST_CLANG_OF_HIP_5 17

typedef LIST(Strings) Plan;

static bool compiles_device_code(const Strings *step) {
  const char *language = step_value(step, "-x");
  return strings_contain(step, "-fcuda-is-device") &&
         (starts_with(language, "hip") || starts_with(language, "cuda")) &&
         (strings_contain(step, "-emit-obj") || strings_contain(step, "-emit-llvm-bc") ||
          strings_contain(step, "-emit-llvm") || strings_contain(step, "-S"));
}

// A step's words are in double quotes, with a backslash before each of " \ and $.
static const char *read_step(const char *at, Strings *step) {
  while (starts_with(at, " \"")) {
    Text word = {0};
    for (at += 2; *at && *at != '"'; at++) {
      at += *at == '\\' && at[1];
      text_add_bytes(&word, at, 1);
    }
    at += *at == '"';
    strings_adopt(step, text_take(&word));
  }
  return at;
}

// The driver's own warnings and errors go to `messages`.
static void read_plan(const char *at, Plan *plan, Text *messages) {
  for (; *at; at += *at == '\n') {
    if (starts_with(at, " \""))
      at = read_step(at, LIST_ADD(plan));
    size_t size = strcspn(at, "\n");
    if (memmem(at, size, "warning: ", 9) || memmem(at, size, "error: ", 7))
      text_format(messages, "%.*s\n", (int)size, at);
    at += size;
  }
}

static bool is_among(const char *word, const char *const *words) {
  while (*words && strcmp(*words, word) != 0)
    words++;
  return *words;
}

// Splits the step in two: one that preprocesses into `file`, and one that compiles what it is given
// last. The host's step gives the source's warnings, which macros that are expanded would add to.
static void split_step(const Strings *step, const char *file, Strings *first, Strings *second) {
  static const char *const for_preprocessor[] = {
      "-D", "-U", "-include", "-imacros", "-MT", "-dependency-file", NULL};
  for (size_t i = 0; i < step->count; i++) {
    const char *word = step->items[i];
    if (i + 1 == step->count) {
      static const char *const ends[] = {"-w", "-x", "hip-cpp-output"};
      for (size_t k = 0; k < COUNT_OF(ends); k++)
        strings_add(second, ends[k]);
      strings_add(first, "-E");
      strings_add(first, "-o");
      strings_add(first, file);
    }
    strings_add(first, word);
    if (is_among(word, for_preprocessor) && i + 2 < step->count)
      strings_add(first, step->items[++i]);
    else
      strings_add(second, word);
  }
}

static int compile_step(Launcher *launcher, const Strings *step) {
  Screening screening = {0};
  command_line_screen_step(launcher->policy, &hip_option_table, step, &screening);
  bool ok = launcher_take(launcher, &screening);
  screening_free(&screening);
  if (!ok || !starts_with(step_value(step, "-triple"), "amdgcn"))
    return ok && launcher_doubt(launcher, RULES_ALL, "gpulua knows Clang only for AMD's GPUs")
               ? launcher_run(launcher, step, NULL)
               : LAUNCHER_REFUSED;
  const char *resources = strrchr(step_value(step, "-resource-dir"), '/');
  bool is_old = !resources || strtol(resources + 1, NULL, 10) <= LAST_CLANG_OF_HIP_5;
  Target target = {&hip_backend,
                   .fp = {&hip_option_table, .version = is_old ? 5 : 6,
                          .arch = step_value(step, "-target-cpu"), .kind = TOOLCHAIN_HIPCC}};
  fpguard_screen(launcher->policy, &target.fp, &(Strings){0}, NULL, &screening);
  char *file = mem_format("%s/device.ii", launcher->directory);
  Strings first = {0}, second = {0};
  split_step(step, file, &first, &second);
  int status = launcher_run(launcher, &first, NULL);
  if (status == 0)
    status =
        device_compile(launcher, &(DeviceStep){target, file, step_value(step, "-o"), step, &second,
                                               second.count - 1, text_string(&screening.prelude)});
  strings_free(&second);
  strings_free(&first);
  free(file);
  screening_free(&screening);
  return status;
}

static bool links_device_code(const Strings *step) {
  for (size_t i = 0; i < step->count; i++)
    if (starts_with(step->items[i], "-plugin-opt=mcpu=gfx"))
      return true;
  return false;
}

// `path` is a linked code object, or NULL where there will be none to look at.
static bool check_code(Launcher *launcher, const char *path) {
  Text code = {0};
  Error unreadable = {0}; // Then it may have any fault.
  if (path)
    file_read(path, LIMIT_BINARY_BYTES, &code, NULL, &unreadable);
  bool ok = launcher_doubt(launcher, amd_suspects(&(FpTarget){.kind = TOOLCHAIN_HIPCC}, &code),
                           path ? "the code may have f16 faults that only `gpulua build` repairs"
                                : "the command makes no machine code to check for f16 faults");
  error_free(&unreadable);
  text_free(&code);
  return ok;
}

static int run_plan(Launcher *launcher, const Plan *plan) {
  bool links = false;
  for (size_t i = 0; i < plan->count; i++)
    links |= links_device_code(&plan->items[i]);
  int status = links || check_code(launcher, NULL) ? 0 : LAUNCHER_REFUSED;
  for (const Strings *step = plan->items; status == 0 && step < plan->items + plan->count; step++) {
    status = compiles_device_code(step) ? compile_step(launcher, step)
                                        : launcher_run(launcher, step, NULL);
    if (status == 0 && links_device_code(step) && !check_code(launcher, step_value(step, "-o")))
      status = LAUNCHER_REFUSED;
  }
  return status;
}

// The driver names its temporary files in TMPDIR, and would have removed them itself.
static int make_plan(Launcher *launcher, const Strings *command, Plan *plan, Text *messages) {
  Strings words = {0};
  Text output = {0};
  strings_add_all(&words, command);
  strings_add(&words, "-###");
  setenv("TMPDIR", launcher->directory, 1);
  int status = launcher_run(launcher, &words, &output);
  read_plan(text_string(&output), plan, messages);
  if (status != 0 && messages->size == 0)
    text_add(messages, text_string(&output));
  text_free(&output);
  strings_free(&words);
  return status == 0 && strstr(text_string(messages), "error: ") ? EXIT_FAILURE : status;
}

int clang_launch(Launcher *launcher, const Strings *command, const Strings *original,
                 const Screening *screening) {
  Plan plan = {0};
  Text messages = {0};
  int status = make_plan(launcher, command, &plan, &messages);
  bool has_device_code = status != 0;
  for (size_t i = 0; i < plan.count; i++)
    has_device_code |= compiles_device_code(&plan.items[i]);
  if (!has_device_code || strings_contain(original, "-###")) {
    status = launcher_run(launcher, original, NULL);
  } else if (!launcher_take(launcher, screening)) {
    status = LAUNCHER_REFUSED;
  } else {
    launcher_relay(&messages);
    status = status == 0 ? run_plan(launcher, &plan) : status;
  }
  for (size_t i = 0; i < plan.count; i++)
    strings_free(&plan.items[i]);
  free(plan.items);
  text_free(&messages);
  return status;
}
