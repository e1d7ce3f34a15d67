// A matrix product on the matrices of VK_KHR_cooperative_matrix, of any size that a device lists.
//
// A workgroup makes TILE_M × TILE_N of the result, and a subgroup PATCH_M × PATCH_N of that. SLICES
// subgroups share a patch, each with its own part of a step of STEP values of k. Any further subgroups
// only help to fetch. While one step is multiplied, the next is loaded from one half of shared memory,
// the one after that is stored to the other half, and two more are on their way. The last two steps,
// which may be partial, are taken first, so that the loop checks nothing. Everything moves in units of
// 16 bytes.
//
// Unchecked: matrices move only to and from shared memory. All sizes are powers of two, and each is a
// multiple of those that make it up. A matrix's lines are whole units, a line of a step has at most THREADS
// of those, and THREADS gives each patch of each slice a subgroup. Each shared and local index comes from
// these and the numbers of the thread and of a subgroup that has a patch.
//
// volten: variant f16
// volten: variant bf16 BFLOAT
// volten: variant i8 INTEGER

#version 460
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require

#if defined(INTEGER)
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#define Number int8_t
#define UNIT 16
#define sums_in Quad
#elif defined(BFLOAT)
#extension GL_EXT_bfloat16 : require
#define Number bfloat16_t
#define UNIT 8
#define sums_in uintBitsToFloat
#else
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#define Number float16_t
#define UNIT 8
#define sums_in uintBitsToFloat
#endif

#include "factors.glsl"

layout(constant_id = 9) const uint THREADS = 32;
layout(constant_id = 10) const uint TILE_M = 16;
layout(constant_id = 11) const uint TILE_N = 16;
layout(constant_id = 12) const uint STEP = 16;
layout(constant_id = 13) const uint PATCH_M = 16;
layout(constant_id = 14) const uint PATCH_N = 16;
layout(constant_id = 15) const uint BAND = 1;
layout(constant_id = 16) const uint SLICES = 1;
layout(constant_id = 17) const uint MATRIX_M = 16;
layout(constant_id = 18) const uint MATRIX_N = 16;
layout(constant_id = 19) const uint MATRIX_K = 16;
// Whether subgroups may be smaller than THREADS was chosen for.
layout(constant_id = 20) const bool HAS_HELPERS = true;

layout(local_size_x_id = 9) in;

#define Left coopmat<Number, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define Right coopmat<Number, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define Total coopmat<Sum, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor

const uint ACROSS = TILE_N / PATCH_N;
const uint PATCHES = TILE_M / PATCH_M * ACROSS;
// The matrices down a patch, across it, and along a slice of a step.
const uint TALL = PATCH_M / MATRIX_M;
const uint WIDE = PATCH_N / MATRIX_N;
const uint DEEP = STEP / SLICES / MATRIX_K;

// A half has A's part and then B's, in lines as they are stored. A spare unit ends each line, which puts
// the lines of a matrix in different banks.
const uint A_LINE = (A_ALONG_K ? STEP : TILE_M) / UNIT, A_LINES = A_ALONG_K ? TILE_M : STEP;
const uint B_LINE = (B_ALONG_K ? STEP : TILE_N) / UNIT, B_LINES = B_ALONG_K ? TILE_N : STEP;
const uint A_UNITS = A_LINES * (A_LINE + 1);
const uint UNITS = A_UNITS + B_LINES * (B_LINE + 1);
// In the end it holds one row of matrices of each subgroup.
const uint PITCH = PATCH_N / 4 + 2, STRIP = MATRIX_M * PITCH;
shared uvec4 staged[2 * UNITS > SLICES * PATCHES * STRIP ? 2 * UNITS : SLICES * PATCHES * STRIP];

const uint A_FETCHES = (A_LINES * A_LINE + THREADS - 1) / THREADS;
const uint FETCHES = A_FETCHES + (B_LINES * B_LINE + THREADS - 1) / THREADS;

#define LINE(is_b) ((is_b) ? B_LINE : A_LINE)
#define LINES(is_b) ((is_b) ? B_LINES : A_LINES)
#define START(is_b) ((is_b) ? A_UNITS : 0)

