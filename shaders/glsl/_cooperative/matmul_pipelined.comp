// An f16 matrix product on the matrices of VK_KHR_cooperative_matrix, for regular shapes: k is a
// multiple of 32, the lines of the factors are whole octets of eight numbers, and n is a multiple of 4.
//
// A workgroup makes TILE_M × TILE_N of the result, and each subgroup of exactly LANES threads makes a
// PATCH × PATCH of that. A step is 16 values of k. While one step is multiplied, the next is loaded
// from one half of shared memory, the one after that is stored to the other half, and two more are on
// their way. What is fetched beyond the last step is dropped, and what is fetched beyond the side of a
// matrix reaches only sums that are not stored.
//
// Unchecked: matrices move only to and from shared memory. Each shared and local index comes from loop
// bounds and the numbers of the thread and the subgroup.
//
// volten: variant 16_nn SIZE=16 A_ALONG_K=true B_ALONG_K=false unsafe:unchecked
// volten: variant 16_nt SIZE=16 A_ALONG_K=true B_ALONG_K=true unsafe:unchecked
// volten: variant 16_tn SIZE=16 A_ALONG_K=false B_ALONG_K=false unsafe:unchecked
// volten: variant 16_tt SIZE=16 A_ALONG_K=false B_ALONG_K=true unsafe:unchecked
// volten: variant 8_nn SIZE=8 A_ALONG_K=true B_ALONG_K=false unsafe:unchecked
// volten: variant 8_nt SIZE=8 A_ALONG_K=true B_ALONG_K=true unsafe:unchecked
// volten: variant 8_tn SIZE=8 A_ALONG_K=false B_ALONG_K=false unsafe:unchecked
// volten: variant 8_tt SIZE=8 A_ALONG_K=false B_ALONG_K=true unsafe:unchecked

#version 460
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

#if SIZE == 16
#define LANES 32
#define PATCH 64
#define TILE_M 128
#define TILE_N 256
#else
#define LANES 8
#define PATCH 16
#define TILE_M 32
#define TILE_N 64
#endif

#define VECTORS
#include "../matmul/_product.glsl"

#define Left coopmat<float16_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

const uint STEP = 16;
const uint THREADS = TILE_M / PATCH * (TILE_N / PATCH) * LANES;
// The matrices along the side of a patch, and along a step.
const uint WIDE = PATCH / SIZE;
const uint DEEP = STEP / SIZE;

layout(local_size_x = THREADS) in;

// A half has A's part and then B's, in lines as they are stored. A spare octet ends each line, which
// puts the lines of a matrix in different banks.
const uint A_LINE = (A_ALONG_K ? STEP : TILE_M) / 8;
const uint B_LINE = (B_ALONG_K ? STEP : TILE_N) / 8;
const uint A_OCTETS = (A_ALONG_K ? TILE_M : STEP) * (A_LINE + 1);
const uint OCTETS = A_OCTETS + (B_ALONG_K ? TILE_N : STEP) * (B_LINE + 1);
shared uvec4 staged[2 * OCTETS];

const uint A_FETCHES = TILE_M * STEP / 8 / THREADS;
const uint B_FETCHES = TILE_N * STEP / 8 / THREADS;

// A thread's way through one factor, in octets.
struct Cursor {
    // In the buffer: what it fetches next, and how far apart its fetches and its steps are.
    uint next;
    uint fetch_gap;
    uint step_gap;
    // In a half: where its first fetch goes, and where its patch starts.
    uint place;
    uint patch_start;
};

// Where the element at `side` and `depth` lies in a factor's part of a half.
uint offset_of(bool along_k, uint line_octets, uint side, uint depth) {
    return along_k ? side * (line_octets + 1) + depth / 8 : depth * (line_octets + 1) + side / 8;
}

// `origin` is the tile's place on the side and along k, and `corner` the patch's in the tile.
Cursor cursor(Factor f, bool along_k, uint line_octets, uint start, uvec2 origin, uint corner) {
    uint thread = gl_LocalInvocationIndex, octet = thread % line_octets, pitch = f.width / 8;
    // Short lines are dealt out so that eight neighbours store to eight different banks.
    uint line = along_k ? thread / 16 * 8 + thread / 8 % 2 + thread / 2 % 4 * 2 : thread / line_octets;
    uvec2 first = along_k ? origin : origin.yx;
    return Cursor(
        (f.first_line + first.x + line) * pitch + first.y / 8 + octet,
        THREADS / line_octets * pitch,
        along_k ? STEP / 8 : STEP * pitch,
        start + line * (line_octets + 1) + octet,
        start + offset_of(along_k, line_octets, corner, 0));
}

Cursor left;
Cursor right;
// Each has one set for even steps, and one for odd ones.
uvec4 fetched[2][A_FETCHES + B_FETCHES];
Left x[2][DEEP * WIDE];
Right y[2][DEEP * WIDE];
Sum sums[WIDE][WIDE];

