#include "compile/launcher/device.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/limits.h"
#include "compile/launcher/functions.h"
#include "compile/launcher/screen.h"
#include "compile/violations.h"
#include "fpguard/audit/listing.h"
#include "fpguard/nvidia/ptxas.h"
#include "fpguard/repairs/comparisons.h"
#include "fpguard/screen/outcome.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#define ZERO " - GPULUA_ZERO("

typedef struct {
  Launcher *launcher;
  const DeviceStep *step;
  Preprocessed source;
  SourceScreen screen;
  LIST(ProgramFile) files; // The pieces that may compare floats,
  LIST(Piece *) pieces;    // and those themselves.
  Functions functions;
  bool hides_comparisons, replaces_functions, replaces_root, drops_pragmas;
  char *copy; // Where the compiler writes if its output could not be read back, or NULL.
  Text log, code;
} Stage;

static bool is_cuda(const Stage *stage) {
  return stage->step->target.backend == &cuda_backend;
}

// Only bodies such as that of std::min are repaired in the system's headers.
static void find_files(Stage *stage) {
  for (size_t i = 0; i < stage->source.pieces.count; i++) {
    Piece *piece = &stage->source.pieces.items[i];
    const char *text = text_string(&piece->text);
    if (piece->system ? !strstr(text, "return") || !strpbrk(text, "<>") : !*text)
      continue;
    *LIST_ADD(&stage->files) = (ProgramFile){piece->file, text, .system = piece->system};
    *LIST_ADD(&stage->pieces) = piece;
  }
}

static CompiledProgram program_of(const Stage *stage, const char *listing) {
  return (CompiledProgram){
      stage->launcher->policy, &stage->step->target.fp,     .is_cpp = true,
      .listing = listing,      .files = stage->files.items, .file_count = stage->files.count};
}

// The size of the edit at `at`, which starts with ZERO. It stops at `end` at the latest.
static size_t edit_size(const char *at, const char *end) {
  const char *next = at + strlen(ZERO);
  for (int depth = 1; depth > 0 && next < end; next++)
    depth += (*next == '(') - (*next == ')');
  return (size_t)(next - at);
}

// An edit in a kernel's heading could change its mangled name, which the host has too.
static void restore_headings(char *text) {
  for (char *kernel = text; (kernel = strstr(kernel, "((global))")); kernel++) {
    char *at = kernel, *end = kernel + strcspn(kernel, ";{");
    while (at > text && !strchr(";{}", at[-1]))
      at--;
    while ((at = memmem(at, (size_t)(end - at), ZERO, strlen(ZERO))))
      memset(at, ' ', edit_size(at, end));
  }
}

static void cut(Text *text, char *at, size_t size) {
  memmove(at, at + size, text->size - (size_t)(at + size - text->data));
  text_truncate(text, text->size - size);
}

// A message quotes its line, with a caret below it.
static void restore_quotations(Text *log) {
  for (char *at = log->data; at && (at = strstr(at, ZERO));) {
    char *end = at + strcspn(at, "\n"), *below = end + (*end == '\n');
    const char *above = memrchr(log->data, '\n', (size_t)(at - log->data));
    size_t size = edit_size(at, end), column = (size_t)(at - (above ? above + 1 : log->data));
    if (strspn(below, " \t") >= column + size)
      cut(log, below + column, size);
    cut(log, at, size);
  }
}

// With no listing, every comparison that may be of floats is hidden, so that one compile is enough.
static void hide_comparisons(Stage *stage, const char *listing) {
  CompiledProgram program = program_of(stage, listing);
  Caveats of_macros = {0}; // The source has none left.
  stage->hides_comparisons = comparisons_hide(&program, &of_macros);
  strings_free(&of_macros.warnings);
  for (size_t i = 0; i < program.file_count; i++) {
    Piece *piece = stage->pieces.items[i];
    if (program.files[i].edited.size == 0)
      continue;
    text_free(&piece->edited);
    piece->edited = program.files[i].edited;
    program.files[i].edited = (Text){0};
    restore_headings(piece->edited.data);
  }
}

static void write_source(Stage *stage, Text *text) {
  Text prelude = {0};
  if (stage->hides_comparisons)
    text_format(&prelude,
                "#define GPULUA_OFFLINE\n#define __host__ __attribute__((host))\n"
                "#define __device__ __attribute__((device))\n%s#undef __host__\n#undef __device__",
                embedded_find(embedded_kernels, "repairs/prelude.h")->bytes);
  if (stage->replaces_functions)
    functions_prelude(&prelude);
  preprocessed_join(&stage->source, text_string(&prelude), stage->hides_comparisons, text);
  text_free(&prelude);
  if (stage->drops_pragmas)
    screen_drop_pragmas(stage->launcher->policy, text);
  if (stage->replaces_functions)
    functions_replace(&stage->functions, text);
  if (stage->replaces_root)
    text_format(text, "\n# 1 \"<gpulua>\" 3\n#define __device__ __attribute__((device))\n%s",
                stage->step->root);
}

