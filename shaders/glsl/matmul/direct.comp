// A matrix product with one thread for each element of the result, for results too small or too
// thin to fill a tile.
//
// volten: variant f32
// volten: variant f16 HALF

#version 460

#include "_product.glsl"

layout(local_size_x = 128) in;

float at_depth(Factor f, uint side, uint depth) {
    return element_at(f, f.along_k ? side : depth, f.along_k ? depth : side);
}

void main() {
    uint index = group_index() * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
    uint slot = index / (m * n);
    if (slot >= slots) return;
    uint row = index / n % m;
    uint column = index % n;
    Factor left = factor(false, slot);
    Factor right = factor(true, slot);
    uvec2 range = depths(slot);
    float sum = 0;
    for (uint depth = range.x; depth < range.y; depth++) {
        sum = fma(at_depth(left, row, depth), at_depth(right, column, depth), sum);
    }
    c[index] = sum;
}
