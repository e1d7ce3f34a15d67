#version 450
// volten: variant f32 T=float
// volten: variant u32 T=uint

layout(local_size_x = 64) in;

layout(binding = 0) buffer Data { T data[]; };
layout(push_constant) uniform Parameters { T factor; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < data.length()) {
        data[i] *= factor;
    }
}
