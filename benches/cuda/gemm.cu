// cuBLAS's matrix products, with the workspace that it makes for itself and its default choice of
// kernel. That never rounds f32 factors to TF32.
//
// nvcc: -lcublas

#include "blas.cuh"

// Sets c = a b `times` times, and waits. All are `side` × `side` and lie row by row. The factors are
// f16 or f32, by `factor_bytes`; the sums and the result are f32.
EXPORT peer_multiply(const void *a, const void *b, float *c, int side, size_t factor_bytes, size_t times) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) TRY_BLAS(cublasCreate(&handle));
    const cudaDataType type = factor_bytes == 2 ? CUDA_R_16F : CUDA_R_32F;
    const float one = 1, zero = 0;
    for (size_t time = 0; time < times; time++) {
        // cuBLAS reads columns, so it sees each matrix transposed, and the factors change places.
        TRY_BLAS(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, b, type, side,
                              a, type, side, &zero, c, CUDA_R_32F, side, CUBLAS_COMPUTE_32F,
                              CUBLAS_GEMM_DEFAULT));
    }
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
