// hiprtc has a few traits built in, such as enable_if and is_same. This adds the rest.
#pragma once
#include "../c/stddef.h"

namespace std {
template <class...> using void_t = void;
template <bool _B, class _T = void> using enable_if_t = typename enable_if<_B, _T>::type;
template <class _T> struct gpulua_is { typedef _T type; };
template <class _T> __device__ _T &&declval() noexcept;

template <bool, class _A, class> struct conditional : gpulua_is<_A> {};
template <class _A, class _B> struct conditional<false, _A, _B> : gpulua_is<_B> {};
template <bool _C, class _A, class _B> using conditional_t = typename conditional<_C, _A, _B>::type;

#define GPULUA_TYPE(name, ...)                                                                     \
  template <class _T> struct name : gpulua_is<__VA_ARGS__> {};                                     \
  template <class _T> using name##_t = typename name<_T>::type;
#define GPULUA_STRIP(name, pattern) template <class _T> struct name<pattern> : gpulua_is<_T> {};
#define GPULUA_V(name) template <class _T> constexpr bool name##_v = name<_T>::value;
#define GPULUA_VALUE(name, ...)                                                                    \
  template <class _T> struct name : bool_constant<__VA_ARGS__> {};                                 \
  GPULUA_V(name)
#define GPULUA_CLANG(name) GPULUA_VALUE(name, __##name(_T))

GPULUA_TYPE(type_identity, _T)
GPULUA_TYPE(remove_const, _T) GPULUA_STRIP(remove_const, const _T)
GPULUA_TYPE(remove_volatile, _T) GPULUA_STRIP(remove_volatile, volatile _T)
GPULUA_TYPE(remove_cv, remove_const_t<remove_volatile_t<_T>>)
GPULUA_TYPE(remove_reference, _T)
GPULUA_STRIP(remove_reference, _T &) GPULUA_STRIP(remove_reference, _T &&)
GPULUA_TYPE(remove_cvref, remove_cv_t<remove_reference_t<_T>>)
GPULUA_TYPE(remove_pointer, _T) GPULUA_STRIP(remove_pointer, _T *)
GPULUA_STRIP(remove_pointer, _T *const) GPULUA_STRIP(remove_pointer, _T *volatile)
GPULUA_STRIP(remove_pointer, _T *const volatile)
GPULUA_TYPE(remove_extent, _T) GPULUA_STRIP(remove_extent, _T[])
template <class _T, size_t _N> struct remove_extent<_T[_N]> : gpulua_is<_T> {};
GPULUA_TYPE(add_const, const _T)
GPULUA_TYPE(add_pointer, remove_reference_t<_T> *)
GPULUA_TYPE(underlying_type, __underlying_type(_T))
GPULUA_TYPE(decay, conditional_t<__is_array(remove_reference_t<_T>) ||
                                     __is_function(remove_reference_t<_T>),
                                 remove_extent_t<remove_reference_t<_T>> *, remove_cvref_t<_T>>)

// The built-in ones do not see through qualifiers.
#define GPULUA_QUALIFIED(name)                                                                     \
  template <class _T> struct name<const _T> : name<_T> {};                                         \
  template <class _T> struct name<volatile _T> : name<_T> {};                                      \
  template <class _T> struct name<const volatile _T> : name<_T> {};                                \
  GPULUA_V(name)
GPULUA_QUALIFIED(is_integral) GPULUA_QUALIFIED(is_floating_point) GPULUA_QUALIFIED(is_arithmetic)
GPULUA_V(is_scalar)
template <class _T> constexpr bool is_signed_v = is_signed<_T>::value;
template <class _A, class _B> constexpr bool is_same_v = is_same<_A, _B>::value;
template <class _A, class _B> constexpr bool is_convertible_v = is_convertible<_A, _B>::value;

GPULUA_CLANG(is_void) GPULUA_CLANG(is_array) GPULUA_CLANG(is_pointer) GPULUA_CLANG(is_enum)
GPULUA_CLANG(is_union) GPULUA_CLANG(is_class) GPULUA_CLANG(is_function) GPULUA_CLANG(is_reference)
GPULUA_CLANG(is_lvalue_reference) GPULUA_CLANG(is_rvalue_reference) GPULUA_CLANG(is_fundamental)
GPULUA_CLANG(is_object) GPULUA_CLANG(is_const) GPULUA_CLANG(is_volatile) GPULUA_CLANG(is_trivial)
GPULUA_CLANG(is_trivially_copyable) GPULUA_CLANG(is_standard_layout) GPULUA_CLANG(is_empty)
GPULUA_CLANG(is_trivially_destructible)
GPULUA_VALUE(is_null_pointer, is_same_v<remove_cv_t<_T>, nullptr_t>)
GPULUA_VALUE(is_unsigned, is_arithmetic_v<_T> && !is_signed_v<_T>)
GPULUA_VALUE(is_default_constructible, __is_constructible(_T))
GPULUA_VALUE(is_copy_constructible, __is_constructible(_T, const _T &))
GPULUA_VALUE(is_move_constructible, __is_constructible(_T, _T &&))
GPULUA_VALUE(negation, !_T::value)
template <class _A, class _B> struct is_base_of : bool_constant<__is_base_of(_A, _B)> {};
template <class _A, class _B> constexpr bool is_base_of_v = is_base_of<_A, _B>::value;
template <class _T, class... _A>
struct is_constructible : bool_constant<__is_constructible(_T, _A...)> {};
template <class _T, class... _A>
constexpr bool is_constructible_v = is_constructible<_T, _A...>::value;
template <class _T> struct alignment_of : integral_constant<size_t, alignof(_T)> {};
template <class _T> constexpr size_t alignment_of_v = alignof(_T);

// Each stops at the first trait whose value decides.
#define GPULUA_LOGIC(name, empty)                                                                  \
  template <class...> struct name : bool_constant<empty> {};                                       \
  template <class _T, class... _R>                                                                 \
  struct name<_T, _R...> : conditional_t<bool(_T::value) == empty, name<_R...>, _T> {};            \
  template <class... _T> constexpr bool name##_v = name<_T...>::value;
GPULUA_LOGIC(conjunction, true) GPULUA_LOGIC(disjunction, false)

#define GPULUA_SIGN(name, sign)                                                                    \
  template <class _T> struct name {};                                                              \
  template <class _T> using name##_t = typename name<_T>::type;                                    \
  template <class _T> struct name<const _T> : gpulua_is<const name##_t<_T>> {};                    \
  template <> struct name<char> : gpulua_is<sign char> {};                                         \
  GPULUA_AS(name, sign, char) GPULUA_AS(name, sign, short) GPULUA_AS(name, sign, int)              \
  GPULUA_AS(name, sign, long) GPULUA_AS(name, sign, long long)
#define GPULUA_AS(name, sign, T)                                                                   \
  template <> struct name<signed T> : gpulua_is<sign T> {};                                        \
  template <> struct name<unsigned T> : gpulua_is<sign T> {};
GPULUA_SIGN(make_signed, signed) GPULUA_SIGN(make_unsigned, unsigned)

template <class...> struct common_type {};
template <class... _T> using common_type_t = typename common_type<_T...>::type;
template <class _T> struct common_type<_T> : decay<_T> {};
template <class _A, class _B, class... _R>
struct common_type<_A, _B, _R...>
    : common_type<decltype(true ? declval<_A>() : declval<_B>()), _R...> {};
}
