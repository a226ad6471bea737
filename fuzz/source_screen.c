// The first byte chooses the policy and the language, and the rest is a source file. For the
// repairs, what follows a NUL in it is the PTX that it gave.
#include "fpguard/screen/source_screen.h"
#include "backends/rtc/compile.h"
#include "fpguard/repairs/halves.h"
#include "fpguard/repairs/rewrite.h"
#include "fpguard/screen/lexer.h"
#include "fpguard/screen/outcome.h"
#include "fpguard/screen/templates.h"
#include "fuzz.h"

#include <string.h>

static uint32_t count_lines(const char *text, size_t size) {
  return lexer_count_lines(text, text + size);
}

static void repair(const Policy *policy, uint8_t choices, const char *source, const char *listing) {
  const FpTarget target = {.kind = listing[0] ? TOOLCHAIN_NVIDIA_OPENCL : TOOLCHAIN_POCL};
  ProgramFile file = {.name = "fuzz.cl", .text = source};
  const CompiledProgram program = {.policy = policy,
                                   .target = &target,
                                   .is_cpp = (choices & 16) != 0,
                                   .listing = listing,
                                   .files = &file,
                                   .file_count = 1,
                                   .keeps_warnings = (choices & 32) != 0};
  Text prelude = {0};
  Caveats caveats = {0};
  rewrite_program(&program, &prelude, &caveats);
  comparisons_check(&program, &caveats);
  if (file.edited.size > 0)
    FUZZ_REQUIRE(count_lines(file.edited.data, file.edited.size) ==
                 count_lines(source, strlen(source)));
  halves_suspects_in_source(&target, source);
  strings_free(&caveats.warnings);
  text_free(&prelude);
  text_free(&file.edited);
}

static void find_kernels(const char *source) {
  Pairs files = {0};
  pairs_add(&files, "fuzz.cu", source);
  KernelTemplates templates = {0};
  templates_find(&files, &templates);
  for (size_t i = 0; i < templates.count; i++)
    FUZZ_REQUIRE(templates.items[i].name && templates.items[i].file == 0);
  templates_free(&templates);

  Artifact *artifact = artifact_new();
  Symbol *kernel = LIST_ADD(&artifact->symbols);
  *kernel = (Symbol){.name = mem_string("k"), .lowered = mem_string("k")};
  *LIST_ADD(&kernel->params) = (Param){.size = sizeof(void *)};
  *LIST_ADD(&kernel->params) = (Param){.size = sizeof(float)};
  declarations_read(&(Strings){.items = &files.items[0].value, .count = 1}, &(Strings){0},
                    artifact);
  artifact_release(artifact);
  pairs_free(&files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  const char *text = (const char *)data + 1;
  uint8_t choices = data[0];
  size--;
  const Policy policy = {.waived = choices & 3,
                         .override = (choices & 4) != 0,
                         .refuse_intrinsics = (choices & 8) != 0};
  const FrontEnd front_end = {.language = choices & 16 ? LANGUAGE_HIP : LANGUAGE_OPENCL,
                              .is_clang = (choices & 32) != 0};
  SourceScreen screen = {.policy = &policy,
                         .front_end = &front_end,
                         .is_cpp = (choices & 16) != 0,
                         .is_audited = (choices & 128) != 0};
  Text out = {0};
  Strings warnings = {0};
  Error error = {0};
  source_screen(&screen, "fuzz.cl", (choices & 64) != 0, text, size, &out, &error);

  uint32_t lines = count_lines(text, size);
  FUZZ_REQUIRE(count_lines(out.data, out.size) == lines);
  if (screen.pragmas.count == 0 && !front_end.is_clang && !policy.refuse_intrinsics)
    FUZZ_REQUIRE(out.size == size && memcmp(out.data, text, size) == 0);
  bool refused = false;
  for (size_t i = 0; i < screen.pragmas.count; i++) {
    RelaxingPragma *pragma = &screen.pragmas.items[i];
    FUZZ_REQUIRE(pragma->line >= 1 && pragma->line <= lines + 1);
    FUZZ_REQUIRE(pragma->broken && !(pragma->broken & policy.waived));
    pragma->live = true;
    refused |= pragma->is_assembly ? policy.refuse_intrinsics : !policy.override;
  }
  bool accepted = outcome_judge(&screen, &warnings, &error);
  FUZZ_REQUIRE(accepted == !refused);

  char *source = mem_substring(text, strnlen(text, size));
  size_t rest = size - strlen(source);
  char *listing = rest > 0 ? mem_substring(text + size - rest + 1, rest - 1) : mem_string("");
  repair(&policy, choices, source, listing);
  find_kernels(source);

  free(listing);
  free(source);
  error_free(&error);
  strings_free(&warnings);
  text_free(&out);
  source_screen_free(&screen);
  return 0;
}
