// This has no guard, since libcu++ 12.4 replaces offsetof with one that is not constant.
typedef decltype((char *)0 - (char *)0) ptrdiff_t;

#undef offsetof
#ifdef __HIP__
#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
#else
#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}
