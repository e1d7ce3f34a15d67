//! `volten::algo`.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::RangeBounds;
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use volten::algo::{
    Binnable, Factor, Flag, Number, Order, PHILOX_GLSL, PHILOX_WGSL, Seed, Transposed, argmax,
    argmin, dot, exclusive_scan, histogram, inclusive_scan, matmul, matmul_transposed, max, min,
    random_bits, random_normal, random_uniform, select, select_into, sort, sort_pairs, sum,
    transpose,
};
use volten::{Buffer, Element, Param, Planner, Recorder, Result, Shape, Slice, SliceMut};

signatures! {
    {'a, T: Binnable, R: Recorder, X: Into<Slice<'a, T, R>>, Y: RangeBounds<T>} histogram::<T, R>:
        fn(&R, X, usize, Y) -> Result<Buffer<u32, R>>;

    {'a, T: Factor, R: Recorder, X: Into<Slice<'a, T, R>>, Y: Into<Slice<'a, T, R>>} matmul::<T, R>:
        fn(&R, X, Y) -> Result<Buffer<f32, R>>;
    {'a, T: Factor, R: Recorder, X: Into<Slice<'a, T, R>>, Y: Into<Slice<'a, T, R>>}
        matmul_transposed::<T, R>: fn(&R, X, Y, Transposed) -> Result<Buffer<f32, R>>;

    PHILOX_GLSL: &str;

    PHILOX_WGSL: &str;

    {'a, R: Recorder, X: Into<Seed<'a, R>>, Y: Into<Shape>} random_bits::<R>:
        fn(&R, X, Y) -> Result<Buffer<u32, R>>;
    {'a, R: Recorder, X: Into<Seed<'a, R>>, Y: Into<Shape>} random_normal::<R>:
        fn(&R, X, Y) -> Result<Buffer<f32, R>>;
    {'a, R: Recorder, X: Into<Seed<'a, R>>, Y: Into<Shape>} random_uniform::<R>:
        fn(&R, X, Y) -> Result<Buffer<f32, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} argmax::<T, R>:
        fn(&R, X) -> Result<Buffer<u32, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} argmin::<T, R>:
        fn(&R, X) -> Result<Buffer<u32, R>>;
    {'a, 'b, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>, Y: Into<Slice<'b, T, R>>}
        dot::<T, R>: fn(&R, X, Y) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} max::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} min::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} sum::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} exclusive_scan::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Into<Slice<'a, T, R>>} inclusive_scan::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;

    {'a, 'b, T: Pod, F: Flag, R: Recorder, X: Into<Slice<'a, T, R>>, Y: Into<Slice<'b, F, R>>}
        select::<T, F, R>: fn(&R, X, Y) -> Result<(Buffer<T, R>, Buffer<u32, R>)>;
    {'a, 'b, 'c, T: Pod, F: Flag, R: Recorder, X: Into<Slice<'a, T, R>>, Y: Into<Slice<'b, F, R>>,
        Z: Into<SliceMut<'c, T, R>>} select_into::<T, F, R>:
        fn(&R, X, Y, Z) -> Result<Buffer<u32, R>>;

    {'a, K: Number, R: Recorder, X: Into<SliceMut<'a, K, R>>} sort::<K, R>:
        fn(&R, X, Order) -> Result<()>;
    {'a, 'b, K: Number, V: Pod, R: Recorder, X: Into<SliceMut<'a, K, R>>,
        Y: Into<SliceMut<'b, V, R>>} sort_pairs::<K, V, R>: fn(&R, X, Y, Order) -> Result<()>;
    {'a, T: Pod, R: Recorder, X: Into<Slice<'a, T, R>>} transpose::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
}

unit_variants! {
    Transposed { Neither, A, B, Both }
    Order { Ascending, Descending }
}

traits! {
    {T: Binnable} T: Number;
    u32: Binnable;
    i32: Binnable;
    f32: Binnable;

    {T: Factor} T: Pod;
    f32: Factor;
    half::f16: Factor;

    Transposed: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default,
        PartialEq, Eq, Hash;

    {T: Number} T: Element;
    u32: Number;
    i32: Number;
    f32: Number;
    u64: Number;
    i64: Number;
    f64: Number;

    {'a, R: Recorder} Seed<'a, R>:
        Send, Sync, Unpin, From<u64>, From<Slice<'a, u64, R>>, From<&'a Buffer<u64, R>>;
    {'a, R: Recorder + RefUnwindSafe} Seed<'a, R>: UnwindSafe, RefUnwindSafe;
    {'a, R: Debug + Recorder} Seed<'a, R>: Debug;
    {'a} Seed<'a, Planner>: From<&'a Param<u64>>;

    {T: Flag} T: Element;
    u32: Flag;
    u8: Flag;

    Order: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, Default, PartialEq, Eq,
        Hash;
}

fn on_a_gpu_by_default<'a>(seed: Seed<'a>) -> Seed<'a, volten::Gpu> {
    seed
}
