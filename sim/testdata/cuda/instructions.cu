// Kernels that use most of what nvcc emits. instructions.tsv has a digest of what each gave on a real H100.
// On a machine with a card, this prints that table's rows, and with an argument writes the results themselves there:
//
//	nvcc -arch=sm_90 instructions.cu && ./a.out [FOLDER]
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace cg = cooperative_groups;
using namespace nvcuda::wmma;
using u64 = unsigned long long;
using bf16 = __nv_bfloat16;

const int BLOCKS = 4, THREADS = 256, EACH = 64, WORDS = BLOCKS * THREADS * EACH;

__host__ __device__ inline u64 mix(u64 x) {
  x = (x + 1) * 0x9E3779B97F4A7C15ull;
  x = (x ^ x >> 29) * 0xBF58476D1CE4E5B9ull;
  return x ^ x >> 32;
}

// A thread's random operands, and the place for its results. All NaNs count as one.
struct Case {
  u64 *out, seed;
  __device__ u64 bits() { return seed = mix(seed); }
  __device__ u64 edgy() {
    u64 x = bits();
    switch (x % 8) {
      case 0: return (x >> 8) % 5 - 2;
      case 1: return (1ull << (x >> 8) % 64) - (x >> 20) % 2;
      case 2: return (x >> 8) % 70;
    }
    return bits();
  }
  // Of either sign, with exponents within a range about 0.
  __device__ float within(int range) { u64 x = bits(); return __uint_as_float(unsigned(x) & 0x807fffff | unsigned(127 - range + (x >> 40) % (2 * range)) << 23); }
  __device__ float f32() {
    const unsigned odd[] = {0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 1, 0x00400000, 0x7f7fffff, 0x3f800000, 0x3f000000, 0x40200000};
    u64 x = bits();
    return x % 8 == 0 ? __uint_as_float(odd[(x >> 8) % 11]) : x % 8 == 1 ? __uint_as_float(x >> 32) : within(x % 8 == 2 ? 30 : 4);
  }
  __device__ double f64() { u64 x = bits(); return x % 8 == 0 ? __longlong_as_double(bits()) : x % 8 == 1 ? f32() : within(8) * 1.0000001234567891; }
  __device__ half f16() { u64 x = bits(); return x % 4 ? __float2half(f32()) : __ushort_as_half(x >> 32); }
  __device__ bf16 b16() { return __float2bfloat16(f32()); }
  template <class T> __device__ void put(T x) { *out++ = u64(x); }
  __device__ void put(float x) { put(x != x ? 1u << 31 | 1u << 22 : __float_as_uint(x)); }
  __device__ void put(double x) { put(x != x ? 1 : __double_as_longlong(x)); }
  __device__ void put(half x) { put(__half2float(x)); }
  __device__ void put(bf16 x) { put(__bfloat162float(x)); }
  __device__ void put(half2 x) { put(x.x), put(x.y); }
  __device__ void put(__nv_bfloat162 x) { put(x.x), put(x.y); }
  template <class... T> __device__ void operator()(T... x) { (put(x), ...); }
};

struct Entry { const char *name; void (*kernel)(u64 *); };
std::vector<Entry> entries;
#define KERNEL(name) \
  __device__ __forceinline__ void name##_body(Case &c, int t); \
  __global__ void name(u64 *out) { int i = blockIdx.x * THREADS + threadIdx.x; Case c{out + i * EACH, u64(i)}; name##_body(c, threadIdx.x); } \
  int name##_entry = (entries.push_back({#name, name}), 0); \
  __device__ __forceinline__ void name##_body(Case &c, int t)

KERNEL(integers32) {
  int a = c.edgy(), b = c.edgy(), d = c.edgy();
  unsigned x = a, y = b, z = d;
  c(x + y, x - y, x * y + z, __mulhi(a, b), __umulhi(x, y), __mul24(a, b), __umul24(x, y), min(a, b), max(x, y), __sad(a, b, z), __usad(x, y, z));
  c(y ? x / y : 0, y ? x % y : 0, b && b != -1 ? a / b : 0, b && b != -1 ? a % b : 0, a / 7, x % 10, a >> (y & 31), x >> (y & 31), x << (y & 31));
  c(__popc(x), __clz(a), __ffs(a), __brev(x), __byte_perm(x, y, z), __funnelshift_l(x, y, z), __funnelshift_rc(x, y, z % 40), __hadd(a, b), __urhadd(x, y));
  c(__dp4a(a, b, d), __dp4a(x, y, z), __dp2a_lo(a, b, d), __dp2a_hi(x, y, z), __fns(x, y % 32, int(z % 9) - 4), abs(a >> 1), x >> 5 & 63, short(a) * (signed char)b);
  unsigned r[6];
  asm("bfe.s32 %0, %1, %2, %3;" : "=r"(r[0]) : "r"(x), "r"(y % 40), "r"(z % 40));
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(r[1]) : "r"(x), "r"(y % 40), "r"(z % 40));
  asm("bfi.b32 %0, %1, %2, %3, %4;" : "=r"(r[2]) : "r"(x), "r"(y), "r"(z % 40), "r"(y % 40));
  asm("lop3.b32 %0, %1, %2, %3, 0xb4;" : "=r"(r[3]) : "r"(x), "r"(y), "r"(z));
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(r[4]) : "r"(x), "r"(y), "r"(z));
  asm("bfind.s32 %0, %1;" : "=r"(r[5]) : "r"(x));
  for (unsigned v : r) c(v);
}

