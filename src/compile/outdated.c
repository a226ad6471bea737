#include "compile/outdated.h"

#include "backends/cuda/cuda.h"
#include "backends/object.h"
#include "compile/included.h"
#include "compile/violations.h"
#include "fpguard/repairs/amd.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/intel_casts.h"
#include "fpguard/repairs/rewrite.h"
#include "fpguard/screen/lexer.h"

#include <string.h>

// An entry of the first release, and what it was compiled from.
typedef struct {
  const CompileInputs *inputs;
  const Target *target;
  const Artifact *artifact;
  const Manifest *manifest;
  SourceScreen screen;
  LIST(ProgramFile) files;
} Stored;

// Each test below errs towards yes.

static bool misses_header(Stored *stored) {
  for (size_t i = 0; i < stored->manifest->paths.count; i++) {
    const SeenPath *seen = &stored->manifest->paths.items[i];
    if (seen->root == MANIFEST_ABSOLUTE && seen->kind == SEEN_FILE &&
        (starts_with(seen->path, "/usr/include/") || strstr(seen->path, "/lib/clang/")) &&
        !manifest_is_system(seen, &stored->inputs->unit))
      return true;
  }
  return false;
}

static bool has_assembly(SourceScreen *screen, const char *text) {
  if (!strstr(text, "asm"))
    return false;
  Text screened = {0};
  Error error = {0};
  bool found = !source_screen(screen, "", false, text, strlen(text), &screened, &error);
  for (size_t i = 0; i < screen->intrinsics.count; i++)
    found |= !intrinsic_kind(screen->front_end->language, screen->intrinsics.items[i].name);
  error_free(&error);
  text_free(&screened);
  return found;
}

// The screen has seen the options already, and so any intrinsic in a -D.
static bool misses_assembly(Stored *stored) {
  bool missed = stored->screen.intrinsics.count > 0;
  for (size_t i = 0; !missed && i < stored->files.count; i++)
    missed = !stored->files.items[i].system &&
             has_assembly(&stored->screen, stored->files.items[i].text);
  return missed;
}

// Only a worker can read AMD's code, but these are the ways to ask for what its audit objects to.
static bool may_relax_amd_code(const Stored *stored) {
  static const char *const signs[] = {"##", "__builtin_amdgcn_", "__llvm_", "__ocml_"};
  const Policy *policy = &stored->inputs->policy;
  bool may = policy->trusted.count > 0 || (policy->waived & RULE_BIT(RULE_KNOWN_OPTIONS));
  for (size_t i = 0; i < stored->files.count; i++)
    for (size_t k = 0; !stored->files.items[i].system && k < COUNT_OF(signs); k++)
      may |= strstr(stored->files.items[i].text, signs[k]) != NULL;
  return may;
}

static bool misses_violation(Stored *stored) {
  const Artifact *artifact = stored->artifact;
  const Policy *policy = &stored->inputs->policy;
  const Target *target = stored->target;
  if (!fp_target_is_audited(&target->fp) ||
      (policy->waived | RULE_BIT(RULE_KNOWN_OPTIONS)) == RULES_ALL)
    return false;
  if (artifact->listing.size == 0)
    return may_relax_amd_code(stored);
  Caveats caveats = {0};
  violations_find(target, policy, artifact, artifact->listing.data, &caveats);
  strings_free(&caveats.warnings);
  return caveats.unverified & ~artifact->caveats.unverified;
}

static bool lacks_repair(Stored *stored) {
  return rewrite_may_be_needed(
      &(CompiledProgram){.policy = &stored->inputs->policy,
                         .target = &stored->target->fp,
                         .is_cpp = stored->screen.is_cpp,
                         .options = &stored->screen.options,
                         .listing = text_string(&stored->artifact->listing),
                         .files = stored->files.items,
                         .file_count = stored->files.count});
}

