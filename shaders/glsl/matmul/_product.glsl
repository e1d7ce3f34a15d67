// What every kernel of a matrix product shares: its arguments, and which work is whose.
//
// A dispatch fills `slots` matrices of m × n in `c`. Slot s is matrix s % batches of the batch,
// summed over the (s / batches)th run of `part_depth` values of k from `first_depth`. Both of those
// are multiples of 64, so a step along k crosses the end of a part only where the matrix ends.
//
// The factors are f32, or f16 if HALF is defined. They are read as 32-bit words, two f16 to a word.
// With VECTORS, all three buffers are instead seen 16 bytes at a time.

#extension GL_EXT_control_flow_attributes : require

layout(push_constant) uniform Product {
    uint m;
    uint n;
    uint k;
    uint batches;
    uint slots;
    uint first_depth;
    uint part_depth;
    uint a_transposed;
    uint b_transposed;
    // 1, or 0 for a single matrix that serves the whole batch.
    uint a_step;
    uint b_step;
};

#ifdef VECTORS
layout(binding = 0) readonly buffer A { uvec4 a[]; };
layout(binding = 1) readonly buffer B { uvec4 b[]; };
layout(binding = 2) writeonly buffer C { vec4 c[]; };
#else
layout(binding = 0) readonly buffer A { uint a[]; };
layout(binding = 1) readonly buffer B { uint b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
#endif

// One matrix as it is stored: `lines` rows of `width`, from row `first_line` of its buffer.
struct Factor {
    bool is_b;
    // Whether k runs along a line.
    bool along_k;
    uint first_line;
    uint lines;
    uint width;
};

Factor factor(bool is_b, uint slot) {
    bool along_k = is_b ? b_transposed != 0 : a_transposed == 0;
    uint side = is_b ? n : m;
    uint lines = along_k ? side : k;
    uint matrix = slot % batches * (is_b ? b_step : a_step);
    return Factor(is_b, along_k, matrix * lines, lines, along_k ? k : side);
}

// The first value of k in a slot's sum, and the one after its last.
uvec2 depths(uint slot) {
    uint first = first_depth + slot / batches * part_depth;
    return uvec2(first, first + min(part_depth, k - first));
}

uint index_of(Factor f, uint line, uint at) {
    return (f.first_line + line) * f.width + at;
}

#ifndef VECTORS
// The bits of an element, or zero outside the matrix.
uint bits_at(Factor f, uint line, uint at) {
    if (line >= f.lines || at >= f.width) return 0;
    uint index = index_of(f, line, at);
#ifdef HALF
    return (f.is_b ? b[index / 2] : a[index / 2]) >> index % 2 * 16 & 0xffff;
#else
    return f.is_b ? b[index] : a[index];
#endif
}

float element_at(Factor f, uint line, uint at) {
#ifdef HALF
    return unpackHalf2x16(bits_at(f, line, at)).x;
#else
    return uintBitsToFloat(bits_at(f, line, at));
#endif
}

void store_element(uint slot, uint row, uint column, float value) {
    if (row < m && column < n) c[(slot * m + row) * n + column] = value;
}
#endif

// Workgroups are laid in rows, since an axis may hold as few as 65,535.
uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

#ifdef TILE_M
// The rows of tiles in a band.
#ifndef BAND
#define BAND 8
#endif

// This workgroup's part of the result. In a surplus workgroup `slot` is `slots` or more.
struct Tile {
    uint slot;
    uint row;
    uint column;
};

// Tiles go down each column of a band in turn, so that those which run together cover a square and
// find each other's factors in the cache.
Tile own_tile() {
    uint rows = (m + TILE_M - 1) / TILE_M;
    uint columns = (n + TILE_N - 1) / TILE_N;
    uint index = group_index() % (rows * columns);
    uint top = index / (BAND * columns) * BAND;
    uint height = min(BAND, rows - top);
    index -= top * columns;
    uint slot = group_index() / (rows * columns);
    return Tile(slot, (top + index % height) * TILE_M, index / height * TILE_N);
}

bool is_inside(Tile tile) {
    return tile.row + TILE_M <= m && tile.column + TILE_N <= n;
}
#endif
