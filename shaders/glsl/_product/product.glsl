// What every kernel of a matrix product shares: its arguments, its result, and which work is whose.
//
// These kernels are kept as SPIR-V with their constants open, and volten sets those at first use. So
// no size is stated here: volten/src/algo/matmul/method.rs has them all.
//
// A dispatch fills `slots` matrices of m × n in `c`. Slot s is matrix s % batches of the batch, summed
// over the (s / batches)th run of `part_depth` values of k from `first_depth`. Both of those are
// multiples of the depth of a kernel's step, so a step crosses the end of a part only where the matrix
// ends. Each element of a slot is stored exactly once.

#extension GL_EXT_control_flow_attributes : require

#if defined(DOUBLE)
#define Sum double
#define Quad dvec4
#elif defined(INTEGER)
#define Sum int
#define Quad ivec4
#define fma(x, y, z) ((x) * (y) + (z))
#else
#define Sum float
#define Quad vec4
#endif

// Each triple is where the first matrix starts, and how far apart its lines and the matrices are: in
// bytes for a factor, and in elements for the result.
layout(push_constant) uniform Product {
    uvec3 a_layout;
    uint m;
    uvec3 b_layout;
    uint n;
    uvec3 c_layout;
    uint k;
    uint batches;
    uint slots;
    uint first_depth;
    uint part_depth;
};

// Whether n and all of `c_layout` are multiples of 4.
layout(constant_id = 0) const bool C_IN_QUADS = false;

layout(binding = 2) writeonly buffer C { Sum c[]; };
layout(binding = 2) writeonly buffer QuadsOfC { Quad c_quads[]; };

uint place_in_c(uint slot, uint row, uint column) {
    return c_layout.x + slot * c_layout.z + row * c_layout.y + column;
}

void store_element(uint slot, uint row, uint column, Sum value) {
    if (row < m && column < n) c[place_in_c(slot, row, column)] = value;
}

// `column` is a multiple of 4.
void store_quad(uint slot, uint row, uint column, Quad quad) {
    if (!C_IN_QUADS) {
        [[unroll]] for (uint i = 0; i < 4; i++) store_element(slot, row, column + i, quad[i]);
    } else if (row < m && column < n) {
        c_quads[place_in_c(slot, row, column) / 4] = quad;
    }
}

// The neighbours that are stored at once.
const uint RUN = C_IN_QUADS ? 4 : 1;

// The first value of k in a slot's sum, and the one after its last.
uvec2 depths(uint slot) {
    uint first = first_depth + slot / batches * part_depth;
    return uvec2(first, first + min(part_depth, k - first));
}

// Workgroups are laid in rows, since an axis may hold as few as 65,535.
uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

// A part of the result. In a surplus one `slot` is `slots` or more.
struct Tile {
    uint slot;
    uint row;
    uint column;
};

// Tiles go down each column of a band of rows in turn, so that those which run together cover a square
// and find each other's factors in the cache.
Tile tile_of(uint index, uint height, uint width, uint band) {
    uint rows = (m + height - 1) / height, columns = (n + width - 1) / width;
    uint slot = index / (rows * columns);
    index -= slot * rows * columns;
    uint top = index / (band * columns) * band;
    uint band_rows = min(band, rows - top);
    index -= top * columns;
    return Tile(slot, (top + index % band_rows) * height, index / band_rows * width);
}
