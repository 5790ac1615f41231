// The mechanisms that compute units share: L2, DRAM, atomic operations and the start of work-groups.
#include "common.h"

enum { READ, WRITE, BOTH };

// Each run of `dense` lanes touches adjacent elements, and runs lie `apart` elements from each other,
// or anywhere if that is 0. The addresses wrap at mask. Loads pass L1 by.
template <int OP, class T> __global__ void stream(T* p, unsigned mask, int denseShift, unsigned apart, int steps) {
  unsigned id = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x, sum = 0;
#pragma unroll 1
  for (int i = 0; i < steps; i++) {
    T v[4]; unsigned at[4];
#pragma unroll
    for (int u = 0; u < 4; u++, id += all) {
      unsigned run = id >> denseShift;
      at[u] = ((apart ? run * apart : scramble(run) << denseShift) + (id & (1 << denseShift) - 1)) & mask;
      if (OP != WRITE) v[u] = __ldcg(p + at[u]); else { v[u] = T(); *(unsigned*)&v[u] = id | 1; }
    }
#pragma unroll
    for (int u = 0; u < 4; u++)
      if (OP == READ) sum |= ~*(unsigned*)&v[u]; else p[at[u] + (OP == BOTH ? mask + 1ul : 0)] = v[u];
  }
  if (sum & 1) *(unsigned*)p = 1;
}

template <int OP, class T> void rate(const char* name, unsigned* p, int groups, size_t bytes, int dense, int apart, int steps) {
  int shift = __builtin_ctz(dense / sizeof(T));
  double ns = slope(steps, [&](int n) { stream<OP, T><<<groups, 1024>>>((T*)p, bytes / sizeof(T) - 1, shift, apart / sizeof(T), n); });
  double moved = groups * 4096. * sizeof(T);
  printf("%-5s %3d groups, %4zu MiB, %3d bytes in every %4d: %7.2f runs/ns, %7.1f GB/s\n", name, groups, bytes >> 20, dense, apart, moved / dense / ns, moved / ns * (OP == BOTH ? 2 : 1));
}

// Every sub-group reads lines at random from the first `lines`.
__global__ void reread(unsigned* p, unsigned lines, int steps) {
  unsigned id = (blockIdx.x * blockDim.x + threadIdx.x) / 8, sum = 0;
#pragma unroll 4
  for (int i = 0; i < steps; i++, id += gridDim.x * blockDim.x / 8) sum |= ~__ldcg((uint4*)p + __umulhi(scramble(id), lines) * 8ul + threadIdx.x % 8).x;
  if (sum & 1) *p = 1;
}

// Each sub-group has one load in flight, of lines that nothing has read. With SYNC, a work-group waits for its slowest.
template <class T, bool SYNC> __global__ void chase(T* p, int steps) {
  unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < steps; i++) {
    T v = __ldcg(p + at);
    at += gridDim.x * blockDim.x * (*(unsigned*)&v & 1);
    if (SYNC) __syncthreads_or(at == 0);
  }
  if (at == 0) *(unsigned*)p = 1;
}

// Lanes lie `stride` words apart. Requests take turns among `places` that lie `apart` words from each other.
template <class T> __global__ void update(T* p, int lanes, int stride, unsigned places, int apart, T v, int steps) {
  unsigned lane = threadIdx.x % 32, turn = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  if (lane < lanes)
    for (int i = 0; i < steps; i++) atomicAdd(p + lane * stride + (scramble(turn + 8192 * i) & places - 1) * apart, v);
}

template <class T> void atomics(const char* type, unsigned* p, int lanes, int stride, int places, int apart) {
  double ns = slope(16, [&](int n) { update<T><<<units, 1024>>>((T*)p, lanes, stride, places, apart, T(2), n); });
  printf("atomic %s, %2d lanes %3d bytes apart, %5d places %5d bytes apart: %7.3f ns a request\n", type, lanes, 4 * stride, places, 4 * apart, ns / (units * 32));
}

__global__ void nothing() {}
__global__ void lastStore(unsigned* p) { p[blockIdx.x % 1024 * blockDim.x + threadIdx.x] = 1; }

