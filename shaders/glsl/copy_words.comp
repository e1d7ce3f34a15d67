#version 450
// Copies `source` to `target`. Unlike a transfer, a kernel can be called off by the device.

layout(local_size_x = 128) in;

layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Target { uint target[]; };

void main() {
    uint len = target.length();
    for (uint at = gl_GlobalInvocationID.x; at < len; at += 128u * gl_NumWorkGroups.x) {
        target[at] = source[at];
    }
}
