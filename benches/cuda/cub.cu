// CUB's primitives on 32-bit words, with 32-bit offsets and scratch memory that is made beforehand.
//
// As in CUB, a call with no `scratch` only sets `bytes` to what it needs. Any other does the work on
// `len` elements, and waits.

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "common.cuh"

#define PRIMITIVE(name) EXPORT name(void *scratch, size_t &bytes, unsigned *const *buffers, int len)

static const char *finish(cudaError_t queued) {
    TRY(queued);
    TRY(cudaDeviceSynchronize());
    return nullptr;
}

// Buffers: the input, and its sum.
PRIMITIVE(peer_reduce) {
    return finish(cub::DeviceReduce::Sum(scratch, bytes, buffers[0], buffers[1], len));
}

// Buffers: the input, and its exclusive sums.
PRIMITIVE(peer_scan) {
    return finish(cub::DeviceScan::ExclusiveSum(scratch, bytes, buffers[0], buffers[1], len));
}

// Buffers: the input, its flags of one byte, the elements that are kept, and their count.
PRIMITIVE(peer_select) {
    auto flags = reinterpret_cast<const unsigned char *>(buffers[1]);
    return finish(
        cub::DeviceSelect::Flagged(scratch, bytes, buffers[0], flags, buffers[2], buffers[3], len));
}

// Buffers: a spare, and the keys. An even number of passes leaves them where they were.
PRIMITIVE(peer_sort) {
    cub::DoubleBuffer<unsigned> keys(buffers[1], buffers[0]);
    return finish(cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, len));
}

// Buffers: two spares, the keys, and their values.
PRIMITIVE(peer_sort_pairs) {
    cub::DoubleBuffer<unsigned> keys(buffers[2], buffers[0]), values(buffers[3], buffers[1]);
    return finish(cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, len));
}

static float *floats(unsigned *words) { return reinterpret_cast<float *>(words); }

struct IsPositive {
    __device__ bool operator()(float x) const { return x > 0; }
};

// Buffers: the input, the elements that are kept, and their count.
PRIMITIVE(peer_filter) {
    auto input = floats(buffers[0]), kept = floats(buffers[1]);
    return finish(cub::DeviceSelect::If(scratch, bytes, input, kept, buffers[2], len, IsPositive()));
}

// Buffers: the input, the offsets of `len` segments, and their sums.
PRIMITIVE(peer_segments) {
    auto input = floats(buffers[0]), sums = floats(buffers[2]);
    auto offsets = reinterpret_cast<const int *>(buffers[1]);
    return finish(cub::DeviceSegmentedReduce::Sum(scratch, bytes, input, sums, len, offsets, offsets + 1));
}

// Buffers: the keys, the input, and each run's key and sum, and their count.
PRIMITIVE(peer_by_key) {
    auto input = floats(buffers[1]), sums = floats(buffers[3]);
    return finish(cub::DeviceReduce::ReduceByKey(
        scratch, bytes, buffers[0], buffers[2], input, sums, buffers[4], cuda::std::plus<>(), len));
}
