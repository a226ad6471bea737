// What src/fpguard/repairs/comparisons.c subtracts from the operand `a` of a comparison.
// GPULUA_ZERO is a constant 0 where no float is compared, and otherwise a 0 that is known only once
// the kernel runs. It does not evaluate its arguments. GPULUA_ANY stands for an operand of
// unknown type.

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

#define GPULUA_ZERO(a, b) (::gpulua_zero<decltype(a), decltype(b)>::get())

__host__ __device__ inline int gpulua_unknown_zero() {
  int zero;
#ifdef __HIP__
  asm("s_mov_b32 %0, 0" : "=s"(zero));
#else
  // The assembler would see through a plain 0.
  asm("mov.u32 %0, %%dynamic_smem_size; shr.u32 %0, %0, 31;" : "=r"(zero));
#endif
  return zero;
}

template <class T> struct gpulua_type {
  static const bool is_float = false;
  static const bool is_class = __is_class(T) || __is_union(T) || __is_enum(T);
};
template <class T> struct gpulua_type<T &> : gpulua_type<T> {};
template <class T> struct gpulua_type<T &&> : gpulua_type<T> {};
template <class T> struct gpulua_type<const T> : gpulua_type<T> {};
template <class T> struct gpulua_type<volatile T> : gpulua_type<T> {};
template <class T> struct gpulua_type<const volatile T> : gpulua_type<T> {};

struct gpulua_float {
  static const bool is_float = true, is_class = false;
};
template <> struct gpulua_type<float> : gpulua_float {};
template <> struct gpulua_type<double> : gpulua_float {};

template <class A, class B, bool = gpulua_type<A>::is_class> struct gpulua_zero {
  __host__ __device__ static constexpr int get() {
    return (gpulua_type<A>::is_float || gpulua_type<B>::is_float) &&
                   !__builtin_is_constant_evaluated()
               ? gpulua_unknown_zero()
               : 0;
  }
};

// A class may have no subtraction, so it gets one that does nothing.
struct gpulua_nothing {};
template <class A, class B> struct gpulua_zero<A, B, true> {
  __host__ __device__ static constexpr gpulua_nothing get() {
    return {};
  }
};
template <class T> __host__ __device__ constexpr T &&operator-(T &&value, gpulua_nothing) {
  return static_cast<T &&>(value);
}

// For an operand of unknown type, overloading chooses between those two.
#define GPULUA_ANY ::gpulua_any()
struct gpulua_any {
  __host__ __device__ constexpr operator int() const {
    return gpulua_zero<float, float>::get();
  }
};
template <> struct gpulua_type<gpulua_any> : gpulua_float {};
template <class B> struct gpulua_zero<gpulua_any, B, false> {
  __host__ __device__ static constexpr gpulua_any get() {
    return {};
  }
};
template <class T, char (*)[gpulua_type<T>::is_class ? 1 : -1] = nullptr>
__host__ __device__ constexpr T &&operator-(T &&value, gpulua_any) {
  return static_cast<T &&>(value);
}

#ifdef __HIP__
template <> struct gpulua_type<_Float16> : gpulua_float {};
#if __clang_major__ >= 17
template <> struct gpulua_type<__bf16> : gpulua_float {};
#endif
// Its comparisons are in hiprtc's built-in header, which cannot be repaired.
__device__ inline __half operator-(__half value, gpulua_nothing) {
  return __hsub(value, __int2half_rn(gpulua_unknown_zero()));
}
#endif

#endif
