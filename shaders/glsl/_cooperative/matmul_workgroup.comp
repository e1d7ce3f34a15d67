// An f16 matrix product on the workgroup matrices of VK_NV_cooperative_matrix2.
//
// A workgroup makes TILE_M × TILE_N of the result, and the driver stages the factors. It does that
// best with loads that are aligned and unclamped, and with several in a row, so such runs of UNROLL
// steps cover as much as they can. A variant's name says which of A and B are transposed.
//
// Unchecked: a tensor ends where its matrix does. A load or store is clamped to that, unless a test
// has shown that it lies inside.
//
// volten: variant nn A_ALONG_K=true B_ALONG_K=false unsafe:unchecked
// volten: variant nt A_ALONG_K=true B_ALONG_K=true unsafe:unchecked
// volten: variant tn A_ALONG_K=false B_ALONG_K=false unsafe:unchecked
// volten: variant tt A_ALONG_K=false B_ALONG_K=true unsafe:unchecked

#version 460
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_NV_cooperative_matrix2 : require

#define THREADS 256
#define TILE_M 128
#define TILE_N 256
#define TILE_K 64
#define UNROLL 4

#define HALF
#include "../matmul/_product.glsl"

#define Left coopmat<float16_t, gl_ScopeWorkgroup, TILE_M, TILE_K, gl_MatrixUseA>
#define Right coopmat<float16_t, gl_ScopeWorkgroup, TILE_K, TILE_N, gl_MatrixUseB>
#define Sum coopmat<float, gl_ScopeWorkgroup, TILE_M, TILE_N, gl_MatrixUseAccumulator>
#define CLAMPED gl_CooperativeMatrixClampModeConstantNV
#define UNCLAMPED gl_CooperativeMatrixClampModeUndefinedNV

layout(local_size_x = THREADS) in;

// These are macros because a tensor's type depends on its clamp mode. A tensor starts where its
// buffer does, which is aligned as a matrix in a batch need not be.
#define TENSOR(mode, lines, width)                                                         \
    setTensorLayoutDimensionNV(createTensorLayoutNV(2, mode), lines, width)
#define FACTOR(mode, f, width) TENSOR(mode, f.first_line + f.lines, width)
#define LOAD(matrix, words, tensor, f, is_swapped, row, rows, column, columns)             \
    if (is_swapped) {                                                                      \
        coopMatLoadTensorNV(                                                               \
            matrix, words, 0,                                                              \
            sliceTensorLayoutNV(tensor, f.first_line + (column), columns, row, rows),      \
            createTensorViewNV(2, false, 1, 0));                                           \
    } else {                                                                               \
        coopMatLoadTensorNV(                                                               \
            matrix, words, 0,                                                              \
            sliceTensorLayoutNV(tensor, f.first_line + (row), rows, column, columns));     \
    }
#define STEP(a_tensor, b_tensor, depth) {                                                  \
        Left x;                                                                            \
        Right y;                                                                           \
        LOAD(x, a, a_tensor, left, !A_ALONG_K, tile.row, TILE_M, depth, TILE_K)            \
        LOAD(y, b, b_tensor, right, B_ALONG_K, depth, TILE_K, tile.column, TILE_N)         \
        sum = coopMatMulAdd(x, y, sum);                                                    \
    }
#define STORE(mode, width)                                                                 \
    coopMatStoreTensorNV(                                                                  \
        sum, c, 0,                                                                         \
        sliceTensorLayoutNV(                                                               \
            TENSOR(mode, (tile.slot + 1) * m, width),                                      \
            tile.slot * m + tile.row, TILE_M, tile.column, TILE_N))

void main() {
    Tile tile = own_tile();
    if (tile.slot >= slots) return;
    // The host passes no such k. The validation layer does not know tensor loads and stores, and
    // reports false hazards on a buffer to which it sees no access.
    if (k == 0) c[0] = float(a[0] + b[0]);
    Factor left = factor(false, tile.slot);
    Factor right = factor(true, tile.slot);
    uvec2 range = depths(tile.slot);
    bool is_aligned = (left.width | right.width) % 8 == 0;

    // No mask here changes a value: each shows the compiler an alignment.
    Sum sum = Sum(0.0);
    uint depth = range.x & ~63u;
    if (is_inside(tile) && is_aligned) {
        tensorLayoutNV<2, UNCLAMPED> a_tensor = FACTOR(UNCLAMPED, left, left.width & ~7u);
        tensorLayoutNV<2, UNCLAMPED> b_tensor = FACTOR(UNCLAMPED, right, right.width & ~7u);
        uint runs = (range.y - range.x) / (UNROLL * TILE_K);
        [[dont_unroll]] for (uint run = 0; run < runs; run++) {
            [[unroll]] for (uint i = 0; i < UNROLL; i++) {
                STEP(a_tensor, b_tensor, depth)
                depth += TILE_K;
            }
        }
    }
    if (is_aligned) {
        tensorLayoutNV<2, CLAMPED> a_tensor = FACTOR(CLAMPED, left, left.width & ~7u);
        tensorLayoutNV<2, CLAMPED> b_tensor = FACTOR(CLAMPED, right, right.width & ~7u);
        [[dont_unroll]] for (; depth < range.y; depth += TILE_K) STEP(a_tensor, b_tensor, depth)
    } else {
        tensorLayoutNV<2, CLAMPED> a_tensor = FACTOR(CLAMPED, left, left.width);
        tensorLayoutNV<2, CLAMPED> b_tensor = FACTOR(CLAMPED, right, right.width);
        [[dont_unroll]] for (; depth < range.y; depth += TILE_K) STEP(a_tensor, b_tensor, depth)
    }

    if (is_inside(tile) && n % 4 == 0) {
        STORE(UNCLAMPED, n & ~3u);
    } else {
        STORE(CLAMPED, n);
    }
}
