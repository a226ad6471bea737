#include "compile/worker/edits.h"

#include "base/limits.h"
#include "fpguard/math/names.h"
#include "fpguard/nvidia/ptxas.h"
#include "fpguard/repairs/rewrite.h"
#include "fpguard/screen/lexer.h"

// Free the result's `files`.
static CompiledProgram with_files(const Copies *copies, CompiledProgram program) {
  program.policy = copies->screen->policy;
  program.is_cpp = copies->screen->is_cpp;
  program.options = &copies->screen->options;
  program.files = mem_zeroed(copies->all.count * sizeof(ProgramFile));
  program.file_count = copies->all.count;
  for (size_t i = 0; i < program.file_count; i++) {
    const Copy *copy = copies->all.items[i];
    program.files[i] = (ProgramFile){copy->name, text_string(&copy->text), .system = copy->system};
  }
  return program;
}

static void find(const Copies *copies, CompiledProgram program, Edits *out) {
  program = with_files(copies, program);
  out->needed = rewrite_program(&program, &out->prelude, &out->caveats);
  for (size_t i = 0; i < program.file_count; i++) {
    ProgramFile *file = &program.files[i];
    if (file->edited.size > 0)
      pairs_add(&out->files, file->name, file->edited.data);
    text_free(&file->edited);
  }
  free(program.files);
}

void edits_find(const Copies *copies, const FpTarget *target, const char *listing, Edits *out) {
  find(copies, (CompiledProgram){.target = target, .listing = listing}, out);
}

void edits_check(const Copies *copies, const char *listing, Edits *edits) {
  CompiledProgram program = with_files(copies, (CompiledProgram){.listing = listing});
  comparisons_check(&program, &edits->caveats);
  free(program.files);
}

void edits_check_choices(const Copies *copies, const FpTarget *target, const char *listing,
                         Caveats *caveats) {
  CompiledProgram program =
      with_files(copies, (CompiledProgram){.target = target, .listing = listing});
  ptxas_check(&program, caveats);
  free(program.files);
}

static void find_for_one_run(const Copies *copies, const FpTarget *target, Edits *out) {
  find(copies, (CompiledProgram){.target = target, .listing = "", .keeps_warnings = true}, out);
}

// Takes over `name`.
static bool look_at(Watch *watch, char *name) {
  bool exists = watch_look(watch, name);
  free(name);
  return exists;
}

// `header` has its quotes or brackets.
static void look_for_header(Watch *watch, const char *includer, const char *header,
                            bool with_system) {
  const char *path = header + 1;
  int size = (int)strcspn(path, "\">\r\n");
  int directory_size = (int)(strrchr(includer, '/') - includer);
  if (path[0] == '/') {
    look_at(watch, mem_substring(path, (size_t)size));
    return;
  }
  bool found = header[0] == '"' &&
               look_at(watch, mem_format("%.*s/%.*s", directory_size, includer, size, path));
  for (size_t i = 0; !found && i < watch->unit->roots.count; i++)
    found = watch->unit->roots.items[i].searched &&
            (with_system || !watch->unit->roots.items[i].system) &&
            look_at(watch, mem_format(UNIT_DIRECTORY "/%zu/%.*s", i, size, path));
}

// Copies the headers in the order that a compiler would, which the screen's markers depend on.
// Returns false if a macro names one.
// NOLINTNEXTLINE(misc-no-recursion)
static bool follow_includes(Watch *watch, const Copy *file, int depth, bool with_system) {
  const Copies *copies = watch->copies;
  Lexer lexer = lexer_over(text_string(&file->text), file->text.size, false);
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
    if (!token.starts_line || !token_is(&token, "#") || !lexer_accept(&lexer, "include"))
      continue;
    Token header = lexer_next(&lexer);
    if (depth > LIMIT_INCLUDE_DEPTH || (header.kind != TOKEN_STRING && !token_is(&header, "<")))
      return false;
    size_t known = copies->all.count;
    look_for_header(watch, file->name, header.start, with_system);
    if (copies->all.count > known &&
        !follow_includes(watch, copies->all.items[known], depth + 1, with_system))
      return false;
  }
  return true;
}

bool edits_copy_all_files(Watch *watch, bool with_system) {
  size_t parts = watch->unit->parts.count;
  bool ok = true;
  for (size_t i = 0; ok && i < parts; i++)
    ok = look_at(watch, watch_part_name(watch->unit, i));
  for (size_t i = 0; ok && i < parts; i++)
    ok = follow_includes(watch, watch->copies->all.items[i], 0, with_system);
  return ok && watch->error.kind == ERROR_NONE;
}

bool edits_foresee_file_name(const Request *request, const Target *target) {
  SourceScreen screen = {.policy = &request->policy, .front_end = &target->backend->front_end};
  Manifest manifest = {0};
  Copies copies = {.unit = &request->unit, .screen = &screen};
  Watch watch = {.unit = &request->unit, .copies = &copies, .manifest = &manifest};
  source_screen_begin(&screen, &request->options);
  edits_copy_all_files(&watch, false);
  bool uses = screen.uses_file_name;
  watch_free(&watch);
  copies_free(&copies);
  manifest_free(&manifest);
  source_screen_free(&screen);
  return uses;
}

static bool has_unknown_operand(const Edits *edits) {
  for (size_t i = 0; i < edits->files.count; i++)
    if (strstr(edits->files.items[i].value, COMPARISON_UNKNOWN_OPERAND))
      return true;
  return false;
}

void edits_guess(const Request *request, const Target *target, Edits *out) {
  // NVIDIA's edits depend on the listing, and Intel's log is never empty.
  if (target->fp.kind != TOOLCHAIN_POCL || !(COMPARISON_RULES & ~request->policy.waived))
    return;
  // These are not the job's own, which must record only what the compiler reads.
  SourceScreen screen = {.policy = &request->policy,
                         .front_end = &target->backend->front_end,
                         .takes_names = math_takes_names(&request->policy, &target->fp)};
  Manifest manifest = {0};
  Copies copies = {.unit = &request->unit, .screen = &screen};
  Watch watch = {.unit = &request->unit, .copies = &copies, .manifest = &manifest};
  source_screen_begin(&screen, &request->options);
  if (!screen.is_cpp && edits_copy_all_files(&watch, true))
    find_for_one_run(&copies, &target->fp, out);
  if (!out->needed || has_unknown_operand(out))
    edits_free(out);
  watch_free(&watch);
  copies_free(&copies);
  manifest_free(&manifest);
  source_screen_free(&screen);
}

bool edits_confirm(Edits *guess, const Copies *copies, const FpTarget *target) {
  Edits right = {0};
  find_for_one_run(copies, target, &right);
  bool same = right.needed && strcmp(right.prelude.data, guess->prelude.data) == 0;
  for (size_t i = 0; same && i < copies->all.count; i++) {
    const char *name = copies->all.items[i]->name;
    const char *served = pairs_get(&guess->files, name), *wanted = pairs_get(&right.files, name);
    same = served && wanted ? strcmp(served, wanted) == 0 : served == wanted;
  }
  edits_free(same ? guess : &right);
  if (same)
    *guess = right;
  return same;
}

void edits_free(Edits *edits) {
  text_free(&edits->prelude);
  pairs_free(&edits->files);
  strings_free(&edits->caveats.warnings);
  *edits = (Edits){0};
}
