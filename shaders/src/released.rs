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
    "Adds up `count` `parts` of `len` numbers into `c`, and to what that holds if it `resumes`." {
        MATMUL_ADD = "matmul_add",
    }
    "Multiplies `a` and `b` into `slots` matrices in `c`. It also takes `m`, `n`, `k`, `batches`, \
     `first_depth`, `part_depth`, and for each factor whether it is `transposed` and its `step`." {
        MATMUL_DIRECT_F16 = "matmul_direct_f16",
        MATMUL_DIRECT_F32 = "matmul_direct_f32",
        MATMUL_TILED_LARGE_F16 = "matmul_tiled_large_f16",
        MATMUL_TILED_LARGE_F32 = "matmul_tiled_large_f32",
        MATMUL_TILED_SMALL_F16 = "matmul_tiled_small_f16",
        MATMUL_TILED_SMALL_F32 = "matmul_tiled_small_f32",
        MATMUL_PIPELINED_16_NN = "matmul_pipelined_16_nn",
        MATMUL_PIPELINED_16_NT = "matmul_pipelined_16_nt",
        MATMUL_PIPELINED_16_TN = "matmul_pipelined_16_tn",
        MATMUL_PIPELINED_16_TT = "matmul_pipelined_16_tt",
        MATMUL_PIPELINED_8_NN = "matmul_pipelined_8_nn",
        MATMUL_PIPELINED_8_NT = "matmul_pipelined_8_nt",
        MATMUL_PIPELINED_8_TN = "matmul_pipelined_8_tn",
        MATMUL_PIPELINED_8_TT = "matmul_pipelined_8_tt",
        MATMUL_SUBGROUP_16_BY_32 = "matmul_subgroup_16_by_32",
        MATMUL_SUBGROUP_16_BY_64 = "matmul_subgroup_16_by_64",
        MATMUL_SUBGROUP_8_BY_8 = "matmul_subgroup_8_by_8",
        MATMUL_WORKGROUP_NN = "matmul_workgroup_nn",
        MATMUL_WORKGROUP_NT = "matmul_workgroup_nt",
        MATMUL_WORKGROUP_TN = "matmul_workgroup_tn",
        MATMUL_WORKGROUP_TT = "matmul_workgroup_tt",
    }
}
