#pragma once
#include "utility.h"

namespace std {
template <size_t _I, class _T> struct gpulua_leaf {
  _T __value;
  constexpr gpulua_leaf() : __value() {}
  template <class _U> constexpr gpulua_leaf(int, _U &&__x) : __value(std::forward<_U>(__x)) {}
};

template <class _S, class... _T> struct gpulua_leaves;
template <size_t... _I, class... _T>
struct gpulua_leaves<index_sequence<_I...>, _T...> : gpulua_leaf<_I, _T>... {
  gpulua_leaves() = default;
  template <class... _U>
  constexpr gpulua_leaves(int, _U &&...__x) : gpulua_leaf<_I, _T>(0, std::forward<_U>(__x))... {}
  template <class _O>
  constexpr gpulua_leaves(const _O &__other, void *)
      : gpulua_leaf<_I, _T>(0, std::get<_I>(__other))... {}
  template <class _O> constexpr void __assign(const _O &__other) {
    int __each[] = {0, (gpulua_leaf<_I, _T>::__value = std::get<_I>(__other), 0)...};
  }
};

template <class... _T> struct tuple {
  gpulua_leaves<index_sequence_for<_T...>, _T...> __leaves;

  tuple() = default;
  tuple(const tuple &) = default;
  tuple(tuple &&) = default;
  template <class... _U,
            class = enable_if_t<conjunction_v<is_constructible<_T, _U &&>...>>>
  constexpr tuple(_U &&...__x) : __leaves(0, std::forward<_U>(__x)...) {}
  template <class _O, class = typename _O::gpulua_tuple,
            class = enable_if_t<tuple_size<_O>::value == sizeof...(_T) && sizeof...(_T) != 1>>
  constexpr tuple(const _O &__other) : __leaves(__other, (void *)0) {}
  constexpr tuple &operator=(const tuple &__other) { return __leaves.__assign(__other), *this; }
  template <class _O, class = enable_if_t<tuple_size<_O>::value == sizeof...(_T)>>
  constexpr tuple &operator=(const _O &__other) { return __leaves.__assign(__other), *this; }

  typedef void gpulua_tuple;
  template <size_t _I, class _S> static constexpr auto &gpulua_get(_S &__x) {
    return __x.__leaves.gpulua_leaf<_I, __type_pack_element<_I, _T...>>::__value;
  }
};
template <class... _T> struct tuple_size<tuple<_T...>> : integral_constant<size_t, sizeof...(_T)> {};
template <size_t _I, class... _T>
struct tuple_element<_I, tuple<_T...>> : gpulua_is<__type_pack_element<_I, _T...>> {};
#if __cplusplus >= 201703L
template <class... _T> tuple(_T...) -> tuple<_T...>;
#endif

struct gpulua_ignore {
  template <class _T> constexpr void operator=(const _T &) const {}
};
constexpr gpulua_ignore ignore{};

template <class... _T> constexpr tuple<decay_t<_T>...> make_tuple(_T &&...__x) {
  return {std::forward<_T>(__x)...};
}
template <class... _T> constexpr tuple<_T &...> tie(_T &...__x) { return {__x...}; }
template <class... _T> constexpr tuple<_T &&...> forward_as_tuple(_T &&...__x) {
  return {std::forward<_T>(__x)...};
}

template <class _F, class _T, size_t... _I>
constexpr decltype(auto) gpulua_apply(_F &&__f, _T &&__x, index_sequence<_I...>) {
  return std::forward<_F>(__f)(std::get<_I>(std::forward<_T>(__x))...);
}
template <class _F, class _T> constexpr decltype(auto) apply(_F &&__f, _T &&__x) {
  return gpulua_apply(std::forward<_F>(__f), std::forward<_T>(__x),
                      make_index_sequence<tuple_size_v<remove_reference_t<_T>>>());
}
}
