// The compilers have memcpy and memset built in.
#pragma once
#include "stddef.h"

__device__ inline void *memmove(void *__to, const void *__from, size_t __n) {
  for (size_t __i = 0; __i < __n; __i++) {
    size_t __at = (size_t)__to < (size_t)__from ? __i : __n - 1 - __i;
    ((char *)__to)[__at] = ((const char *)__from)[__at];
  }
  return __to;
}

__device__ inline int memcmp(const void *__a, const void *__b, size_t __n) {
  int __order = 0;
  for (size_t __i = 0; __i < __n && !__order; __i++)
    __order = ((const unsigned char *)__a)[__i] - ((const unsigned char *)__b)[__i];
  return __order;
}

__device__ inline size_t strlen(const char *__s) {
  size_t __n = 0;
  while (__s[__n])
    __n++;
  return __n;
}

__device__ inline int strncmp(const char *__a, const char *__b, size_t __n) {
  for (; __n > 0; __n--, __a++, __b++)
    if (*__a != *__b || !*__a)
      return (unsigned char)*__a - (unsigned char)*__b;
  return 0;
}

__device__ inline int strcmp(const char *__a, const char *__b) {
  return strncmp(__a, __b, (size_t)-1);
}

__device__ inline char *strcpy(char *__to, const char *__from) {
  return (char *)memcpy(__to, __from, strlen(__from) + 1);
}

namespace std {
using ::memcmp;
using ::memcpy;
using ::memmove;
using ::memset;
using ::strcmp;
using ::strcpy;
using ::strlen;
using ::strncmp;
}
