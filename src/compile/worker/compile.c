#include "compile/worker/compile.h"

#include "backends/offline/offline.h"
#include "base/clock.h"
#include "base/file.h"
#include "compile/violations.h"
#include "compile/worker/edits.h"
#include "compile/worker/math.h"
#include "compile/worker/scratch.h"
#include "compile/worker/types.h"
#include "compile/worker/watch.h"
#include "fpguard/math/names.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/rewrite.h"
#include "fpguard/screen/lexer.h"
#include "fpguard/screen/log.h"
#include "fpguard/screen/outcome.h"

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
  Served last_run; // Without its files.
  Takeover takeover;
  Standard *standard;
  size_t noted_copies; // The takeover has seen this many.
  Edits edits;
  bool is_guess;     // The edits were made before the first run.
  bool edits_failed; // The files that the watch serves are not those of the result.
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

static const Copy *last_part(const Compile *compile) {
  return compile->parts.items[compile->parts.count - 1];
}

static uint32_t last_line(const Compile *compile) {
  const Text *text = &last_part(compile)->text;
  return text->size > 0 ? lexer_count_lines(text->data, text->data + text->size) +
                              !strchr("\r\n", text->data[text->size - 1])
                        : 1;
}

static void include_parts(const Compile *compile, Text *top) {
  text_add(top, "#include \"" WATCH_BEGIN "\"\n");
  for (size_t i = 0; i < compile->parts.count; i++)
    text_format(top, "#include \"%s\"\n", compile->parts.items[i]->name);
  text_add(top, "#include \"" WATCH_END "\"\n");
}

// No file ends with a part here, so a macro after each shows that it left nothing open.
static void inline_parts(const Compile *compile, Text *top) {
  for (size_t i = 0; i < compile->parts.count; i++) {
    const Copy *part = compile->parts.items[i];
    copies_add_line_directive(&compile->copies, part->name, 1, top);
    text_format(top, "%s\n\n#define GPULUA_END_%zu\n", text_string(&part->text), i);
  }
  for (size_t i = 0; i < compile->parts.count; i++) {
    text_format(top, "#ifndef GPULUA_END_%zu\n", i);
    copies_add_line_directive(&compile->copies, compile->parts.items[i]->name, 1, top);
    text_add(top, "#error a comment, raw string or #if is still open at the end of this file\n"
                  "#endif\n");
  }
}

// What NVRTC and hiprtc have built in is a header here, which is watched and may be repaired.
static void include_built_ins(const Compile *compile, Text *top) {
  const OfflineCompiler *offline = compile->result->target->backend->offline;
  char *macros = rewrite_macros_of_options(&compile->screen.options);
  text_format(top, "#define GPULUA_OFFLINE\n%s%s%s%s%s",
              compile->screen.unwatched ? "" : "#include \"" WATCH_BEGIN "\"\n", macros,
              offline->qualifiers,
              compile->copies.edited ? text_string(&compile->edits.prelude) : "",
              offline->built_ins);
  free(macros);
}

static char *top_source(Compile *compile) {
  Text top = {0};
  bool is_offline = compile->result->target->program != NULL;
  if (is_offline)
    include_built_ins(compile, &top);
  text_format(&top, "%s\n", compile->request->prelude);
  standard_prelude(compile->standard, compile->screen.takes_names, &top);
  takeover_prelude(&compile->takeover, &top);
  if (compile->copies.edited && !is_offline)
    text_add(&top, text_string(&compile->edits.prelude));
  source_screen_prelude(&compile->screen, &top);
  if (compile->screen.unwatched)
    inline_parts(compile, &top);
  else
    include_parts(compile, &top);
  // A brace that is never closed is reported at the end of this string.
  copies_add_line_directive(&compile->copies, last_part(compile)->name, last_line(compile), &top);
  text_add(&top, " \n");
  return text_take(&top);
}

static Strings include_options(const Compile *compile) {
  const Unit *unit = &compile->request->unit;
  Strings options = {0};
  strings_add(&options, "-I.");
  for (size_t i = 0; i < unit->roots.count; i++)
    if (unit->roots.items[i].searched || compile->screen.unwatched)
      strings_adopt(&options, mem_format("-I" UNIT_DIRECTORY "/%zu", i));
  if (standard_is_searched(compile->standard))
    strings_add(&options, "-I" STANDARD_DIRECTORY);
  return options;
}

