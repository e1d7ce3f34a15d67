//! Instances of volten's templates in Rust, for volten alone. Not part of the API.

macro_rules! instances {
    ($($tuned:ident, $portable:ident = $file:literal;)*) => {$(
        #[doc = concat!("`", $file, "`, with subgroups.")]
        pub const $tuned: &[u8] = include_bytes!(concat!("../compiled/instances/", $file, ".kernel"));
        #[doc = concat!("`", $file, "`, without.")]
        pub const $portable: &[u8] = include_bytes!(concat!("../compiled/instances/", $file, "_portable.kernel"));
    )*};
}

instances! {
    SUM_U32, SUM_U32_PORTABLE = "sum_u32";
    SUM_SQUARES_U32, SUM_SQUARES_U32_PORTABLE = "sum_squares_u32";
    DOT_U32, DOT_U32_PORTABLE = "dot_u32";
    SCAN_U32, SCAN_U32_PORTABLE = "scan_u32";
    SUM_F32, SUM_F32_PORTABLE = "sum_f32";
    SUM_SQUARES_F32, SUM_SQUARES_F32_PORTABLE = "sum_squares_f32";
    DOT_F32, DOT_F32_PORTABLE = "dot_f32";
    SCAN_F32, SCAN_F32_PORTABLE = "scan_f32";
    SUM_U64, SUM_U64_PORTABLE = "sum_u64";
    SUM_SQUARES_U64, SUM_SQUARES_U64_PORTABLE = "sum_squares_u64";
    DOT_U64, DOT_U64_PORTABLE = "dot_u64";
    SCAN_U64, SCAN_U64_PORTABLE = "scan_u64";
    SUM_F64, SUM_F64_PORTABLE = "sum_f64";
    SUM_SQUARES_F64, SUM_SQUARES_F64_PORTABLE = "sum_squares_f64";
    DOT_F64, DOT_F64_PORTABLE = "dot_f64";
    SCAN_F64, SCAN_F64_PORTABLE = "scan_f64";
    EXTREME_U32, EXTREME_U32_PORTABLE = "extreme_u32";
    ARG_EXTREME_U32, ARG_EXTREME_U32_PORTABLE = "arg_extreme_u32";
    EXTREME_U64, EXTREME_U64_PORTABLE = "extreme_u64";
    ARG_EXTREME_U64, ARG_EXTREME_U64_PORTABLE = "arg_extreme_u64";
    SELECT_U32, SELECT_U32_PORTABLE = "select_u32";
    SELECT_WIDE_U32, SELECT_WIDE_U32_PORTABLE = "select_wide_u32";
    SELECT_U8, SELECT_U8_PORTABLE = "select_u8";
    SELECT_WIDE_U8, SELECT_WIDE_U8_PORTABLE = "select_wide_u8";
    HISTOGRAM, HISTOGRAM_PORTABLE = "histogram";
}
