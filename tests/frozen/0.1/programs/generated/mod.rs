//! Generated code, as the running release writes it and as this release wrote it.
//!
//! `compiled/` came from `volten compile shaders -I shaders/_include -D BIAS=100 --out compiled`.

#![forbid(unsafe_code)]

mod by_the_build_script {
    mod kernels {
        volten::include_kernels!();
    }

    include!("calls.rs");
}

mod by_the_released_command {
    mod kernels {
        include!("../../compiled/kernels.rs");
    }

    include!("calls.rs");
}