static bool run_once(Compile *compile) {
  Job *result = compile->result;
  error_free(&result->error);
  artifact_release(result->artifact);
  result->artifact = artifact_new();
  char *source = top_source(compile);
  Strings options = include_options(compile);
  char *own_options = strings_join(&options, " ");
  // The job's options come last, because the required ones end them.
  strings_add_all(&options, &compile->screen.options);
  CompileInput input = {.target = result->target,
                        .policy = &compile->request->policy,
                        .source = source,
                        .options = &options,
                        .kernels = &compile->request->kernels,
                        .watch = watch_redirect_for};
  watch_activate(compile->screen.unwatched ? NULL : &compile->watch);
  bool ok = target_compiler(result->target)->compile(&input, result->artifact, &result->error);
  watch_activate(NULL);
  log_tidy(&result->artifact->log, &(Wrapping){.located = compile->copies.located,
                                               .options = own_options,
                                               .last_file = last_part(compile)->name,
                                               .last_line = last_line(compile),
                                               .work_directory = scratch.work,
                                               .compiler_directory = scratch.compiler});
  outcome_take_markers(&compile->screen, &result->artifact->log);
  free(own_options);
  served_free(&compile->last_run);
  compile->last_run = (Served){.top = source, .options = options};
  return ok;
}

// A run may show that the program needs other math functions or constants than its prelude had.
static bool run_compiler(Compile *compile) {
  for (;;) {
    bool used_math = compile->standard->uses_math, ok = run_once(compile);
    // That run had <cmath> after the takeover's macros, so its log says nothing of the program.
    if (compile->screen.takes_names && compile->standard->uses_math != used_math)
      continue;
    Text *log = &compile->result->artifact->log;
    bool changed = math_note_copies(&compile->copies, &compile->noted_copies, &compile->takeover);
    changed |= takeover_note_log(&compile->takeover, text_string(log));
    if (!ok && compile->takeover.has_portable_header && compile->screen.front_end->is_cpp)
      changed |= standard_note_log(compile->standard, text_string(log));
    if (changed && (ok || compile->result->error.kind == ERROR_COMPILE))
      continue;
    if (log->data && compile->screen.takes_names) {
      erase_all(log->data, MATH_TAKEN);
      text_truncate(log, strlen(log->data));
    }
    return ok;
  }
}

// Takes over `path`.
static bool write_new(char *path, const char *text) {
  bool ok = file_write_new(path, text, strlen(text));
  free(path);
  return ok;
}

// Puts on disk what the watch would have served.
static bool give_up_watching(Compile *compile) {
  const Unit *unit = &compile->request->unit;
  source_screen_note_unwatched(&compile->screen);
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
  for (size_t i = 0; ok && i < compile->screen.pragmas.count; i++)
    ok = write_new(mem_format("./" SCREEN_MARKER "%zu", i), "\n");
  return ok || copies_cannot_write(&compile->result->error);
}

static const char *log_of_retry(void *context) {
  Compile *compile = context;
  return run_compiler(compile) ? NULL : text_string(&compile->result->artifact->log);
}

static bool needs_locating(const Compile *compile) {
  return compile->screen.uses_file_name && !compile->copies.located;
}

// Runs the compiler, and says whether to run it again. Each reason to do so holds at most once.
static bool attempt(Compile *compile) {
  Error *error = &compile->result->error;
  if (needs_locating(compile) && !copies_locate(&compile->copies, error))
    return false;
  bool ok = run_compiler(compile);
  if (compile->watch.error.kind != ERROR_NONE) {
    error_move(error, &compile->watch.error);
    return false;
  }
  if (!ok && error->kind != ERROR_COMPILE)
    return false;
  if (!compile->watch.began && !compile->screen.unwatched)
    return !compile->is_guess && give_up_watching(compile);
  return needs_locating(compile) ||
         (!ok && outcome_lift_poison(&compile->screen, text_string(&compile->result->artifact->log),
                                     log_of_retry, compile, error));
}

// Gives the error all that the last run shows to be wrong.
static void judge(Compile *compile) {
  Error *error = &compile->result->error;
  Artifact *artifact = compile->result->artifact;
  if (!artifact)
    return;
  // A compiler that fails before it reads anything has been given up on too. Its own error stands.
  bool knows_pragmas = error->kind == ERROR_NONE || !compile->screen.unwatched;
  if (error->kind == ERROR_COMPILE)
    outcome_of_failure(text_string(&artifact->log), error);
  if (knows_pragmas)
    outcome_judge(&compile->screen, &artifact->caveats.warnings, error);
}

// The result is the new code with the first run's log, or the first run's if this one fails.
static void compile_again(Compile *compile) {
  Job *result = compile->result;
  Artifact *first = artifact_retain(result->artifact);
  bool ok = run_compiler(compile);
  Artifact *second = result->artifact;
  if (ok) {
    text_truncate(&second->log, 0);
    text_add(&second->log, text_string(&first->log));
    outcome_judge(&compile->screen, &second->caveats.warnings, &result->error);
  } else if (result->error.kind == ERROR_COMPILE) {
    outcome_of_failure(text_string(&second->log), &result->error);
    rewrite_give_up(&compile->request->policy, result->error.message, &compile->edits.caveats);
    error_free(&result->error);
    result->artifact = first;
    compile->edits_failed = true;
  }
  artifact_release(result->artifact == first ? second : first);
}

