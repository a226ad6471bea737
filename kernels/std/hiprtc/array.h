#pragma once
#include "utility.h"

namespace std {
template <class _T, size_t _N> struct array {
  typedef _T value_type, &reference, *pointer, *iterator;
  typedef const _T &const_reference, *const_pointer, *const_iterator;
  typedef size_t size_type;
  typedef ptrdiff_t difference_type;
  _T __items[_N ? _N : 1];

#define GPULUA_ACCESS(qualifier)                                                                   \
  constexpr qualifier _T &operator[](size_t __i) qualifier { return __items[__i]; }                \
  constexpr qualifier _T &front() qualifier { return __items[0]; }                                 \
  constexpr qualifier _T &back() qualifier { return __items[_N - 1]; }                             \
  constexpr qualifier _T *data() qualifier { return __items; }                                     \
  constexpr qualifier _T *begin() qualifier { return __items; }                                    \
  constexpr qualifier _T *end() qualifier { return __items + _N; }
  GPULUA_ACCESS()
  GPULUA_ACCESS(const)
  constexpr const _T *cbegin() const { return begin(); }
  constexpr const _T *cend() const { return end(); }
  constexpr size_t size() const { return _N; }
  constexpr bool empty() const { return _N == 0; }
  constexpr void fill(const _T &__value) {
    for (_T &__item : *this)
      __item = __value;
  }
  constexpr void swap(array &__other) { std::swap(*this, __other); }

  typedef void gpulua_tuple;
  template <size_t _I, class _S> static constexpr auto &gpulua_get(_S &__x) {
    static_assert(_I < _N, "the index is past the end of the array");
    return __x.__items[_I];
  }
};
template <class _T, size_t _N> struct tuple_size<array<_T, _N>> : integral_constant<size_t, _N> {};
template <size_t _I, class _T, size_t _N> struct tuple_element<_I, array<_T, _N>> : gpulua_is<_T> {};
#if __cplusplus >= 201703L
template <class _T, class... _R> array(_T, _R...) -> array<_T, 1 + sizeof...(_R)>;
#endif
}
