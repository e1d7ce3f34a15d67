// Transposes each of `batches` matrices of `height` rows and `width` columns.
//
// volten: variant tiled TILE=64 unsafe:unchecked
// volten: variant gather

#version 460
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 128) in;

layout(push_constant) uniform Matrices {
    uint width;
    uint height;
    uint batches;
#ifndef TILE
    uint element_bytes;
#endif
};

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

// Workgroups are laid in rows, since an axis may hold as few as 65,535.
uint group_index() {
    return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
}

#ifdef TILE
// For elements of one word. A workgroup turns a tile round in shared memory, so that it both reads
// and writes along rows. Unchecked: the tile is written whole, at indices that no argument affects.
shared uint tile[TILE * TILE];

// Each row is rotated by its number, which puts a column in different banks.
uint in_tile(uint row, uint column) {
    return row * TILE + (row + column) % TILE;
}

void main() {
    uvec2 tiles = (uvec2(width, height) + TILE - 1) / TILE;
    uint batch = group_index() / (tiles.x * tiles.y);
    if (batch >= batches) return;
    uint left = group_index() % tiles.x * TILE;
    uint top = group_index() / tiles.x % tiles.y * TILE;
    uint start = batch * width * height;

    const uint ROWS = gl_WorkGroupSize.x / TILE;
    uint x = gl_LocalInvocationIndex % TILE;
    uint first = gl_LocalInvocationIndex / TILE;
    // Reads outside the matrix are moved to its edge, so that none needs a branch.
    [[unroll]] for (uint turn = 0; turn < TILE / ROWS; turn++) {
        uint y = first + turn * ROWS;
        uvec2 at = min(uvec2(left + x, top + y), uvec2(width, height) - 1);
        tile[in_tile(y, x)] = source[start + at.y * width + at.x];
    }
    barrier();
    [[unroll]] for (uint turn = 0; turn < TILE / ROWS; turn++) {
        uint y = first + turn * ROWS;
        if (top + x < height && left + y < width) {
            target[start + (left + y) * height + top + x] = tile[in_tile(x, y)];
        }
    }
}
#else
// For elements of any size. A thread gathers one word of the result, from as few pieces as that size
// allows. Bytes past the last element are zero.
void main() {
    uint word = group_index() * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
    uint area = width * height;
    if (word >= (area * batches * element_bytes + 3) / 4) return;
    uint piece = 1u << min(findLSB(element_bytes), 2);
    uint value = 0;
    for (uint byte = 0; byte < 4; byte += piece) {
        uint element = (word * 4 + byte) / element_bytes;
        if (element >= area * batches) break;
        uint inner = element % area;
        uint from = element - inner + inner % height * width + inner / height;
        uint at = from * element_bytes + (word * 4 + byte) % element_bytes;
        value |= (source[at / 4] >> at % 4 * 8 & ~0u >> 32 - piece * 8) << byte * 8;
    }
    target[word] = value;
}
#endif
