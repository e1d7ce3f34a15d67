// A matrix product on plain arithmetic. It needs no feature and assumes no subgroup size.
//
// A workgroup makes TILE_M × TILE_N of the result, and each thread keeps BLOCK_M × BLOCK_N of that in
// registers. STEP values of k are multiplied from one half of shared memory while the next are on their
// way to the other, so a step takes one barrier. The last step, which may be partial, is taken first,
// so that the loop checks nothing. Everything moves as quads of four numbers.
//
// Unchecked: all sizes are powers of two. A block's sides are at least 4, THREADS is the blocks in a tile
// and at least 32, and STEP is from 4 to 32. A side has blocks of 4 or at least 8 blocks, and one row of every
// block fits in shared memory. Each shared and local index comes from those and the thread's number alone,
// and a half is written whole before it is read.
//
// volten: variant f32
// volten: variant f64 DOUBLE
// volten: variant i32 INTEGER

#version 460

#include "factors.glsl"

layout(constant_id = 9) const uint THREADS = 64;
layout(constant_id = 10) const uint TILE_M = 32;
layout(constant_id = 11) const uint TILE_N = 32;
layout(constant_id = 12) const uint STEP = 4;
layout(constant_id = 13) const uint BLOCK_M = 4;
layout(constant_id = 14) const uint BLOCK_N = 4;
layout(constant_id = 15) const uint BAND = 1;

layout(local_size_x_id = 9) in;

// Threads down and across the tile.
const uint DOWN = TILE_M / BLOCK_M;
const uint ACROSS = TILE_N / BLOCK_N;

// A step is fetched in squares of 4 × 4, those of A first.
const uint DEEP = STEP / 4;
const uint A_SQUARES = TILE_M / 4 * DEEP;
const uint SQUARES = A_SQUARES + TILE_N / 4 * DEEP;
const uint FETCHES = (SQUARES + THREADS - 1) / THREADS;

// Two halves. Each has a line for every k: its quads of A, then its quads of B.
const uint LINE = (TILE_M + TILE_N) / 4;
shared Quad staged[2 * STEP * LINE];

// For each square of this thread: its four lines, and the address of the one that it fetches next.
Four fetched[4 * FETCHES];
uint next[FETCHES];
// Row by row. A thread's squares lie DOWN and ACROSS quads apart.
Quad sums[BLOCK_M * BLOCK_N / 4];

// Where a quad lies in its line. Squares that differ only in depth get different banks.
uint shuffled(bool is_b, uint quad, uint deep) {
    return quad ^ deep * (8 / DEEP) % ((is_b ? TILE_N : TILE_M) / 4);
}

// The remainder changes nothing, but lets the compiler see which factor a square belongs to.
uint own_square(uint turn) {
    return turn * THREADS + gl_LocalInvocationIndex % THREADS;
}

// A square's quad along the side of the tile, and along k. Neighbours are adjacent in memory.
uvec2 place(bool is_b, uint turn) {
    uint square = own_square(turn) - (is_b ? A_SQUARES : 0), quads = (is_b ? TILE_N : TILE_M) / 4;
    return ALONG_K(is_b) ? uvec2(square / DEEP, square % DEEP) : uvec2(square % quads, square / quads);
}

// Runs `action(is_b, turn)` for each square of this thread.
#define EACH_SQUARE(action)                                         \
    [[unroll]] for (uint turn = 0; turn < FETCHES; turn++) {        \
        if (own_square(turn) < A_SQUARES) action(false, turn);      \
        else if (own_square(turn) < SQUARES) action(true, turn);    \
    }

Tile tile;
uvec2 range;

void fetch_last(bool is_b, uint turn) {
    uvec2 at = 4 * place(is_b, turn);
    uint skipped = (range.y - range.x - 1) / STEP * STEP, depth = range.x + at.y;
    next[turn] = address_of(is_b, tile.slot, (is_b ? tile.column : tile.row) + at.x, depth);
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uint address = next[turn] + skipped * gaps_of(is_b).y + i * STRIDE(is_b);
        int left = int(range.y - depth - skipped - (ALONG_K(is_b) ? 0 : i));
        fetched[4 * turn + i] = cut_four(is_b, fetch_four(is_b, address), address, left);
    }
}

void fetch_next(bool is_b, uint turn) {
    [[unroll]] for (uint i = 0; i < 4; i++) fetched[4 * turn + i] = fetch_four(is_b, next[turn] + i * STRIDE(is_b));
    next[turn] += STEP * gaps_of(is_b).y;
}

uint half_start = 0;

