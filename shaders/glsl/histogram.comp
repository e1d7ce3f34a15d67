#version 450
// Adds a span of `items` a workgroup to `counts`, which starts as zero.
//
// Bins that fit are counted in shared memory first, in as many copies as fit, so that neighbouring
// threads do not queue for one word or one bank.
//
// volten: variant large THREADS=512 ROOM=8192u
// volten: variant portable THREADS=128 ROOM=4096u

#include "prelude.glsl"

layout(local_size_x = THREADS) in;

layout(binding = 1) buffer Counts { uint counts[]; };
layout(push_constant) uniform Params {
    uint len;
    uint span;
    uint kind;
    uint bins;
    // The bits of the least and the greatest item that is counted.
    uint first;
    uint last;
    // Bins per unit. For floats x is a float's bits. For integers x is the whole part, and y and z
    // are the high and low words of the fraction, rounded up, which is exact for any item.
    uvec3 scale;
};

const uint descending = 0u;

#include "input.glsl"
#include "order.glsl"

shared uint tallies[ROOM];

// A power of two, or 0 if the bins do not fit.
uint copies = bins > ROOM ? 0u : 1u << min(findMSB(ROOM / bins), 5);

uint bin_of(uint item) {
    if (kind == FLOATING) {
        precise float offset = uintBitsToFloat(item) - uintBitsToFloat(first);
        precise float bin = offset * uintBitsToFloat(scale.x);
        return min(uint(max(bin, 0.0)), bins - 1u);
    }
    uint offset = item - first, whole, middle, below, unused, carry;
    umulExtended(offset, scale.y, whole, middle);
    umulExtended(offset, scale.z, below, unused);
    uaddCarry(middle, below, carry);
    return offset * scale.x + whole + carry;
}

void visit(uint item, uint at) {
    if (encode(item) - encode(first) > encode(last) - encode(first)) return;
    if (copies == 0u) {
        atomicAdd(counts[bin_of(item)], 1u);
    } else {
        atomicAdd(tallies[bin_of(item) * copies + (gl_LocalInvocationIndex & copies - 1u)], 1u);
    }
}

void visit(uvec4 quad, uint at) {
    [[unroll]] for (uint i = 0u; i < 4u; i++) visit(quad[i], at + i);
}

#include "span.glsl"

void main() {
    visit_span();
    barrier();
    if (copies == 0u) return;
    for (uint bin = gl_LocalInvocationIndex; bin < bins; bin += THREADS) {
        uint sum = 0u;
        // Each thread starts at another copy, and so in another bank.
        for (uint i = 0u; i < copies; i++) sum += tallies[bin * copies + (bin + i & copies - 1u)];
        if (sum != 0u) atomicAdd(counts[bin], sum);
    }
}