KERNEL(integers64) {
  long long a = c.edgy(), b = c.edgy();
  u64 x = a, y = b;
  unsigned __int128 wide = (unsigned __int128)x * y + ((unsigned __int128)c.edgy() << 64 | c.edgy()), less = wide - x;
  c(x * y, __mul64hi(a, b), __umul64hi(x, y), y ? x / y : 0, b && b != -1 ? a % b : 0, a >> (y & 63), x >> (y & 63), x << (y & 63), min(a, b), max(x, y));
  c(__popcll(x), __clzll(a), __ffsll(a), __brevll(x), u64(wide), u64(wide >> 64), u64(less), u64(less >> 64), a < b, x < y, x >> 37 & 0xfff, (long long)int(a) * int(b));
}

KERNEL(singles) {
  float a = c.f32(), b = c.f32(), d = c.f32();
  c(__fadd_rn(a, b), __fadd_rz(a, b), __fadd_ru(a, b), __fadd_rd(a, b), __fsub_rd(a, a), __fmul_rn(a, b), __fmul_rz(a, b), __fmul_ru(a, b), __fmul_rd(a, b));
  c(__fmaf_rn(a, b, d), __fmaf_rz(a, b, d), __fmaf_ru(a, b, d), __fmaf_rd(a, b, d), a / b, __fdiv_rz(a, b), __fdiv_ru(a, b), __frcp_rn(a), __frcp_rd(a), sqrtf(a), __fsqrt_ru(a));
  c(fminf(a, b), fmaxf(a, b), fabsf(a), -a, copysignf(a, b), __saturatef(a), floorf(a), ceilf(a), truncf(a), rintf(a), roundf(a));
  c(a < b, a <= b, a == b, a != b, !(a > b), !(a >= b), isnan(a), isinf(a), isfinite(a), a > b ? a : d, ldexpf(a, t - 128));
}

KERNEL(doubles) {
  double a = c.f64(), b = c.f64(), d = c.f64();
  c(__dadd_rn(a, b), __dadd_rz(a, b), __dadd_ru(a, b), __dadd_rd(a, b), __dmul_rn(a, b), __dmul_rz(a, b), __dmul_ru(a, b), __dmul_rd(a, b));
  c(__fma_rn(a, b, d), __fma_rz(a, b, d), __fma_rd(a, b, d), a / b, __ddiv_rz(a, b), __ddiv_ru(a, b), __drcp_rd(a), sqrt(a), __dsqrt_rd(a));
  c(fmin(a, b), fmax(a, b), fabs(a), copysign(a, b), floor(a), rint(a), round(a), a < b, a != b, isinf(a));
}

KERNEL(conversions) {
  float a = c.f32();
  double d = c.f64();
  long long n = c.edgy();
  c(__float2int_rn(a), __float2int_rz(a), __float2int_ru(a), __float2uint_rd(a), double(a), float(d), __double2float_rz(d), __double2float_ru(d));
  if (a == a && d == d) c(__float2ll_rn(a), __float2ull_rz(a), __double2int_rd(d), __double2ull_ru(d), __double2ll_rz(d));
  c(float(int(n)), __int2float_rz(n), __uint2float_ru(n), float(n), __ll2float_rd(n), __ull2float_ru(n), double(n), __ll2double_rz(n), __ull2double_ru(n));
  c(__float2half_rn(a), __float2half_rz(a), __float2half_ru(a), __float2half_rd(a), __double2half(d), __int2half_rn(n), __uint2half_rz(n), __ll2half_rd(n));
  c(__float2bfloat16_rn(a), __float2bfloat16_rz(a), __float2bfloat16_ru(a), __double2bfloat16(d), __int2bfloat16_rn(n), __floats2half2_rn(a, d), __floats2bfloat162_rn(a, d));
  if (a == a) c(__float_to_tf32(a));
}

