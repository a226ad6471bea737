#pragma once
#include "type_traits.h"

namespace std {
template <class _T> constexpr remove_reference_t<_T> &&move(_T &&__x) noexcept {
  return static_cast<remove_reference_t<_T> &&>(__x);
}
template <class _T> constexpr _T &&forward(remove_reference_t<_T> &__x) noexcept {
  return static_cast<_T &&>(__x);
}
template <class _T> constexpr _T &&forward(remove_reference_t<_T> &&__x) noexcept {
  return static_cast<_T &&>(__x);
}
template <class _T, class _U = _T> constexpr _T exchange(_T &__x, _U &&__value) {
  _T __old = std::move(__x);
  __x = std::forward<_U>(__value);
  return __old;
}
template <class _T> constexpr void swap(_T &__a, _T &__b) {
  __b = std::exchange(__a, std::move(__b));
}

template <class _T, _T... _I> struct integer_sequence {
  typedef _T value_type;
  static constexpr size_t size() { return sizeof...(_I); }
};
template <size_t... _I> using index_sequence = integer_sequence<size_t, _I...>;
template <class _T, _T _N>
using make_integer_sequence = __make_integer_seq<integer_sequence, _T, _N>;
template <size_t _N> using make_index_sequence = make_integer_sequence<size_t, _N>;
template <class... _T> using index_sequence_for = make_index_sequence<sizeof...(_T)>;

template <class _T> struct tuple_size;
template <class _T> struct tuple_size<const _T> : tuple_size<_T> {};
template <class _T> constexpr size_t tuple_size_v = tuple_size<_T>::value;
template <size_t _I, class _T> struct tuple_element;
template <size_t _I, class _T> using tuple_element_t = typename tuple_element<_I, _T>::type;
template <size_t _I, class _T>
struct tuple_element<_I, const _T> : add_const<tuple_element_t<_I, _T>> {};

// Pairs, tuples and arrays share get and the comparisons. Each has a static gpulua_get.
template <size_t _I, class _T, class _V = remove_reference_t<_T>, class = typename _V::gpulua_tuple,
          class _E = tuple_element_t<_I, _V>,
          class _R = conditional_t<is_lvalue_reference_v<_T>, _E &, _E &&>>
constexpr _R get(_T &&__x) {
  return static_cast<_R>(_V::template gpulua_get<_I>(__x));
}

template <size_t _I, size_t _N> struct gpulua_compare {
  typedef gpulua_compare<_I + 1, _N> _Rest;
  template <class _A, class _B> static constexpr bool __equal(const _A &__a, const _B &__b) {
    const auto &__x = std::get<_I>(__a);
    const auto &__y = std::get<_I>(__b);
    return __x == __y && _Rest::__equal(__a, __b);
  }
  template <class _A, class _B> static constexpr bool __less(const _A &__a, const _B &__b) {
    const auto &__x = std::get<_I>(__a);
    const auto &__y = std::get<_I>(__b);
    return (__x < __y) || (!(__y < __x) && _Rest::__less(__a, __b));
  }
};
template <size_t _N> struct gpulua_compare<_N, _N> {
  template <class _A, class _B> static constexpr bool __equal(_A &, _B &) { return true; }
  template <class _A, class _B> static constexpr bool __less(_A &, _B &) { return false; }
};
#define GPULUA_COMPARE(name, result)                                                               \
  template <class _A, class _B, class = typename _A::gpulua_tuple,                                 \
            class = enable_if_t<tuple_size_v<_A> == tuple_size<_B>::value>>                        \
  constexpr bool name(const _A &__a, const _B &__b) {                                              \
    using _C = gpulua_compare<0, tuple_size_v<_A>>;                                                \
    return result;                                                                                 \
  }
GPULUA_COMPARE(operator==, _C::__equal(__a, __b)) GPULUA_COMPARE(operator!=, !_C::__equal(__a, __b))
GPULUA_COMPARE(operator<, _C::__less(__a, __b)) GPULUA_COMPARE(operator>=, !_C::__less(__a, __b))
GPULUA_COMPARE(operator>, _C::__less(__b, __a)) GPULUA_COMPARE(operator<=, !_C::__less(__b, __a))

template <class _A, class _B> struct pair {
  typedef _A first_type;
  typedef _B second_type;
  _A first;
  _B second;

  constexpr pair() : first(), second() {}
  template <class _X = _A, class _Y = _B>
  constexpr pair(_X &&__x, _Y &&__y)
      : first(std::forward<_X>(__x)), second(std::forward<_Y>(__y)) {}
  template <class _X, class _Y>
  constexpr pair(const pair<_X, _Y> &__x) : first(__x.first), second(__x.second) {}

  typedef void gpulua_tuple;
  template <size_t _I, class _S, enable_if_t<_I == 0, int> = 0>
  static constexpr auto &gpulua_get(_S &__x) { return __x.first; }
  template <size_t _I, class _S, enable_if_t<_I == 1, int> = 0>
  static constexpr auto &gpulua_get(_S &__x) { return __x.second; }
};
template <class _A, class _B> struct tuple_size<pair<_A, _B>> : integral_constant<size_t, 2> {};
template <size_t _I, class _A, class _B>
struct tuple_element<_I, pair<_A, _B>> : conditional<_I == 0, _A, _B> {};
template <class _A, class _B>
constexpr pair<decay_t<_A>, decay_t<_B>> make_pair(_A &&__a, _B &&__b) {
  return {std::forward<_A>(__a), std::forward<_B>(__b)};
}
#if __cplusplus >= 201703L
template <class _A, class _B> pair(_A, _B) -> pair<_A, _B>;
#endif
}
