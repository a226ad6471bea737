#include "compile/unchecked.h"

#include "compile/included.h"
#include "fpguard/screen/templates.h"

#include <string.h>

// The kernels, in it or in an instance of it, whose lowered names hold `text`.
static size_t count_kernels(const Compilation *compilation, const char *text) {
  Strings found = {0};
  for (size_t i = 0; i <= compilation->instances.count; i++) {
    const Artifact *artifact = (i ? compilation->instances.items[i - 1] : compilation)->artifact;
    for (size_t k = 0; k < artifact->symbols.count; k++) {
      const char *lowered = artifact->symbols.items[k].lowered;
      if (strstr(lowered, text) && !strings_contain(&found, lowered))
        strings_add(&found, lowered);
    }
  }
  size_t count = found.count;
  strings_free(&found);
  return count;
}

// A mangled name has a template's name after its length, and then I before the arguments. So do
// those of its specialisations and its namesakes, each of which accounts for one kernel.
static bool has_instance(const Compilation *compilation, const KernelTemplates *templates,
                         const char *name) {
  size_t definitions = 0;
  for (size_t i = 0; i < templates->count; i++)
    definitions += strcmp(templates->items[i].name, name) == 0;
  char *mangled = mem_format("%zu%sI", strlen(name), name);
  bool found = count_kernels(compilation, mangled) >= definitions;
  free(mangled);
  return found;
}

// The parts come first. A header that has changed since is left out, with those after it.
static void read_files(const Compilation *compilation, Pairs *files) {
  const CompileInputs *inputs = compilation->inputs;
  for (size_t i = 0; i < inputs->unit.parts.count; i++)
    pairs_add(files, inputs->unit.parts.items[i].label, inputs->unit.parts.items[i].text);
  Error changed = {0};
  included_files(compilation, &compilation->manifest, files, NULL, &changed);
  error_free(&changed);
  for (size_t i = 0; i < inputs->screening.passed.count; i++)
    if (starts_with(inputs->screening.passed.items[i], "-D"))
      *LIST_ADD(files) = (Pair){mem_string("<options>"),
                                mem_format("#define %s", inputs->screening.passed.items[i] + 2)};
}

void unchecked_find(const Compilation *compilation, Unchecked *out) {
  const Unit *unit = &compilation->inputs->unit;
  if (!compilation->device->target.backend->front_end.is_cpp || compilation->inputs->is_foreign)
    return;
  bool is_empty = count_kernels(compilation, "") == 0, may_have_any = is_empty;
  for (size_t i = 0; i < unit->parts.count; i++)
    may_have_any |= strstr(unit->parts.items[i].text, "template") != NULL;
  if (!may_have_any)
    return;
  Pairs files = {0};
  KernelTemplates templates = {0};
  read_files(compilation, &files);
  templates_find(&files, &templates);
  for (size_t i = 0; i < templates.count; i++) {
    const KernelTemplate *found = &templates.items[i];
    bool is_own = found->file < unit->parts.count && !found->in_macro;
    if (found->is_specialisation ||
        (!is_empty && (!is_own || has_instance(compilation, &templates, found->name))))
      continue;
    const char *name = found->name, *file = files.items[found->file].name;
    char *warning = mem_format("%s:%u: the kernel template %s was never instantiated, so it is not "
                               "checked; name an instance, as in --kernel '%s<float>' or "
                               "kernels = { \"%s<float>\" }",
                               file, found->line, name, name, name);
    *LIST_ADD(out) = (UncheckedTemplate){mem_string(name), mem_string(file), warning, found->line};
  }
  templates_free(&templates);
  pairs_free(&files);
}

void unchecked_free(Unchecked *unchecked) {
  for (size_t i = 0; i < unchecked->count; i++) {
    free(unchecked->items[i].name);
    free(unchecked->items[i].file);
    free(unchecked->items[i].warning);
  }
  free(unchecked->items);
  *unchecked = (Unchecked){0};
}
