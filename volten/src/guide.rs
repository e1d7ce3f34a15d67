//! The manual. These modules hold only text, and exist only in the documentation.
//!
//! Start with [`buffers`], then [`rust`] and [`plans`].

macro_rules! pages {
    ($($name:ident)*) => {$(
        #[doc = volten_macros::page!($name)]
        pub mod $name {}
    )*};
}

pages! {
    algorithms architecture buffers cache coming_from debugging development fft format images interop kernels matrices
    performance plans precompiling realtime recipes rust safety shaders troubleshooting
}
