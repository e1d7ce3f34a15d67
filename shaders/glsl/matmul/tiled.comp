// A matrix product on plain arithmetic. It needs no feature and assumes no subgroup size.
//
// A workgroup makes TILE_M × TILE_N of the result, and each thread keeps THREAD_M × THREAD_N of that
// in registers. TILE_K values of k are multiplied from one half of shared memory while the next are
// on their way to the other, so a step takes one barrier. Everything moves as quads of four numbers.
//
// Unchecked: each shared and local index comes from loop bounds and the thread's number alone, and a
// half is written whole before it is read.
//
// volten: variant large_f32 TILE_M=128 TILE_N=128 TILE_K=16 THREAD_M=8 THREAD_N=8 unsafe:unchecked
// volten: variant large_f16 TILE_M=128 TILE_N=128 TILE_K=16 THREAD_M=8 THREAD_N=8 HALF unsafe:unchecked
// volten: variant small_f32 TILE_M=64 TILE_N=64 TILE_K=16 THREAD_M=8 THREAD_N=4 unsafe:unchecked
// volten: variant small_f16 TILE_M=64 TILE_N=64 TILE_K=16 THREAD_M=8 THREAD_N=4 HALF unsafe:unchecked

#version 460

#include "_product.glsl"

// Threads down and across the tile. Each is a multiple of 8.
const uint DOWN = TILE_M / THREAD_M;
const uint ACROSS = TILE_N / THREAD_N;
const uint THREADS = DOWN * ACROSS;

// A step is fetched in blocks of 4 × 4, those of A first.
const uint DEEP = TILE_K / 4;
const uint A_BLOCKS = TILE_M / 4 * DEEP;
const uint BLOCKS = A_BLOCKS + TILE_N / 4 * DEEP;
const uint FETCHES = (BLOCKS + THREADS - 1) / THREADS;

layout(local_size_x = THREADS) in;

#ifdef HALF
#define Quad uvec2
vec4 widen(uvec2 quad) { return vec4(unpackHalf2x16(quad.x), unpackHalf2x16(quad.y)); }
#else
#define Quad uvec4
#define widen uintBitsToFloat
#endif

layout(binding = 0) readonly buffer QuadsOfA { Quad a_quads[]; };
layout(binding = 1) readonly buffer QuadsOfB { Quad b_quads[]; };
layout(binding = 2) writeonly buffer QuadsOfC { vec4 c_quads[]; };

// Two halves. Each has a line for every k: its quads of A, then its quads of B.
const uint LINE = (TILE_M + TILE_N) / 4;
shared vec4 staged[2 * TILE_K * LINE];

// Where a quad lies in its line. Blocks that differ only in depth get different banks.
uint shuffled(uint quad, uint deep) {
    return quad ^ deep * (8 / DEEP);
}

// A block's quad along the side of the tile, and along k. Neighbours are adjacent in memory.
uvec2 place(Factor f, uint block) {
    uint quads = (f.is_b ? TILE_N : TILE_M) / 4;
    return f.along_k ? uvec2(block / DEEP, block % DEEP) : uvec2(block % quads, block / quads);
}

// The line of a block's first element, and the place in that line. `origin` is the tile's place on
// the side and along k.
uvec2 corner_of(Factor f, uint block, uvec2 origin) {
    uvec2 corner = origin + place(f, block) * 4;
    return f.along_k ? corner : corner.yx;
}

// Four lines of a block, as they are stored.
mat4 fetch(Factor f, uvec2 corner) {
    mat4 lines;
    [[unroll]] for (uint i = 0; i < 16; i++) {
        lines[i / 4][i % 4] = element_at(f, corner.x + i / 4, corner.y + i % 4);
    }
    return lines;
}

// The same from the quad `first`, if lines are whole quads. Beyond the side of the matrix it gives
// other numbers than zero, but those reach only sums that are not stored.
mat4 fetch_quads(Factor f, uint first) {
    mat4 lines;
    [[unroll]] for (uint i = 0; i < 4; i++) {
        uint quad = first + i * (f.width / 4);
        lines[i] = widen(f.is_b ? b_quads[quad] : a_quads[quad]);
    }
    return lines;
}

void stage(Factor f, uint block, uint half_start, mat4 lines) {
    uvec2 at = place(f, block);
    uint first = half_start + at.y * 4 * LINE + (f.is_b ? TILE_M / 4 : 0) + shuffled(at.x, at.y);
    if (f.along_k) {
        [[unroll]] for (uint i = 0; i < 4; i++) staged[first + i * LINE] = transpose(lines)[i];
    } else {
        [[unroll]] for (uint i = 0; i < 4; i++) staged[first + i * LINE] = lines[i];
    }
}

Tile tile;
Factor left;
Factor right;
mat4 fetched[FETCHES];
// Each holds four rows. A thread's blocks lie DOWN and ACROSS quads apart.
mat4 sums[THREAD_M / 4][THREAD_N / 4];

// The remainder changes nothing, but lets the compiler see which factor a block belongs to.
uint own_block(uint turn) {
    return turn * THREADS + gl_LocalInvocationIndex % THREADS;
}

