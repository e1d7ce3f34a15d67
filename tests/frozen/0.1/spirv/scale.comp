#version 450
// glslc --target-env=vulkan1.2 scale.comp -o scale.spv
// glslc --target-env=vulkan1.2 -O scale.comp -o scale.stripped.spv

layout(local_size_x = 4) in;
layout(constant_id = 1) const float offset = 0.0;
layout(binding = 3) buffer Data { float data[]; };
layout(push_constant) uniform Settings { float factor; };

void main() {
    data[gl_GlobalInvocationID.x] = data[gl_GlobalInvocationID.x] * factor + offset;
}
