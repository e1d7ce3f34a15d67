// Fills a buffer with random numbers. Thread i makes four of them, from the counter (i, 0, 0, 0).
//
// volten: variant bits
// volten: variant uniform FLOATS=philox_uniform
// volten: variant normal FLOATS=philox_normal

#version 460

#include "../include/philox.glsl"

layout(local_size_x = 128) in;

layout(push_constant) uniform Settings {
    uvec2 seed;
    uint len;
};

layout(binding = 0) writeonly buffer Words { uint words[]; };
layout(binding = 0) writeonly buffer Quads { uvec4 quads[]; };

void main() {
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint index = group * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
    uvec4 quad = philox(uvec4(index, 0, 0, 0), seed);
#ifdef FLOATS
    quad = floatBitsToUint(FLOATS(quad));
#endif
    if (index == len / 4) {
        for (uint i = 0; i < len % 4; i++) words[index * 4 + i] = quad[i];
    } else if (index < len / 4) {
        quads[index] = quad;
    }
}
