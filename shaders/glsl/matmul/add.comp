// Adds up the parts of a matrix product that was split along k, always in the same order.

#version 460

layout(local_size_x = 128) in;

layout(push_constant) uniform Sum {
    uint len;
    uint count;
    // Unless 0, `c` holds the sum of earlier parts.
    uint resumes;
};

layout(binding = 0) readonly buffer Parts { float parts[]; };
layout(binding = 1) buffer C { float c[]; };

void main() {
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint index = group * gl_WorkGroupSize.x + gl_LocalInvocationIndex;
    if (index >= len) return;
    float sum = 0;
    if (resumes != 0) sum = c[index];
    for (uint part = 0; part < count; part++) sum += parts[part * len + index];
    c[index] = sum;
}
