// A complex type and its arithmetic. The builder puts the type's name for COMPLEX, and that of its
// parts for PART. It is a struct because OpenCL would multiply two vectors part by part.
#ifdef GPU_OPENCL
// PoCL 3.1 can misplace a struct argument that only an attribute aligns.
typedef PART COMPLEX_pair __attribute__((ext_vector_type(2)));
typedef struct COMPLEX {
  union {
    COMPLEX_pair _pair;
    struct {
      PART re, im;
    };
  };
} COMPLEX;
#else
typedef struct __attribute__((aligned(2 * sizeof(PART)))) COMPLEX {
  PART re, im;
} COMPLEX;
#endif

GPU_FUNCTION COMPLEX COMPLEX_make(PART _re, PART _im) {
  COMPLEX _z;
  _z.re = _re;
  _z.im = _im;
  return _z;
}

GPU_FUNCTION COMPLEX COMPLEX_add(COMPLEX _a, COMPLEX _b) {
  return COMPLEX_make(_a.re + _b.re, _a.im + _b.im);
}

GPU_FUNCTION COMPLEX COMPLEX_sub(COMPLEX _a, COMPLEX _b) {
  return COMPLEX_make(_a.re - _b.re, _a.im - _b.im);
}

GPU_FUNCTION COMPLEX COMPLEX_mul(COMPLEX _a, COMPLEX _b) {
  return COMPLEX_make(_a.re * _b.re - _a.im * _b.im, _a.re * _b.im + _a.im * _b.re);
}

// Smith's method, which does not square the divisor and so seldom overflows.
GPU_FUNCTION COMPLEX COMPLEX_div(COMPLEX _a, COMPLEX _b) {
  PART _re = fabs(_b.re), _im = fabs(_b.im);
  if (_re == 0 && _im == 0)
    return COMPLEX_make(_a.re / _re, _a.im / _re);
  if (_re >= _im) {
    PART _ratio = _b.im / _b.re, _scale = _b.re + _b.im * _ratio;
    return COMPLEX_make((_a.re + _a.im * _ratio) / _scale, (_a.im - _a.re * _ratio) / _scale);
  }
  PART _ratio = _b.re / _b.im, _scale = _b.re * _ratio + _b.im;
  return COMPLEX_make((_a.re * _ratio + _a.im) / _scale, (_a.im * _ratio - _a.re) / _scale);
}
