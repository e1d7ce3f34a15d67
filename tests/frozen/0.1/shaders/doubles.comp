#version 450
// A struct that is passed as a value too, and has more than 16 bytes of padding in an array.

layout(local_size_x = 1) in;

struct Body { dvec4 state; double mass; };

layout(binding = 0) buffer Bodies { Body bodies[]; };
layout(push_constant) uniform Push { Body body; };

void main() {
    bodies[1] = body;
}
