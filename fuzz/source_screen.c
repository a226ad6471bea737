// The first byte chooses the policy and the language, and the rest is a source file.
#include "fpguard/screen/source_screen.h"
#include "fpguard/screen/lexer.h"
#include "fpguard/screen/outcome.h"
#include "fuzz.h"

#include <string.h>

static uint32_t count_lines(const char *text, size_t size) {
  return lexer_count_lines(text, text + size);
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
  SourceScreen screen = {.policy = &policy, .front_end = &front_end, .is_cpp = (choices & 16) != 0};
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

  error_free(&error);
  strings_free(&warnings);
  text_free(&out);
  source_screen_free(&screen);
  return 0;
}
