// A matrix product whose threads read the factors by themselves, for results too thin or too small to
// fill a tile. It is bound by memory, so it keeps many loads in flight.
//
// A thread makes a block of BLOCK_M × BLOCK_N. SLICES threads share a block, each with every SLICES-th
// quad of k, and take DEEP quads in a turn. In the end they add up their sums, ROUND quads at a time.
//
// Unchecked: all sizes are powers of two, SLICES divides THREADS, and ROUND is at most SLICES and the
// quads in a block. Each shared and local index comes from those and the thread's number alone.
//
// volten: variant f32
// volten: variant f64 DOUBLE
// volten: variant i32 INTEGER

#version 460

#include "factors.glsl"

layout(constant_id = 9) const uint THREADS = 1;
layout(constant_id = 10) const uint BLOCK_M = 1;
layout(constant_id = 11) const uint BLOCK_N = 1;
layout(constant_id = 12) const uint SLICES = 1;
layout(constant_id = 13) const uint DEEP = 1;
layout(constant_id = 14) const uint ROUND = 1;
// Neighbouring threads should read neighbouring memory of the larger factor. These say whether they
// differ in their slice, and whether neighbouring blocks go down a column.
layout(constant_id = 15) const bool LANES_ALONG_K = false;
layout(constant_id = 16) const bool LANES_DOWN = false;

layout(local_size_x_id = 9) in;

const uint BLOCKS = THREADS / SLICES;
const uint QUADS = (BLOCK_M * BLOCK_N + 3) / 4;

shared Quad staged[SLICES > 1 ? ROUND * THREADS : 1];

// Row by row.
Quad sums[QUADS];
// Four values of k for each row of the block, and then for each column.
Quad lines[BLOCK_M + BLOCK_N];

// Fills a factor's `lines`. Unless `is_whole`, only `left` values of k remain.
void read(bool is_b, uint address, bool is_whole, int left) {
    uint side = is_b ? BLOCK_N : BLOCK_M, first = is_b ? BLOCK_M : 0;
    uvec2 gaps = gaps_of(is_b);
    [[unroll]] for (uint i = 0; i < side; i++) {
        if (!ALONG_K(is_b) && side < 4) {
            [[unroll]] for (int j = 0; j < 4; j++) {
                Sum element = element_at(is_b, address + i * gaps.x + j * gaps.y);
                lines[first + i][j] = is_whole || j < left ? element : Sum(0);
            }
            continue;
        }
        uint at = address + (ALONG_K(is_b) ? i * gaps.x : i / 4 * 4 * gaps.x + i % 4 * gaps.y);
        Four four = fetch_four(is_b, at);
        if (!is_whole) four = cut_four(is_b, four, at, ALONG_K(is_b) ? left : left - int(i % 4));
        Quad quad = widen(is_b, four, at);
        if (ALONG_K(is_b)) {
            lines[first + i] = quad;
        } else {
            [[unroll]] for (uint j = 0; j < 4; j++) lines[first + i / 4 * 4 + j][i % 4] = quad[j];
        }
    }
}

void multiply(uvec2 addresses, bool is_whole, int left) {
    read(false, addresses.x, is_whole, left);
    read(true, addresses.y, is_whole, left);
    [[unroll]] for (uint row = 0; row < BLOCK_M; row++) {
        [[unroll]] for (uint column = 0; column < BLOCK_N; column++) {
            uint i = row * BLOCK_N + column;
            Quad x = lines[row], y = lines[BLOCK_M + column];
            sums[i / 4][i % 4] = fma(x.w, y.w, fma(x.z, y.z, fma(x.y, y.y, fma(x.x, y.x, sums[i / 4][i % 4]))));
        }
    }
}

void store(Tile block, uint index, Quad quad) {
    if (block.slot >= slots) return;
    if (BLOCK_N >= 4) {
        store_quad(block.slot, block.row + 4 * index / BLOCK_N, block.column + 4 * index % BLOCK_N, quad);
        return;
    }
    [[unroll]] for (uint i = 0; i < min(BLOCK_M * BLOCK_N, 4); i++) {
        uint at = 4 * index + i;
        store_element(block.slot, block.row + at / BLOCK_N, block.column + at % BLOCK_N, quad[i]);
    }
}

void main() {
    uint thread = gl_LocalInvocationIndex;
    uint slice = LANES_ALONG_K ? thread % SLICES : thread / BLOCKS;
    uint own = LANES_ALONG_K ? thread / SLICES : thread % BLOCKS;
    uint index = group_index() * BLOCKS + own;
    uint rows = (m + BLOCK_M - 1) / BLOCK_M, columns = (n + BLOCK_N - 1) / BLOCK_N;
    uvec2 corner = LANES_DOWN ? uvec2(index % rows, index / rows % columns) : uvec2(index / columns % rows, index % columns);
    Tile block = Tile(index / (rows * columns), corner.x * BLOCK_M, corner.y * BLOCK_N);

    uvec2 range = block.slot < slots ? depths(block.slot) : uvec2(0);
    uint depth = range.x + 4 * slice;
    uvec2 addresses = uvec2(
        address_of(false, block.slot, block.row, depth), address_of(true, block.slot, block.column, depth));
    uvec2 advance = 4 * SLICES * uvec2(gaps_of(false).y, gaps_of(true).y);
    [[unroll]] for (uint i = 0; i < QUADS; i++) sums[i] = Quad(0);
    [[dont_unroll]] for (; depth + 4 * SLICES * (DEEP - 1) + 4 <= range.y; depth += 4 * SLICES * DEEP) {
        [[unroll]] for (uint i = 0; i < DEEP; i++, addresses += advance) multiply(addresses, true, 4);
    }
    [[dont_unroll]] for (; depth < range.y; depth += 4 * SLICES, addresses += advance) {
        multiply(addresses, false, int(min(range.y - depth, 4)));
    }

    if (SLICES == 1) {
        [[unroll]] for (uint i = 0; i < QUADS; i++) store(block, i, sums[i]);
        return;
    }
    // Where many slices share few quads, SHARERS threads first add up a run of them each.
    const uint SHARERS = SLICES / ROUND >= 8 && SLICES >= 32 ? 8 : 1, SHARE = SLICES / SHARERS;
    [[unroll]] for (uint first = 0; first < QUADS; first += ROUND) {
        [[unroll]] for (uint i = 0; i < ROUND; i++) staged[(i * SLICES + slice) * BLOCKS + own] = sums[first + i];
        barrier();
        uint start = (slice / SHARERS * SLICES + slice % SHARERS) * BLOCKS + own;
        Quad total = Quad(0);
        if (slice < ROUND * SHARERS) {
            for (uint i = 0; i < SHARE; i++) total += staged[start + i * SHARERS * BLOCKS];
            if (SHARERS > 1) staged[start] = total;
        }
        if (SHARERS > 1) barrier();
        if (slice < ROUND * SHARERS && slice % SHARERS == 0) {
            [[unroll]] for (uint i = 1; i < SHARERS; i++) total += staged[start + i * BLOCKS];
            store(block, first + slice / SHARERS, total);
        }
        if (first + ROUND < QUADS) barrier();
    }
}
