// An f16 matrix product on the SIZE × SIZE matrices of VK_KHR_cooperative_matrix.
//
// A workgroup makes TILE_M × TILE_N of the result, and a subgroup PATCH_M × PATCH_N of that. THREADS
// must give each patch a subgroup; any further subgroups only help to fetch. TILE_K values of k are
// multiplied from one half of shared memory while the next are on their way to the other. Everything
// moves as octets of eight numbers.
//
// Unchecked: matrices are loaded from shared memory alone, which is filled by guarded reads, and are
// stored to `c` only if they lie inside the result. Each shared and local index comes from loop
// bounds and the numbers of the thread and of a subgroup that has a patch.
//
// volten: variant 16_by_32 SIZE=16 THREADS=128 TILE_M=128 TILE_N=128 TILE_K=32 PATCH_M=64 PATCH_N=64 unsafe:unchecked
// volten: variant 16_by_64 SIZE=16 THREADS=256 TILE_M=128 TILE_N=128 TILE_K=16 PATCH_M=64 PATCH_N=64 unsafe:unchecked
// volten: variant 8_by_8 SIZE=8 THREADS=32 TILE_M=32 TILE_N=32 TILE_K=16 PATCH_M=16 PATCH_N=16 unsafe:unchecked

#version 460
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

#define HALF
#include "../matmul/_product.glsl"

#define Left coopmat<float16_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeSubgroup, SIZE, SIZE, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

layout(local_size_x = THREADS) in;

layout(binding = 0) readonly buffer OctetsOfA { uvec4 a_octets[]; };
layout(binding = 1) readonly buffer OctetsOfB { uvec4 b_octets[]; };

const uint PATCHES = TILE_M / PATCH_M * (TILE_N / PATCH_N);
const uint A_FETCHES = TILE_M * TILE_K / 8 / THREADS;
const uint B_FETCHES = TILE_N * TILE_K / 8 / THREADS;

// Two halves, each A's part and then B's, in lines as they are stored. A spare octet ends each line,
// which puts the lines of a matrix in different banks.
const uint A_OCTETS = TILE_M * (TILE_K / 8 + 1);
const uint OCTETS = A_OCTETS + TILE_N * (TILE_K / 8 + 1);
shared uvec4 staged[2 * OCTETS];

uint line_octets(Factor f) {
    return (f.along_k ? TILE_K : f.is_b ? TILE_N : TILE_M) / 8;
}

// The line of a step that a thread moves in one turn, and the octet in that line.
uvec2 place(Factor f, uint turn) {
    uint thread = gl_LocalInvocationIndex;
    return uvec2(thread / line_octets(f) + turn * (THREADS / line_octets(f)), thread % line_octets(f));
}

// `origin` is the tile's place on the side and along k.
uvec4 fetch(Factor f, uint turn, uvec2 origin, bool is_whole) {
    uvec2 at = (f.along_k ? origin : origin.yx) + place(f, turn) * uvec2(1, 8);
    if (is_whole || f.width % 8 == 0 && at.x < f.lines && at.y < f.width) {
        uint index = (f.first_line + at.x) * (f.width / 8) + at.y / 8;
        return f.is_b ? b_octets[index] : a_octets[index];
    }
    uvec4 octet = uvec4(0);
    [[unroll]] for (uint i = 0; i < 8; i++) octet[i / 2] |= bits_at(f, at.x, at.y + i) << i % 2 * 16;
    return octet;
}

uint staged_at(Factor f, uint line, uint octet) {
    return (f.is_b ? A_OCTETS : 0) + line * (line_octets(f) + 1) + octet;
}

Tile tile;
Factor left;
Factor right;
// The corner of this subgroup's patch in the tile.
uvec2 corner;
uvec4 fetched[A_FETCHES + B_FETCHES];
Sum sums[PATCH_M / SIZE][PATCH_N / SIZE];

// Without `is_whole` it checks each octet.
void fetch_step(uint depth, bool is_whole) {
    [[unroll]] for (uint i = 0; i < A_FETCHES; i++) {
        fetched[i] = fetch(left, i, uvec2(tile.row, depth), is_whole);
    }
    [[unroll]] for (uint i = 0; i < B_FETCHES; i++) {
        fetched[A_FETCHES + i] = fetch(right, i, uvec2(tile.column, depth), is_whole);
    }
}

void stage_step(uint half_start) {
    [[unroll]] for (uint i = 0; i < A_FETCHES; i++) {
        uvec2 at = place(left, i);
        staged[half_start + staged_at(left, at.x, at.y)] = fetched[i];
    }
    [[unroll]] for (uint i = 0; i < B_FETCHES; i++) {
        uvec2 at = place(right, i);
        staged[half_start + staged_at(right, at.x, at.y)] = fetched[A_FETCHES + i];
    }
}

