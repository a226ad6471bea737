#include "worker/process/compile.h"

#include "base/clock.h"
#include "base/file.h"
#include "fpguard/pragmas.h"
#include "worker/process/log.h"
#include "worker/process/verdict.h"
#include "worker/process/watch.h"

#include <string.h>
#include <unistd.h>

// One job, which may take several runs of the compiler.
typedef struct {
  const Request *request;
  Job *result;
  SourceScreen screen;
  Copies copies;
  Watch watch;
  LIST(const Copy *) parts;
  bool poison;    // The words of relaxing pragmas are poisoned.
  bool unwatched; // The compiler reads files in a way that the watch does not see.
  bool pragmas_unknown;
} Compile;

static bool copy_parts(Compile *compile) {
  const Unit *unit = &compile->request->unit;
  for (size_t i = 0; i < unit->parts.count; i++) {
    char *name = watch_part_name(unit, i);
    const Copy *copy =
        copies_of_text(&compile->copies, name, unit->parts.items[i].text, &compile->result->error);
    free(name);
    if (!copy)
      return false;
    *LIST_ADD(&compile->parts) = copy;
  }
  return true;
}

static char *top_source(const Compile *compile) {
  Text top = {0};
  text_format(&top, "%s\n", compile->request->prelude);
  if (compile->poison)
    pragma_poison(~compile->request->policy.waived, &top);
  if (!compile->unwatched)
    text_add(&top, "#include \"" WATCH_BEGIN "\"\n");
  const Copy *part = NULL;
  for (size_t i = 0; i < compile->parts.count; i++) {
    part = compile->parts.items[i];
    if (compile->unwatched) {
      copies_add_line_directive(&compile->copies, part->name, 1, &top);
      text_format(&top, "%s\n\n", text_string(&part->text));
    } else {
      text_format(&top, "#include \"%s\"\n", part->name);
    }
  }
  if (!compile->unwatched)
    text_add(&top, "#include \"" WATCH_END "\"\n");
  // A brace that is never closed is reported at the end of this string.
  if (part && part->text.size > 0) {
    uint32_t lines = lexer_count_lines(part->text.data, part->text.data + part->text.size - 1) + 1;
    copies_add_line_directive(&compile->copies, part->name, lines, &top);
    text_add(&top, " \n");
  }
  return text_take(&top);
}

// The job's options come last, because the required ones end them.
static Strings all_options(const Compile *compile) {
  const Unit *unit = &compile->request->unit;
  Strings options = {0};
  strings_add(&options, "-I.");
  for (size_t i = 0; i < unit->roots.count; i++)
    if (unit->roots.items[i].searched || compile->unwatched)
      strings_adopt(&options, mem_format("-I" UNIT_DIRECTORY "/%zu", i));
  strings_add_all(&options, &compile->request->options);
  return options;
}

static bool run_compiler(Compile *compile) {
  Job *result = compile->result;
  error_free(&result->error);
  artifact_release(result->artifact);
  result->artifact = artifact_new();
  char *source = top_source(compile);
  Strings options = all_options(compile);
  CompileInput input = {.target = result->target,
                        .policy = &compile->request->policy,
                        .source = source,
                        .options = &options,
                        .kernels = &compile->request->kernels};
  watch_activate(compile->unwatched ? NULL : &compile->watch);
  bool ok = result->target->backend->compiler->compile(&input, result->artifact, &result->error);
  watch_activate(NULL);
  log_tidy(&result->artifact->log, compile->copies.located);
  strings_free(&options);
  free(source);
  return ok;
}

// Takes over `path`.
static bool write_new(char *path, const char *text) {
  char *directory = mem_substring(path, (size_t)(strrchr(path, '/') - path));
  bool ok = file_make_directories(directory) && file_write(path, text, strlen(text));
  free(directory);
  free(path);
  return ok;
}

// Puts on disk what the watch would have served. Nothing tells which pragmas are live, so all
// count.
static bool give_up_watching(Compile *compile) {
  const Unit *unit = &compile->request->unit;
  compile->unwatched = compile->pragmas_unknown = true;
  bool ok = file_make_directories(UNIT_DIRECTORY);
  for (size_t i = 0; ok && i < unit->roots.count; i++) {
    char *link = mem_format(UNIT_DIRECTORY "/%zu", i);
    const char *directory = unit->roots.items[i].directory;
    ok = directory ? symlink(directory, link) == 0 : file_make_directories(link);
    free(link);
  }
  for (size_t i = 0; ok && i < unit->headers.count; i++) {
    const Pair *header = &unit->headers.items[i];
    ok = strstr(header->name, "../") ||
         write_new(mem_format(UNIT_DIRECTORY "/%d/%s", UNIT_PRIVATE_ROOT, header->name),
                   header->value);
  }
  for (size_t i = 0; ok && i < compile->screen.pragmas.count; i++) {
    compile->screen.pragmas.items[i].live = true;
    ok = write_new(mem_format("./" SCREEN_MARKER "%zu", i), "\n");
  }
  return ok || copies_cannot_write(&compile->result->error);
}

