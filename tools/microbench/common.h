// What the micro-benchmarks share. Each times one mechanism, and prints one figure on each line.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) do { cudaError_t e = (call); if (e) { fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(e)); exit(1); } } while (0)

typedef unsigned long long u64;
const int units = 132;

__device__ inline unsigned scramble(unsigned x) {
  x ^= x >> 16; x *= 0x7feb352du; x ^= x >> 15; x *= 0x846ca68bu;
  return x ^ x >> 16;
}

__global__ void scribble(unsigned* p, size_t n) {
  for (size_t i = blockIdx.x * 256ul + threadIdx.x; i < n; i += gridDim.x * 256ul) p[i] = scramble(i) | 1;
}

// words returns device memory that holds odd numbers without a pattern.
inline unsigned* words(size_t n) {
  unsigned* p;
  CHECK(cudaMalloc(&p, 4 * n));
  scribble<<<4096, 256>>>(p, n);
  CHECK(cudaDeviceSynchronize());
  return p;
}

// nanoseconds returns the median time of 7 calls of launch, after 2 that warm up.
template <class F> double nanoseconds(F launch) {
  cudaEvent_t start, end;
  cudaEventCreate(&start); cudaEventCreate(&end);
  std::vector<float> ms(9);
  for (float& m : ms) {
    cudaEventRecord(start); launch(); cudaEventRecord(end);
    CHECK(cudaEventSynchronize(end)); CHECK(cudaGetLastError());
    cudaEventElapsedTime(&m, start, end);
  }
  std::sort(ms.begin() + 2, ms.end());
  return ms[5] * 1e6;
}

// slope returns the nanoseconds that each step adds to launch(steps), which leaves out all fixed costs.
template <class F> double slope(int steps, F launch) {
  return (nanoseconds([&] { launch(2 * steps); }) - nanoseconds([&] { launch(steps); })) / steps;
}

// cycles is slope in cycles of the 1,980 MHz clock.
template <class F> double cycles(int steps, F launch) { return 1.98 * slope(steps, launch); }
