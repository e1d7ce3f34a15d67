#version 450
// Turns counts that a kernel has computed into the sizes of a dispatch that the device can run.
// `INDIRECT`, in this crate's lib.rs, documents the arguments.

layout(local_size_x = 1) in;

layout(binding = 0) readonly buffer Counts { uint counts[]; };
layout(binding = 1) writeonly buffer Sizes { uint sizes[]; };

layout(push_constant) uniform Limits {
    uvec3 per_group;
    uvec3 max_groups;
    uvec3 unit;
    uint axes;
    uint linear;
    uint stride;
};

// a * b, or the largest uint if that is less.
uint times(uint a, uint b) {
    return b != 0u && a > 0xffffffffu / b ? 0xffffffffu : a * b;
}

uvec3 times(uvec3 a, uvec3 b) {
    return uvec3(times(a.x, b.x), times(a.y, b.y), times(a.z, b.z));
}

// a / b, rounded up. Adding b - 1 first could overflow.
uvec3 divide_up(uvec3 a, uvec3 b) {
    return a / b + min(a % b, 1u);
}

void main() {
    uvec3 count = uvec3(counts[0], axes > 1u ? counts[1] : 1u, axes > 2u ? counts[2] : 1u);
    uvec3 threads = times(count, unit);
    uvec3 group = max(per_group, 1u);
    uvec3 groups;

    if (linear != 0u) {
        uint total = times(times(threads.x, threads.y), threads.z);
        groups = uvec3(min(divide_up(uvec3(total), group).x, max_groups.x), 1u, 1u);
        // Whole planes go first and then whole rows, so the threads that stay keep their ids.
        uint room = times(groups.x, group.x);
        for (uint axis = 0u; axis < 3u; axis++) {
            threads[axis] = min(threads[axis], room);
            room /= max(threads[axis], 1u);
        }
    } else {
        // A count of workgroups stays exact where the count of their threads saturates.
        groups = min(mix(divide_up(threads, group), count, equal(unit, group)), max_groups);
        threads = min(threads, times(groups, group));
    }

    for (uint axis = 0u; axis < 3u; axis++) {
        sizes[axis] = groups[axis];
        sizes[stride + axis] = threads[axis];
    }
}
