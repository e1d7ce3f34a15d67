// Plain kernels, line for line those in benches/src/workloads/user/, in blocks of the same shapes.
//
// Vulkan lets a driver flush subnormal numbers, so nvcc may too. That makes `rsqrtf` one instruction.
//
// nvcc: -ftz=true

#include "launcher.cuh"

// Enough blocks for `side` × `side` threads.
static dim3 cover(int side, dim3 block) {
    return dim3((side + block.x - 1) / block.x, (side + block.y - 1) / block.y);
}

static __global__ void stencil(const float *__restrict__ grid, float *__restrict__ next, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;
    float left = grid[y * side + max(x, 1) - 1];
    float right = grid[y * side + min(x + 1, side - 1)];
    float up = grid[(max(y, 1) - 1) * side + x];
    float down = grid[min(y + 1, side - 1) * side + x];
    next[y * side + x] = 0.5f * grid[y * side + x] + 0.125f * (left + right + up + down);
}

// Buffers: a square grid, and the next. Scalars: its side.
LAUNCHER(peer_stencil) {
    const int side = scalars[0];
    const dim3 block(32, 8), blocks = cover(side, block);
    return repeat(times, [&] { stencil<<<blocks, block>>>(buffers[0], buffers[1], side); });
}

static __global__ void matmul(const float *__restrict__ a, const float *__restrict__ b,
                              float *__restrict__ c, int side) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;
    float sum = 0.0f;
    for (int k = 0; k < side; k++) sum += a[y * side + k] * b[k * side + x];
    c[y * side + x] = sum;
}

// Buffers: two square factors, and their product, all row by row. Scalars: their side.
LAUNCHER(peer_matmul) {
    const int side = scalars[0];
    const dim3 block(16, 16), blocks = cover(side, block);
    return repeat(times, [&] { matmul<<<blocks, block>>>(buffers[0], buffers[1], buffers[2], side); });
}

static __global__ void nbody(const float4 *__restrict__ bodies, float4 *__restrict__ accelerations,
                             int count) {
    const float SOFTENING = 0.01f;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float4 own = bodies[i], sum = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    for (int j = 0; j < count; j++) {
        float4 other = bodies[j];
        float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
        float inverse = rsqrtf(SOFTENING + dx * dx + dy * dy + dz * dz);
        float pull = other.w * inverse * inverse * inverse;
        sum.x += dx * pull;
        sum.y += dy * pull;
        sum.z += dz * pull;
    }
    accelerations[i] = sum;
}

// Buffers: each body's position and mass, and its acceleration. Scalars: the number of bodies.
LAUNCHER(peer_nbody) {
    const int count = scalars[0], block = 256, blocks = (count + block - 1) / block;
    const float4 *bodies = reinterpret_cast<const float4 *>(buffers[0]);
    float4 *accelerations = reinterpret_cast<float4 *>(buffers[1]);
    return repeat(times, [&] { nbody<<<blocks, block>>>(bodies, accelerations, count); });
}

static __global__ void mandelbrot(unsigned *counts, int side, int limit, float spacing) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side) return;
    float cx = float(x) * spacing - 2.0f, cy = float(y) * spacing - 1.5f;
    float zx = 0.0f, zy = 0.0f;
    int count = 0;
    while (count < limit && zx * zx + zy * zy <= 4.0f) {
        float next = zx * zx - zy * zy + cx;
        zy = 2.0f * zx * zy + cy;
        zx = next;
        count++;
    }
    counts[y * side + x] = count;
}

// Buffers: each pixel's iteration count. Scalars: the picture's side, and the most iterations.
LAUNCHER(peer_mandelbrot) {
    const int side = scalars[0], limit = scalars[1];
    const dim3 block(16, 16), blocks = cover(side, block);
    unsigned *counts = reinterpret_cast<unsigned *>(buffers[0]);
    return repeat(times, [&] { mandelbrot<<<blocks, block>>>(counts, side, limit, 3.0f / side); });
}
