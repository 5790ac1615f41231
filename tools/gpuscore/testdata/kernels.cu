// The kernels that h100.tsv measured. launches.go has their launches, and their twins in Go.

__global__ void k_empty() {}

__global__ void k_vecadd(const float* a, const float* b, float* c, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

__global__ void k_copy_strided(const float* in, float* out, int stride, int offset) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) * stride + offset;
  out[i] = in[i];
}

__global__ void k_copy_vec4(const float4* in, float4* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

// ILP loads in flight per thread; the launch lowers occupancy by asking for unused shared memory.
template <int ILP> __global__ void k_copy_ilp(const float* in, float* out) {
  int base = blockIdx.x * blockDim.x * ILP + threadIdx.x;
  float v[ILP];
  for (int j = 0; j < ILP; j++) v[j] = in[base + j * blockDim.x];
  for (int j = 0; j < ILP; j++) out[base + j * blockDim.x] = v[j];
}

__global__ void k_gather(const float* in, const unsigned* idx, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[idx[i]];
}

struct Particle { float x, y, z, vx, vy, vz; };
__global__ void k_move_aos(Particle* p) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  p[i].x += p[i].vx;
}
__global__ void k_move_soa(float* x, const float* vx) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] += vx[i];
}

// Transposes: 32x8 threads move one 32x32 tile.
__global__ void k_transpose_naive(const float* in, float* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[x * n + y + j] = in[(y + j) * n + x];
}
template <int PITCH> __global__ void k_transpose_tiled(const float* in, float* out, int n) {
  __shared__ float tile[32][PITCH];
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * n + x];
  __syncthreads();
  x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
  for (int j = 0; j < 32; j += 8) out[(y + j) * n + x] = tile[threadIdx.x][threadIdx.y + j];
}

// Reductions: one partial sum per block of 256.
__global__ void k_reduce_modulo(const float* in, float* out) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int d = 1; d < blockDim.x; d *= 2) {
    if (t % (2 * d) == 0) s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = s[0];
}
__global__ void k_reduce_strided(const float* in, float* out) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int d = 1; d < blockDim.x; d *= 2) {
    int i = 2 * d * t;
    if (i < blockDim.x) s[i] += s[i + d];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = s[0];
}
__global__ void k_reduce_sequential(const float* in, float* out) {
  __shared__ float s[256];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (int d = blockDim.x / 2; d > 0; d /= 2) {
    if (t < d) s[t] += s[t + d];
    __syncthreads();
  }
  if (t == 0) out[blockIdx.x] = s[0];
}
__global__ void k_reduce_shuffle(const float* in, float* out, int n) {
  __shared__ float s[8];
  int t = threadIdx.x;
  float v = 0;
  for (int i = blockIdx.x * blockDim.x + t; i < n; i += gridDim.x * blockDim.x) v += in[i];
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(~0u, v, d);
  if (t % 32 == 0) s[t / 32] = v;
  __syncthreads();
  if (t == 0) {
    for (int w = 1; w < 8; w++) v += s[w];
    out[blockIdx.x] = v;
  }
}

// Matrix products, n x n, row major.
template <bool COALESCED> __global__ void k_matmul_naive(const float* a, const float* b, float* c, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int row = COALESCED ? y : x, col = COALESCED ? x : y;
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
  c[row * n + col] = sum;
}
template <int T> __global__ void k_matmul_tiled(const float* a, const float* b, float* c, int n) {
  __shared__ float ta[T][T], tb[T][T];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * T + ty, col = blockIdx.x * T + tx;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += T) {
    ta[ty][tx] = a[row * n + k0 + tx];
    tb[ty][tx] = b[(k0 + ty) * n + col];
    __syncthreads();
    for (int k = 0; k < T; k++) sum += ta[ty][k] * tb[k][tx];
    __syncthreads();
  }
  c[row * n + col] = sum;
}
// 16x16 threads compute a 64x64 tile, 4x4 results each.
__global__ void k_matmul_registers(const float* a, const float* b, float* c, int n) {
  __shared__ float ta[64][16], tb[16][64];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 64, col = blockIdx.x * 64;
  float sum[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
    for (int j = 0; j < 4; j++) {
      ta[ty + 16 * j][tx] = a[(row + ty + 16 * j) * n + k0 + tx];
      tb[ty][tx + 16 * j] = b[(k0 + ty) * n + col + tx + 16 * j];
    }
    __syncthreads();
    for (int k = 0; k < 16; k++)
      for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) sum[i][j] += ta[ty + 16 * i][k] * tb[k][tx + 16 * j];
    __syncthreads();
  }
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 4; j++) c[(row + ty + 16 * i) * n + col + tx + 16 * j] = sum[i][j];
}

__global__ void k_stencil5(const float* in, float* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x > 0 && y > 0 && x < n - 1 && y < n - 1) {
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
  }
}

__global__ void k_histogram_global(const unsigned* keys, unsigned* bins, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&bins[keys[i]], 1);
}
__global__ void k_histogram_local(const unsigned* keys, unsigned* bins, int n) {
  __shared__ unsigned s[256];
  s[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&s[keys[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], s[threadIdx.x]);
}

__global__ void k_lcg48(unsigned* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long s = ((unsigned long long)x[i] << 16) + 0x330E;
  for (int j = 0; j < steps; j++) s = (0x5DEECE66DULL * s + 0xB) % (1ULL << 48);
  x[i] = (s >> 17) & 0x7FFFFFFF;
}

template <class F> __global__ void k_fma_chain(F* x, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  F v = x[i];
  for (int j = 0; j < steps; j++) v = v * F(0.999) + F(0.001);
  x[i] = v;
}

// Threads take one of two loops, in runs of `run` threads: run < 32 diverges inside a warp.
__global__ void k_diverge(float* x, int run, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  if (threadIdx.x / run % 2) for (int j = 0; j < steps; j++) v = v * 0.999f + 0.001f;
  else for (int j = 0; j < steps; j++) v = v * v * 0.5f;
  x[i] = v;
}
