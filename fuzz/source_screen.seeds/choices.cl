`
#define LOW(a, b) ((a) < (b) ? (a) : (b))
typedef float real;
struct P { real x[2]; };
kernel void k(global real *y, struct P p) {
  for (int i = 0; i < 2; i++)
    y[i] = -0.0f < p.x[i] ? LOW(y[i + 1], 0) : fabs((real)*y) >= 0;
  __asm__("div.approx.ftz.f32 %0, %1, %1; v_rcp_f32 %0, %1" : "=f"(*y) : "f"(p.x[0]));
}
