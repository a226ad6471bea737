// Arithmetic in the compiler's own f16. One that has none rounds by hand instead.
#if HALVES_CLANG >= 15
#define F16_SUM(a, c) (float)((_Float16)(a) * (_Float16)(a) + (_Float16)(c))
#else
#define F16_SUM(a, c) narrow(narrow((a) * (a)) + (c))
#endif
