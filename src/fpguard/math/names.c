#include "fpguard/math/names.h"

#include "fpguard/math/differences.h"
#include "fpguard/math/library.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

// A change to these tables changes what compiles give, so raise REPRODUCIBLE_REVISION.

#define CL LANGUAGE_OPENCL
#define CPP (LANGUAGE_HIP | LANGUAGE_CUDA)

#define UNARY                                                                                      \
  "exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan sinpi cospi tanpi asin acos atan sinh "   \
  "cosh tanh asinh acosh atanh cbrt rsqrt erf erfc tgamma lgamma"
#define BINARY "pow atan2 hypot"
#define NATIVE "cos exp exp2 exp10 log log2 log10 rsqrt sin tan"
#define OF_HALVES NATIVE " tanh"
#define CPP_LACKING                                                                                \
  "cyl_bessel_i0 cyl_bessel_i1 erfcinv erfcx erfinv j0 j1 jn y0 y1 yn norm norm3d norm4d rnorm "   \
  "rnorm3d rnorm4d normcdf normcdfinv rcbrt rhypot"

#define VENDORS "is the vendor's own function, and gpulua has none to put in its place"
#define LOOSE "has results that the standards leave to the vendor"
#define ATOMIC "can add floats in an order that " FROM_RUN_TO_RUN
#define GROUP "combines values in an order that the device chooses"

// Each of `stems` gives a name by each of `patterns`, where it stands for the *. Spaces separate
// both. A stem such as rcp=recip has its scalar function after the sign.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the rows.
typedef struct {
  unsigned languages;
  const char *patterns, *stems, *form;
  const char *needs; // "*" for the scalar function, and "" for one of kernels/plain/.
  const char *why;
  bool in_cuda_headers;
  const char *file;
} Family;

