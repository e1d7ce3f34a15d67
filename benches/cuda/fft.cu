// cuFFT's complex f32 transforms, out of place, with the workspace that a plan makes for itself.
//
// nvcc: -lcufft

#include <cufft.h>

#include "common.cuh"

static cufftHandle plan;
static bool has_plan = false;

// Replaces the plan with one for `batch` transforms of `rank` axes, whose lengths come slowest first.
EXPORT peer_plan(int rank, int *lengths, int batch) {
    if (has_plan) cufftDestroy(plan);
    has_plan = cufftPlanMany(&plan, rank, lengths, nullptr, 1, 0, nullptr, 1, 0, CUFFT_C2C, batch) == CUFFT_SUCCESS;
    return has_plan ? nullptr : "cuFFT has made no plan";
}

// Runs it forward `times` times, and waits.
EXPORT peer_transform(cufftComplex *input, cufftComplex *output, size_t times) {
    for (size_t time = 0; time < times; time++) {
        if (cufftExecC2C(plan, input, output, CUFFT_FORWARD) != CUFFT_SUCCESS) return "cuFFT has failed";
    }
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
