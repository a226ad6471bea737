// Takes the place of the routine with which Intel's CPU runtime narrows f32 to bf16, since that one
// halves subnormals. A bf16 is returned in the low bits of a float's register, so this needs no
// __bf16, which older versions lack.
// It is weak because the runtime, where it does not optimise, refuses a second definition.
float __gpulua_to_bf16(float __gpulua_x) __asm__("__truncsfbf2");
__attribute__((__used__, __weak__)) float __gpulua_to_bf16(float __gpulua_x) {
  unsigned __gpulua_bits = as_uint(__gpulua_x), __gpulua_high = __gpulua_bits >> 16;
  return as_float(__gpulua_x != __gpulua_x ? __gpulua_high | 0x40 : (__gpulua_bits + 0x7fff + (__gpulua_high & 1)) >> 16);
}
