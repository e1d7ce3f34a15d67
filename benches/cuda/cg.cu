// Conjugate gradients on a Poisson grid as one CUDA graph: a kernel for the stencil and for each update,
// and cuBLAS's dot, whose results stay on the device.
//
// nvcc: -lcublas

#include <utility>

#include "blas.cuh"
#include "launcher.cuh"

constexpr int BLOCK = 256;

static __global__ void stencil(const float *__restrict__ p, float *__restrict__ image, int side) {
    const int at = blockIdx.x * BLOCK + threadIdx.x, x = at % side, y = at / side;
    if (y >= side) return;
    const float left = x > 0 ? p[at - 1] : 0, right = x + 1 < side ? p[at + 1] : 0;
    const float up = y > 0 ? p[at - side] : 0, down = y + 1 < side ? p[at + side] : 0;
    image[at] = 4 * p[at] - left - right - up - down;
}

// y += sign (a / b) x
static __global__ void advance(float *y, const float *x, const float *a, const float *b, float sign, int len) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at < len) y[at] += sign * *a / *b * x[at];
}

// p = r + (a / b) p
static __global__ void turn(float *p, const float *r, const float *a, const float *b, int len) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    if (at < len) p[at] = r[at] + *a / *b * p[at];
}

// What a graph was made for, with its memory.
static struct {
    const float *b;
    float *x, *vectors;
    int side, steps;
    cudaGraphExec_t graph;
} made;

static const char *make_graph(const float *b, float *x, int side, int steps) {
    constexpr size_t WORKSPACE = 32 << 20;
    static cublasHandle_t blas = nullptr;
    static cudaStream_t stream;
    if (blas == nullptr) {
        void *workspace;
        TRY(cudaStreamCreate(&stream));
        TRY(cudaMalloc(&workspace, WORKSPACE));
        TRY_BLAS(cublasCreate(&blas));
        TRY_BLAS(cublasSetStream(blas, stream));
        TRY_BLAS(cublasSetWorkspace(blas, workspace, WORKSPACE));
        TRY_BLAS(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
    }
    if (made.graph != nullptr) TRY(cudaGraphExecDestroy(made.graph));
    TRY(cudaFree(made.vectors));
    made = {b, x, nullptr, side, steps, nullptr};

    const int len = side * side, blocks = (len + BLOCK - 1) / BLOCK;
    const size_t bytes = len * sizeof(float);
    TRY(cudaMalloc(&made.vectors, 3 * bytes + 3 * sizeof(float)));
    float *r = made.vectors, *p = r + len, *image = p + len;
    float *last = image + len, *next = last + 1, *curvature = last + 2;

    TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    TRY(cudaMemsetAsync(x, 0, bytes, stream));
    TRY(cudaMemcpyAsync(r, b, bytes, cudaMemcpyDeviceToDevice, stream));
    TRY(cudaMemcpyAsync(p, b, bytes, cudaMemcpyDeviceToDevice, stream));
    TRY_BLAS(cublasSdot(blas, len, b, 1, b, 1, last));
    for (int step = 0; step < steps; step++) {
        stencil<<<blocks, BLOCK, 0, stream>>>(p, image, side);
        TRY_BLAS(cublasSdot(blas, len, p, 1, image, 1, curvature));
        advance<<<blocks, BLOCK, 0, stream>>>(x, p, last, curvature, 1, len);
        advance<<<blocks, BLOCK, 0, stream>>>(r, image, last, curvature, -1, len);
        TRY_BLAS(cublasSdot(blas, len, r, 1, r, 1, next));
        turn<<<blocks, BLOCK, 0, stream>>>(p, r, next, last, len);
        std::swap(last, next);
    }
    cudaGraph_t graph;
    TRY(cudaStreamEndCapture(stream, &graph));
    TRY(cudaGraphInstantiate(&made.graph, graph, 0));
    TRY(cudaGraphDestroy(graph));
    return nullptr;
}

// Buffers: the right-hand side, and the solution. Scalars: the grid's side, and the steps.
LAUNCHER(peer_cg) {
    const bool is_same = made.b == buffers[0] && made.x == buffers[1] && made.side == scalars[0];
    if (made.graph == nullptr || !is_same || made.steps != scalars[1]) {
        if (const char *error = make_graph(buffers[0], buffers[1], scalars[0], scalars[1])) return error;
    }
    return repeat(times, [&] { cudaGraphLaunch(made.graph, cudaStreamPerThread); });
}
