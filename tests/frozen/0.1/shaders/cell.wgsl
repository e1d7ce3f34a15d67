// One name for a struct that has another layout in each variant.
// volten: variant f32 T=f32
// volten: variant i32 T=i32

struct Cell { value: T }
@group(0) @binding(0) var<storage, read_write> cells: array<Cell>;
@group(0) @binding(1) var<uniform> factor: T;

@compute @workgroup_size(1)
fn main() { cells[0].value *= factor; }
