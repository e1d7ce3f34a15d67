#version 450
// Adds a span of keys a workgroup to the totals of every pass of a sort.
//
// Shared memory has 32 columns of counters, some copies for each pass. At any step each of 32
// neighbouring threads works in another column, so whatever the keys, no two meet in a bank.
//
// volten: variant 32
// volten: variant 64 LONG

#include "../prelude.glsl"

#define THREADS 512

layout(local_size_x = THREADS) in;

layout(binding = 1) buffer State { uint state[]; };
layout(push_constant) uniform Params { uint len; uint span; uint kind; uint descending; };

#include "../input.glsl"
#include "../order.glsl"
#include "state.glsl"

const uint COLUMNS = 32u;
const uint COPIES = COLUMNS / PASSES;

shared uint tallies[DIGITS * COLUMNS];

void visit(Item item, uint at) {
    Item key = encode(item);
    [[unroll]] for (uint i = 0u; i < PASSES; i++) {
        uint column = (gl_LocalInvocationIndex + i * COPIES) % COLUMNS;
        uint digit = uint(key >> column / COPIES * 8u) % DIGITS;
        atomicAdd(tallies[digit * COLUMNS + column], 1u);
    }
}

void visit(Quad quad, uint at) {
    [[unroll]] for (uint i = 0u; i < 4u; i++) visit(quad[i], at + i);
}

#include "../span.glsl"

void main() {
    visit_span();
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < PASSES * DIGITS; i += THREADS) {
        uint pass = i % PASSES, digit = i / PASSES, sum = 0u;
        for (uint copy = 0u; copy < COPIES; copy++) {
            sum += tallies[i * COPIES + (digit + copy) % COPIES];
        }
        if (sum != 0u) atomicAdd(state[totals_row(pass) + digit], sum);
    }
}
