// What every CUDA peer exports, for benches/src/peers/cuda.rs to call.
//
// A function returns null, or a message that lives as long as the library.

#pragma once

#include <cstddef>
#include <cstring>

#include <cuda_runtime.h>

#define EXPORT extern "C" __attribute__((visibility("default"))) const char *

// Returns the message of a CUDA call that fails.
#define TRY(call)                                                   \
    do {                                                            \
        cudaError_t error = (call);                                 \
        if (error != cudaSuccess) return cudaGetErrorString(error); \
    } while (false)

// Picks the device called `name` that comes after `twins_before` others of that name.
EXPORT peer_open(const char *name, size_t twins_before) {
    int count = 0;
    TRY(cudaGetDeviceCount(&count));
    for (int device = 0; device < count; device++) {
        cudaDeviceProp properties;
        TRY(cudaGetDeviceProperties(&properties, device));
        if (std::strcmp(properties.name, name) == 0 && twins_before-- == 0) {
            TRY(cudaSetDevice(device));
            return nullptr;
        }
    }
    return "CUDA does not list the device";
}

EXPORT peer_allocate(void **memory, size_t bytes) {
    TRY(cudaMalloc(memory, bytes));
    return nullptr;
}

EXPORT peer_free(void *memory) {
    TRY(cudaFree(memory));
    return nullptr;
}

// Copies between any two of the host and the device, and waits.
EXPORT peer_copy(void *to, const void *from, size_t bytes) {
    TRY(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
    TRY(cudaDeviceSynchronize());
    return nullptr;
}

static __global__ void fill_words(unsigned *words, size_t count, unsigned value) {
    size_t at = blockIdx.x * size_t(blockDim.x) + threadIdx.x;
    if (at < count) words[at] = value;
}

// Sets `count` words to `value`, and waits.
EXPORT peer_fill(unsigned *words, size_t count, unsigned value) {
    fill_words<<<count / 256 + 1, 256>>>(words, count, value);
    TRY(cudaGetLastError());
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
