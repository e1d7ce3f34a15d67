//! `volten::rust`.

use std::fmt::Debug;
use std::ops::{BitAnd, BitOr, BitXor, Index, IndexMut, Range};
use std::panic::{RefUnwindSafe, UnwindSafe};

use volten::rust::{
    Atomic, Elements, Extent, Grid, GridRef, Integer, Primitive, Returned, Row, Texture, Texture3d,
    TextureArray, TextureRef, Thread, Threads, philox, philox_normal, philox_uniform, subgroup,
    unroll, workgroup,
};
use volten::{Buffer, Counted, Element, Recorder, Sampler, Shape, Slice, SliceMut};

signatures! {
    {T: Primitive} Atomic::<T>::new: fn(T) -> Atomic<T>;
    {T: Primitive} Atomic::load: fn(&Atomic<T>) -> T;
    {T: Primitive} Atomic::store: fn(&Atomic<T>, T);
    {T: Primitive} Atomic::swap: fn(&Atomic<T>, T) -> T;
    {T: Primitive} Atomic::fetch_add: fn(&Atomic<T>, T) -> T;
    {T: Primitive} Atomic::fetch_sub: fn(&Atomic<T>, T) -> T;
    {T: Primitive} Atomic::fetch_min: fn(&Atomic<T>, T) -> T;
    {T: Primitive} Atomic::fetch_max: fn(&Atomic<T>, T) -> T;
    {T: Integer} Atomic::fetch_and: fn(&Atomic<T>, T) -> T;
    {T: Integer} Atomic::fetch_or: fn(&Atomic<T>, T) -> T;
    {T: Integer} Atomic::fetch_xor: fn(&Atomic<T>, T) -> T;
    {T: Integer} Atomic::compare_exchange: fn(&Atomic<T>, T, T) -> std::result::Result<T, T>;

    {T, X: Into<Shape>} Grid::<T>::new: fn(X, Vec<T>) -> Grid<T>;
    {T} Grid::dims: fn(&Grid<T>) -> [usize; 3];
    {T} Grid::width: fn(&Grid<T>) -> usize;
    {T} Grid::height: fn(&Grid<T>) -> usize;
    {T} Grid::depth: fn(&Grid<T>) -> usize;
    {T} Grid::as_slice: fn(&Grid<T>) -> &[T];
    {T} Grid::as_mut_slice: fn(&mut Grid<T>) -> &mut [T];

    philox: fn([u32; 4], [u32; 2]) -> [u32; 4];
    philox_normal: fn([u32; 4]) -> [f32; 4];
    philox_uniform: fn([u32; 4]) -> [f32; 4];

    {P} Texture::<P>::new: fn([usize; 2], Vec<P>) -> Texture<P>;
    {P} Texture::with_level: fn(Texture<P>, Vec<P>) -> Texture<P>;
    {P} Texture::pixels: fn(&Texture<P>) -> &[P];
    {P} Texture::size: fn(&Texture<P>) -> [usize; 2];
    {P} Texture::levels: fn(&Texture<P>) -> usize;
    {T: Copy + Default} Texture::load: fn(&Texture<[T; 4]>, [usize; 2]) -> [T; 4];
    {T: Copy + Default} Texture::load_level: fn(&Texture<[T; 4]>, [usize; 2], usize) -> [T; 4];
    {T: Copy + Default} Texture::store: fn(&mut Texture<[T; 4]>, [usize; 2], [T; 4]);
    Texture::sample: fn(&Texture, Sampler, [f32; 2]) -> [f32; 4];
    Texture::sample_level: fn(&Texture, Sampler, [f32; 2], f32) -> [f32; 4];

    {P} Texture3d::<P>::new: fn([usize; 3], Vec<P>) -> Texture3d<P>;
    {P} Texture3d::with_level: fn(Texture3d<P>, Vec<P>) -> Texture3d<P>;
    {P} Texture3d::pixels: fn(&Texture3d<P>) -> &[P];
    {P} Texture3d::size: fn(&Texture3d<P>) -> [usize; 3];
    {P} Texture3d::levels: fn(&Texture3d<P>) -> usize;
    {T: Copy + Default} Texture3d::load: fn(&Texture3d<[T; 4]>, [usize; 3]) -> [T; 4];
    {T: Copy + Default} Texture3d::load_level: fn(&Texture3d<[T; 4]>, [usize; 3], usize) -> [T; 4];
    {T: Copy + Default} Texture3d::store: fn(&mut Texture3d<[T; 4]>, [usize; 3], [T; 4]);
    Texture3d::sample: fn(&Texture3d, Sampler, [f32; 3]) -> [f32; 4];
    Texture3d::sample_level: fn(&Texture3d, Sampler, [f32; 3], f32) -> [f32; 4];

    {P} TextureArray::<P>::new: fn([usize; 3], Vec<P>) -> TextureArray<P>;
    {P} TextureArray::with_level: fn(TextureArray<P>, Vec<P>) -> TextureArray<P>;
    {P} TextureArray::pixels: fn(&TextureArray<P>) -> &[P];
    {P} TextureArray::size: fn(&TextureArray<P>) -> [usize; 3];
    {P} TextureArray::levels: fn(&TextureArray<P>) -> usize;
    {T: Copy + Default} TextureArray::load: fn(&TextureArray<[T; 4]>, [usize; 3]) -> [T; 4];
    {T: Copy + Default} TextureArray::load_level:
        fn(&TextureArray<[T; 4]>, [usize; 3], usize) -> [T; 4];
    {T: Copy + Default} TextureArray::store: fn(&mut TextureArray<[T; 4]>, [usize; 3], [T; 4]);
    TextureArray::sample: fn(&TextureArray, Sampler, [f32; 3]) -> [f32; 4];
    TextureArray::sample_level: fn(&TextureArray, Sampler, [f32; 3], f32) -> [f32; 4];

    Thread::id: fn(Thread) -> [usize; 3];
    Thread::x: fn(Thread) -> usize;
    Thread::y: fn(Thread) -> usize;
    Thread::z: fn(Thread) -> usize;
    Thread::index: fn(Thread) -> usize;
    Thread::count: fn(Thread) -> [usize; 3];
    Thread::in_range: fn(Thread) -> bool;
    Thread::local_id: fn(Thread) -> [usize; 3];
    Thread::local_index: fn(Thread) -> usize;
    Thread::workgroup_id: fn(Thread) -> [usize; 3];
    Thread::workgroup_count: fn(Thread) -> [usize; 3];
    Thread::workgroup_size: fn(Thread) -> [usize; 3];

    {X: FnMut(usize)} unroll: fn(usize, X);

    subgroup::barrier: fn();
    subgroup::size: fn() -> u32;
    subgroup::lane: fn() -> u32;
    subgroup::id: fn() -> u32;
    subgroup::count: fn() -> u32;
    subgroup::elect: fn() -> bool;
    subgroup::all: fn(bool) -> bool;
    subgroup::any: fn(bool) -> bool;
    subgroup::ballot: fn(bool) -> [u32; 4];
    {T: Copy} subgroup::broadcast_first::<T>: fn(T) -> T;
    {T: Copy} subgroup::shuffle::<T>: fn(T, u32) -> T;
    {T: Copy} subgroup::shuffle_xor::<T>: fn(T, u32) -> T;
    {T: Copy} subgroup::shuffle_up::<T>: fn(T, u32) -> T;
    {T: Copy} subgroup::shuffle_down::<T>: fn(T, u32) -> T;
    {T: Primitive} subgroup::sum::<T>: fn(T) -> T;
    {T: Primitive} subgroup::product::<T>: fn(T) -> T;
    {T: Primitive} subgroup::min::<T>: fn(T) -> T;
    {T: Primitive} subgroup::max::<T>: fn(T) -> T;
    {T: Integer} subgroup::and::<T>: fn(T) -> T;
    {T: Integer} subgroup::or::<T>: fn(T) -> T;
    {T: Integer} subgroup::xor::<T>: fn(T) -> T;
    {T: Primitive} subgroup::inclusive_sum::<T>: fn(T) -> T;
    {T: Primitive} subgroup::exclusive_sum::<T>: fn(T) -> T;
    {T: Primitive} subgroup::inclusive_product::<T>: fn(T) -> T;
    {T: Primitive} subgroup::exclusive_product::<T>: fn(T) -> T;

    workgroup::storage_barrier: fn();
    {T: Copy, X: Fn(T, T) -> T} workgroup::reduce::<T>: fn(T, T, X) -> T;
    {T: Copy, X: Fn(T, T) -> T} workgroup::inclusive_scan::<T>: fn(T, T, X) -> T;
    {T: Copy, X: Fn(T, T) -> T} workgroup::exclusive_scan::<T>: fn(T, T, X) -> T;
    {T: Copy, U, X: FnOnce(&[T]) -> U} workgroup::exchange::<T, U>: fn(usize, T, X) -> U;

    {'a, R: Recorder} Threads::<'a, R>::inferred: fn() -> Threads<'a, R>;
    {'a, R: Recorder, X: Into<Shape>} Threads::<'a, R>::new: fn(X) -> Threads<'a, R>;
    {'a, R: Recorder} Threads::<'a, R>::groups: fn([u32; 3]) -> Threads<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Threads::<'a, R>::threads_from:
        fn(X) -> Threads<'a, R>;
    {'a, R: Recorder, X: Into<Slice<'a, u32, R>>} Threads::<'a, R>::groups_from:
        fn(X) -> Threads<'a, R>;
    {'a, R: Recorder} Threads::work: fn(Threads<'a, R>, u64) -> Threads<'a, R>;
}

traits! {
    {T: Send} Atomic<T>: Send, Sync;
    {T: Unpin} Atomic<T>: Unpin;
    {T: UnwindSafe} Atomic<T>: UnwindSafe;
    {T: Debug} Atomic<T>: Debug;
    {T: Default} Atomic<T>: Default;
    {T: Send} Grid<T>: Send;
    {T: Sync} Grid<T>: Sync;
    {T: Unpin} Grid<T>: Unpin;
    {T: UnwindSafe} Grid<T>: UnwindSafe;
    {T: RefUnwindSafe} Grid<T>: RefUnwindSafe;
    {T: Clone} Grid<T>: Clone;
    {T: Debug} Grid<T>: Debug;
    {T: PartialEq} Grid<T>: PartialEq;
    {T: Eq} Grid<T>: Eq;
    {T}
        Grid<T>: Index<[usize; 2], Output = T>, IndexMut<[usize; 2]>,
        Index<[usize; 3], Output = T>, IndexMut<[usize; 3]>;
    {S: Integer} S: Primitive, BitAnd<Output = S>, BitOr<Output = S>, BitXor<Output = S>;
    u32: Integer, Primitive;
    i32: Integer, Primitive;
    u64: Integer, Primitive;
    i64: Integer, Primitive;
    {S: Primitive} S: Element, PartialOrd;
    f32: Primitive;
    f64: Primitive;
    {P: Send} Texture<P>: Send;
    {P: Sync} Texture<P>: Sync;
    {P: Unpin} Texture<P>: Unpin;
    {P: UnwindSafe} Texture<P>: UnwindSafe;
    {P: RefUnwindSafe} Texture<P>: RefUnwindSafe;
    {P: Clone} Texture<P>: Clone;
    {P: Debug} Texture<P>: Debug;
    {P: PartialEq} Texture<P>: PartialEq;
    {T} Texture<Atomic<T>>: Index<[usize; 2], Output = Atomic<T>>;
    {P: Send} Texture3d<P>: Send;
    {P: Sync} Texture3d<P>: Sync;
    {P: Unpin} Texture3d<P>: Unpin;
    {P: UnwindSafe} Texture3d<P>: UnwindSafe;
    {P: RefUnwindSafe} Texture3d<P>: RefUnwindSafe;
    {P: Clone} Texture3d<P>: Clone;
    {P: Debug} Texture3d<P>: Debug;
    {P: PartialEq} Texture3d<P>: PartialEq;
    {T} Texture3d<Atomic<T>>: Index<[usize; 3], Output = Atomic<T>>;
    {P: Send} TextureArray<P>: Send;
    {P: Sync} TextureArray<P>: Sync;
    {P: Unpin} TextureArray<P>: Unpin;
    {P: UnwindSafe} TextureArray<P>: UnwindSafe;
    {P: RefUnwindSafe} TextureArray<P>: RefUnwindSafe;
    {P: Clone} TextureArray<P>: Clone;
    {P: Debug} TextureArray<P>: Debug;
    {P: PartialEq} TextureArray<P>: PartialEq;
    {T} TextureArray<Atomic<T>>: Index<[usize; 3], Output = Atomic<T>>;
    Thread: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, PartialEq, Eq;
    {'a, T, R: Recorder} GridRef<'a, T, R>: Send, Sync, Unpin;
    {'a, T, R: Recorder + RefUnwindSafe} GridRef<'a, T, R>: UnwindSafe, RefUnwindSafe;
    {'a, T: Debug, R: Debug + Recorder} GridRef<'a, T, R>: Debug;
    {T, R: Recorder} GridRef<'_, T, R>: Clone, Copy;
    {R: Recorder, S: Elements<R>} <S as Elements<R>>::Item: Sized;
    {R: Recorder, S: Elements<R>, T: Row} <S as Elements<R>>::Output<T>: Sized;
    {T: Element, R: Recorder} &Counted<T, R>: Elements<R, Item = T>;
    {T: Element, R: Recorder} &mut Counted<T, R>: Elements<R, Item = &'static mut T>;
    {R: Recorder, T: Element} &Buffer<T, R>: Elements<R, Item = T>;
    {R: Recorder, T: Element} Slice<'_, T, R>: Elements<R, Item = T>;
    {R: Recorder, T: Element} &Slice<'_, T, R>: Elements<R, Item = T>;
    {R: Recorder, T: Element} &mut Buffer<T, R>: Elements<R, Item = &'static mut T>;
    {R: Recorder, T: Element} SliceMut<'_, T, R>: Elements<R, Item = &'static mut T>;
    {R: Recorder, T: Element} &mut SliceMut<'_, T, R>: Elements<R, Item = &'static mut T>;
    {R: Recorder} Range<u32>: Elements<R, Item = u32>;
    {R: Recorder, A: Elements<R>} (A,): Elements<R, Item = (<A as Elements<R>>::Item,)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>}
        (A, B): Elements<R, Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>}
        (A, B, C): Elements<R, Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item,
        <C as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>, D: Elements<R>}
        (A, B, C, D): Elements<R,
        Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item, <C as Elements<R>>::Item,
        <D as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>, D: Elements<R>, E: Elements<R>}
        (A, B, C, D, E): Elements<R,
        Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item, <C as Elements<R>>::Item,
        <D as Elements<R>>::Item, <E as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>, D: Elements<R>, E: Elements<R>,
        F: Elements<R>}
        (A, B, C, D, E, F): Elements<R,
        Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item, <C as Elements<R>>::Item,
        <D as Elements<R>>::Item, <E as Elements<R>>::Item, <F as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>, D: Elements<R>, E: Elements<R>,
        F: Elements<R>, G: Elements<R>}
        (A, B, C, D, E, F, G): Elements<R,
        Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item, <C as Elements<R>>::Item,
        <D as Elements<R>>::Item, <E as Elements<R>>::Item, <F as Elements<R>>::Item,
        <G as Elements<R>>::Item)>;
    {R: Recorder, A: Elements<R>, B: Elements<R>, C: Elements<R>, D: Elements<R>, E: Elements<R>,
        F: Elements<R>, G: Elements<R>, H: Elements<R>}
        (A, B, C, D, E, F, G, H): Elements<R,
        Item = (<A as Elements<R>>::Item, <B as Elements<R>>::Item, <C as Elements<R>>::Item,
        <D as Elements<R>>::Item, <E as Elements<R>>::Item, <F as Elements<R>>::Item,
        <G as Elements<R>>::Item, <H as Elements<R>>::Item)>;
    {T: Element} T: Returned, Row<Mut = &'static mut T>;
    bool: Returned;
    {S: Extent} S: Into<Shape>;
    {S: Extent} <S as Extent>::Index: Sized;
    usize: Extent<Index = usize>;
    Shape: Extent<Index = usize>;
    [usize; 2]: Extent<Index = [usize; 2]>;
    [usize; 3]: Extent<Index = [usize; 3]>;
    {S: Row} S: Copy;
    {S: Row, R: Recorder} <S as Row>::Buffers<R>: Sized;
    {S: Row, R: Recorder} <S as Row>::Counted<R>: Sized;
    {S: Row} <S as Row>::Mut: Sized;
    {A: Row} (A,): Row<Mut = (<A as Row>::Mut,)>;
    {A: Row, B: Row} (A, B): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut)>;
    {A: Row, B: Row, C: Row}
        (A, B, C): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut)>;
    {A: Row, B: Row, C: Row, D: Row}
        (A, B, C, D): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut,
        <D as Row>::Mut)>;
    {A: Row, B: Row, C: Row, D: Row, E: Row}
        (A, B, C, D, E): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut,
        <D as Row>::Mut, <E as Row>::Mut)>;
    {A: Row, B: Row, C: Row, D: Row, E: Row, F: Row}
        (A, B, C, D, E, F): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut,
        <D as Row>::Mut, <E as Row>::Mut, <F as Row>::Mut)>;
    {A: Row, B: Row, C: Row, D: Row, E: Row, F: Row, G: Row}
        (A, B, C, D, E, F, G): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut,
        <D as Row>::Mut, <E as Row>::Mut, <F as Row>::Mut, <G as Row>::Mut)>;
    {A: Row, B: Row, C: Row, D: Row, E: Row, F: Row, G: Row, H: Row}
        (A, B, C, D, E, F, G, H): Row<Mut = (<A as Row>::Mut, <B as Row>::Mut, <C as Row>::Mut,
        <D as Row>::Mut, <E as Row>::Mut, <F as Row>::Mut, <G as Row>::Mut, <H as Row>::Mut)>;
    {'a, T, R: Recorder} TextureRef<'a, T, R>: Send, Sync, Unpin;
    {'a, T, R: Recorder + RefUnwindSafe} TextureRef<'a, T, R>: UnwindSafe, RefUnwindSafe;
    {T, R: Recorder} TextureRef<'_, T, R>: Clone, Copy, Debug;
    {'a, R: Recorder} Threads<'a, R>: Send, Sync, Unpin;
    {'a, R: Recorder + RefUnwindSafe} Threads<'a, R>: UnwindSafe, RefUnwindSafe;
    {'a, R: Clone + Recorder} Threads<'a, R>: Clone;
    {'a, R: Debug + Recorder} Threads<'a, R>: Debug;
}

fn call_thread_all<X: Into<Shape>>(count: X) -> impl Iterator<Item = Thread> {
    Thread::all(count)
}
