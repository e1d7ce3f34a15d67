#version 450
// Names that Rust reserves, or that the generated code uses for something else.

layout(local_size_x = 1) in;

struct R { uint match; };
struct Result { uint Self; };
struct Loop { uint n; };

layout(binding = 0) buffer Out { uint self[]; };
layout(binding = 1) readonly buffer In { R on[]; };
layout(binding = 2) uniform Left { uint n; Result type; } left;
layout(binding = 3) uniform Right { uint n; Loop threads; } right;
layout(push_constant) uniform Push { uint maxSpeed; };

void main() {
    self[0] = on[0].match;
    self[1] = left.n;
    self[2] = left.type.Self;
    self[3] = right.n;
    self[4] = right.threads.n;
    self[5] = maxSpeed;
}