static int compile(Stage *stage) {
  Launcher *launcher = stage->launcher;
  const DeviceStep *step = stage->step;
  text_truncate(&stage->log, 0);
  text_truncate(&stage->code, 0);
  Text text = {0};
  Strings command = {0};
  char *path = mem_format("%s/%d.ii", launcher->directory, (int)getpid());
  // Standard input can be read only once.
  bool is_edited = stage->hides_comparisons || stage->replaces_functions || stage->drops_pragmas ||
                   stage->replaces_root || strcmp(step->command->items[step->input], "-") == 0;
  const Strings *words = is_edited ? step->command : step->original;
  for (size_t i = 0; i < words->count; i++) {
    const char *word = is_edited && i == step->input ? path : words->items[i];
    strings_add(&command,
                stage->copy && i && strcmp(words->items[i - 1], "-o") == 0 ? stage->copy : word);
  }
  if (is_edited)
    write_source(stage, &text);
  int status = EXIT_FAILURE;
  if (is_edited && !file_write(path, text.data, text.size))
    error_format(&launcher->error, ERROR_UNAVAILABLE, "cannot write %s: %s", path, strerror(errno));
  else
    status = launcher_run(launcher, &command, &stage->log);
  Error unreadable = {0}; // The code is then unverified.
  if (status == 0)
    file_read(stage->copy ? stage->copy : step->output, LIMIT_BINARY_BYTES, &stage->code, NULL,
              &unreadable);
  error_free(&unreadable);
  strings_free(&command);
  text_free(&text);
  free(path);
  return status;
}

static bool is_rejected(const Stage *stage, int status) {
  return status > 0 && stage->launcher->error.kind == ERROR_NONE;
}

// The PTX may show that more must be edited.
static int compile_until_settled(Stage *stage) {
  int status = compile(stage);
  while (status == 0 && stage->replaces_functions &&
         functions_note_code(&stage->functions, text_string(&stage->code)))
    status = compile(stage);
  if (status == 0 && stage->hides_comparisons && is_cuda(stage) &&
      ptxas_find_limits(text_string(&stage->code)).saturates) {
    hide_comparisons(stage, text_string(&stage->code));
    status = compile(stage);
  }
  return status;
}

// What does not compile with both kinds of edit is compiled with either, and then with neither.
static int compile_with_repairs(Stage *stage, bool *unrepaired) {
  bool hides = stage->hides_comparisons, replaces = stage->replaces_functions;
  int status = compile_until_settled(stage);
  for (int without = 1; without <= 3 && is_rejected(stage, status); without++) {
    bool drops_hiding = without & 1, drops_replacing = without & 2;
    if ((drops_hiding && !hides) || (drops_replacing && !replaces))
      continue;
    *unrepaired = drops_hiding;
    stage->hides_comparisons = hides && !drops_hiding;
    stage->replaces_functions = replaces && !drops_replacing;
    status = compile_until_settled(stage);
  }
  return status;
}

// Says each warning, with the rules unless it names them itself, and empties `caveats`.
static bool report(Stage *stage, Caveats *caveats, bool names_rules) {
  bool ok = true;
  for (size_t i = 0; ok && i < caveats->warnings.count; i++)
    ok = names_rules
             ? launcher_warn(stage->launcher, caveats->warnings.items[i])
             : launcher_doubt(stage->launcher, caveats->unverified, caveats->warnings.items[i]);
  strings_free(&caveats->warnings);
  *caveats = (Caveats){0};
  return ok;
}

static bool check_screen(Stage *stage) {
  Caveats caveats = {0};
  outcome_of_success(&stage->screen, &stage->step->target.fp, "", &caveats);
  return report(stage, &caveats, false);
}

static bool check_ptx(Stage *stage) {
  const Policy *policy = stage->launcher->policy;
  const char *ptx = text_string(&stage->code);
  Listing listing = {0};
  listing_parse(ptx, &listing);
  Artifact artifact = {.intrinsics = stage->screen.intrinsics};
  for (size_t i = 0; i < listing.functions.count; i++)
    if (listing.functions.items[i].is_kernel)
      *LIST_ADD(&artifact.symbols) =
          (Symbol){listing.functions.items[i].name, .lowered = listing.functions.items[i].name};
  Caveats caveats = {0};
  CompiledProgram program = program_of(stage, ptx);
  violations_find(&stage->step->target, policy, &artifact, ptx, &caveats);
  bool ok = report(stage, &caveats, true);
  comparisons_check(&program, &caveats);
  ptxas_check(&program, &caveats);
  ok = ok && report(stage, &caveats, false);
  if (ok && listing.format != LISTING_PTX)
    ok = launcher_doubt(stage->launcher, RULES_ALL, "the compiler made no PTX to check");
  strings_free(&caveats.warnings);
  free(artifact.symbols.items);
  listing_free(&listing);
  return ok;
}

static bool mentions(const Stage *stage, const char *word) {
  for (size_t i = 0; i < stage->files.count; i++)
    if (!stage->files.items[i].system && strstr(stage->files.items[i].text, word))
      return true;
  return false;
}