int main() {
  const size_t M = 1 << 20;
  unsigned* p = words(2048 * M);
  for (int groups : {1, 2 * units}) {
    rate<READ, uint4>("read", p, groups, 8 * M, 128, 128, 100);
    for (int dense : {64, 32}) rate<READ, uint4>("read", p, groups, 8 * M, dense, 128, 100);
    rate<READ, unsigned>("read", p, groups, 8 * M, 4, 0, 100);
    rate<WRITE, uint4>("write", p, groups, 8 * M, 128, 128, 100);
    for (int dense : {128, 64, 32, 4}) rate<WRITE, unsigned>("write", p, groups, 8 * M, dense, 128, 100);
    for (int apart : {8, 32, 4224, 0}) rate<WRITE, unsigned>("write", p, groups, 8 * M, 4, apart, 100);
  }
  for (int m : {8, 16, 20, 24, 28, 32, 40, 48, 64, 96, 128, 256})
    printf("reread %3d MiB: %7.1f GB/s\n", m, 2 * units * 1024 * 16 / slope(400, [&](int n) { reread<<<2 * units, 1024>>>(p, m * M / 128, n); }));
  rate<READ, uint4>("read", p, 2 * units, 4096 * M, 128, 128, 50);
  rate<WRITE, uint4>("write", p, 2 * units, 4096 * M, 128, 128, 50);
  rate<BOTH, uint4>("both", p, 2 * units, 4096 * M, 128, 128, 50);
  for (int apart : {64, 128, 256, 512, 1024, 0}) rate<READ, uint4>("read", p, 2 * units, 4096 * M, 32, apart, 4);
  for (int dense : {64, 128, 256, 512}) rate<READ, uint4>("read", p, 2 * units, 4096 * M, dense, 0, 16);
  rate<READ, uint4>("read", p, 2 * units, 512 * M, 32, 0, 16);
  for (int apart : {64, 128, 256, 0}) rate<WRITE, uint4>("write", p, 2 * units, 4096 * M, 32, apart, 8);
  for (int apart : {32, 64, 128, 256, 0}) rate<WRITE, unsigned>("write", p, 2 * units, 4096 * M, 4, apart, 4);

  for (int size : {32, 64, 128, 256, 512, 1024}) {
    // The same lines again lie in L2, unless something else has pushed them out.
    auto run = [&](int n) { chase<unsigned, true><<<1, size>>>(p, n); };
    auto flushed = [&](int n) { reread<<<2 * units, 1024>>>(p + 1024 * M, 8 * M, 40); run(n); };
    printf("the slowest of %2d lines, with a barrier: %.0f cycles from L2, %.0f from DRAM\n", size / 32, cycles(1000, run), cycles(1000, flushed));
  }
  for (int groups : {1, 2, 4, 6, 8}) {
    double four = slope(400, [&](int n) { chase<unsigned, false><<<units * groups, 256>>>(p, n); });
    double sync = slope(400, [&](int n) { chase<unsigned, true><<<units * groups, 256>>>(p, n); });
    double eight = slope(400, [&](int n) { chase<uint2, false><<<units * groups, 256>>>((uint2*)p, n); });
    double bytes = units * groups * 1024.;
    printf("loaded latency, %d groups a unit: %.0f cycles at %.0f GB/s; the slowest of 8, %.0f at %.0f; of 8 bytes, %.0f at %.0f\n",
           groups, 1.98 * four, bytes / four, 1.98 * sync, bytes / sync, 1.98 * eight, 2 * bytes / eight);
  }

  for (int lanes : {1, 2, 8, 32}) atomics<unsigned>("u32", p, lanes, 0, 1, 0);
  for (int lanes : {8, 16, 32}) atomics<unsigned>("u32", p, lanes, 1, 1, 0);
  atomics<unsigned>("u32", p, 4, 8, 1, 0);
  for (int lanes : {1, 32}) atomics<float>("f32", p, lanes, 0, 1, 0);
  atomics<float>("f32", p, 32, 1, 1, 0);
  for (int apart : {1, 8, 32, 64, 128, 256, 512, 1024, 2048}) atomics<unsigned>("u32", p, 1, 0, 2, apart);
  for (int places : {2, 4, 8, 16, 32, 64, 128, 256, 1024, 16384}) atomics<unsigned>("u32", p, 32, 1, places, 32);
  for (int places : {4, 8, 32, 256, 16384}) atomics<unsigned>("u32", p, 1, 0, places, 32);
  atomics<unsigned>("u32", p, 32, 32, 1024, 1024);

  CHECK(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  CHECK(cudaFuncSetAttribute(lastStore, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
  for (int size : {32, 128, 256, 512, 1024})
    printf("groups of %4d, cycles for each on a unit: %.1f; one at a time, %.1f; ending with a store, %.1f\n", size,
           cycles(500, [&](int n) { nothing<<<units * n, size>>>(); }), cycles(500, [&](int n) { nothing<<<units * n, size, 200 << 10>>>(); }),
           cycles(500, [&](int n) { lastStore<<<units * n, size, 200 << 10>>>(p); }));
}
