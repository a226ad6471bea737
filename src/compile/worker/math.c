#include "compile/worker/math.h"

#include "compile/compilation.h"
#include "compile/worker/edits.h"
#include "compile/worker/watch.h"
#include "fpguard/math/names.h"
#include "fpguard/screen/log.h"

#include <string.h>

bool math_note_copies(const Copies *copies, size_t *noted, Takeover *takeover) {
  for (size_t i = *noted; !takeover->has_portable_header && i < copies->all.count; i++)
    if (strcmp(copies->all.items[i]->name, UNIT_DIRECTORY "/0/" PORTABLE_HEADER) == 0) {
      takeover->has_portable_header = true;
      *noted = 0;
    }
  bool changed = false;
  for (; *noted < copies->all.count; ++*noted) {
    const Copy *copy = copies->all.items[*noted];
    // These name every function, and call none of the takeover's.
    if (!standard_is_of_c(copy->name))
      changed |= takeover_note_text(takeover, text_string(&copy->text), copy->system);
  }
  return changed;
}

static bool names_portable_header(const Unit *unit) {
  for (size_t i = 0; i < unit->parts.count; i++)
    if (strstr(unit->parts.items[i].text, PORTABLE_HEADER))
      return true;
  return false;
}

void math_foresee(const Request *request, Takeover *takeover) {
  const SourceScreen *real = takeover->screen;
  if (!real->takes_names && !names_portable_header(&request->unit))
    return;
  // These are not the job's own, which must record only what the compiler reads.
  SourceScreen screen = {.policy = real->policy, .front_end = real->front_end};
  Manifest manifest = {0};
  Copies copies = {.unit = &request->unit, .screen = &screen};
  Watch watch = {.unit = &request->unit, .copies = &copies, .manifest = &manifest};
  source_screen_begin(&screen, &request->options);
  edits_copy_all_files(&watch, real->takes_names);
  math_note_copies(&copies, &(size_t){0}, takeover);
  for (size_t i = 0; i < request->options.count; i++)
    if (starts_with(request->options.items[i], "-D"))
      takeover_note_text(takeover, request->options.items[i] + 2, false);
  watch_free(&watch);
  copies_free(&copies);
  manifest_free(&manifest);
  source_screen_free(&screen);
}

static void add_samplers(const Copies *copies, const Artifact *artifact, Differences *out) {
  Pairs files = {0};
  for (size_t i = 0; i < copies->all.count; i++)
    if (!copies->all.items[i]->system)
      pairs_add(&files, copies->all.items[i]->name, text_string(&copies->all.items[i]->text));
  differences_of_samplers(&files, out);
  pairs_free(&files);
  for (size_t i = 0; i < artifact->symbols.count; i++) {
    const Symbol *kernel = &artifact->symbols.items[i];
    for (size_t k = 0; k < kernel->params.count; k++)
      if (kernel->params.items[k].kind == PARAM_SAMPLER)
        differences_add(out, kernel->name, "takes a sampler, and so " DIFFERS_BY_FILTER, NULL, 0);
  }
}

void math_conclude(const Copies *copies, const char *code, Takeover *takeover, Artifact *artifact) {
  const SourceScreen *screen = copies->screen;
  if (!screen->policy->reproducible)
    return;
  Differences *found = &artifact->differences;
  *found = takeover->differences;
  takeover->differences = (Differences){0};
  if (screen->front_end->language == LANGUAGE_OPENCL)
    add_samplers(copies, artifact, found);
  differences_conclude(screen, &artifact->intrinsics, code, takeover->may_estimate_exactly, found,
                       &artifact->caveats.warnings);
}
