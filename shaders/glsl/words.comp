#version 450
// Copies `len` words from `source` to `target`, or with FILL writes `word` there. Each buffer has some
// words before those.
//
// volten: variant copy
// volten: variant fill FILL

#extension GL_EXT_control_flow_attributes : require

#define THREADS 128u
#define WORDS 8u

layout(local_size_x = THREADS) in;

layout(binding = 0) writeonly buffer Target { uint target[]; };
layout(push_constant) uniform Params { uint len; uint target_start; uint source_start; uint word; };

#ifdef FILL
#define load(at) word
#else
layout(binding = 1) readonly buffer Source { uint source[]; };
#define load(at) source[source_start + at]
#endif

void main() {
    uint first = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * WORDS * THREADS;
    first += gl_LocalInvocationIndex;
    uint words[WORDS];
    [[unroll]] for (uint i = 0u; i < WORDS; i++) words[i] = load(first + i * THREADS);
    [[unroll]] for (uint i = 0u; i < WORDS; i++) {
        uint at = first + i * THREADS;
        if (at < len) target[target_start + at] = words[i];
    }
}