// Only after a first run are all the files known.
static void repair_source(Compile *compile) {
  Job *result = compile->result;
  Edits *edits = &compile->edits;
  edits_find(&compile->copies, &result->target->fp, text_string(&result->artifact->listing), edits);
  if (edits->needed && copies_edit(&compile->copies, &edits->files, &result->error))
    compile_again(compile);
  if (result->error.kind == ERROR_NONE)
    edits_check(&compile->copies, text_string(&result->artifact->listing), edits);
}

// The result keeps its code, and gets the log of the source as it was written.
static bool take_unedited_log(Compile *compile) {
  Job *result = compile->result;
  Artifact *edited = artifact_retain(result->artifact);
  bool ok = copies_edit(&compile->copies, NULL, &result->error) && run_compiler(compile);
  if (ok) {
    text_truncate(&edited->log, 0);
    text_add(&edited->log, text_string(&result->artifact->log));
  }
  artifact_release(result->artifact);
  result->artifact = edited;
  return ok;
}

// Whether the guess has given what repair_source would.
static bool accept_guess(Compile *compile) {
  const Job *result = compile->result;
  return result->error.kind == ERROR_NONE && compile->watch.began &&
         edits_confirm(&compile->edits, &compile->copies, &result->target->fp) &&
         (result->artifact->log.size == 0 || take_unedited_log(compile));
}

static void restore_names(Artifact *artifact, const char *prefix) {
  if (artifact->log.data) {
    erase_all(artifact->log.data, prefix);
    text_truncate(&artifact->log, strlen(artifact->log.data));
  }
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    Symbol *symbol = &artifact->symbols.items[i];
    erase_all(symbol->name, prefix);
    for (size_t j = 0; j < symbol->params.count; j++)
      if (symbol->params.items[j].name)
        erase_all(symbol->params.items[j].name, prefix);
  }
}

static void audit_result(Compile *compile) {
  const Target *target = compile->result->target;
  Artifact *artifact = compile->result->artifact;
  const Compiler *compiler = target_compiler(target);
  Text code = {0};
  Error unavailable = {0}; // Then build:audit() finds nothing either.
  if (compiler->disassemble)
    compiler->disassemble(target, &artifact->binary, &code, &unavailable);
  const char *listing = text_string(code.size ? &code : &artifact->listing);
  violations_find(target, compile->screen.policy, artifact, listing, &artifact->caveats);
  math_conclude(&compile->copies, listing, &compile->takeover, artifact);
  error_free(&unavailable);
  text_free(&code);
}

static void describe_success(Compile *compile) {
  SourceScreen *screen = &compile->screen;
  Job *result = compile->result;
  Artifact *artifact = result->artifact;
  artifact->caveats.unverified |= compile->edits.caveats.unverified;
  strings_add_all(&artifact->caveats.warnings, &compile->edits.caveats.warnings);
  artifact->intrinsics = screen->intrinsics;
  screen->intrinsics = (Intrinsics){0};
  if (screen->policy->refuse_intrinsics)
    restore_names(artifact, SCREEN_RENAMED);
  if (screen->takes_names)
    restore_names(artifact, MATH_TAKEN);
  outcome_of_success(screen, &result->target->fp, text_string(&artifact->log), &artifact->caveats);
  if (screen->uses_bf16)
    halves_check_source(screen->policy, &result->target->fp, &artifact->binary, &artifact->caveats);
  audit_result(compile);
  edits_check_choices(&compile->copies, &result->target->fp, text_string(&artifact->listing),
                      &artifact->caveats);
  if (compile->screen.unwatched)
    result->uncacheable = mem_string("gpulua cannot see which files this compiler reads");
  else if (screen->clock_macro)
    result->uncacheable = mem_format("the source uses %s", screen->clock_macro);
  if (takeover_is_used(&compile->takeover) || standard_is_used(compile->standard))
    manifest_note_math(&result->manifest);
  result->manifest.located = compile->copies.located;
  if (compile->copies.located)
    result->manifest.location = unit_location(&compile->request->unit);
}

// Outside a worker, a header with an absolute name is read as it is on disk. That is sound only if
// the screen has cancelled no pragma, and the header needed no edit.
static bool is_self_contained(const Compile *compile) {
  const Job *result = compile->result;
  for (size_t i = 0; i < result->manifest.paths.count; i++) {
    const SeenPath *seen = &result->manifest.paths.items[i];
    if (seen->root == MANIFEST_ABSOLUTE && seen->kind == SEEN_FILE &&
        result->artifact->caveats.warnings.count > 0)
      return false;
  }
  for (size_t i = 0; i < compile->edits.files.count; i++)
    if (compile->edits.files.items[i].name[0] == '/')
      return false;
  return !compile->screen.unwatched && !compile->edits_failed;
}

