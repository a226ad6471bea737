#include "compile/old_entries.h"

#include "compile/included.h"
#include "compile/violations.h"

#include <string.h>

static bool has_assembly(SourceScreen *screen, const char *text) {
  // One of AMD's built-ins under a pasted name is as good as assembly: only the audit sees it.
  if (screen->front_end->language == LANGUAGE_HIP && strstr(text, "##") &&
      (strstr(text, "__builtin_amdgcn_") || strstr(text, "__ocml_native_")))
    return true;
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

bool old_entry_missed_assembly(const Compilation *compilation, const Manifest *manifest) {
  const CompileInputs *inputs = compilation->inputs;
  const Target *target = &compilation->device->target;
  SourceScreen screen = {.policy = &inputs->policy,
                         .front_end = &target->backend->front_end,
                         .is_audited = fp_target_is_audited(&target->fp)};
  source_screen_begin(&screen, &inputs->screening.passed);
  Pairs headers = {0};
  Error error = {0};
  bool missed =
      screen.intrinsics.count > 0 || !included_files(compilation, manifest, &headers, &error);
  for (size_t i = 0; !missed && i < inputs->unit.parts.count; i++)
    missed = has_assembly(&screen, inputs->unit.parts.items[i].text);
  for (size_t i = 0; !missed && i < headers.count; i++)
    missed = has_assembly(&screen, headers.items[i].value);
  error_free(&error);
  pairs_free(&headers);
  source_screen_free(&screen);
  return missed;
}

bool old_entry_missed_header(const Compilation *compilation, const Manifest *manifest) {
  for (size_t i = 0; i < manifest->paths.count; i++) {
    const SeenPath *seen = &manifest->paths.items[i];
    if (seen->root == MANIFEST_ABSOLUTE && seen->kind == SEEN_FILE &&
        (starts_with(seen->path, "/usr/include/") || strstr(seen->path, "/lib/clang/")) &&
        !manifest_is_system(seen, &compilation->inputs->unit))
      return true;
  }
  return false;
}

// Under the required options a compiler does not contract, so this passes over most PTX unread.
static bool may_relax(const char *ptx) {
  return strstr(ptx, "div.full") || strstr(ptx, "div.approx") || strstr(ptx, "\tsqrt.approx") ||
         strstr(ptx, "add.ftz") || strstr(ptx, "add.rn.ftz");
}

bool old_entry_missed_violation(const Compilation *compilation, const Artifact *artifact) {
  const Policy *policy = &compilation->inputs->policy;
  const Target *target = &compilation->device->target;
  bool has_unknown_options =
      policy->trusted.count > 0 || (policy->waived & RULE_BIT(RULE_KNOWN_OPTIONS));
  if (!fp_target_is_audited(&target->fp) ||
      (policy->waived | RULE_BIT(RULE_KNOWN_OPTIONS)) == RULES_ALL)
    return false;
  // Only a worker can read AMD's code.
  if (artifact->listing.size == 0)
    return has_unknown_options;
  if (!has_unknown_options && !may_relax(artifact->listing.data))
    return false;
  Caveats caveats = {0};
  violations_find(target, policy, artifact, artifact->listing.data, &caveats);
  strings_free(&caveats.warnings);
  return caveats.unverified & ~artifact->caveats.unverified;
}