template <class H, class H2> __device__ __forceinline__ void narrow(Case &c, H a, H b, H d) {
  H2 x{a, b}, y{d, a}, z{b, d};
  c(__hadd_rn(a, b), __hsub_rn(a, b), __hmul_rn(a, b), __hfma(a, b, d), __hadd_sat(a, b), __hfma_relu(a, b, d), -a, __habs(a), __hmin(a, b), __hmax(a, b), __hmax_nan(a, b));
  c(__hadd2_rn(x, y), __hmul2_rn(x, y), __hfma2(x, y, z), __hneg2(x), __hmin2(x, y), __hlt2(x, y), __hgeu2(x, y), __lowhigh2highlow(x), __hbeq2(x, y));
  c(a < b, a == b, a != b, a >= b, __hisnan(a), __hisinf(a), hfloor(a), hrint(a), htrunc(a), int(a));
}
KERNEL(halves) { half a = c.f16(), b = c.f16(); narrow<half, half2>(c, a, b, c.f16()); }
KERNEL(bfloats) { bf16 a = c.b16(), b = c.b16(); narrow<bf16, __nv_bfloat162>(c, a, b, c.b16()); }

KERNEL(warps) {
  unsigned x = c.bits(), n = c.bits(), all = ~0u;
  double d = c.f64();
  c(__shfl_sync(all, x, n), __shfl_sync(all, x, n, 8), __shfl_up_sync(all, x, 3), __shfl_up_sync(all, x, 3, 16), __shfl_down_sync(all, d, 5), __shfl_down_sync(all, x, n % 8, 8));
  c(__shfl_xor_sync(all, x, 9), __shfl_xor_sync(all, x, 9, 8), __ballot_sync(all, x & 1), __any_sync(all, x % 32 == 0), __all_sync(all, x % 32), __uni_sync(all, t < 40));
  int same;
  c(__match_any_sync(all, x % 5), __match_all_sync(all, t / 48, &same)), c(same);
  c(__reduce_add_sync(all, x), __reduce_min_sync(all, int(x)), __reduce_max_sync(all, x), __reduce_xor_sync(all, x));
  c(__syncthreads_count(x & 1), __syncthreads_and(x % 512), __syncthreads_or(x % 512 == 0));
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  c(tile.thread_rank(), tile.shfl(x, 2), tile.ballot(x & 2), cg::reduce(tile, x, cg::plus<unsigned>()), cg::reduce(tile, c.within(4), cg::greater<float>()), cg::inclusive_scan(tile, x));
  unsigned some = __ballot_sync(all, x % 3 == 0);
  if (x % 3 == 0) c(__ballot_sync(some, x & 4), __shfl_sync(some, x, __ffs(some) - 1), __reduce_or_sync(some, x));
}

KERNEL(atomics) {
  __shared__ unsigned u[8];
  __shared__ int s[2];
  __shared__ u64 w[2];
  __shared__ float f;
  __shared__ half h[2];
  if (t < 8) u[t] = t * 0x01010101;
  if (t < 2) s[t] = w[t] = 0;
  if (t == 0) f = 0, h[0] = h[1] = 0;
  __syncthreads();
  unsigned x = c.bits();
  atomicAdd(&u[0], x), atomicSub(&u[1], x), atomicXor(&u[2], x), atomicOr(&u[3], 1 << x % 20), atomicMax(&u[4], x), atomicInc(&u[5], 100), atomicDec(&u[6], 100);
  atomicMin(&s[0], x), atomicAdd(&w[0], c.bits()), atomicMax(&w[1], c.bits()), atomicAdd(&f, x % 64), atomicAdd(&h[t % 2], x % 4);
  for (unsigned old = u[7], seen; (seen = atomicCAS(&u[7], old, old * 3)) != old;) old = seen;
  cuda::atomic_ref<int, cuda::thread_scope_block>(s[1]).fetch_add(x, cuda::memory_order_relaxed);
  __syncthreads();
  c(u[t % 8], s[t % 2], w[t % 2], f, h[t % 2]);
}

struct Pair { char tag; double value; short parts[3]; };
__constant__ short table[6] = {3, -1, 4, -1, 5, -9};
__device__ int words[4] = {10, 20, 30, 40}, *third = &words[2];
__device__ __noinline__ Pair turn(Pair p, const int *extra) { p.parts[p.tag % 3] += *extra, p.value *= 2; return p; }

