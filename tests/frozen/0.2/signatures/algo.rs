//! `volten::algo`.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Range, RangeBounds};
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::Pod;
use glam::{
    DVec2, DVec3, DVec4, IVec2, IVec3, IVec4, UVec2, UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4,
};
use half::{bf16, f16};
use volten::algo::{
    Axis, Binnable, Complex, Factor, Fft, Mapped, MatrixView, Number, GemmFactor, Order, Reducible,
    FftElement, Scan, Sorting, Source, SourceMut, argmax, argmin, argsort, concat, dot, exclusive_scan,
    fft, fft_map, filter, gather, gemm, gemm_map, gemm_update, generate_mipmaps, histogram,
    inclusive_scan, iota, lower_bound, mapped, max, min, normalize_along, partition, reduce,
    reduce_along, reduce_by_key, reduce_segments, scan, scan_along, scan_by_key, scan_segments,
    scan_with, scatter, sort, sort_by_key, sort_pairs, sum, top_k, tune_gemm, unique, upper_bound,
};
use volten::rust::{Closure, Elements, Primitive, Row};
use volten::{Buffer, Counted, Element, Gpu, Image, Recorder, Result, Shape, Slice, SliceMut};

signatures! {
    {C: Complex, X: Into<Shape>} Fft::<C, C>::forward: fn(X) -> Fft<C, C>;
    {C: Complex, X: Into<Shape>} Fft::<C, C>::inverse: fn(X) -> Fft<C, C>;
    {C: Complex} Fft::along: fn(Fft<C, C>, Axis) -> Fft<C, C>;
    {C: Complex, X: Into<Shape>} Fft::<C::Real, C>::real_forward: fn(X) -> Fft<C::Real, C>;
    {C: Complex, X: Into<Shape>} Fft::<C, C::Real>::real_inverse: fn(X) -> Fft<C, C::Real>;

    {X: FftElement, Y: FftElement<Real = X::Real>, R: Recorder, Z: Elements<R, Item = X>} fft::<X, Y, R>:
        fn(&R, Z, Fft<X, Y>) -> Result<Buffer<Y, R>>;
    {'a, X: FftElement, Y: FftElement<Real = X::Real>, U: Element, R: Recorder, Z: Elements<R, Item = X>,
        W: Closure<'a, (Y, [usize; 3]), U, R>}
        fft_map::<X, Y, U, R>: fn(&R, Z, Fft<X, Y>, W) -> Result<Buffer<U, R>>;

    {'a, R: Recorder} Sorting::bits: fn(Sorting<'a, R>, Range<u32>) -> Sorting<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Sorting::segments:
        fn(Sorting<'a, R>, X) -> Sorting<'a, R>;

    {'a, I: Elements<R, Item = K>, K: Number, R: Recorder, X: Into<Sorting<'a, R>>}
        argsort::<I, K, R>: fn(&R, I, X) -> Result<I::Output<u32>>;
    {T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Elements<R, Item = T>} concat::<T, R>:
        fn(&R, X, Y, usize) -> Result<(T::Counted<R>, Buffer<u32, R>)>;
    {'a, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Closure<'a, (T,), bool, R>}
        filter::<T, R>: fn(&R, X, Y) -> Result<T::Counted<R>>;
    {I: Elements<R, Item = u32>, T: Row, R: Recorder, X: Elements<R, Item = T>} gather::<I, T, R>:
        fn(&R, X, I) -> Result<I::Output<T>>;
    {R: Recorder} iota::<R>: fn(&R, Range<u32>) -> Result<Buffer<u32, R>>;
    {I: Elements<R, Item = K>, K: Number, R: Recorder, X: Elements<R, Item = K>}
        lower_bound::<I, K, R>: fn(&R, X, I) -> Result<I::Output<u32>>;
    {'a, X: Row, T: Row, U: Row, R: Recorder, Y: Elements<R, Item = X>, Z: Closure<'a, (X,), T, R>,
        W: Closure<'a, (T, T), T, R>, V: Closure<'a, (X, T), U, R>}
        normalize_along::<X, T, U, R>: fn(&R, Y, Axis, Z, T, W, V) -> Result<U::Buffers<R>>;
    {'a, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Closure<'a, (T,), bool, R>}
        partition::<T, R>: fn(&R, X, Y) -> Result<(T::Counted<R>, T::Counted<R>)>;
    {'a, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Closure<'a, (T, T), T, R>}
        reduce::<T, R>: fn(&R, X, T, Y) -> Result<T::Buffers<R>>;
    {'a, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Closure<'a, (T, T), T, R>}
        reduce_along::<T, R>: fn(&R, X, Axis, T, Y) -> Result<T::Buffers<R>>;
    {'a, K: Row, T: Row, R: Recorder, X: Elements<R, Item = K>, Y: Elements<R, Item = T>,
        Z: Closure<'a, (T, T), T, R>}
        reduce_by_key::<K, T, R>: fn(&R, X, Y, T, Z) -> Result<(K::Counted<R>, T::Counted<R>)>;
    {'a, 'b, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Into<Slice<'a, u32, R>>,
        Z: Closure<'b, (T, T), T, R>}
        reduce_segments::<T, R>: fn(&R, X, Y, T, Z) -> Result<T::Buffers<R>>;
    {'a, I: Elements<R, Item = T>, T: Row, R: Recorder, X: Closure<'a, (T, T), T, R>}
        scan::<I, T, R>: fn(&R, I, T, X) -> Result<I::Output<T>>;
    {'a, T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Closure<'a, (T, T), T, R>}
        scan_along::<T, R>: fn(&R, X, Axis, Scan, T, Y) -> Result<T::Buffers<R>>;
    {'a, I: Elements<R, Item = T>, T: Row, R: Recorder, X: Elements<R, Item: Row>,
        Y: Closure<'a, (T, T), T, R>}
        scan_by_key::<I, T, R>: fn(&R, X, I, Scan, T, Y) -> Result<I::Output<T>>;
    {'a, 'b, I: Elements<R, Item = T>, T: Row, R: Recorder, X: Into<Slice<'a, u32, R>>,
        Y: Closure<'b, (T, T), T, R>}
        scan_segments::<I, T, R>: fn(&R, I, X, Scan, T, Y) -> Result<I::Output<T>>;
    {'a, I: Elements<R, Item = T>, T: Row, R: Recorder, X: Closure<'a, (T, T), T, R>}
        scan_with::<I, T, R>: fn(&R, I, Scan, T, X) -> Result<I::Output<T>>;
    {T: Row, R: Recorder, X: Elements<R, Item = T>, Y: Elements<R, Item = u32>,
        Z: Elements<R, Item = T::Mut>}
        scatter::<T, R>: fn(&R, X, Y, Z) -> Result<()>;
    {'a, 'b, 'c, T: Element, K: Number, R: Recorder, X: SourceMut<'a, T, R>,
        Y: Into<Sorting<'b, R>>, Z: Closure<'c, (T,), K, R>}
        sort_by_key::<T, K, R>: fn(&R, X, Y, Z) -> Result<()>;
    {I: Elements<R, Item = K>, K: Number, R: Recorder} top_k::<I, K, R>:
        fn(&R, I, usize, Order) -> Result<I::Output<(K, u32)>>;
    {T: Row, R: Recorder, X: Elements<R, Item = T>} unique::<T, R>:
        fn(&R, X) -> Result<T::Counted<R>>;
    {I: Elements<R, Item = K>, K: Number, R: Recorder, X: Elements<R, Item = K>}
        upper_bound::<I, K, R>: fn(&R, X, I) -> Result<I::Output<u32>>;
    {'a, T: Binnable, R: Recorder, X: Source<'a, T, R>, Y: RangeBounds<T>} histogram::<T, R>:
        fn(&R, X, usize, Y) -> Result<Buffer<u32, R>>;

    {S} MatrixView::shape: fn(&MatrixView<S>) -> Shape;
    {S} MatrixView::transposed: fn(MatrixView<S>) -> MatrixView<S>;
    {S, X: RangeBounds<usize>} MatrixView::columns: fn(MatrixView<S>, X) -> MatrixView<S>;
    {S, X: RangeBounds<usize>} MatrixView::rows: fn(MatrixView<S>, X) -> MatrixView<S>;
    {S, X: Into<Shape>} MatrixView::strided:
        fn(MatrixView<S>, X, usize, usize) -> Result<MatrixView<S>>;

    {'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, R: Recorder, X: Into<MatrixView<Slice<'a, A, R>>>,
        Y: Into<MatrixView<Slice<'a, B, R>>>}
        gemm::<A, B, R>: fn(&R, X, Y) -> Result<Buffer<A::Sum, R>>;
    {'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, X: Into<MatrixView<Slice<'a, A>>>,
        Y: Into<MatrixView<Slice<'a, B>>>}
        tune_gemm::<A, B>: fn(&Gpu, X, Y) -> Result<()>;
    {'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, U: Element, R: Recorder,
        X: Into<MatrixView<Slice<'a, A, R>>>, Y: Into<MatrixView<Slice<'a, B, R>>>,
        Z: Closure<'a, (A::Sum, [usize; 3]), U, R>}
        gemm_map::<A, B, U, R>: fn(&R, X, Y, Z) -> Result<Buffer<U, R>>;
    {'a, A: GemmFactor, B: GemmFactor<Sum = A::Sum>, U: Element, R: Recorder,
        X: Into<MatrixView<Slice<'a, A, R>>>, Y: Into<MatrixView<Slice<'a, B, R>>>,
        Z: Into<MatrixView<SliceMut<'a, U, R>>>,
        W: Closure<'a, (&'static mut U, A::Sum, [usize; 3]), (), R>}
        gemm_update::<A, B, U, R>: fn(&R, X, Y, Z, W) -> Result<()>;
    {R: Recorder} generate_mipmaps::<R>: fn(&R, &mut Image<R>) -> Result<()>;
    {'a, T: Number, R: Recorder, X: Source<'a, T, R>} argmax::<T, R>:
        fn(&R, X) -> Result<Buffer<u32, R>>;
    {'a, T: Number, R: Recorder, X: Source<'a, T, R>} argmin::<T, R>:
        fn(&R, X) -> Result<Buffer<u32, R>>;
    {'a, 'b, T: Number, R: Recorder, X: Source<'a, T, R>, Y: Source<'b, T, R>} dot::<T, R>:
        fn(&R, X, Y) -> Result<Buffer<T, R>>;
    {'a, T: Reducible, R: Recorder, X: Source<'a, T, R>} max::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Reducible, R: Recorder, X: Source<'a, T, R>} min::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Reducible, R: Recorder, X: Source<'a, T, R>} sum::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Source<'a, T, R>} exclusive_scan::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;
    {'a, T: Number, R: Recorder, X: Source<'a, T, R>} inclusive_scan::<T, R>:
        fn(&R, X) -> Result<Buffer<T, R>>;

    {'a, R: Recorder} Order::bits::<R>: fn(Order, Range<u32>) -> Sorting<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Order::segments::<R>:
        fn(Order, X) -> Sorting<'a, R>;

    {'a, K: Number, R: Recorder, X: SourceMut<'a, K, R>} sort::<K, R>:
        fn(&R, X, Order) -> Result<()>;
    {'a, 'b, K: Number, V: Pod, R: Recorder, X: SourceMut<'a, K, R>, Y: SourceMut<'b, V, R>}
        sort_pairs::<K, V, R>: fn(&R, X, Y, Order) -> Result<()>;
    {'a, I: Elements<R, Item: Row>, F: Closure<'a, (I::Item,), T, R>, T: Row, R: Recorder}
        mapped::<I, F, T, R>: fn(I, F) -> Mapped<'a, I, F, T>;
}

unit_variants! {
    Axis { X, Y, Z }
    Scan { Inclusive, Exclusive }
}

traits! {
    {S: Complex} S: FftElement;
    [f32; 2]: Complex, FftElement<Real = f32>;
    num_complex::Complex<f32>: Complex, FftElement<Real = f32>;
    [f64; 2]: Complex, FftElement<Real = f64>;
    num_complex::Complex<f64>: Complex, FftElement<Real = f64>;
    {X, Y} Fft<X, Y>: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe;
    {X: Clone, Y: Clone} Fft<X, Y>: Clone;
    {X: Copy, Y: Copy} Fft<X, Y>: Copy;
    {X: Debug, Y: Debug} Fft<X, Y>: Debug;
    {S: FftElement} S: Element;
    {S: FftElement} <S as FftElement>::Real: FftElement<Real = S::Real>, Sized;
    f32: FftElement<Real = f32>, GemmFactor<Sum = f32>;
    f64: FftElement<Real = f64>, GemmFactor<Sum = f64>;
    Axis: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;
    Scan: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq, Hash;
    {'a, R: Recorder} Sorting<'a, R>: Send, Sync, Unpin;
    {'a, R: Recorder + RefUnwindSafe} Sorting<'a, R>: UnwindSafe, RefUnwindSafe;
    {'a, R: Debug + Recorder} Sorting<'a, R>: Debug;
    {R: Recorder} Sorting<'_, R>: From<Order>;
    {S: Factor} S: GemmFactor<Sum = f32>;
    bf16: Factor, GemmFactor<Sum = f32>;
    {S: Send} MatrixView<S>: Send;
    {S: Sync} MatrixView<S>: Sync;
    {S: Unpin} MatrixView<S>: Unpin;
    {S: UnwindSafe} MatrixView<S>: UnwindSafe;
    {S: RefUnwindSafe} MatrixView<S>: RefUnwindSafe;
    {S: Clone} MatrixView<S>: Clone;
    {S: Copy} MatrixView<S>: Copy;
    {S: Debug} MatrixView<S>: Debug;
    {'a, T: Pod, R: Recorder}
        MatrixView<Slice<'a, T, R>>: From<&'a Buffer<T, R>>, From<Slice<'a, T, R>>;
    {'a, T: Pod, R: Recorder}
        MatrixView<SliceMut<'a, T, R>>: From<&'a mut Buffer<T, R>>, From<SliceMut<'a, T, R>>;
    {S: GemmFactor} S: Pod;
    {S: GemmFactor} <S as GemmFactor>::Sum: Element;
    f16: GemmFactor<Sum = f32>, Reducible;
    i8: GemmFactor<Sum = i32>;
    {S: Number} S: Primitive;
    {S: Reducible} S: Element;
    {T: Number} T: Reducible;
    Vec2: Reducible;
    Vec3: Reducible;
    Vec3A: Reducible;
    Vec4: Reducible;
    DVec2: Reducible;
    DVec3: Reducible;
    DVec4: Reducible;
    IVec2: Reducible;
    IVec3: Reducible;
    IVec4: Reducible;
    UVec2: Reducible;
    UVec3: Reducible;
    UVec4: Reducible;
    {'a, T: Element, R: Recorder, S: Source<'a, T, R>} S: Sized;
    {'a, S: Into<Slice<'a, T, R>>, T: Element, R: Recorder} S: Source<'a, T, R>;
    {'a, S: Into<SliceMut<'a, T, R>>, T, R: Recorder} S: SourceMut<'a, T, R>;
    {'a, T, R: Recorder} &'a mut Counted<T, R>: SourceMut<'a, T, R>;
    {'a, I: Send, F: Send, T} Mapped<'a, I, F, T>: Send;
    {'a, I: Sync, F: Sync, T} Mapped<'a, I, F, T>: Sync;
    {'a, I: Unpin, F: Unpin, T} Mapped<'a, I, F, T>: Unpin;
    {'a, I: UnwindSafe, F: UnwindSafe, T} Mapped<'a, I, F, T>: UnwindSafe;
    {'a, I: RefUnwindSafe, F: RefUnwindSafe, T} Mapped<'a, I, F, T>: RefUnwindSafe;
    {'a, I: Clone, F: Clone, T: Clone} Mapped<'a, I, F, T>: Clone;
    {'a, I: Copy, F: Copy, T: Copy} Mapped<'a, I, F, T>: Copy;
    {I: Debug, F, T} Mapped<'_, I, F, T>: Debug;
    {'a, I: Elements<R>, F: Closure<'a, (I::Item,), T, R>, T: Row, R: Recorder}
        Mapped<'a, I, F, T>: Elements<R, Item = T>;
}
