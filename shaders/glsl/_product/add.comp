// Adds up the parts of a product that was split along k, always in the same order. `parts` holds
// `slots / batches` whole results, each with its rows packed. A thread has a quad, or an element.
//
// Unchecked: it has no arrays of its own.
//
// volten: variant f32
// volten: variant f64 DOUBLE
// volten: variant i32 INTEGER

#version 460

#include "product.glsl"

layout(constant_id = 1) const uint THREADS = 1;

layout(local_size_x_id = 1) in;

layout(binding = 0) readonly buffer Parts { Sum parts[]; };
layout(binding = 0) readonly buffer QuadsOfParts { Quad part_quads[]; };

void main() {
    uint index = group_index() * THREADS + gl_LocalInvocationIndex;
    uint columns = n / RUN, len = batches * m * columns;
    if (index >= len) return;
    Quad sum = Quad(0);
    for (uint part = 0; part < slots / batches; part++) {
        sum += C_IN_QUADS ? part_quads[part * len + index] : Quad(parts[part * len + index]);
    }
    uint slot = index / columns / m, row = index / columns % m, column = index % columns * RUN;
    if (C_IN_QUADS) store_quad(slot, row, column, sum); else store_element(slot, row, column, sum.x);
}