static bool misrounds_halves(Stored *stored) {
  const FpTarget *target = &stored->target->fp;
  const Text *binary = &stored->artifact->binary;
  RuleSet suspects = amd_suspects(target, binary) | halves_suspects(target, binary);
  for (size_t i = 0; i < stored->files.count; i++)
    suspects |= halves_suspects_in_source(target, stored->files.items[i].text);
  return suspects & ~stored->inputs->policy.waived;
}

static bool miscasts_zero(Stored *stored) {
  return intel_casts_suspect(&stored->inputs->policy, &stored->target->fp,
                             &stored->artifact->binary);
}

static bool overstates_shared(Stored *stored) {
  return stored->target->backend == &cuda_backend && cubin_overstates_shared(stored->artifact);
}

// The ways in which a text can tell a link from a copy.
typedef enum {
  SAYS_ONCE = 1,
  SEARCHES_BESIDE = 2, // Clang looks beside the first name that it had for the file.
  MARKS_OTHERS = 4,    // By #import, or by a macro that may say `_Pragma("once")`.
} LinkUse;

static unsigned link_uses(const Stored *stored, const char *text) {
  unsigned uses = 0;
  Lexer lexer = lexer_over(text, strlen(text), stored->screen.is_cpp);
  bool in_define = false;
  for (Token token = lexer_next(&lexer); token.kind != TOKEN_END; token = lexer_next(&lexer)) {
    if (token.starts_line)
      in_define = token_is(&token, "#") && lexer_accept(&lexer, "define");
    if (token_is(&token, "once") || starts_with(token.start, "\"once"))
      uses |= in_define ? MARKS_OTHERS : SAYS_ONCE;
    else if (token_is(&token, "#") && lexer_accept(&lexer, "import"))
      uses |= MARKS_OTHERS;
    else if (starts_with(token.spelling, "__has_include"))
      uses |= lexer_accept(&lexer, "(") && lexer_accept(&lexer, "<") ? 0 : SEARCHES_BESIDE;
    else if (token_is(&token, "#") && lexer_accept(&lexer, "include") && !lexer_accept(&lexer, "<"))
      uses |= SEARCHES_BESIDE;
  }
  return uses;
}

static bool share_directory(const SeenPath *a, const SeenPath *b, const Unit *unit) {
  char *paths[] = {manifest_real_path(a, unit), manifest_real_path(b, unit)};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    char *slash = strrchr(paths[i], '/');
    *(slash ? slash + 1 : paths[i]) = '\0';
  }
  bool shared = paths_are_one_file(paths[0], paths[1]);
  free(paths[0]);
  free(paths[1]);
  return shared;
}

// Two spellings of one name, as by "../x.h" or through two roots, are neither a link nor a copy.
static bool are_one_name(const SeenPath *a, const SeenPath *b, const Unit *unit) {
  char *paths[] = {manifest_real_path(a, unit), manifest_real_path(b, unit)};
  char *names[] = {path_without_dots(paths[0]), path_without_dots(paths[1])};
  bool same = strcmp(names[0], names[1]) == 0 && paths_are_one_file(paths[0], paths[1]);
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    free(paths[i]);
    free(names[i]);
  }
  return same;
}

static const SeenPath *first_with_same_text(const Manifest *manifest, const SeenPath *seen) {
  const SeenPath *first = manifest->paths.items;
  while (first->kind != SEEN_FILE || !digest_equal(&first->digest, &seen->digest))
    first++;
  return first;
}

static bool link_matters(const Stored *stored, const SeenPath *first, const SeenPath *seen) {
  const Unit *unit = &stored->inputs->unit;
  Reading file = {.path = manifest_real_path(seen, unit)};
  Text text = {0};
  Error error = {0};
  bool is_read = reading_take(&file, &text, &error) && digest_equal(&file.digest, &seen->digest);
  unsigned uses = link_uses(stored, text_string(&text));
  error_free(&error);
  text_free(&text);
  free(file.path);
  return !is_read || (uses & SAYS_ONCE) ||
         ((uses & SEARCHES_BESIDE) && !share_directory(first, seen, unit));
}

