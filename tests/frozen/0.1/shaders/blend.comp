#version 450
// One argument of each kind that has to do with images.

layout(binding = 0) uniform sampler2D combined;
layout(binding = 1) uniform texture2D plain;
layout(binding = 2) uniform sampler how;
layout(binding = 3, r32f) uniform image2D stored;
layout(binding = 4, r32f) uniform image2D sum;
layout(binding = 5) uniform sampler2D unused;

void main() {
    vec4 sampled = texture(combined, vec2(0.5)) + texture(sampler2D(plain, how), vec2(0.5));
    imageStore(sum, ivec2(0), sampled + imageLoad(stored, ivec2(0)));
}
