enable f16;

@group(0) @binding(0) var<storage, read_write> data: array<f16>;

@compute @workgroup_size(2)
fn main(@builtin(local_invocation_index) i: u32) { data[i] *= 2.0h; }
