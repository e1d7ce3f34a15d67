//! The kernels of `glsl/_product`, as SPIR-V whose constants are still open. Not part of the API.

macro_rules! modules {
    ($($name:ident = $file:literal,)*) => {$(
        pub const $name: &[u8] = include_bytes!(concat!("../compiled/product/", $file, ".spv"));
    )*};
}

modules! {
    ADD_F32 = "add_f32",
    ADD_F64 = "add_f64",
    ADD_I32 = "add_i32",
    DIRECT_F32 = "direct_f32",
    DIRECT_F64 = "direct_f64",
    DIRECT_I32 = "direct_i32",
    TILED_F32 = "tiled_f32",
    TILED_F64 = "tiled_f64",
    TILED_I32 = "tiled_i32",
    COOPERATIVE_F16 = "cooperative_f16",
    COOPERATIVE_BF16 = "cooperative_bf16",
    COOPERATIVE_I8 = "cooperative_i8",
}
