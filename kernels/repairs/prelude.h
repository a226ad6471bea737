// What src/fpguard/repairs/comparisons.c subtracts from the operand `a` of a comparison.
// GPULUA_ZERO is a constant 0 where no float is compared, and otherwise a 0 that is known only once
// the kernel runs. It does not evaluate its arguments. GPULUA_ANY stands for an operand of
// unknown type. Each name here has a prefix, since the user's -D options apply to this text too.

// Otherwise the program's own warnings come from a compile of the source as it was written.
#if defined(__clang__) && !defined(GPULUA_KEEPS_WARNINGS)
#pragma clang diagnostic ignored "-Weverything"
#endif

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)

#define GPULUA_ANY ((float)get_work_dim())
// Classes 1 to 5 are integers, characters, enumerations, booleans and pointers.
#define GPULUA_IS_WHOLE(x) (__builtin_classify_type(x) - 1u < 5u)
// There are one to three dimensions. PoCL tells LLVM so, which folds anything simpler than this.
#define GPULUA_UNKNOWN_ZERO ((get_work_dim() - 1) * (get_work_dim() - 2) * (get_work_dim() - 3))
// A char can be subtracted from a vector of any type.
#define GPULUA_ZERO(a, b)                                                                          \
  ((char)__builtin_choose_expr(GPULUA_IS_WHOLE(a) && GPULUA_IS_WHOLE(b), 0,                        \
                               __builtin_constant_p(a) && __builtin_constant_p(b)                  \
                                   ? 0                                                             \
                                   : GPULUA_UNKNOWN_ZERO))

#else

#define GPULUA_ZERO(a, b) (::gpulua_zero<decltype(a), decltype(b)>::gpulua_get())
#define GPULUA_ANY ::gpulua_any()
#define GPULUA_CONSTEXPR __host__ __device__ constexpr

__host__ __device__ inline int gpulua_unknown_zero() {
  int gpulua_result;
#ifdef __HIP__
  asm("s_mov_b32 %0, 0" : "=s"(gpulua_result));
#else
  // The assembler would see through a plain 0.
  asm("mov.u32 %0, %%dynamic_smem_size; shr.u32 %0, %0, 31;" : "=r"(gpulua_result));
#endif
  return gpulua_result;
}

enum gpulua_kind {
  GPULUA_FLOAT,
  GPULUA_WHOLE,  // An integer or a pointer, which keeps its type when 0 is subtracted.
  GPULUA_NARROW, // An integer that a subtraction would promote.
  GPULUA_ENUM,
  GPULUA_OBJECT, // A class, or anything else that may have no subtraction.
  GPULUA_HALF,
  GPULUA_UNKNOWN,
};

template <gpulua_kind gpulua_K> struct gpulua_is {
  static const gpulua_kind gpulua_value = gpulua_K;
};

template <class gpulua_T> __host__ __device__ gpulua_T &gpulua_sample();
template <class gpulua_T> __host__ __device__ gpulua_T gpulua_by_value(gpulua_T);
template <class gpulua_T, bool = __is_class(gpulua_T) || __is_union(gpulua_T) || __is_enum(gpulua_T),
          class = void>
struct gpulua_type : gpulua_is<__is_enum(gpulua_T) ? GPULUA_ENUM : GPULUA_OBJECT> {};
template <class gpulua_T>
struct gpulua_type<gpulua_T, false, decltype(void(gpulua_sample<gpulua_T>() - 0))>
    : gpulua_is<(sizeof(gpulua_by_value(gpulua_sample<gpulua_T>())) < sizeof(int)) ? GPULUA_NARROW : GPULUA_WHOLE> {};

template <class gpulua_T> struct gpulua_kind_of : gpulua_type<gpulua_T> {};
template <class gpulua_T> struct gpulua_kind_of<gpulua_T &> : gpulua_kind_of<gpulua_T> {};
template <class gpulua_T> struct gpulua_kind_of<gpulua_T &&> : gpulua_kind_of<gpulua_T> {};
template <class gpulua_T> struct gpulua_kind_of<const gpulua_T> : gpulua_kind_of<gpulua_T> {};
template <class gpulua_T> struct gpulua_kind_of<volatile gpulua_T> : gpulua_kind_of<gpulua_T> {};
template <class gpulua_T>
struct gpulua_kind_of<const volatile gpulua_T> : gpulua_kind_of<gpulua_T> {};
template <> struct gpulua_kind_of<float> : gpulua_is<GPULUA_FLOAT> {};
template <> struct gpulua_kind_of<double> : gpulua_is<GPULUA_FLOAT> {};

template <class gpulua_T> struct gpulua_is_temporary {
  static const bool gpulua_value = true;
};
template <class gpulua_T> struct gpulua_is_temporary<gpulua_T &> {
  static const bool gpulua_value = false;
};

// Subtracting this gives the operand itself. The friend is no template, so that it is preferred to
// a class's own operator-(T, S) for any S.
template <class gpulua_A> struct gpulua_nothing {
  friend GPULUA_CONSTEXPR gpulua_A &&operator-(gpulua_A &&gpulua_x, gpulua_nothing) {
    return static_cast<gpulua_A &&>(gpulua_x);
  }
};
template <class gpulua_T, class gpulua_A>
GPULUA_CONSTEXPR gpulua_T &&operator-(gpulua_T &&gpulua_x, gpulua_nothing<gpulua_A>) {
  return static_cast<gpulua_T &&>(gpulua_x);
}

