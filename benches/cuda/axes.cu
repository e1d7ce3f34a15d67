// Sums along each axis of a matrix, the softmax of its rows, a copy and a fill.
//
// Scalars: the width, which is a multiple of 1,024, and the height, a multiple of 64.

#include <cfloat>

#include "launcher.cuh"

constexpr int THREADS = 256;

struct Add {
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Every thread of the block gets the result.
template <typename Op> static __device__ float over_block(float value, Op op) {
    __shared__ float warps[THREADS / 32];
    for (int reach = 16; reach > 0; reach /= 2) value = op(value, __shfl_xor_sync(~0u, value, reach));
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = warps[0];
    for (int warp = 1; warp < THREADS / 32; warp++) value = op(value, warps[warp]);
    return value;
}

static __global__ void sum_rows(const float4 *__restrict__ matrix, float *sums, int quads) {
    const float4 *row = matrix + size_t(blockIdx.x) * quads;
    float sum = 0;
#pragma unroll 4
    for (int at = threadIdx.x; at < quads; at += THREADS) {
        float4 quad = row[at];
        sum += (quad.x + quad.y) + (quad.z + quad.w);
    }
    sum = over_block(sum, Add());
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

LAUNCHER(peer_rows) {
    auto matrix = reinterpret_cast<const float4 *>(buffers[0]);
    return repeat(times, [&] { sum_rows<<<scalars[1], THREADS>>>(matrix, buffers[1], scalars[0] / 4); });
}

constexpr int BAND = 64;

// A thread adds up a band of rows in four columns. Atomics join the bands, in any order.
static __global__ void sum_columns(const float4 *__restrict__ matrix, float *sums, int quads) {
    int column = blockIdx.x * THREADS + threadIdx.x;
    const float4 *first = matrix + size_t(blockIdx.y) * BAND * quads + column;
    float4 sum = {};
#pragma unroll 8
    for (int row = 0; row < BAND; row++) {
        float4 quad = first[size_t(row) * quads];
        sum = {sum.x + quad.x, sum.y + quad.y, sum.z + quad.z, sum.w + quad.w};
    }
    float *own = sums + 4 * column;
    atomicAdd(own, sum.x), atomicAdd(own + 1, sum.y), atomicAdd(own + 2, sum.z), atomicAdd(own + 3, sum.w);
}

LAUNCHER(peer_columns) {
    auto matrix = reinterpret_cast<const float4 *>(buffers[0]);
    dim3 blocks(scalars[0] / 4 / THREADS, scalars[1] / BAND);
    return repeat(times, [&] {
        cudaMemsetAsync(buffers[1], 0, scalars[0] * sizeof(float));
        sum_columns<<<blocks, THREADS>>>(matrix, buffers[1], scalars[0] / 4);
    });
}

// A block keeps its row in registers.
template <int QUADS> static __global__ void softmax(const float4 *__restrict__ matrix, float4 *shares) {
    size_t first = size_t(blockIdx.x) * QUADS * THREADS + threadIdx.x;
    float4 own[QUADS];
    float most = -FLT_MAX, sum = 0;
    for (int at = 0; at < QUADS; at++) own[at] = matrix[first + at * THREADS];
    for (float4 quad : own) most = fmaxf(most, fmaxf(fmaxf(quad.x, quad.y), fmaxf(quad.z, quad.w)));
    most = over_block(most, Max());
    for (float4 &quad : own) {
        quad = {__expf(quad.x - most), __expf(quad.y - most), __expf(quad.z - most), __expf(quad.w - most)};
        sum += (quad.x + quad.y) + (quad.z + quad.w);
    }
    float scale = 1 / over_block(sum, Add());
    for (int at = 0; at < QUADS; at++) {
        float4 quad = own[at];
        shares[first + at * THREADS] = {quad.x * scale, quad.y * scale, quad.z * scale, quad.w * scale};
    }
}

LAUNCHER(peer_softmax) {
    if (scalars[0] != 4 * 4 * THREADS) return "the softmax peer takes rows of 4,096";
    auto matrix = reinterpret_cast<const float4 *>(buffers[0]);
    auto shares = reinterpret_cast<float4 *>(buffers[1]);
    return repeat(times, [&] { softmax<4><<<scalars[1], THREADS>>>(matrix, shares); });
}

LAUNCHER(peer_copy_matrix) {
    size_t bytes = sizeof(float) * scalars[0] * scalars[1];
    return repeat(times, [&] { cudaMemcpyAsync(buffers[1], buffers[0], bytes, cudaMemcpyDeviceToDevice); });
}

static __global__ void fill_quads(float4 *quads) {
    size_t first = blockIdx.x * size_t(4 * THREADS) + threadIdx.x;
    for (int at = 0; at < 4; at++) quads[first + at * THREADS] = {1.5f, 1.5f, 1.5f, 1.5f};
}

// It has no input, and sets each element to 1.5.
LAUNCHER(peer_fill_matrix) {
    unsigned blocks = size_t(scalars[0]) * scalars[1] / (16 * THREADS);
    return repeat(times, [&] { fill_quads<<<blocks, THREADS>>>(reinterpret_cast<float4 *>(buffers[0])); });
}
