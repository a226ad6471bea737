// Random bits that depend only on a position, so that every device and peer makes the same data.
#include <gpulua.h>

GPU_FUNCTION gpu_u64 random_bits(gpu_u64 position) {
  gpu_u64 bits = (position + 1) * 0x9e3779b97f4a7c15u;
  for (int round = 0; round < 2; round++)
    bits = (bits ^ bits >> 32) * 0xd1342543de82ef95u;
  return bits ^ bits >> 32;
}