static bool check_hip_source(Stage *stage) {
  bool misses_root = *stage->step->root && mentions(stage, "__builtin_sqrt");
  return launcher_doubt(stage->launcher, misses_root ? RULE_BIT(RULE_DIV_SQRT) : 0,
                        "this Clang's __builtin_sqrtf may be approximate; call sqrtf") &&
         launcher_doubt(stage->launcher, mentions(stage, "bf16") ? RULE_BIT(RULE_PRECISION) : 0,
                        "only `gpulua build` checks how the compiler rounds to bf16");
}

static bool check_reproducible(Stage *stage) {
  const char *ptx = text_string(&stage->code);
  Differences *found = &stage->functions.differences;
  if (!stage->replaces_functions)
    differences_add(found, "gpulua cc",
                    is_cuda(stage) ? "could not compile its math functions with this source"
                                   : "replaces math functions only under nvcc",
                    NULL, 0);
  bool excuses_estimates = false;
  for (size_t i = 0; i < stage->files.count; i++)
    excuses_estimates |=
        !stage->files.items[i].system && differences_excuse_estimates(stage->files.items[i].text);
  Caveats caveats = {0};
  differences_conclude(&stage->screen, &stage->screen.intrinsics, ptx, excuses_estimates, found,
                       &caveats.warnings);
  return report(stage, &caveats, true);
}

// Such as "-" or /dev/null.
static bool is_stream(const char *path) {
  struct stat status;
  return strcmp(path, "-") == 0 || starts_with(path, "/dev/std") ||
         (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static int deliver_copy(Stage *stage) {
  const char *path = stage->step->output;
  const Text *code = &stage->code;
  if (strcmp(path, "-") == 0 ? file_write_all(STDOUT_FILENO, code->data, code->size)
                             : file_write(path, code->data, code->size))
    return 0;
  error_format(&stage->launcher->error, ERROR_UNAVAILABLE, "cannot write %s: %s", path,
               strerror(errno));
  return EXIT_FAILURE;
}

static int repair_and_check(Stage *stage) {
  Launcher *launcher = stage->launcher;
  find_files(stage);
  hide_comparisons(stage, "");
  stage->replaces_root =
      *stage->step->root && strstr(text_string(&stage->source.whole), "__ocml_sqrt_f32");
  stage->drops_pragmas = stage->screen.pragmas.count > 0;
  stage->replaces_functions = launcher->policy->reproducible && is_cuda(stage);
  for (size_t i = 0; stage->replaces_functions && i < stage->files.count; i++)
    if (!stage->files.items[i].system)
      functions_note_source(&stage->functions, stage->files.items[i].text);
  stage->functions.is_relocatable = strings_contain(stage->step->original, "--device-c");
  if (is_stream(stage->step->output))
    stage->copy = mem_format("%s/%d.out", launcher->directory, (int)getpid());
  bool unrepaired = false;
  int status = compile_with_repairs(stage, &unrepaired);
  restore_quotations(&stage->log);
  launcher_relay(&stage->log);
  if (status != 0)
    return status;
  const char *stub = step_value(stage->step->original, "--stub_file_name");
  if (stage->replaces_functions && *stub && !functions_unregister(stub, &launcher->error))
    return EXIT_FAILURE;
  if (launcher_doubt(launcher, unrepaired ? COMPARISON_RULES : 0,
                     "the source does not compile with gpulua's repair of comparisons") &&
      check_screen(stage) && (is_cuda(stage) ? check_ptx(stage) : check_hip_source(stage)) &&
      (!launcher->policy->reproducible || check_reproducible(stage)))
    return stage->copy ? deliver_copy(stage) : 0;
  struct stat output;
  if (!stage->copy && lstat(stage->step->output, &output) == 0 && S_ISREG(output.st_mode))
    unlink(stage->step->output);
  return LAUNCHER_REFUSED;
}

int device_compile(Launcher *launcher, const DeviceStep *step) {
  Stage stage = {launcher, step,
                 .screen = {launcher->policy, &step->target.backend->front_end,
                            .is_audited = step->target.backend == &cuda_backend, .is_cpp = true}};
  int status = EXIT_FAILURE;
  if (file_read(step->preprocessed, LIMIT_BINARY_BYTES, &stage.source.whole, NULL,
                &launcher->error)) {
    preprocessed_cut(&stage.source, &launcher->user_dirs);
    status = screen_pieces(launcher, &stage.source, &step->target, &stage.screen)
                 ? repair_and_check(&stage)
                 : LAUNCHER_REFUSED;
  }
  free(stage.copy);
  text_free(&stage.code);
  text_free(&stage.log);
  functions_free(&stage.functions);
  free((void *)stage.pieces.items);
  free(stage.files.items);
  source_screen_free(&stage.screen);
  preprocessed_free(&stage.source);
  return status;
}

const char *step_value(const Strings *step, const char *option) {
  const char *value = "";
  for (size_t i = 1; i + 1 < step->count; i++)
    value = strcmp(step->items[i], option) == 0 ? step->items[i + 1] : value;
  return value;
}
