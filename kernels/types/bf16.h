// bf16 as its bits, with conversions in integer arithmetic. Compilers' own types are missing on some
// toolchains and round wrongly on others. It is a struct so that no sum of bit patterns compiles.
typedef struct gpu_bf16 {
  gpu_u16 bits;
} gpu_bf16;

#ifdef GPU_OPENCL
#define GPULUA_BF16_AS_F32 as_float
#define GPULUA_BF16_AS_U32 as_uint
#define GPULUA_AUTO __auto_type
#define GPULUA_BF16_LIKE(name, value) ((__typeof__(name))(value))
#else
#define GPULUA_BF16_AS_F32 __uint_as_float
#define GPULUA_BF16_AS_U32 __float_as_uint
#define GPULUA_AUTO auto
#define GPULUA_BF16_LIKE(name, value) ((decltype(name))(value))
#endif

GPU_FUNCTION float gpu_bf16_to_f32(gpu_bf16 gpulua_x) {
  return GPULUA_BF16_AS_F32((gpu_u32)gpulua_x.bits << 16);
}

GPU_FUNCTION gpu_bf16 gpulua_bf16_round(gpu_u32 gpulua_bits) {
  gpu_bf16 gpulua_x = {0x7fff};
  if ((gpulua_bits & 0x7fffffffu) <= 0x7f800000u)
    gpulua_x.bits = (gpu_u16)((gpulua_bits + 0x7fffu + (gpulua_bits >> 16 & 1u)) >> 16);
  return gpulua_x;
}

// To nearest even. Every NaN becomes 0x7fff, as in CUDA.
GPU_FUNCTION gpu_bf16 gpu_f32_to_bf16(float gpulua_x) {
  return gpulua_bf16_round(GPULUA_BF16_AS_U32(gpulua_x));
}

// Returns a value of any real type, rounded once. A wider one may round to an f32 that lies halfway
// between two bf16 values; that f32 is then moved one step back towards the value.
#define GPULUA_RETURN_BF16(name)                                                                   \
  float gpulua_near = (float)name;                                                                 \
  gpu_u32 gpulua_bits = GPULUA_BF16_AS_U32(gpulua_near);                                           \
  if ((gpulua_bits & 0xffffu) == 0x8000u && name != GPULUA_BF16_LIKE(name, gpulua_near))           \
    gpulua_bits += (name > GPULUA_BF16_LIKE(name, gpulua_near)) == (gpulua_bits >> 31) ? ~0u : 1u; \
  return gpulua_bf16_round(gpulua_bits)