void fetch_step(uint depth) {
    [[unroll]] for (uint i = 0; i < FETCHES; i++) {
        uint block = own_block(i);
        if (block < A_BLOCKS) {
            fetched[i] = fetch(left, corner_of(left, block, uvec2(tile.row, depth)));
        } else if (block < BLOCKS) {
            fetched[i] = fetch(right, corner_of(right, block - A_BLOCKS, uvec2(tile.column, depth)));
        }
    }
}

// The first quad of each block that this thread fetches next.
uint next_quads[FETCHES];

void aim_quads(uint depth) {
    [[unroll]] for (uint i = 0; i < FETCHES; i++) {
        uint block = own_block(i);
        if (block < A_BLOCKS) {
            uvec2 corner = corner_of(left, block, uvec2(tile.row, depth));
            next_quads[i] = index_of(left, corner.x, corner.y) / 4;
        } else {
            uvec2 corner = corner_of(right, block - A_BLOCKS, uvec2(tile.column, depth));
            next_quads[i] = index_of(right, corner.x, corner.y) / 4;
        }
    }
}

void fetch_next_quads() {
    [[unroll]] for (uint i = 0; i < FETCHES; i++) {
        uint block = own_block(i);
        if (block < A_BLOCKS) {
            fetched[i] = fetch_quads(left, next_quads[i]);
            next_quads[i] += left.along_k ? DEEP : DEEP * left.width;
        } else if (block < BLOCKS) {
            fetched[i] = fetch_quads(right, next_quads[i]);
            next_quads[i] += right.along_k ? DEEP : DEEP * right.width;
        }
    }
}

void stage_step(uint half_start) {
    [[unroll]] for (uint i = 0; i < FETCHES; i++) {
        uint block = own_block(i);
        if (block < A_BLOCKS) {
            stage(left, block, half_start, fetched[i]);
        } else if (block < BLOCKS) {
            stage(right, block - A_BLOCKS, half_start, fetched[i]);
        }
    }
}

void multiply_step(uint half_start, uint down, uint across) {
    [[unroll]] for (uint deep = 0; deep < DEEP; deep++) {
        uint a_start = half_start + deep * 4 * LINE + shuffled(down, deep);
        uint b_start = half_start + deep * 4 * LINE + shuffled(across, deep) + TILE_M / 4;
        [[unroll]] for (uint line = 0; line < 4; line++) {
            vec4 y[THREAD_N / 4];
            [[unroll]] for (uint j = 0; j < THREAD_N / 4; j++) {
                y[j] = staged[b_start + line * LINE + j * ACROSS];
            }
            [[unroll]] for (uint i = 0; i < THREAD_M / 4; i++) {
                vec4 x = staged[a_start + line * LINE + i * DOWN];
                [[unroll]] for (uint j = 0; j < THREAD_N / 4; j++) {
                    sums[i][j][0] = fma(x.xxxx, y[j], sums[i][j][0]);
                    sums[i][j][1] = fma(x.yyyy, y[j], sums[i][j][1]);
                    sums[i][j][2] = fma(x.zzzz, y[j], sums[i][j][2]);
                    sums[i][j][3] = fma(x.wwww, y[j], sums[i][j][3]);
                }
            }
        }
    }
}

void store_quad(uint row, uint column, vec4 quad) {
    if (n % 4 != 0) {
        [[unroll]] for (uint i = 0; i < 4; i++) store_element(tile.slot, row, column + i, quad[i]);
    } else if (row < m && column < n) {
        c_quads[((tile.slot * m + row) * n + column) / 4] = quad;
    }
}

void main() {
    tile = own_tile();
    if (tile.slot >= slots) return;
    left = factor(false, tile.slot);
    right = factor(true, tile.slot);
    uvec2 range = depths(tile.slot);

    // Each 32 threads cover 4 × 8, in squares of four, so that few reads of shared memory serve all.
    uint block = gl_LocalInvocationIndex / 32, thread = gl_LocalInvocationIndex % 32;
    uint down = block / (ACROSS / 8) * 4 + thread / 16 * 2 + thread % 2;
    uint across = block % (ACROSS / 8) * 8 + thread / 2 % 8;

    [[unroll]] for (uint i = 0; i < THREAD_M / 4; i++) {
        [[unroll]] for (uint j = 0; j < THREAD_N / 4; j++) sums[i][j] = mat4(0);
    }
    uint half_start = 0, depth = range.x;
    if ((left.width | right.width) % 4 == 0) {
        aim_quads(depth);
        fetch_next_quads();
        [[dont_unroll]] for (; depth + TILE_K <= range.y; depth += TILE_K) {
            stage_step(half_start);
            barrier();
            fetch_next_quads();
            multiply_step(half_start, down, across);
            half_start = TILE_K * LINE - half_start;
        }
    }
    // What is left needs a check for each element.
    if (depth < range.y) fetch_step(depth);
    [[dont_unroll]] for (; depth < range.y; depth += TILE_K) {
        stage_step(half_start);
        barrier();
        if (depth + TILE_K < range.y) fetch_step(depth + TILE_K);
        multiply_step(half_start, down, across);
        half_start = TILE_K * LINE - half_start;
    }

    [[unroll]] for (uint i = 0; i < THREAD_M; i++) {
        uint row = tile.row + (down + i / 4 * DOWN) * 4 + i % 4;
        [[unroll]] for (uint j = 0; j < THREAD_N / 4; j++) {
            store_quad(row, tile.column + (across + j * ACROSS) * 4, sums[i / 4][j][i % 4]);
        }
    }
}
