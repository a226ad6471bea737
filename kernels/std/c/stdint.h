// The types are those that hiprtc and libcu++ declare too, so int64_t is long long.
#pragma once
#include "stddef.h"

#define GPULUA_INTEGERS(name, type)                                                                \
  typedef signed type int##name##_t;                                                               \
  typedef unsigned type uint##name##_t;                                                            \
  namespace std {                                                                                  \
  using ::int##name##_t;                                                                           \
  using ::uint##name##_t;                                                                          \
  }
#define GPULUA_WIDTH(bits, type)                                                                   \
  GPULUA_INTEGERS(bits, type)                                                                      \
  GPULUA_INTEGERS(_least##bits, type) GPULUA_INTEGERS(_fast##bits, type)
GPULUA_WIDTH(8, char)
GPULUA_WIDTH(16, short)
GPULUA_WIDTH(32, int)
GPULUA_WIDTH(64, long long)
GPULUA_INTEGERS(ptr, long long)
GPULUA_INTEGERS(max, long long)

#define INT8_MIN (-INT8_MAX - 1)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT8_C(value) value
#define UINT8_C(value) value
#define INT16_MIN (-INT16_MAX - 1)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT16_C(value) value
#define UINT16_C(value) value
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295u
#define INT32_C(value) value
#define UINT32_C(value) value##u
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 9223372036854775807ll
#define UINT64_MAX 18446744073709551615ull
#define INT64_C(value) value##ll
#define UINT64_C(value) value##ull
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define INTMAX_C(value) value##ll
#define UINTMAX_C(value) value##ull
#define PTRDIFF_MIN (-PTRDIFF_MAX - 1)
#define PTRDIFF_MAX 9223372036854775807l
#define SIZE_MAX 18446744073709551615ul
