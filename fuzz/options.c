// Fuzzes the option splitter and the screen. The first byte chooses the compiler and the second the
// policy. The rest is a line of shell words, a list of options, and a driver's variable.
#include "fuzz.h"

#include "fpguard/options/options.h"

#include <string.h>

static const struct {
  FpTarget target;
  const char *variable;
} compilers[] = {
    {{&opencl_option_table, "Portable Computing Language", 0, NULL, 0, .kind = TOOLCHAIN_POCL},
     "POCL_EXTRA_BUILD_FLAGS"},
    {{&opencl_option_table, "Intel(R) OpenCL", 0, NULL, RULE_BIT(RULE_DIV_SQRT),
      .kind = TOOLCHAIN_INTEL_CPU},
     "CL_CONFIG_LLVM_OPTIONS"},
    {{&hip_option_table, "hiprtc", 5, "gfx90a", 0, .kind = TOOLCHAIN_HIPRTC}, "CPATH"},
    {{&hip_option_table, "hiprtc", 6, "gfx1100", 0, .kind = TOOLCHAIN_HIPRTC},
     "HIPRTC_COMPILE_OPTIONS_APPEND"},
    {{&cuda_option_table, "NVRTC", 13, "sm_90", 0, .kind = TOOLCHAIN_NVRTC}, "NVRTC_APPEND_FLAGS"},
};

// Whatever the screen accepts must pass the check at the compiler's call site, and no word that an
// OpenCL driver gets may hide another or name a relaxation.
static void screen(const Policy *policy, const FpTarget *target, const Strings *options) {
  Screening screening = {0};
  Error error = {0};
  fpguard_screen(policy, target, options, NULL, &screening);
  FUZZ_REQUIRE(screening.violations.count == screening.broken.count);
  if (!screening.violations.count) {
    FUZZ_REQUIRE(fpguard_verify(policy, target, &screening.passed, &error));
    for (size_t i = 0; target->table == &opencl_option_table && i < screening.passed.count; i++) {
      FUZZ_REQUIRE(!strpbrk(screening.passed.items[i], " \t\r\n\"'"));
      FUZZ_REQUIRE(!strstr(screening.passed.items[i], "-cl-fast-relaxed-math"));
    }
  }
  screening_free(&screening);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2)
    return 0;
  size_t chosen = data[0] % COUNT_OF(compilers);
  const FpTarget *target = &compilers[chosen].target;
  Policy policy = {.override = data[1] & 1,
                   .warnings_are_errors = data[1] & 2,
                   .waived = (data[1] & 4 ? RULE_BIT(RULE_KNOWN_OPTIONS) : 0) |
                             (data[1] & 8 ? RULE_BIT(RULE_CONTRACTION) : 0)};
  Text text = {0};
  text_add_bytes(&text, data + 2, size - 2);

  Strings options = {0};
  Error error = {0};
  if (options_split(text.data, &options, &error))
    screen(&policy, target, &options);
  strings_free(&options);
  error_free(&error);

  for (const char *item = text.data; item < text.data + text.size; item += strlen(item) + 1)
    strings_add(&options, item);
  screen(&policy, target, &options);
  strings_free(&options);

  setenv(compilers[chosen].variable, text.data, 1);
  screen(&policy, target, &options);
  unsetenv(compilers[chosen].variable);
  text_free(&text);
  return 0;
}