// clang-format off
static const Family families[] = {
    {CL | CPP, "* gpu_*", UNARY, "UNARY", .needs = "*"},
    {CL | CPP, "* gpu_*", BINARY, "BINARY", .needs = "*"},
    {CL | CPP, "gpu_*", "powr", "BINARY", .needs = "*"},
    {CL | CPP, "gpu_*", "pown rootn", "WITH_INT", .needs = "*"},
    {CL | CPP, "gpu_*", "sincos", "BOTH", .needs = "sin cos"},
    // Its types bring gpu_accumulate, so a program with its own use for that name gets nothing.
    // The bare prefix is what ## leaves in a macro.
    {CL | CPP, "gpu_*", "accumulators_ accumulators_f32 accumulators_f64", .needs = "",
     .file = "sum/accumulate.h"},

    {CL, "*", "powr", "BINARY", .needs = "*"},
    {CL, "*", "pown rootn", "WITH_INT", .needs = "*"},
    {CL, "*", "sincos", "SINCOS", .needs = "sin cos"},
    {CL, "*_r", "lgamma", "LGAMMA_R", .needs = "*"},
    {CL, "native_* half_*", NATIVE, "UNARY_F32", .needs = "*"},
    {CL, "native_* half_*", "powr", "BINARY_F32", .needs = "*"},
    {CL, "native_* half_*", "recip sqrt", "UNARY_F32", .needs = ""},
    {CL, "native_* half_*", "divide", "BINARY_F32", .needs = ""},
    {CL, "*", "degrees radians sqrt", "UNARY", .needs = ""},
    {CL, "*", "minmag maxmag", "BINARY", .needs = ""},
    {CL, "*", "fmin", "FMIN", .needs = ""},
    {CL, "*", "fmax", "FMAX", .needs = ""},
    {CL, "*", "clamp", "CLAMP", .needs = ""},
    {CL, "*", "mad", "TERNARY", .needs = ""},
    {CL, "*", "mix", "MIX", .needs = ""},
    {CL, "*", "smoothstep", "SMOOTHSTEP", .needs = ""},
    {CL, "*", "step", "STEP", .needs = ""},
    {CL, "*", "fract", "FRACT", .needs = ""},
    {CL, "*", "dot", "DOT", .needs = ""},
    {CL, "*", "cross", "CROSS", .needs = ""},
    {CL, "* fast_*", "length", "LENGTH", .needs = ""},
    {CL, "* fast_*", "distance", "DISTANCE", .needs = ""},
    {CL, "* fast_*", "normalize", "NORMALIZE", .needs = ""},
    {CL | CPP, "*", "min=fmin", "MIN", .needs = ""},
    {CL | CPP, "*", "max=fmax", "MAX", .needs = ""},

    {CPP, "__builtin_*", UNARY, "UNARY", .needs = "*"},
    {CPP, "__builtin_*", BINARY, "BINARY", .needs = "*"},
    {CPP, "*f __builtin_*f", UNARY, "UNARY_F32", .needs = "*"},
    {CPP, "*f __builtin_*f", BINARY, "BINARY_F32", .needs = "*"},
    {LANGUAGE_HIP, "* *f", "powi=pown", "WITH_INT", .needs = "*"},
    {CPP, "* *f __*f", "sincos", "BOTH", .needs = "sin cos"},
    {CPP, "* *f", "sincospi", "BOTH_PI", .needs = "sinpi cospi"},
    {CPP, "* __builtin_*", "fmin fmax", "BINARY", .needs = ""},
    {CPP, "*f __builtin_*f", "fmin fmax", "BINARY_F32", .needs = ""},
    {CPP, "__*f", "exp exp10 log log2 log10 sin cos tan tanh", "UNARY_F32", .needs = "*"},
    {CPP, "__*f", "pow", "BINARY_F32", .needs = "*"},
    {CPP, "__f*_rn", "rsqrt", "UNARY_F32", .needs = "*"},
    {CPP, "__f*_rn", "sqrt", "UNARY_F32", .needs = ""},
    {CPP, "__*f", "saturate", "UNARY_F32", .needs = ""},
    {CPP, "f*f __f*f", "divide", "BINARY_F32", .needs = ""},
    {CPP, "h*", OF_HALVES " tanh_approx=tanh", "HALF", "*", .in_cuda_headers = true},
    {CPP, "h2*", OF_HALVES " tanh_approx=tanh", "HALF2", "*", .in_cuda_headers = true},
    {CPP, "h*", "sqrt rcp=recip", "HALF", "", .in_cuda_headers = true},
    {CPP, "h2*", "sqrt rcp=recip", "HALF2", "", .in_cuda_headers = true},

    {CL, "*", "acospi asinpi atanpi atan2pi", .why = VENDORS},
    {CL, "__builtin_* __builtin_*f __builtin_*f16", UNARY " " BINARY " powi", .why = VENDORS},
    {CL, "__builtin_* __builtin_*f", "fmin fmax", .why = LOOSE},
    {CL, "*", "ilogb remquo", .why = LOOSE},
    {CL, "atomic_*", "float double half", .why = ATOMIC},
    {CL, "atomic_* atom_*", "cmpxchg xchg", .why = DIFFERS_BY_SWAP},
    {CL, "atomic_* atomic_*_explicit", "exchange", .why = DIFFERS_BY_SWAP},
    {CL, "atomic_compare_exchange_* atomic_compare_exchange_*_explicit", "strong weak",
     .why = DIFFERS_BY_SWAP},
    {CL, "work_group_* sub_group_*",
     "reduce_add reduce_min reduce_max scan_inclusive_add scan_exclusive_add", .why = GROUP},
    {CPP, "* *f", CPP_LACKING, "LACKING", .why = VENDORS},
    {CPP, "* *f", "ilogb remquo", "LACKING", .why = LOOSE, .in_cuda_headers = true},
    {LANGUAGE_CUDA, "__nv_* __nv_*f", UNARY " " BINARY " " CPP_LACKING, .why = VENDORS,
     .in_cuda_headers = true},
    {LANGUAGE_HIP, "__h* __h*_nan", "min max", "LACKING", .why = LOOSE},
    {CPP, "atomic* atomic*_block atomic*_system", "Add Sub Min Max", "ATOMIC", .why = ATOMIC,
     .in_cuda_headers = true},
    {CPP, "atomic* atomic*_block atomic*_system", "Exch", "ATOMIC", .why = DIFFERS_BY_SWAP,
     .in_cuda_headers = true},
    {CPP, "atomic* atomic*_block atomic*_system", "CAS", "LACKING", .why = DIFFERS_BY_SWAP, .in_cuda_headers = true},
    {LANGUAGE_HIP, "*", "unsafeAtomicAdd safeAtomicAdd atomicAddNoRet", "LACKING", .why = ATOMIC},
};
// clang-format on