// The line of a step that this thread moves in one of its fetches, and the unit in that line.
uvec2 place(bool is_b, uint turn) {
    uint thread = gl_LocalInvocationIndex % THREADS, units = LINE(is_b), line = thread / units;
    // Short lines are dealt out so that eight neighbours store to eight different banks.
    if (units < 8 && THREADS >= 8 * units) line = line / 8 * 8 + line % (8 / units) * units + line % 8 / (8 / units);
    return uvec2(line + (turn - (is_b ? A_FETCHES : 0)) * (THREADS / units), thread % units);
}

// Runs `action(is_b, parity, turn)` for each unit that this thread moves.
#define EACH_UNIT(action, parity)                                                          \
    [[unroll]] for (uint turn = 0; turn < FETCHES; turn++) {                               \
        bool is_b = turn >= A_FETCHES;                                                     \
        if (LINES(is_b) * LINE(is_b) >= THREADS || place(is_b, turn).x < LINES(is_b)) {    \
            action(is_b, parity, turn);                                                    \
        }                                                                                  \
    }

// For A and B: the address of this thread's first unit of the next step to fetch, and where its
// subgroup's matrices start in a half.
uvec2 next;
uvec2 patch_starts;
// What is left of k at the first of the last two steps, and how far that is from the first step.
uint left;
uint skipped;
// Each has one set for even steps, and one for odd ones.
Piece fetched[2 * FETCHES];
Left x[2 * DEEP * TALL];
Right y[2 * DEEP * WIDE];
Total sums[TALL * WIDE];

uint address_of_turn(bool is_b, uint turn) {
    return next[uint(is_b)] + (turn - (is_b ? A_FETCHES : 0)) * (THREADS / LINE(is_b)) * STRIDE(is_b);
}

void fetch_last(bool is_b, uint parity, uint turn) {
    uvec2 at = place(is_b, turn);
    uint address = address_of_turn(is_b, turn) + (skipped + parity * STEP) * gaps_of(is_b).y;
    int own = int(left - parity * STEP - (ALONG_K(is_b) ? at.y * UNIT : at.x));
    fetched[parity * FETCHES + turn] = cut(is_b, fetch(is_b, address, 16), address, 16, own);
}

void store_unit(bool is_b, uint parity, uint turn) {
    uvec2 at = place(is_b, turn);
    uvec4 unit = settle(is_b, fetched[parity * FETCHES + turn], address_of_turn(is_b, turn), 16);
    staged[parity * UNITS + START(is_b) + at.x * (LINE(is_b) + 1) + at.y] = unit;
}

void fetch_unit(bool is_b, uint parity, uint turn) {
    fetched[parity * FETCHES + turn] = fetch(is_b, address_of_turn(is_b, turn), 16);
}

// Stores what has been fetched, and fetches two steps further on.
void stage(uint parity) {
    EACH_UNIT(store_unit, parity)
    EACH_UNIT(fetch_unit, parity)
    next += STEP * uvec2(gaps_of(false).y, gaps_of(true).y);
}

// Where the element at `side` and `depth` lies in a factor's part of a half.
uint offset_of(bool is_b, uint side, uint depth) {
    return ALONG_K(is_b) ? side * (LINE(is_b) + 1) + depth / UNIT : depth * (LINE(is_b) + 1) + side / UNIT;
}

void load(uint parity) {
    [[unroll]] for (uint i = 0; i < DEEP * TALL; i++) {
        uint at = parity * UNITS + patch_starts.x + offset_of(false, i % TALL * MATRIX_M, i / TALL * MATRIX_K);
        coopMatLoad(x[parity * DEEP * TALL + i], staged, at, A_LINE + 1, A_ALONG_K ? BY_ROWS : BY_COLUMNS);
    }
    [[unroll]] for (uint i = 0; i < DEEP * WIDE; i++) {
        uint at = parity * UNITS + patch_starts.y + offset_of(true, i % WIDE * MATRIX_N, i / WIDE * MATRIX_K);
        coopMatLoad(y[parity * DEEP * WIDE + i], staged, at, B_LINE + 1, B_ALONG_K ? BY_COLUMNS : BY_ROWS);
    }
}

