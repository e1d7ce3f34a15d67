// How a hand-written kernel is exported, for benches/src/peers/launcher.rs to call.

#pragma once

#include "common.cuh"

// A function that launches its kernel `times` times in a row, and waits. The last buffer is the output.
#define LAUNCHER(name) EXPORT name(float *const *buffers, const int *scalars, size_t times)

// Calls `launch` `times` times, and waits.
template <typename Launch> static const char *repeat(size_t times, Launch launch) {
    for (size_t time = 0; time < times; time++) launch();
    TRY(cudaGetLastError());
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
