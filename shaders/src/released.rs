//! Kernels that version 0.1 exported, and that volten no longer runs. That version has their sources.

macro_rules! released {
    ($($doc:literal { $($name:ident = $file:literal,)* })*) => {$($(
        #[doc = $doc]
        #[doc = "\n\nvolten itself no longer uses it. The source in version 0.1 has the details."]
        pub const $name: &[u8] = include_bytes!(concat!("../released/", $file, ".kernel"));
    )*)*};
}

released! {
    "Each workgroup sums a `span` of the `len` `items` into `sums`, or their products with \
     `factors`. A span is a multiple of 4,096." {
        SUM_DOT_F32 = "sum_dot_f32",
        SUM_DOT_F32_PORTABLE = "sum_dot_f32_portable",
        SUM_DOT_F64 = "sum_dot_f64",
        SUM_DOT_F64_PORTABLE = "sum_dot_f64_portable",
        SUM_DOT_U32 = "sum_dot_u32",
        SUM_DOT_U32_PORTABLE = "sum_dot_u32_portable",
        SUM_DOT_U64 = "sum_dot_u64",
        SUM_DOT_U64_PORTABLE = "sum_dot_u64_portable",
        SUM_F32 = "sum_f32",
        SUM_F32_PORTABLE = "sum_f32_portable",
        SUM_F64 = "sum_f64",
        SUM_F64_PORTABLE = "sum_f64_portable",
        SUM_U32 = "sum_u32",
        SUM_U32_PORTABLE = "sum_u32_portable",
        SUM_U64 = "sum_u64",
        SUM_U64_PORTABLE = "sum_u64_portable",
    }
    "Each workgroup writes the first item of its `span` to `winners`, and its index to `indices`. It \
     also takes `items`, `len`, `kind`, `descending`, `renumber` and `origins`." {
        EXTREME_32 = "extreme_32",
        EXTREME_32_PORTABLE = "extreme_32_portable",
        EXTREME_64 = "extreme_64",
        EXTREME_64_PORTABLE = "extreme_64_portable",
    }
    "Writes the running `sums` of `items`, a tile a workgroup. It also takes `len`, `inclusive`, \
     `first_tile`, a zeroed `state`, and `ticketed` and `patience`, or if portable `counting`." {
        SCAN_F32 = "scan_f32",
        SCAN_F32_PORTABLE = "scan_f32_portable",
        SCAN_F64 = "scan_f64",
        SCAN_F64_PORTABLE = "scan_f64_portable",
        SCAN_U32 = "scan_u32",
        SCAN_U32_PORTABLE = "scan_u32_portable",
        SCAN_U64 = "scan_u64",
        SCAN_U64_PORTABLE = "scan_u64_portable",
    }
    "Copies the `items` of `width` words whose `flags` are set to `kept`, and writes their `count`. \
     It also takes `zero_rest`, and what a scan does for its tiles." {
        SELECT_U32 = "select_u32",
        SELECT_U32_PORTABLE = "select_u32_portable",
        SELECT_U8 = "select_u8",
        SELECT_U8_PORTABLE = "select_u8_portable",
    }
    "Adds a `span` of `items` a workgroup to `counts`. It also takes `len`, `kind`, `bins`, `first`, \
     `last` and `scale`." {
        HISTOGRAM_LARGE = "histogram_large",
        HISTOGRAM_PORTABLE = "histogram_portable",
    }
}
