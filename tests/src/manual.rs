//! The Rust snippets of the README and the manual, as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme: "README.md",
    algorithms: "docs/algorithms.md",
    architecture: "docs/architecture.md",
    buffers: "docs/buffers.md",
    cache: "docs/cache.md",
    coming_from: "docs/coming-from.md",
    debugging: "docs/debugging.md",
    development: "docs/development.md",
    fft: "docs/fft.md",
    format: "docs/format.md",
    images: "docs/images.md",
    interop: "docs/interop.md",
    kernels: "docs/kernels.md",
    matrices: "docs/matrices.md",
    performance: "docs/performance.md",
    plans: "docs/plans.md",
    precompiling: "docs/precompiling.md",
    realtime: "docs/realtime.md",
    recipes: "docs/recipes.md",
    rust: "docs/rust.md",
    safety: "docs/safety.md",
    shaders: "docs/shaders.md",
    troubleshooting: "docs/troubleshooting.md",
}