uint matrix_at(Factor f, uint side, uint depth) {
    return f.along_k ? staged_at(f, side, depth / 8) : staged_at(f, depth, side / 8);
}

void multiply_step(uint half_start) {
    [[unroll]] for (uint depth = 0; depth < TILE_K; depth += SIZE) {
        Right y[PATCH_N / SIZE];
        [[unroll]] for (uint j = 0; j < PATCH_N / SIZE; j++) {
            uint at = half_start + matrix_at(right, corner.y + j * SIZE, depth);
            if (right.along_k) {
                coopMatLoad(y[j], staged, at, line_octets(right) + 1, BY_COLUMNS);
            } else {
                coopMatLoad(y[j], staged, at, line_octets(right) + 1, BY_ROWS);
            }
        }
        [[unroll]] for (uint i = 0; i < PATCH_M / SIZE; i++) {
            Left x;
            uint at = half_start + matrix_at(left, corner.x + i * SIZE, depth);
            if (left.along_k) {
                coopMatLoad(x, staged, at, line_octets(left) + 1, BY_ROWS);
            } else {
                coopMatLoad(x, staged, at, line_octets(left) + 1, BY_COLUMNS);
            }
            [[unroll]] for (uint j = 0; j < PATCH_N / SIZE; j++) {
                sums[i][j] = coopMatMulAdd(x, y[j], sums[i][j]);
            }
        }
    }
}

// Each call passes constants, so that each gets a loop with no choice of layout inside it.
void multiply(bool a_along_k, bool b_along_k) {
    left.along_k = a_along_k;
    right.along_k = b_along_k;
    uvec2 range = depths(tile.slot);
    uint whole_end = is_inside(tile) && (left.width | right.width) % 8 == 0 ? range.y : 0;
    uint half_start = 0;
    fetch_step(range.x, false);
    [[dont_unroll]] for (uint depth = range.x; depth < range.y; depth += TILE_K) {
        stage_step(half_start);
        barrier();
        if (depth + 2 * TILE_K <= whole_end) {
            fetch_step(depth + TILE_K, true);
        } else if (depth + TILE_K < range.y) {
            fetch_step(depth + TILE_K, false);
        }
        if (gl_SubgroupID < PATCHES) multiply_step(half_start);
        half_start = OCTETS - half_start;
    }
}

// Stores one matrix of each patch. Every thread calls it, and all take the same way: lavapipe loses
// the stores of a subgroup that meets more barriers than another, be they only subgroup barriers.
void store(Sum sum, uint row, uint column) {
    bool has_patch = gl_SubgroupID < PATCHES;
    if (is_inside(tile) && n % 4 == 0) {
        if (has_patch) coopMatStore(sum, c, (tile.slot * m + row) * n + column, n, BY_ROWS);
        return;
    }
    // It may cross an edge or be out of alignment, so it goes through shared memory.
    uint spill = gl_SubgroupID * (SIZE * SIZE / 4);
    barrier();
    if (has_patch) coopMatStore(sum, staged, spill, SIZE / 4, BY_ROWS);
    barrier();
    for (uint i = gl_SubgroupInvocationID; has_patch && i < SIZE * SIZE; i += gl_SubgroupSize) {
        float value = uintBitsToFloat(staged[spill + i / 4][i % 4]);
        store_element(tile.slot, row + i / SIZE, column + i % SIZE, value);
    }
}

void main() {
    tile = own_tile();
    if (tile.slot >= slots) return;
    left = factor(false, tile.slot);
    right = factor(true, tile.slot);
    const uint ACROSS = TILE_N / PATCH_N;
    corner = uvec2(gl_SubgroupID / ACROSS * PATCH_M, gl_SubgroupID % ACROSS * PATCH_N);

    [[unroll]] for (uint i = 0; i < PATCH_M / SIZE; i++) {
        [[unroll]] for (uint j = 0; j < PATCH_N / SIZE; j++) sums[i][j] = Sum(0.0);
    }
    if (left.along_k) {
        if (right.along_k) multiply(true, true); else multiply(true, false);
    } else {
        if (right.along_k) multiply(false, true); else multiply(false, false);
    }

    [[unroll]] for (uint i = 0; i < PATCH_M / SIZE; i++) {
        [[unroll]] for (uint j = 0; j < PATCH_N / SIZE; j++) {
            store(sums[i][j], tile.row + corner.x + i * SIZE, tile.column + corner.y + j * SIZE);
        }
    }
}
