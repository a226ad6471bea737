// This has no guard, since each inclusion looks at NDEBUG again.
#undef assert
#if defined(NDEBUG)
#define assert(...) ((void)0)
#elif defined(__HIP__)
#define assert(...)                                                                                \
  ((__VA_ARGS__) ? (void)0 : __assert_fail(#__VA_ARGS__, __FILE__, __LINE__, __func__))
#else
#define assert(...)                                                                                \
  ((__VA_ARGS__) ? (void)0 : __assertfail(#__VA_ARGS__, __FILE__, __LINE__, __func__, 1))
#endif
