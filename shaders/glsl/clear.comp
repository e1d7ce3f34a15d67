#version 450
// Zeroes `words`. A kernel needs a cheaper barrier after it than a fill does.

layout(local_size_x = 128) in;

layout(binding = 0) writeonly buffer Words { uint words[]; };

void main() {
    uint len = words.length();
    for (uint at = gl_GlobalInvocationID.x; at < len; at += 128u * gl_NumWorkGroups.x) {
        words[at] = 0u;
    }
}