void stage(bool is_b, uint turn) {
    uvec2 at = place(is_b, turn);
    uint first = half_start + at.y * 4 * LINE + (is_b ? TILE_M / 4 : 0) + shuffled(is_b, at.x, at.y);
    Quad lines[4];
    [[unroll]] for (uint i = 0; i < 4; i++) lines[i] = widen(is_b, fetched[4 * turn + i], next[turn] + i * STRIDE(is_b));
    [[unroll]] for (uint i = 0; i < 4; i++) {
        staged[first + i * LINE] = ALONG_K(is_b) ? Quad(lines[0][i], lines[1][i], lines[2][i], lines[3][i]) : lines[i];
    }
}

void multiply_step(uint down, uint across) {
    const uint WIDE = BLOCK_N / 4;
    [[unroll]] for (uint deep = 0; deep < DEEP; deep++) {
        uint a_start = half_start + deep * 4 * LINE + shuffled(false, down, deep);
        uint b_start = half_start + deep * 4 * LINE + shuffled(true, across, deep) + TILE_M / 4;
        [[unroll]] for (uint line = 0; line < 4; line++) {
            Quad y[WIDE];
            [[unroll]] for (uint j = 0; j < WIDE; j++) y[j] = staged[b_start + line * LINE + j * ACROSS];
            [[unroll]] for (uint i = 0; i < BLOCK_M / 4; i++) {
                Quad x = staged[a_start + line * LINE + i * DOWN];
                [[unroll]] for (uint j = 0; j < WIDE; j++) {
                    uint at = 4 * i * WIDE + j;
                    sums[at] = fma(x.xxxx, y[j], sums[at]);
                    sums[at + WIDE] = fma(x.yyyy, y[j], sums[at + WIDE]);
                    sums[at + 2 * WIDE] = fma(x.zzzz, y[j], sums[at + 2 * WIDE]);
                    sums[at + 3 * WIDE] = fma(x.wwww, y[j], sums[at + 3 * WIDE]);
                }
            }
        }
    }
}

// Stores one row of each thread's block. Single numbers go through shared memory, so that neighbouring threads
// store neighbouring ones.
void store_row(uint i, uint down, uint across) {
    uint first_row = tile.row + i / 4 * DOWN * 4 + i % 4;
    if (!C_IN_QUADS) barrier();
    [[unroll]] for (uint j = 0; j < BLOCK_N / 4; j++) {
        uint quad = across + j * ACROSS;
        Quad sum = sums[i * (BLOCK_N / 4) + j];
        if (C_IN_QUADS) store_quad(tile.slot, first_row + 4 * down, tile.column + 4 * quad, sum);
        else staged[down * (TILE_N / 4) + quad] = sum;
    }
    if (C_IN_QUADS) return;
    barrier();
    for (uint turn = 0; turn < BLOCK_N; turn++) {
        uint at = turn * THREADS + gl_LocalInvocationIndex % THREADS;
        store_element(tile.slot, first_row + at / TILE_N * 4, tile.column + at % TILE_N, staged[at / 4][at % 4]);
    }
}

void main() {
    tile = tile_of(group_index(), TILE_M, TILE_N, BAND);
    if (tile.slot >= slots) return;
    range = depths(tile.slot);

    // Each 32 threads cover 4 × 8, in squares of four, so that few reads of shared memory serve all.
    // In a tile that is too thin for that, they go row by row.
    uint team = gl_LocalInvocationIndex / 32, thread = gl_LocalInvocationIndex % 32;
    uint down = gl_LocalInvocationIndex / ACROSS, across = gl_LocalInvocationIndex % ACROSS;
    if (DOWN >= 4 && ACROSS >= 8) {
        down = team / max(ACROSS / 8, 1) * 4 + thread / 16 * 2 + thread % 2;
        across = team % max(ACROSS / 8, 1) * 8 + thread / 2 % 8;
    }

    [[unroll]] for (uint i = 0; i < BLOCK_M; i++) {
        [[unroll]] for (uint j = 0; j < BLOCK_N / 4; j++) sums[i * (BLOCK_N / 4) + j] = Quad(0);
    }
    EACH_SQUARE(fetch_last)
    [[dont_unroll]] for (uint depth = range.x; depth < range.y; depth += STEP) {
        EACH_SQUARE(stage)
        barrier();
        EACH_SQUARE(fetch_next)
        multiply_step(down, across);
        half_start = STEP * LINE - half_start;
    }

    [[unroll]] for (uint i = 0; i < BLOCK_M; i++) store_row(i, down, across);
}
