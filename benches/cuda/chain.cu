// A chain of short kernels as one CUDA graph. Step i is out = in * (2 i + 3) + b, on 32-bit words.

#include "launcher.cuh"

constexpr int BLOCK = 256;

static __global__ void step(const unsigned *__restrict__ a, const unsigned *__restrict__ b, unsigned *out, unsigned k) {
    const int at = blockIdx.x * BLOCK + threadIdx.x;
    out[at] = a[at] * k + b[at];
}

// Buffers: a, b, a spare, and the result. Scalars: their length, a multiple of 256, and the steps. The
// graph is made again when the result is another buffer.
LAUNCHER(peer_chain) {
    static cudaGraphExec_t made = nullptr;
    static const float *made_for = nullptr;
    if (made_for != buffers[3]) {
        auto words = reinterpret_cast<unsigned *const *>(buffers);
        cudaStream_t stream;
        cudaGraph_t graph;
        TRY(cudaStreamCreate(&stream));
        TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        const unsigned *from = words[0];
        for (int index = 0; index < scalars[1]; index++) {
            unsigned *to = words[2 + (scalars[1] - index) % 2];
            step<<<scalars[0] / BLOCK, BLOCK, 0, stream>>>(from, words[1], to, 2 * index + 3);
            from = to;
        }
        TRY(cudaStreamEndCapture(stream, &graph));
        if (made != nullptr) TRY(cudaGraphExecDestroy(made));
        TRY(cudaGraphInstantiate(&made, graph, 0));
        TRY(cudaGraphDestroy(graph));
        TRY(cudaStreamDestroy(stream));
        made_for = buffers[3];
    }
    return repeat(times, [&] { cudaGraphLaunch(made, cudaStreamPerThread); });
}
