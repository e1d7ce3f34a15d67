// No arguments, and a name that cannot be a raw identifier.

@compute @workgroup_size(1)
fn main() {}