// Only two paths with the same text can have been one file.
static bool lacks_links(Stored *stored) {
  const Manifest *manifest = stored->manifest;
  bool has_repeat = false;
  for (size_t i = 0; i < manifest->paths.count; i++) {
    const SeenPath *seen = &manifest->paths.items[i];
    const SeenPath *first = seen->kind == SEEN_FILE ? first_with_same_text(manifest, seen) : seen;
    if (first == seen || are_one_name(first, seen, &stored->inputs->unit))
      continue;
    has_repeat = true;
    if (manifest->located || link_matters(stored, first, seen))
      return true;
  }
  for (size_t i = 0; has_repeat && i < stored->files.count; i++)
    if (link_uses(stored, stored->files.items[i].text) & MARKS_OTHERS)
      return true;
  for (size_t i = 0; has_repeat && i < stored->screen.options.count; i++)
    if (strstr(stored->screen.options.items[i], "once"))
      return true;
  return false;
}

static bool is_unlinked(Stored *stored) {
  return stored->target->backend->front_end.is_cpp &&
         object_is_relocatable(&stored->artifact->binary);
}

static const struct {
  bool (*applies)(Stored *stored);
  const char *fix;
} fixes[] = {
    {misses_header, "one of its headers was taken for the toolchain's, and went unscreened"},
    {misses_assembly, "its inline assembly or the intrinsics in its options went unscreened"},
    {misses_violation, "its audit had no say in its verdict"},
    {lacks_repair, "its code may get -0, NaN or a rounding wrong, which is now repaired"},
    {misrounds_halves, "its code may round 16-bit floats wrongly, which is now repaired"},
    {miscasts_zero, "its code may give -0 for an integer 0, which is now repaired"},
    {overstates_shared, "it overstated the shared memory of a kernel"},
    {is_unlinked, "its code was never linked"},
    {lacks_links, "it did not record whether two headers with the same text were one file"},
};

static void add_files(Stored *stored, const Pairs *headers, bool system) {
  for (size_t i = 0; i < headers->count; i++)
    *LIST_ADD(&stored->files) =
        (ProgramFile){headers->items[i].name, headers->items[i].value, .system = system};
}

bool outdated_by_a_fix(void *owner, const Artifact *artifact, const Manifest *manifest) {
  Compilation *compilation = owner;
  const CompileInputs *inputs = compilation->inputs;
  const Target *target = &compilation->device->target;
  Stored stored = {inputs, target, artifact, manifest,
                   .screen = {.policy = &inputs->policy,
                              .front_end = &target->backend->front_end,
                              .is_audited = fp_target_is_audited(&target->fp)}};
  source_screen_begin(&stored.screen, &inputs->screening.passed);
  Pairs headers = {0}, system_headers = {0};
  Error error = {0};
  const char *fix = included_files(compilation, manifest, &headers, &system_headers, &error)
                        ? NULL
                        : "a header changed while it was checked";
  for (size_t i = 0; i < inputs->unit.parts.count; i++)
    *LIST_ADD(&stored.files) = (ProgramFile){"", inputs->unit.parts.items[i].text, .system = false};
  pairs_add(&headers, PORTABLE_HEADER, pairs_get(&inputs->unit.headers, PORTABLE_HEADER));
  add_files(&stored, &headers, false);
  add_files(&stored, &system_headers, true);
  for (size_t i = 0; !fix && i < COUNT_OF(fixes); i++)
    fix = fixes[i].applies(&stored) ? fixes[i].fix : NULL;
  compilation->outdating_fix = fix;
  free(stored.files.items);
  source_screen_free(&stored.screen);
  pairs_free(&headers);
  pairs_free(&system_headers);
  error_free(&error);
  return fix != NULL;
}
