#version 450
// glslc --target-env=vulkan1.2 bindings.comp -o bindings.spv
// A binding of each kind. Number 6 is vacant.

layout(local_size_x = 1) in;
layout(binding = 0) buffer Sum { float sum; };
layout(binding = 1) uniform Block { float term; };
layout(binding = 2, r32f) readonly uniform image2D stored;
layout(binding = 3) uniform texture2D plain;
layout(binding = 4) uniform sampler2D combined;
layout(binding = 5) uniform sampler how;
layout(push_constant) uniform Push { float pushed; };

void main() {
    vec4 sampled = texture(combined, vec2(0.5)) + texture(sampler2D(plain, how), vec2(0.5));
    sum += term + pushed + sampled.r + imageLoad(stored, ivec2(0)).r;
}
