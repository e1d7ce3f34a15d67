#version 450
// Ends a step of a loop: counts it, and shuts the gate on all later ones if it was the last.

layout(local_size_x = 1) in;

layout(binding = 0) readonly buffer Done { uint done[]; };
layout(binding = 1) buffer Gate { uint gate[]; };
layout(binding = 2) buffer Steps { uint steps[]; };

layout(push_constant) uniform Params { uint at_most; };

void main() {
    if (gate[0] == 0u) {
        steps[0]++;
        gate[0] = uint(done[0] != 0u || steps[0] == at_most);
    }
}
