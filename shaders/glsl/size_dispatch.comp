#version 450
// Turns counts that a kernel has computed into the sizes of a dispatch. Run it with one thread.
//
// `sizes` gets the workgroups to dispatch at 0, the threads at `stride`, and at twice that the window:
// the workgroups that were asked for on each axis, 0, and their number. If one dispatch cannot take
// that grid, they are laid in rows. If no rows can take them, nothing runs and the call is reported.

#extension GL_EXT_debug_printf : require

layout(local_size_x = 1) in;

layout(binding = 0) readonly buffer Counts { uint counts[]; };
layout(binding = 1) writeonly buffer Sizes { uint sizes[]; };

layout(push_constant) uniform Params {
    // The threads of a workgroup, and those that one count stands for.
    uvec3 per_group;
    uvec3 unit;
    uvec3 max_groups;
    // How many of `counts` to read. The others count as 1.
    uint axes;
    // Unless 0, all threads lie in a row along x.
    uint linear;
    uint stride;
    // What a report says of the call.
    uint call;
};

bool overflows = false;

uint times(uint a, uint b) {
    uint high, low;
    umulExtended(a, b, high, low);
    overflows = overflows || high != 0u;
    return low;
}

uint product(uvec3 sides) { return times(times(sides.x, sides.y), sides.z); }

// a / b, rounded up. Adding b - 1 first could overflow.
uvec3 divide_up(uvec3 a, uvec3 b) { return a / b + min(a % b, 1u); }

void put(uint at, uvec3 words) {
    sizes[at] = words.x;
    sizes[at + 1u] = words.y;
    sizes[at + 2u] = words.z;
}

void main() {
    uvec3 count = uvec3(counts[0], axes > 1u ? counts[1] : 1u, axes > 2u ? counts[2] : 1u);
    if (any(equal(count, uvec3(0u)))) count = uvec3(0u);
    uvec3 threads = uvec3(times(count.x, unit.x), times(count.y, unit.y), times(count.z, unit.z));
    uvec3 groups = divide_up(linear != 0u ? uvec3(product(threads), 1u, 1u) : threads, per_group);

    uvec3 dispatched = groups;
    uint total = 0u;
    if (any(greaterThan(groups, max_groups))) {
        total = max(product(groups), 1u);
        uint rows = divide_up(uvec3(total), max_groups).x;
        dispatched = uvec3(divide_up(uvec3(total), uvec3(rows)).x, rows, 1u);
    }
    if (overflows || dispatched.y > max_groups.y) {
        debugPrintfEXT("volten.too_many_threads", count, call);
        dispatched = uvec3(0u);
    }

    put(0u, dispatched);
    put(stride, threads);
    put(2u * stride, groups);
    sizes[2u * stride + 3u] = 0u;
    sizes[2u * stride + 4u] = total;
}
