// Each setting of a variant but `unsafe:unchecked`.
// volten: variant plain entry:rising
// volten: variant wide entry:rising const:stride=10 DOUBLE
// volten: variant flat entry:level LEVEL=7u

#include "bias.wgsl"

override stride: u32 = 1;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(4)
fn rising(@builtin(global_invocation_id) gid: vec3u) {
    data[gid.x] = biased(gid.x * stride);
#ifdef DOUBLE
    data[gid.x] *= 2u;
#endif
}

#ifdef LEVEL
@compute @workgroup_size(4)
fn level(@builtin(global_invocation_id) gid: vec3u) { data[gid.x] = LEVEL; }
#endif
