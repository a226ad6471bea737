// Three kernels that stress different rules, for OpenCL, HIP and CUDA.
#include <gpulua.h>

#define TILE 64
#define DEPTH 16
#define BODIES 256

// All multiply-adds. A group of 16 x 16 computes a tile of c, and a work-item 4 x 4 of that.
GPU_KERNEL void matmul(int n, GPU_GLOBAL const float *a, GPU_GLOBAL const float *b,
                       GPU_GLOBAL float *c) {
  GPU_SHARED float from_a[DEPTH][TILE + 4];
  GPU_SHARED float from_b[DEPTH][TILE];
  const int x = gpu_local_id(0), y = gpu_local_id(1);
  const int top = gpu_group_id(1) * TILE, left = gpu_group_id(0) * TILE;
  float sums[4][4] = {{0}};
  for (int start = 0; start < n; start += DEPTH) {
    for (int part = 0; part < TILE; part += 16) {
      from_a[x][part + y] = a[(top + part + y) * n + start + x];
      from_b[y][part + x] = b[(start + y) * n + left + part + x];
    }
    gpu_barrier();
    for (int k = 0; k < DEPTH; k++)
      for (int cell = 0; cell < 16; cell++)
        sums[cell / 4][cell % 4] += from_a[k][4 * y + cell / 4] * from_b[k][4 * x + cell % 4];
    gpu_barrier();
  }
  for (int cell = 0; cell < 16; cell++)
    c[(top + 4 * y + cell / 4) * n + left + 4 * x + cell % 4] = sums[cell / 4][cell % 4];
}

// A divide and a square root for each pair. A body is x, y, z and its mass.
GPU_KERNEL void nbody(int n, GPU_GLOBAL const float4 *bodies, GPU_GLOBAL float *acceleration) {
  GPU_SHARED float4 near[BODIES];
  const int self = gpu_global_id(0), lane = gpu_local_id(0);
  const float4 own = bodies[self];
  float ax = 0, ay = 0, az = 0;
  for (int start = 0; start < n; start += BODIES) {
    near[lane] = bodies[start + lane];
    gpu_barrier();
    for (int j = 0; j < BODIES; j++) {
      const float dx = near[j].x - own.x, dy = near[j].y - own.y, dz = near[j].z - own.z;
      const float square = dx * dx + dy * dy + dz * dz + 1e-4f;
      const float pull = near[j].w / (square * sqrt(square));
      ax += dx * pull, ay += dy * pull, az += dz * pull;
    }
    gpu_barrier();
  }
  acceleration[3 * self] = ax, acceleration[3 * self + 1] = ay, acceleration[3 * self + 2] = az;
}

// Bound by memory: one step of the heat equation on a square plate, whose edge is held.
GPU_KERNEL void heat(int n, float rate, GPU_GLOBAL const float *before, GPU_GLOBAL float *after) {
  const int x = gpu_global_id(0), y = gpu_global_id(1), at = y * n + x;
  float change = 0;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
    change = before[at - 1] + before[at + 1] + before[at - n] + before[at + n] - 4 * before[at];
  after[at] = before[at] + rate * change;
}