void fetch(uint parity) {
    [[unroll]] for (uint i = 0; i < A_FETCHES; i++) {
        fetched[parity][i] = a[left.next + i * left.fetch_gap];
    }
    [[unroll]] for (uint i = 0; i < B_FETCHES; i++) {
        fetched[parity][A_FETCHES + i] = b[right.next + i * right.fetch_gap];
    }
    left.next += left.step_gap;
    right.next += right.step_gap;
}

// Stores what has been fetched, and fetches two steps further on.
void stage(uint parity) {
    [[unroll]] for (uint i = 0; i < A_FETCHES; i++) {
        uint offset = parity * OCTETS + i * (THREADS / A_LINE) * (A_LINE + 1);
        staged[left.place + offset] = fetched[parity][i];
    }
    [[unroll]] for (uint i = 0; i < B_FETCHES; i++) {
        uint offset = parity * OCTETS + i * (THREADS / B_LINE) * (B_LINE + 1);
        staged[right.place + offset] = fetched[parity][A_FETCHES + i];
    }
    fetch(parity);
}

void load(uint parity) {
    [[unroll]] for (uint i = 0; i < DEEP * WIDE; i++) {
        uint at = parity * OCTETS + offset_of(A_ALONG_K, A_LINE, i % WIDE * SIZE, i / WIDE * SIZE);
        coopMatLoad(
            x[parity][i], staged, left.patch_start + at, A_LINE + 1, A_ALONG_K ? BY_ROWS : BY_COLUMNS);
    }
    [[unroll]] for (uint i = 0; i < DEEP * WIDE; i++) {
        uint at = parity * OCTETS + offset_of(B_ALONG_K, B_LINE, i % WIDE * SIZE, i / WIDE * SIZE);
        coopMatLoad(
            y[parity][i], staged, right.patch_start + at, B_LINE + 1, B_ALONG_K ? BY_COLUMNS : BY_ROWS);
    }
}

void multiply(uint parity) {
    [[unroll]] for (uint i = 0; i < DEEP * WIDE; i++) {
        [[unroll]] for (uint j = 0; j < WIDE; j++) {
            uint row = i % WIDE;
            sums[row][j] = coopMatMulAdd(x[parity][i], y[parity][i - row + j], sums[row][j]);
        }
    }
}

// Stores two matrices that lie side by side. They go through shared memory, since a driver stores a
// matrix one number at a time.
void store(Sum first, Sum second, uint slot, uvec2 corner) {
    const uint QUADS = 2 * SIZE / 4, PITCH = QUADS + 2;
    uint start = gl_SubgroupID * SIZE * PITCH, quad = gl_SubgroupInvocationID % QUADS;
    subgroupBarrier();
    coopMatStore(first, staged, start, PITCH, BY_ROWS);
    coopMatStore(second, staged, start + QUADS / 2, PITCH, BY_ROWS);
    subgroupBarrier();
    [[unroll]] for (uint lines = 0; lines < SIZE; lines += LANES / QUADS) {
        uint line = lines + gl_SubgroupInvocationID / QUADS;
        uint row = corner.x + line, column = corner.y + 4 * quad;
        // A write that is dropped costs less than a branch.
        uint to = row < m && column < n ? ((slot * m + row) * n + column) / 4 : ~0u;
        c[to] = uintBitsToFloat(staged[start + line * PITCH + quad]);
    }
}

void main() {
    Tile tile = own_tile();
    if (tile.slot >= slots) return;
    uvec2 range = depths(tile.slot);
    uvec2 corner = uvec2(gl_SubgroupID / (TILE_N / PATCH), gl_SubgroupID % (TILE_N / PATCH)) * PATCH;
    left = cursor(factor(false, tile.slot), A_ALONG_K, A_LINE, 0, uvec2(tile.row, range.x), corner.x);
    right = cursor(
        factor(true, tile.slot), B_ALONG_K, B_LINE, A_OCTETS, uvec2(tile.column, range.x), corner.y);

    [[unroll]] for (uint i = 0; i < WIDE * WIDE; i++) sums[i / WIDE][i % WIDE] = Sum(0.0);
    fetch(0);
    fetch(1);
    stage(0);
    stage(1);
    barrier();
    load(0);
    barrier();
    [[dont_unroll]] for (uint depth = range.x; depth < range.y; depth += 2 * STEP) {
        [[unroll]] for (uint parity = 0; parity < 2; parity++) {
            load(1 - parity);
            stage(parity);
            multiply(parity);
            barrier();
        }
    }

    corner += uvec2(tile.row, tile.column);
    [[unroll]] for (uint i = 0; i < WIDE; i++) {
        [[unroll]] for (uint j = 0; j < WIDE; j += 2) {
            store(sums[i][j], sums[i][j + 1], tile.slot, corner + uvec2(i, j) * SIZE);
        }
    }
}