// Patterns are fnmatch(3)'s, and the first that fits counts.
static const struct {
  const char *pattern, *why;
} built_ins[] = {
    {"__ocml_fma_*", NULL},
    {"__ocml_sqrt_*", NULL},
    {"__ocml_fabs_*", NULL},
    {"__ocml_*", VENDORS},
    {"__nv_fast_*", VENDORS},
    {"__nvvm_*", VENDORS},
    {"__llvm_*", VENDORS},
    {"__builtin_amdgcn_r[cs][pq]*", VENDORS},
    {"__builtin_amdgcn_s[qi][rn]*", VENDORS},
    {"__builtin_amdgcn_cos*", VENDORS},
    {"__builtin_amdgcn_exp*", VENDORS},
    {"__builtin_amdgcn_log*", VENDORS},
    {"__builtin_amdgcn_fm*", VENDORS},
    {"__builtin_amdgcn_*dot*", GROUP},
    {"__builtin_amdgcn_*m[fm][ma]*", GROUP},
    {"__builtin_amdgcn_*fadd*", ATOMIC},
    {"__builtin_elementwise_fma", NULL},
    {"__builtin_elementwise_*", VENDORS},
    {"__builtin_reduce_*", GROUP},
    {"__*atomic_*compare_exchange*", DIFFERS_BY_SWAP},
    {"__sync_*compare_and_swap*", DIFFERS_BY_SWAP},
    {"__*atomic_fetch_[as][du][db]", ATOMIC},
    {"__atomic_[as][du][db]_fetch", ATOMIC},
    {"sub_group_*reduce_[am]*", GROUP},
    {"sub_group_*scan_*", GROUP},
    {"work_group_reduce_mul", GROUP},
    {"work_group_scan_??clusive_m*", GROUP},
    {"intel_sub_group_*matrix_mad*", GROUP},
    {"amd_m[aei][xdn]*3", LOOSE},
    {"amd_mixed_dot", GROUP},
    {"tex[123]D", DIFFERS_BY_FILTER},
    {"tex[123]D[GL]*", DIFFERS_BY_FILTER},
    {"texCubemap*", DIFFERS_BY_FILTER},
};

static LIST(MathName) all;

static void add_name(const Family *family, const char *pattern, int pattern_size, const char *stem,
                     int stem_size) {
  int before = (int)strcspn(pattern, "*"), size = (int)strcspn(stem, "= ");
  MathName *name = LIST_ADD(&all);
  *name = (MathName){.languages = family->languages,
                     .form = family->form,
                     .why = family->why,
                     .file = family->file,
                     .is_portable = starts_with(pattern, MATH_PORTABLE),
                     .in_cuda_headers = family->in_cuda_headers};
  snprintf(name->name, sizeof name->name, "%.*s%.*s%.*s", before, pattern, size, stem,
           pattern_size - before - 1, pattern + before + 1);
  if (family->why) {
    memcpy(name->scalar, name->name, sizeof name->scalar);
    return;
  }
  const char *scalar = size < stem_size ? stem + size + 1 : stem;
  size = (int)(stem + stem_size - scalar);
  snprintf(name->scalar, sizeof name->scalar, "gpulua_%s%.*s", family->needs[0] ? "" : "plain_",
           size, scalar);
  bool needs_scalar = family->needs[0] == '*';
  snprintf(name->needs, sizeof name->needs, "%.*s",
           needs_scalar ? size : (int)strlen(family->needs), needs_scalar ? scalar : family->needs);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(a, b); // The name comes first.
}

static const char *next_word(const char *word) {
  word += strcspn(word, " ");
  return word + strspn(word, " ");
}

static void list_names(void) {
  for (const Family *family = families; family < families + COUNT_OF(families); family++)
    for (const char *pattern = family->patterns; *pattern; pattern = next_word(pattern))
      for (const char *stem = family->stems; *stem; stem = next_word(stem))
        add_name(family, pattern, (int)strcspn(pattern, " "), stem, (int)strcspn(stem, " "));
  qsort(all.items, all.count, sizeof(MathName), compare_names);
}

const MathName *math_names(size_t *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, list_names);
  *count = all.count;
  return all.items;
}

const MathName *math_name_find(Language language, const char *name) {
  size_t count;
  const MathName *names = math_names(&count);
  const MathName *found = bsearch(name, names, count, sizeof *names, compare_names);
  while (found && found > names && strcmp(found[-1].name, name) == 0)
    found--;
  for (; found && found < names + count && strcmp(found->name, name) == 0; found++)
    if (found->languages & language)
      return found;
  return NULL;
}

const char *math_built_in_differs(const char *name) {
  for (size_t i = 0; name[0] && i < COUNT_OF(built_ins); i++)
    if (strncmp(name, built_ins[i].pattern, 2) == 0 && fnmatch(built_ins[i].pattern, name, 0) == 0)
      return built_ins[i].why;
  return NULL;
}

const char *math_name_differs(Language language, const char *name) {
  const MathName *known = math_name_find(language, name);
  if (!known)
    return math_built_in_differs(name);
  return known->why ? known->why : math_library_has(known->needs) ? NULL : VENDORS;
}