static void hand_over_served(Compile *compile) {
  Served *served = &compile->result->served;
  *served = compile->last_run;
  compile->last_run = (Served){0};
  watch_list_files(&compile->watch, served);
}

// It asks about the source as it was written, since edits that failed may spoil a type.
static void resolve_types(Compile *compile, void (*reply_early)(const Job *)) {
  Job *result = compile->result;
  if (artifact_count_unresolved(result->artifact) > 0) {
    reply_early(result);
    if (!copies_edit(&compile->copies, NULL, &result->error))
      return;
  }
  char *source = top_source(compile);
  Strings options = include_options(compile);
  strings_add_all(&options, &compile->screen.options);
  CompileInput input = {.target = result->target,
                        .policy = &compile->request->policy,
                        .source = source,
                        .options = &options,
                        .watch = watch_redirect_for};
  watch_activate(compile->screen.unwatched ? NULL : &compile->watch);
  types_resolve(&input, &compile->copies, result->artifact);
  watch_activate(NULL);
  strings_free(&options);
  free(source);
}

// Takes over `guess`, which may be empty. Returns false if it was wrong.
static bool compile_with(const Request *request, Edits guess, Standard *standard, Job *result,
                         double started, void (*reply_early)(const Job *)) {
  Compile compile = {
      .request = request,
      .result = result,
      .standard = standard,
      .edits = guess,
      .is_guess = guess.needed,
      .screen = {.policy = &request->policy,
                 .front_end = &result->target->backend->front_end,
                 .is_audited = fp_target_is_audited(&result->target->fp),
                 .takes_names = math_takes_names(&request->policy, &result->target->fp)},
      .takeover = {.screen = &compile.screen, .target = &result->target->fp},
      .copies = {.unit = &request->unit, .screen = &compile.screen},
      .watch = {.unit = &request->unit,
                .copies = &compile.copies,
                .manifest = &result->manifest,
                .is_of_program = result->target->program != NULL,
                .standard = standard}};
  compile.copies.edited = compile.is_guess ? &compile.edits.files : NULL;
  compile.copies.renames_limits = result->target->program && compile.screen.takes_names;
  source_screen_begin(&compile.screen, &request->options);
  math_foresee(request, &compile.takeover);
  // Most host code has __FILE__, and a run that only finds that out takes seconds.
  compile.copies.located =
      result->target->program && edits_foresee_file_name(request, result->target);
  for (bool again = copy_parts(&compile); again;)
    again = attempt(&compile);
  judge(&compile);
  bool stands = !compile.is_guess || accept_guess(&compile);
  if (!compile.is_guess && result->error.kind == ERROR_NONE && !compile.screen.unwatched)
    repair_source(&compile);
  if (result->error.kind == ERROR_NONE && stands) {
    describe_success(&compile);
    if (request->wants_served && is_self_contained(&compile))
      hand_over_served(&compile);
    result->artifact->compile_seconds = clock_seconds() - started;
    resolve_types(&compile, reply_early);
  }
  free((void *)compile.parts.items);
  takeover_free(&compile.takeover);
  edits_free(&compile.edits);
  served_free(&compile.last_run);
  watch_free(&compile.watch);
  copies_free(&compile.copies);
  source_screen_free(&compile.screen);
  return stands;
}

void compile_job(const Request *request, Job *result, void (*reply_early)(const Job *)) {
  double started = clock_seconds();
  Edits guess = {0};
  // What was served last must be what gave the code, and a guess may end with a run for the log.
  if (!request->wants_served)
    edits_guess(request, result->target, &guess);
  // No reproducible build is older than the standard headers, and none should read the host's.
  Standard standard = {.target = &result->target->fp, .has_headers = request->policy.reproducible};
  // Edited text that fails may reach other files and pragmas, so nothing of that run is kept.
  bool stands = compile_with(request, guess, &standard, result, started, reply_early);
  ErrorKind kind = result->error.kind;
  bool lacks_headers = standard.was_asked && !standard.has_headers &&
                       (kind == ERROR_COMPILE || kind == ERROR_FP_POLICY);
  if (!stands || lacks_headers) {
    standard.has_headers |= lacks_headers;
    error_free(&result->error);
    manifest_free(&result->manifest);
    text_free(&standard.constants);
    compile_with(request, (Edits){0}, &standard, result, started, reply_early);
  }
  text_free(&standard.constants);
  if (result->error.kind == ERROR_NONE)
    result->artifact->compile_seconds = clock_seconds() - started;
}
