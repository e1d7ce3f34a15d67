//! Fused kernels against their stages run one by one.