void multiply(uint parity) {
    [[unroll]] for (uint i = 0; i < DEEP * TALL; i++) {
        [[unroll]] for (uint j = 0; j < WIDE; j++) {
            uint at = i % TALL * WIDE + j;
            sums[at] = coopMatMulAdd(x[parity * DEEP * TALL + i], y[(parity * DEEP + i / TALL) * WIDE + j], sums[at]);
        }
    }
}

// Stores a row of matrices of each patch. They go through shared memory, where the slices are added up,
// since a driver stores a matrix one number at a time. Without C_IN_QUADS a thread's quad lies down a column.
void store(Tile tile, uint row, bool has_patch) {
    const uint RUNS = PATCH_N / RUN, QUADS = MATRIX_M * PATCH_N / 4;
    if (has_patch) {
        [[unroll]] for (uint j = 0; j < WIDE; j++) {
            coopMatStore(sums[row * WIDE + j], staged, gl_SubgroupID * STRIP + j * MATRIX_N / 4, PITCH, BY_ROWS);
        }
    }
    barrier();
    for (uint first = 0; first < PATCHES * QUADS; first += THREADS) {
        uint index = first + gl_LocalInvocationIndex % THREADS;
        uint column = index % RUNS * RUN, line = index % QUADS / RUNS * (4 / RUN), own = index / QUADS;
        if (own >= PATCHES) break;
        Quad total = Quad(0);
        [[unroll]] for (uint slice = 0; slice < SLICES; slice++) {
            uint at = (slice * PATCHES + own) * STRIP + line * PITCH + column / 4;
            uvec4 words;
            if (C_IN_QUADS) words = staged[at];
            else [[unroll]] for (uint i = 0; i < 4; i++) words[i] = staged[at + i * PITCH][column % 4];
            total = slice == 0 ? sums_in(words) : total + sums_in(words);
        }
        uint top = tile.row + own / ACROSS * PATCH_M + row * MATRIX_M + line;
        column += tile.column + own % ACROSS * PATCH_N;
        if (C_IN_QUADS) store_quad(tile.slot, top, column, total);
        else [[unroll]] for (uint i = 0; i < 4; i++) store_element(tile.slot, top + i, column, total[i]);
    }
    if (row + 1 < TALL) barrier();
}

void main() {
    Tile tile = tile_of(group_index(), TILE_M, TILE_N, BAND);
    if (tile.slot >= slots) return;
    uvec2 range = depths(tile.slot);
    skipped = (range.y - range.x - 1) / (2 * STEP) * (2 * STEP);
    left = range.y - range.x - skipped;
    bool has_patch = !HAS_HELPERS || gl_SubgroupID < SLICES * PATCHES;
    uint own = gl_SubgroupID % PATCHES, own_depth = gl_SubgroupID / PATCHES * (STEP / SLICES);
    [[unroll]] for (uint i = 0; i < 2; i++) {
        bool is_b = i == 1;
        uvec2 at = place(is_b, is_b ? A_FETCHES : 0) * uvec2(1, UNIT);
        at = uvec2(is_b ? tile.column : tile.row, range.x) + (ALONG_K(is_b) ? at : at.yx);
        next[i] = address_of(is_b, tile.slot, at.x, at.y);
        patch_starts[i] = START(is_b) + offset_of(is_b, is_b ? own % ACROSS * PATCH_N : own / ACROSS * PATCH_M, own_depth);
    }

    [[unroll]] for (uint i = 0; i < TALL * WIDE; i++) sums[i] = Total(Sum(0));
    EACH_UNIT(fetch_last, 0)
    EACH_UNIT(fetch_last, 1)
    stage(0);
    stage(1);
    barrier();
    if (has_patch) load(0);
    barrier();
    [[dont_unroll]] for (uint depth = range.x; depth < range.y; depth += 2 * STEP) {
        [[unroll]] for (uint parity = 0; parity < 2; parity++) {
            if (has_patch) load(1 - parity);
            stage(parity);
            if (has_patch) multiply(parity);
            barrier();
        }
    }
    [[unroll]] for (uint row = 0; row < TALL; row++) store(tile, row, has_patch);
}
