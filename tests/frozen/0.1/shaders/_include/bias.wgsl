fn biased(x: u32) -> u32 { return x + BIAS; }
