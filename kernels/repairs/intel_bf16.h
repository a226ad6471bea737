// Takes the place of the routine with which Intel's CPU runtime narrows f32 to bf16, since that one
// halves subnormals. A bf16 is returned in the low bits of a float's register, so this needs no
// __bf16, which older versions lack.
float __gpulua_to_bf16(float __x) __asm__("__truncsfbf2");
__attribute__((used)) float __gpulua_to_bf16(float __x) {
  uint __bits = as_uint(__x), __high = __bits >> 16;
  return as_float(__x != __x ? __high | 0x40 : (__bits + 0x7fff + (__high & 1)) >> 16);
}
