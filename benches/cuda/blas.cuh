// cuBLAS, with its errors as messages.

#pragma once

#include <cublas_v2.h>

#include "common.cuh"

#define TRY_BLAS(call)                                                             \
    do {                                                                           \
        cublasStatus_t status = (call);                                            \
        if (status != CUBLAS_STATUS_SUCCESS) return cublasGetStatusString(status); \
    } while (false)