KERNEL(memory) {
  __shared__ __align__(16) int a[THREADS], b[THREADS];
  int own[12];
  for (int &x : own) x = c.bits();
  a[t] = own[c.bits() % 12], ((unsigned char *)b)[4 * t + 1] = t, ((unsigned char *)b)[4 * t] = 7, ((short *)b)[2 * t + 1] = -t;
  __syncthreads();
  const int *any = t % 4 == 0 ? a + t / 2 : t % 4 == 1 ? b + 255 - t : t % 4 == 2 ? own + t % 12 : third;
  Pair p = turn({char(t % 100), c.f64(), {1, 2, 3}}, any);
  int4 v = ((int4 *)(t & 1 ? a : b))[t / 4];
  unsigned swizzled = __cvta_generic_to_shared(a + t) ^ 12, got;
  asm volatile("ld.shared.u32 %0, [%1];" : "=r"(got) : "r"(swizzled) : "memory");
  c(*any, p.value, p.parts[0], p.parts[1], p.parts[2], v.x, v.w, got, table[t % 6], ((signed char *)a)[t], __isShared(any), __isGlobal(any), __isLocal(any), a + t - (a + 9));
  switch (own[0] & 15) { case 0: c(5); case 1: c(7); break; case 2: c(own[3]); break; case 4: case 9: c(1, 2); break; case 5: c(t); break; case 6: return; }
  __syncthreads();
  c(9);
}

KERNEL(copies) {
  __shared__ __align__(16) u64 tile[THREADS][4];
  u64 *from = c.out + 32;
  for (int i = 0; i < 4; i++) from[i] = c.bits();
  __threadfence();
  __pipeline_memcpy_async(&tile[t][0], from, 16);
  __pipeline_commit();
  unsigned to = __cvta_generic_to_shared(&tile[t][2]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from + 2), "r"(t % 17) : "memory");
  __pipeline_commit();
  __pipeline_wait_prior(1);
  c(tile[t][1]);
  __pipeline_wait_prior(0);
  __syncthreads();
  c(tile[t ^ 1][0], tile[t ^ 1][2], tile[t ^ 1][3]);
}

// product multiplies through wmma, with the matrices in shared memory. It puts the result, and each lane's own part of it.
template <int M, int N, int K, class In, class Held, class Out, class LayoutA, class LayoutB, class Make>
__device__ __forceinline__ void product(Case &c, int t, layout_t layout, Make make) {
  __shared__ __align__(32) Held a[32 * 32], b[32 * 32];
  __shared__ __align__(32) Out d[32 * 32];
  for (int i = t; i < 32 * 32; i += THREADS) a[i] = make(), b[i] = make(), d[i] = make();
  __syncthreads();
  if (t < 32) {
    fragment<matrix_a, M, N, K, In, LayoutA> x;
    fragment<matrix_b, M, N, K, In, LayoutB> y;
    fragment<accumulator, M, N, K, Out> z;
    load_matrix_sync(x, a, 32), load_matrix_sync(y, b, 32), load_matrix_sync(z, d, 32, mem_row_major);
    mma_sync(z, x, y, z);
    __syncwarp();
    store_matrix_sync(d, z, 32, layout);
    for (int i = 0; i < z.num_elements; i++) c(M == N ? z.x[i] : Out(0));
  }
  __syncthreads();
  for (int i = t; i < 32 * 32; i += THREADS) c(d[i]);
}
KERNEL(wmma_half) { product<16, 16, 16, half, half, float, row_major, col_major>(c, t, mem_row_major, [&] { return c.within(6); }); }
KERNEL(wmma_half_turned) { product<16, 16, 16, half, half, float, col_major, row_major>(c, t, mem_col_major, [&] { return c.within(15) / 64; }); }
KERNEL(wmma_half_sum) { product<16, 16, 16, half, half, half, row_major, row_major>(c, t, mem_col_major, [&] { return c.within(4); }); }
KERNEL(wmma_half_tall) { product<32, 8, 16, half, half, float, row_major, col_major>(c, t, mem_row_major, [&] { return c.within(3); }); }
KERNEL(wmma_half_wide) { product<8, 32, 16, half, half, half, col_major, col_major>(c, t, mem_row_major, [&] { return c.within(3); }); }
KERNEL(wmma_bfloat) { product<16, 16, 16, bf16, bf16, float, row_major, row_major>(c, t, mem_row_major, [&] { return c.within(20); }); }
KERNEL(wmma_tf32) { product<16, 16, 8, precision::tf32, float, float, row_major, col_major>(c, t, mem_row_major, [&] { return c.within(6); }); }
KERNEL(wmma_double) { product<8, 8, 4, double, double, double, row_major, col_major>(c, t, mem_row_major, [&] { return c.within(6) * 1.0000001234567891; }); }
KERNEL(wmma_bytes) { product<16, 16, 16, signed char, signed char, int, row_major, row_major>(c, t, mem_row_major, [&] { return (signed char)c.bits(); }); }

