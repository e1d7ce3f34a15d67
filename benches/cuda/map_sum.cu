// Σ(x − y)² in one launch. Just enough blocks to fill the device stride through the inputs with
// 16-byte loads, and the last block to finish adds up the sums of all.

#include <algorithm>

#include "launcher.cuh"

constexpr int BLOCK = 512, WARP = 32, MAX_BLOCKS = 4096;

static __device__ float partial_sums[MAX_BLOCKS];
// Zero between launches.
static __device__ unsigned finished_blocks;

static __device__ float warp_sum(float value) {
    for (int span = WARP / 2; span > 0; span /= 2) value += __shfl_down_sync(0xffffffffu, value, span);
    return value;
}

// Thread 0 gets the result. Two calls need a barrier between them.
static __device__ float block_sum(float value) {
    __shared__ float warp_sums[BLOCK / WARP];
    value = warp_sum(value);
    if (threadIdx.x % WARP == 0) warp_sums[threadIdx.x / WARP] = value;
    __syncthreads();
    return warp_sum(threadIdx.x < BLOCK / WARP ? warp_sums[threadIdx.x] : 0.0f);
}

static __global__ void __launch_bounds__(BLOCK)
    map_sum(const float4 *__restrict__ x, const float4 *__restrict__ y, float *total, int quads) {
    float sum = 0.0f;
    const int stride = gridDim.x * BLOCK;
#pragma unroll 4
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < quads; i += stride) {
        float4 a = x[i], b = y[i];
        float dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z, dw = a.w - b.w;
        sum += dx * dx + dy * dy + dz * dz + dw * dw;
    }
    sum = block_sum(sum);

    bool is_last = false;
    if (threadIdx.x == 0) {
        partial_sums[blockIdx.x] = sum;
        __threadfence();
        // The last increment wraps round to zero.
        is_last = atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    if (!__syncthreads_or(is_last)) return;

    sum = 0.0f;
    for (unsigned i = threadIdx.x; i < gridDim.x; i += BLOCK) sum += __ldcg(&partial_sums[i]);
    sum = block_sum(sum);
    if (threadIdx.x == 0) *total = sum;
}

// Buffers: x, y, and the sum. Scalars: the length of x and y.
LAUNCHER(peer_map_sum) {
    if (scalars[0] % 4 != 0) return "the length is no multiple of 4";
    static int blocks = 0;
    if (blocks == 0) {
        int device, processors, resident;
        TRY(cudaGetDevice(&device));
        TRY(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device));
        TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, map_sum, BLOCK, 0));
        blocks = std::min(processors * resident, MAX_BLOCKS);
    }
    const float4 *x = reinterpret_cast<const float4 *>(buffers[0]);
    const float4 *y = reinterpret_cast<const float4 *>(buffers[1]);
    return repeat(times, [&] { map_sum<<<blocks, BLOCK>>>(x, y, buffers[2], scalars[0] / 4); });
}