// Reads the log of a compile with poison, and says whether to compile again without.
static bool poison_is_in_the_way(Compile *compile) {
  Job *result = compile->result;
  Poisoning found = verdict_on_poison(text_string(&result->artifact->log),
                                      &compile->request->policy, &result->error);
  compile->pragmas_unknown |= found == POISON_CUT_SHORT && compile->screen.uses_pragma_operator;
  compile->poison = found == POISON_UNTOUCHED || found == POISON_PRAGMA;
  return !compile->poison;
}

// Each reason to run the compiler again holds at most once.
static void run_until_settled(Compile *compile) {
  Job *result = compile->result;
  for (;;) {
    if (compile->screen.uses_file_name && !compile->copies.located &&
        !copies_locate(&compile->copies, &result->error))
      return;
    bool ok = run_compiler(compile);
    if (compile->watch.error.kind != ERROR_NONE) {
      error_move(&result->error, &compile->watch.error);
      return;
    }
    if ((!ok && result->error.kind != ERROR_COMPILE) ||
        !source_screen_judge(&compile->screen, &result->artifact->warnings, &result->error))
      return;
    if (!compile->watch.began && !compile->unwatched) {
      if (!give_up_watching(compile))
        return;
    } else if (ok ? compile->copies.located || !compile->screen.uses_file_name
                  : !compile->poison || !poison_is_in_the_way(compile)) {
      return;
    }
  }
}

static void restore_names(Artifact *artifact) {
  if (artifact->log.data) {
    erase_all(artifact->log.data, SCREEN_RENAMED);
    text_truncate(&artifact->log, strlen(artifact->log.data));
  }
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    Symbol *symbol = &artifact->symbols.items[i];
    erase_all(symbol->name, SCREEN_RENAMED);
    for (size_t j = 0; j < symbol->params.count; j++)
      if (symbol->params.items[j].name)
        erase_all(symbol->params.items[j].name, SCREEN_RENAMED);
  }
}

static void describe_success(Compile *compile) {
  const SourceScreen *screen = &compile->screen;
  Job *result = compile->result;
  Artifact *artifact = result->artifact;
  for (size_t i = 0; i < screen->intrinsics.count; i++) {
    const IntrinsicUse *use = &screen->intrinsics.items[i];
    *LIST_ADD(&artifact->intrinsics) = (Intrinsic){.name = mem_string(use->name),
                                                   .file = mem_string(use->file),
                                                   .line = use->line,
                                                   .approximate = use->approximate};
  }
  if (screen->policy->refuse_intrinsics)
    restore_names(artifact);
  if (compile->pragmas_unknown) {
    artifact->unverified |= pragma_rules() & ~screen->policy->waived;
    strings_add(&artifact->warnings,
                compile->unwatched
                    ? "this compiler's headers could not be screened for pragmas"
                    : "pragmas made by macros could not be screened, because the source often uses "
                      "one of their words, such as `contract` or `reciprocal`, as a name");
  }
  if (compile->unwatched)
    result->uncacheable = mem_string("gpulua cannot see which files this compiler reads");
  else if (screen->clock_macro)
    result->uncacheable = mem_format("the source uses %s", screen->clock_macro);
  result->manifest.located = compile->copies.located;
  if (compile->copies.located)
    result->manifest.location = unit_location(&compile->request->unit);
}

static bool is_cpp(const Request *request, const Target *target) {
  for (size_t i = 0; i < request->options.count; i++)
    if (strcasestr(request->options.items[i], "-cl-std=CLC++"))
      return true;
  return target->fp.table != &opencl_option_table;
}

void compile_request(const Request *request, Job *result) {
  double started = clock_seconds();
  const Target *target = result->target;
  bool is_clang = target->backend->compiler->is_clang;
  Compile compile = {
      .request = request,
      .result = result,
      .screen = {.policy = &request->policy,
                 .table = target->fp.table,
                 .is_clang = is_clang,
                 .is_cpp = is_cpp(request, target)},
      .copies = {.unit = &request->unit, .screen = &compile.screen},
      .watch = {.unit = &request->unit, .copies = &compile.copies, .manifest = &result->manifest},
      .poison = is_clang};
  source_screen_options(&compile.screen, &request->options);
  if (copy_parts(&compile))
    run_until_settled(&compile);
  if (result->error.kind == ERROR_COMPILE && result->artifact) {
    verdict_on_failure(text_string(&result->artifact->log), &result->error);
  } else if (result->error.kind == ERROR_NONE) {
    describe_success(&compile);
    result->artifact->compile_seconds = clock_seconds() - started;
  }
  free((void *)compile.parts.items);
  watch_free(&compile.watch);
  copies_free(&compile.copies);
  source_screen_free(&compile.screen);
}