#define MMA(shape, d, a0, a1, a2, a3, b0, b1, R) \
  asm volatile("mma.sync.aligned." shape " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
               : "+" R(d[0]), "+" R(d[1]), "+" R(d[2]), "+" R(d[3]) : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1))

template <class Make> __device__ __forceinline__ void halfMMA(Case &c, int t, Make make) {
  __shared__ __align__(16) half tile[8][32][8];
  for (half &x : tile[t / 32][t % 32]) x = make();
  __syncwarp();
  unsigned a[4], b[2], one, line = __cvta_generic_to_shared(tile[t / 32][t % 32]), other = __cvta_generic_to_shared(tile[t / 32][31 - t % 32]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3]) : "r"(line) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];" : "=r"(b[0]), "=r"(b[1]) : "r"(other) : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(one) : "r"(other) : "memory");
  float d[4] = {make(), make(), make(), 0};
  MMA("m16n8k16.row.col.f32.f16.f16.f32", d, a[0], a[1], a[2], a[3], b[0], b[1], "f");
  c(d[0], d[1], d[2], d[3]);
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
               : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a[0]), "r"(a[3]), "r"(one));
  c(d[0], d[1], d[2], d[3]);
}
KERNEL(mma_half) { halfMMA(c, t, [&] { return c.within(7); }); }
KERNEL(mma_half_odd) { halfMMA(c, t, [&] { return c.bits() % 16 ? c.within(12) / 4096 : float(c.f16()); }); }

KERNEL(mma_others) {
  unsigned r[6];
  float d[4] = {c.within(9), c.within(9), 0, c.within(9)};
  for (unsigned &x : r) x = __float_as_uint(c.within(9));
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", d, r[0], r[1], r[2], r[3], r[4], r[5], "f");
  c(d[0], d[1], d[2], d[3]);
  for (unsigned &x : r) x = x & 0xffff0000 | __float_as_uint(c.within(9)) >> 16;
  MMA("m16n8k16.row.col.f32.bf16.bf16.f32", d, r[0], r[1], r[2], r[3], r[4], r[5], "f");
  c(d[0], d[1], d[2], d[3]);
  int n[4] = {t, -t, 0x7fffffff, 1};
  MMA("m16n8k32.row.col.s32.s8.u8.s32", n, r[0], r[1], r[2], r[3], r[4], r[5], "r");
  c(n[0], n[1], n[2], n[3]);
}

// These rest on the hardware's approximations, which the simulator rounds correctly. So they are not the same to the bit.
KERNEL(near_singles) {
  float a = c.within(4), b = c.within(2), p = fabsf(a);
  c(expf(a), exp2f(a), logf(p), log2f(p), sinf(a), cosf(a * 1e6f), tanf(a), tanhf(a), erff(a), powf(p, b), atan2f(a, b), rsqrtf(p), cbrtf(a), fmodf(a, b), log1pf(p));
}
KERNEL(near_fast) { float a = c.within(1), p = fabsf(a); c(__expf(a), __logf(p + 2), __sinf(p), __fdividef(a, c.within(4))); }
KERNEL(near_halves) {
  half a = c.within(3), b = c.within(3);
  bf16 x = c.within(3);
  c(hexp(a), hlog(__habs(a)), hsqrt(__habs(a)), hrcp(a), hsin(a), a / b, hexp(x), hrsqrt(__habs(x)), x / bf16(b));
}
KERNEL(near_doubles) { double a = c.within(4) * 1.0000001234567891, p = fabs(a); c(exp(a), log(p), sin(a), cos(a * 1e12), pow(p, a), rsqrt(p), erf(a), tanh(a)); }

int main(int argc, char **argv) {
  u64 *out;
  cudaMallocManaged(&out, 8 * WORDS);
  for (Entry e : entries) {
    cudaMemset(out, 0, 8 * WORDS);
    e.kernel<<<BLOCKS, THREADS>>>(out);
    if (cudaError_t failure = cudaDeviceSynchronize()) return printf("%s: %s\n", e.name, cudaGetErrorString(failure));
    u64 digest = 0;
    for (int i = 0; i < WORDS; i++) digest = mix(digest ^ out[i]);
    printf("%s\t%016llx\n", e.name, digest);
    if (FILE *f = argc > 1 ? fopen((std::string(argv[1]) + "/" + e.name).c_str(), "wb") : nullptr) fwrite(out, 8, WORDS, f), fclose(f);
  }
}
