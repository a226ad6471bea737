#include "fpguard/screen/intrinsics.h"

#include <string.h>

#define OPENCL_FUNCTIONS "cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan"

// Each name is the prefix and one of the endings, which spaces separate.
static const struct {
  unsigned languages;
  IntrinsicKind kind;
  const char *prefix, *endings;
} families[] = {
    {LANGUAGE_OPENCL, INTRINSIC_APPROXIMATE, "native_", OPENCL_FUNCTIONS},
    {LANGUAGE_OPENCL, INTRINSIC_APPROXIMATE, "half_", OPENCL_FUNCTIONS},
    {LANGUAGE_OPENCL, INTRINSIC_APPROXIMATE, "fast_", "distance length normalize"},
    {LANGUAGE_OPENCL, INTRINSIC_APPROXIMATE, "ma", "d"},
    {LANGUAGE_OPENCL | LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_FUSED, "fm", "a"},
    {LANGUAGE_OPENCL | LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_FUSED, "__builtin_fm", "a af af16"},
    {LANGUAGE_OPENCL | LANGUAGE_HIP, INTRINSIC_FUSED, "__builtin_elementwise_fm", "a"},
    {LANGUAGE_HIP, INTRINSIC_FUSED, "__ocml_fma_f", "16 32 64"},
    {LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_FUSED, "fm", "af"},
    {LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_FUSED, "__fma",
     "_rn _rz _ru _rd f_rn f_rz f_ru f_rd f_ieee_rn f_ieee_rz f_ieee_ru f_ieee_rd"},
    {LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_FUSED, "__hfm", "a a2 a_sat a2_sat a_relu a2_relu"},
    {LANGUAGE_HIP | LANGUAGE_CUDA, INTRINSIC_APPROXIMATE, "__",
     "fdividef expf exp10f logf log2f log10f powf sinf cosf sincosf tanf tanhf"},
    {LANGUAGE_HIP, INTRINSIC_APPROXIMATE, "__", "fsqrt_rn frsqrt_rn"},
    {LANGUAGE_HIP, INTRINSIC_APPROXIMATE, "__ocml_native_",
     "sqrt_f32 rsqrt_f32 recip_f32 sin_f32 cos_f32 exp_f32 exp2_f32 exp10_f32 log_f32 log2_f32 "
     "log10_f32"},
    {LANGUAGE_OPENCL | LANGUAGE_HIP, INTRINSIC_APPROXIMATE, "__builtin_amdgcn_",
     "rcp rcpf rcph rsq rsqf rsqh sqrt sqrtf sqrth sinf sinh cosf cosh logf exp2f"},
};

static bool lists(const char *endings, const char *ending) {
  size_t size = strlen(ending);
  for (const char *at = endings; size > 0 && (at = strstr(at, ending)) != NULL; at++)
    if ((at == endings || at[-1] == ' ') && (at[size] == ' ' || at[size] == '\0'))
      return true;
  return false;
}

IntrinsicKind intrinsic_kind(Language language, const char *name) {
  for (size_t i = 0; i < COUNT_OF(families); i++) {
    const char *prefix = families[i].prefix;
    if (name[0] == prefix[0] && (families[i].languages & language) && starts_with(name, prefix) &&
        lists(families[i].endings, name + strlen(prefix)))
      return families[i].kind;
  }
  return INTRINSIC_NONE;
}

void intrinsics_rename(Language language, const char *prefix, Text *out) {
  for (size_t i = 0; i < COUNT_OF(families); i++) {
    if (families[i].languages != language || families[i].kind != INTRINSIC_APPROXIMATE)
      continue;
    for (const char *ending = families[i].endings; *ending; ending += strspn(ending, " ")) {
      int size = (int)strcspn(ending, " ");
      char *name = mem_format("%s%.*s", families[i].prefix, size, ending);
      text_format(out, "#undef %s\n#define %s %s%s\n", name, name, prefix, name);
      free(name);
      ending += size;
    }
  }
}

void intrinsics_free(Intrinsics *intrinsics) {
  for (size_t i = 0; i < intrinsics->count; i++) {
    free(intrinsics->items[i].name);
    free(intrinsics->items[i].file);
  }
  free(intrinsics->items);
}
