// cuBLAS's matrix products, with the workspace that it makes for itself and its default choice of
// kernel. That never rounds f32 factors to TF32.
//
// nvcc: -lcublas

#include "blas.cuh"

struct Product {
    int m, n, k, batch;
    // Each is 0 or 1.
    int a_transposed, b_transposed;
    // 2 for f16, and 4 for f32.
    int factor_bytes, result_bytes;
};

// Sets c = a b `times` times, and waits. All lie row by row, and the sums are f32.
EXPORT peer_multiply(const void *a, const void *b, void *c, const Product *product, size_t times) {
    static cublasHandle_t handle = nullptr;
    if (handle == nullptr) TRY_BLAS(cublasCreate(&handle));
    const auto [m, n, k, batch, a_transposed, b_transposed, factor_bytes, result_bytes] = *product;
    const cudaDataType factor = factor_bytes == 2 ? CUDA_R_16F : CUDA_R_32F;
    const cudaDataType result = result_bytes == 2 ? CUDA_R_16F : CUDA_R_32F;
    const cublasOperation_t a_op = a_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const cublasOperation_t b_op = b_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int a_line = a_transposed ? m : k, b_line = b_transposed ? k : n;
    const float one = 1, zero = 0;
    for (size_t time = 0; time < times; time++) {
        // cuBLAS reads columns, so it sees each matrix transposed, and the factors change places.
        if (batch == 1) {
            TRY_BLAS(cublasGemmEx(handle, b_op, a_op, n, m, k, &one, b, factor, b_line, a, factor, a_line,
                                  &zero, c, result, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
        } else {
            TRY_BLAS(cublasGemmStridedBatchedEx(handle, b_op, a_op, n, m, k, &one, b, factor, b_line, 1ll * k * n,
                                                a, factor, a_line, 1ll * m * k, &zero, c, result, n, 1ll * m * n,
                                                batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
        }
    }
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
