// The constants of <math.h>. Like those of float.h and limits.h, each is one line that stands
// alone, since <gpulua.h> lends single lines to a program.
#define INFINITY __builtin_bit_cast(float, 0x7f800000u)
#define NAN __builtin_bit_cast(float, 0x7fc00000u)
#define HUGE_VALF __builtin_bit_cast(float, 0x7f800000u)
#define HUGE_VAL __builtin_bit_cast(double, 0x7ff0000000000000ull)
#define MAXFLOAT 3.40282347e+38f
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#define M_E_F 2.718281828459f
#define M_LOG2E_F 1.442695040889f
#define M_LOG10E_F 0.434294481903f
#define M_LN2_F 0.693147180560f
#define M_LN10_F 2.302585092994f
#define M_PI_F 3.141592653590f
#define M_PI_2_F 1.570796326795f
#define M_PI_4_F 0.785398163397f
#define M_1_PI_F 0.318309886184f
#define M_2_PI_F 0.636619772368f
#define M_2_SQRTPI_F 1.128379167096f
#define M_SQRT2_F 1.414213562373f
#define M_SQRT1_2_F 0.707106781187f
