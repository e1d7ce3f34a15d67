// Filter, sum by key and rank, from CUB's parts. Those take their lengths from the host, so two counts are
// read on the way.

#include <algorithm>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/transform_iterator.h>

#include "launcher.cuh"

// The key in the low word, and the value in the high one.
using Row = unsigned long long;

struct IsEven {
    __device__ bool operator()(Row row) const { return (row >> 32 & 1) == 0; }
};

struct Word {
    int shift;
    __host__ __device__ unsigned operator()(Row row) const { return unsigned(row >> shift); }
};

constexpr size_t SCRATCH = 64 << 20;

// Buffers: the rows, and the keys of the largest sums. Scalars: the rows, the bits of a key, and the winners.
LAUNCHER(peer_group_by) {
    const int len = scalars[0], bits = scalars[1], winners = scalars[2];
    const size_t groups = size_t(1) << bits, bytes = SCRATCH + 2 * sizeof(Row) * len + 16 * groups + 4;
    static char *memory = nullptr;
    static size_t held = 0;
    if (held < bytes) {
        TRY(cudaFree(memory));
        TRY(cudaMalloc(&memory, bytes));
        held = bytes;
    }
    Row *kept = reinterpret_cast<Row *>(memory + SCRATCH);
    unsigned *words = reinterpret_cast<unsigned *>(kept + 2 * size_t(len));
    int *on_device = reinterpret_cast<int *>(words + 4 * groups), count;

    for (size_t time = 0; time < times; time++) {
        size_t room = SCRATCH;
        TRY(cub::DeviceSelect::If(memory, room, reinterpret_cast<Row *>(buffers[0]), kept, on_device, len, IsEven()));
        TRY(cudaMemcpy(&count, on_device, 4, cudaMemcpyDeviceToHost));
        cub::DoubleBuffer<Row> rows(kept, kept + len);
        TRY(cub::DeviceRadixSort::SortKeys(memory, room, rows, count, 0, bits));

        cub::DoubleBuffer<unsigned> keys(words, words + groups), sums(words + 2 * groups, words + 3 * groups);
        auto column = [&](int shift) { return thrust::make_transform_iterator(rows.Current(), Word{shift}); };
        TRY(cub::DeviceReduce::ReduceByKey(memory, room, column(0), keys.Current(), column(32), sums.Current(),
                                           on_device, cuda::std::plus<>(), count));
        TRY(cudaMemcpy(&count, on_device, 4, cudaMemcpyDeviceToHost));
        TRY(cub::DeviceRadixSort::SortPairsDescending(memory, room, sums, keys, count));
        TRY(cudaMemcpyAsync(buffers[1], keys.Current(), 4 * std::min(winners, count), cudaMemcpyDeviceToDevice));
    }
    TRY(cudaDeviceSynchronize());
    return nullptr;
}
