// One text for both compilers, so that a reproducible build gives the same bits on each. libcu++
// has other formulas. Unlike C's Annex G, these recover no infinity from a NaN.
#pragma once
#include "../c/math.h"

#define GPULUA_OF_COMPLEX template <class _T> __device__ inline
#define GPULUA_CONSTANT_OF_COMPLEX template <class _T> __device__ constexpr

namespace std {
template <class _T> class complex {
  _T __re, __im;

public:
  typedef _T value_type;
  __host__ __device__ constexpr complex(_T __x = _T(), _T __y = _T()) : __re(__x), __im(__y) {}
  template <class _U>
  __host__ __device__ constexpr complex(const complex<_U> &__z)
      : __re((_T)__z.real()), __im((_T)__z.imag()) {}
  __host__ __device__ constexpr _T real() const { return __re; }
  __host__ __device__ constexpr _T imag() const { return __im; }
  __device__ void real(_T __x) { __re = __x; }
  __device__ void imag(_T __y) { __im = __y; }

#define GPULUA_ASSIGN(op)                                                                          \
  __device__ complex &operator op##=(const _T &__x) { return *this = *this op __x; }               \
  template <class _U> __device__ complex &operator op##=(const complex<_U> &__z) {                 \
    return *this = *this op complex(__z);                                                          \
  }
  GPULUA_ASSIGN(+) GPULUA_ASSIGN(-) GPULUA_ASSIGN(*) GPULUA_ASSIGN(/)
};

#define GPULUA_Z const complex<_T> &
GPULUA_CONSTANT_OF_COMPLEX _T real(GPULUA_Z __z) { return __z.real(); }
GPULUA_CONSTANT_OF_COMPLEX _T imag(GPULUA_Z __z) { return __z.imag(); }
GPULUA_CONSTANT_OF_COMPLEX _T norm(GPULUA_Z __z) {
  return __z.real() * __z.real() + __z.imag() * __z.imag();
}

// A function from its parameters and the two parts of its result.
#define GPULUA_PARTS(signature, ...)                                                               \
  GPULUA_CONSTANT_OF_COMPLEX complex<_T> signature { return complex<_T>(__VA_ARGS__); }
GPULUA_PARTS(conj(GPULUA_Z __z), __z.real(), -__z.imag())
GPULUA_PARTS(operator+(GPULUA_Z __z), __z)
GPULUA_PARTS(operator-(GPULUA_Z __z), -__z.real(), -__z.imag())
GPULUA_PARTS(operator+(GPULUA_Z __z, GPULUA_Z __w), __z.real() + __w.real(), __z.imag() + __w.imag())
GPULUA_PARTS(operator-(GPULUA_Z __z, GPULUA_Z __w), __z.real() - __w.real(), __z.imag() - __w.imag())
GPULUA_PARTS(operator*(GPULUA_Z __z, GPULUA_Z __w), __z.real() * __w.real() - __z.imag() * __w.imag(),
             __z.real() * __w.imag() + __z.imag() * __w.real())
GPULUA_PARTS(operator+(GPULUA_Z __z, const _T &__x), __z.real() + __x, __z.imag())
GPULUA_PARTS(operator-(GPULUA_Z __z, const _T &__x), __z.real() - __x, __z.imag())
GPULUA_PARTS(operator*(GPULUA_Z __z, const _T &__x), __z.real() * __x, __z.imag() * __x)
GPULUA_PARTS(operator/(GPULUA_Z __z, const _T &__x), __z.real() / __x, __z.imag() / __x)
GPULUA_PARTS(operator+(const _T &__x, GPULUA_Z __z), __z + __x)
GPULUA_PARTS(operator-(const _T &__x, GPULUA_Z __z), __x - __z.real(), -__z.imag())
GPULUA_PARTS(operator*(const _T &__x, GPULUA_Z __z), __z * __x)

// The square of this takes a number away from both overflow and the subnormals, exactly.
GPULUA_OF_COMPLEX _T gpulua_scale(GPULUA_Z __z) {
  return ::fabs(__z.real()) + ::fabs(__z.imag()) < 1 ? (_T)(1 << 30) : (_T)0.5f;
}