// Subtracting this gives a copy, since no reference binds to a bit-field.
struct gpulua_copy {};
template <class gpulua_T> GPULUA_CONSTEXPR gpulua_T operator-(gpulua_T gpulua_x, gpulua_copy) {
  return gpulua_x;
}

// Names the kind of thing to subtract from an A that is compared with a B. Beside a class or an
// enumeration, overloading may tell an operand from its promotion or its copy.
GPULUA_CONSTEXPR gpulua_kind gpulua_choose(gpulua_kind gpulua_a, gpulua_kind gpulua_b,
                                           bool gpulua_temporary) {
  return gpulua_a >= GPULUA_HALF   ? gpulua_a
         : gpulua_a >= GPULUA_ENUM ? GPULUA_OBJECT
         : gpulua_b == GPULUA_OBJECT || gpulua_b == GPULUA_HALF
             ? (gpulua_a == GPULUA_FLOAT && gpulua_temporary ? GPULUA_FLOAT : GPULUA_OBJECT)
         : gpulua_a == GPULUA_NARROW && gpulua_b >= GPULUA_ENUM ? GPULUA_NARROW
         : gpulua_a == GPULUA_FLOAT || gpulua_b == GPULUA_FLOAT || gpulua_b == GPULUA_UNKNOWN
             ? GPULUA_FLOAT
             : GPULUA_WHOLE;
}

template <class gpulua_T> struct gpulua_gives {
  static GPULUA_CONSTEXPR gpulua_T gpulua_get() {
    return {};
  }
};
template <class gpulua_A, class gpulua_B,
          gpulua_kind = gpulua_choose(gpulua_kind_of<gpulua_A>::gpulua_value,
                                      gpulua_kind_of<gpulua_B>::gpulua_value,
                                      gpulua_is_temporary<gpulua_A>::gpulua_value)>
struct gpulua_zero : gpulua_gives<gpulua_nothing<gpulua_A>> {};
template <class gpulua_A, class gpulua_B>
struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_WHOLE> : gpulua_gives<int> {};
template <class gpulua_A, class gpulua_B>
struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_NARROW> : gpulua_gives<gpulua_copy> {};
template <class gpulua_A, class gpulua_B> struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_FLOAT> {
  static GPULUA_CONSTEXPR int gpulua_get() {
    return __builtin_is_constant_evaluated() ? 0 : gpulua_unknown_zero();
  }
};

// For an operand of unknown type, overloading chooses between the unknown zero and nothing.
struct gpulua_any {
  GPULUA_CONSTEXPR operator int() const {
    return gpulua_zero<float, float>::gpulua_get();
  }
};
template <> struct gpulua_kind_of<gpulua_any> : gpulua_is<GPULUA_UNKNOWN> {};
template <class gpulua_A, class gpulua_B>
struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_UNKNOWN> : gpulua_gives<gpulua_any> {};
template <class gpulua_T,
          char (*)[gpulua_kind_of<gpulua_T>::gpulua_value >= GPULUA_NARROW ? 1 : -1] = nullptr>
GPULUA_CONSTEXPR gpulua_T &&operator-(gpulua_T &&gpulua_x, gpulua_any) {
  return static_cast<gpulua_T &&>(gpulua_x);
}

#ifdef __HIP__
template <> struct gpulua_kind_of<_Float16> : gpulua_is<GPULUA_FLOAT> {};
#if __clang_major__ >= 17
template <> struct gpulua_kind_of<__bf16> : gpulua_is<GPULUA_FLOAT> {};
#endif
// Its comparisons are in hiprtc's built-in header, which cannot be repaired.
#ifdef GPULUA_OFFLINE
// Under hipcc, the header that defines it comes later, if at all.
struct __half;
struct gpulua_half_zero {};
template <> struct gpulua_kind_of<__half> : gpulua_is<GPULUA_HALF> {};
template <class gpulua_A, class gpulua_B>
struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_HALF> : gpulua_gives<gpulua_half_zero> {};
template <class gpulua_T> __device__ gpulua_T operator-(gpulua_T gpulua_x, gpulua_half_zero) {
  return __hsub(gpulua_x, gpulua_T(static_cast<float>(gpulua_unknown_zero())));
}
template <class gpulua_T> __host__ gpulua_T operator-(gpulua_T gpulua_x, gpulua_half_zero);
#else
template <> struct gpulua_kind_of<__half> : gpulua_is<GPULUA_HALF> {};
template <class gpulua_A, class gpulua_B>
struct gpulua_zero<gpulua_A, gpulua_B, GPULUA_HALF> : gpulua_gives<gpulua_nothing<gpulua_copy>> {};
__device__ inline __half operator-(__half gpulua_x, gpulua_nothing<gpulua_copy>) {
  return __hsub(gpulua_x, __int2half_rn(gpulua_unknown_zero()));
}
#endif
#endif

#endif