// Smith's method, which does not square the divisor's parts, since that could overflow.
GPULUA_OF_COMPLEX complex<_T> operator/(GPULUA_Z __z, GPULUA_Z __w) {
  if (__w.imag() == 0)
    return __z / __w.real();
  _T __s = gpulua_scale(__z) * gpulua_scale(__z), __t = gpulua_scale(__w) * gpulua_scale(__w);
  _T __a = __z.real() * __s, __b = __z.imag() * __s, __c = __w.real() * __t, __d = __w.imag() * __t;
  bool __is_flat = ::fabs(__c) >= ::fabs(__d);
  _T __ratio = __is_flat ? __d / __c : __c / __d;
  complex<_T> __above = __is_flat ? complex<_T>(__a + __b * __ratio, __b - __a * __ratio)
                                  : complex<_T>(__a * __ratio + __b, __b * __ratio - __a);
  return __above / (__is_flat ? __c + __d * __ratio : __c * __ratio + __d) * (__t / __s);
}
GPULUA_OF_COMPLEX complex<_T> operator/(const _T &__x, GPULUA_Z __z) {
  return complex<_T>(__x) / __z;
}

#define GPULUA_EQUALITY(A, B)                                                                      \
  GPULUA_CONSTANT_OF_COMPLEX bool operator==(A __a, B __b) {                                       \
    return complex<_T>(__a).real() == complex<_T>(__b).real() &&                                   \
           complex<_T>(__a).imag() == complex<_T>(__b).imag();                                     \
  }                                                                                                \
  GPULUA_CONSTANT_OF_COMPLEX bool operator!=(A __a, B __b) { return !(__a == __b); }
GPULUA_EQUALITY(GPULUA_Z, GPULUA_Z)
GPULUA_EQUALITY(GPULUA_Z, const _T &)
GPULUA_EQUALITY(const _T &, GPULUA_Z)

GPULUA_OF_COMPLEX _T abs(GPULUA_Z __z) { return ::hypot(__z.real(), __z.imag()); }
GPULUA_OF_COMPLEX _T arg(GPULUA_Z __z) { return ::atan2(__z.imag(), __z.real()); }
GPULUA_OF_COMPLEX complex<_T> polar(const _T &__length, const _T &__angle = _T()) {
  return {__length * ::cos(__angle), __angle == 0 ? __angle : __length * ::sin(__angle)};
}
GPULUA_OF_COMPLEX complex<_T> exp(GPULUA_Z __z) {
  return std::polar<_T>(::exp(__z.real()), __z.imag());
}
GPULUA_OF_COMPLEX complex<_T> log(GPULUA_Z __z) { return {::log(std::abs(__z)), std::arg(__z)}; }

// The larger part comes from a sum without cancellation, and the other from a division.
GPULUA_OF_COMPLEX complex<_T> sqrt(GPULUA_Z __z) {
  _T __scale = gpulua_scale(__z);
  complex<_T> __w = __z * (__scale * __scale);
  _T __larger = ::sqrt((::fabs(__w.real()) + std::abs(__w)) / 2) / __scale;
  if (__larger == 0)
    return {0, __z.imag()};
  _T __other = __z.imag() / (2 * __larger);
  if (__z.real() >= 0)
    return {__larger, __other};
  return {::fabs(__other), ::copysign(__larger, __z.imag())};
}

GPULUA_OF_COMPLEX complex<_T> pow(GPULUA_Z __z, GPULUA_Z __w) {
  if (__z == (_T)0)
    return (_T)(__w == (_T)0);
  return std::exp(__w * std::log(__z));
}
GPULUA_OF_COMPLEX complex<_T> pow(GPULUA_Z __z, const typename complex<_T>::value_type &__x) {
  return std::pow(__z, complex<_T>(__x));
}
GPULUA_OF_COMPLEX complex<_T> pow(const typename complex<_T>::value_type &__x, GPULUA_Z __w) {
  return std::pow(complex<_T>(__x), __w);
}

GPULUA_OF_COMPLEX complex<_T> sinh(GPULUA_Z __z) {
  return {::sinh(__z.real()) * ::cos(__z.imag()), ::cosh(__z.real()) * ::sin(__z.imag())};
}
GPULUA_OF_COMPLEX complex<_T> cosh(GPULUA_Z __z) {
  return {::cosh(__z.real()) * ::cos(__z.imag()), ::sinh(__z.real()) * ::sin(__z.imag())};
}
GPULUA_OF_COMPLEX complex<_T> sin(GPULUA_Z __z) {
  return {::sin(__z.real()) * ::cosh(__z.imag()), ::cos(__z.real()) * ::sinh(__z.imag())};
}
GPULUA_OF_COMPLEX complex<_T> cos(GPULUA_Z __z) {
  return {::cos(__z.real()) * ::cosh(__z.imag()), -::sin(__z.real()) * ::sinh(__z.imag())};
}
}
