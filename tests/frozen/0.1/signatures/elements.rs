//! Element types.

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Index, IndexMut};
use std::panic::{RefUnwindSafe, UnwindSafe};

use bytemuck::{Pod, Zeroable};
use volten::{Element, Matrix, Vector};

fields! {
    {T, const C: usize, const R: usize} Matrix<T, C, R> { 0: [[T; R]; C] }
    {T, const N: usize} Vector<T, N> { 0: [T; N] }
}

traits! {
    {T: Element} T: Pod;
    glam::Vec2: Element;
    glam::Vec3: Element;
    glam::Vec3A: Element;
    glam::Vec4: Element;
    glam::Quat: Element;
    glam::Mat2: Element;
    glam::Mat3: Element;
    glam::Mat4: Element;
    glam::IVec2: Element;
    glam::IVec3: Element;
    glam::IVec4: Element;
    glam::UVec2: Element;
    glam::UVec3: Element;
    glam::UVec4: Element;
    glam::DVec2: Element;
    glam::DVec3: Element;
    glam::DVec4: Element;
    glam::DQuat: Element;
    glam::DMat2: Element;
    glam::DMat3: Element;
    glam::DMat4: Element;
    glam::Mat3A: Element;
    {const C: usize, const R: usize} Matrix<f32, C, R>: Element;
    {const C: usize, const R: usize} Matrix<f64, C, R>: Element;
    {const C: usize, const R: usize} Matrix<half::f16, C, R>: Element;
    u8: Element;
    i8: Element;
    u16: Element;
    i16: Element;
    u32: Element;
    i32: Element;
    u64: Element;
    i64: Element;
    f32: Element;
    f64: Element;
    half::f16: Element;
    {T: Element, const N: usize} [T; N]: Element;

    {T: Send, const C: usize, const R: usize} Matrix<T, C, R>: Send;
    {T: Sync, const C: usize, const R: usize} Matrix<T, C, R>: Sync;
    {T: Unpin, const C: usize, const R: usize} Matrix<T, C, R>: Unpin;
    {T: UnwindSafe, const C: usize, const R: usize} Matrix<T, C, R>: UnwindSafe;
    {T: RefUnwindSafe, const C: usize, const R: usize} Matrix<T, C, R>: RefUnwindSafe;
    {T: Clone, const C: usize, const R: usize} Matrix<T, C, R>: Clone;
    {T: Copy, const C: usize, const R: usize} Matrix<T, C, R>: Copy;
    {T: Debug, const C: usize, const R: usize} Matrix<T, C, R>: Debug;
    {T: PartialEq, const C: usize, const R: usize} Matrix<T, C, R>: PartialEq;
    {T: Zeroable, const C: usize, const R: usize} Matrix<T, C, R>: Zeroable, Default;
    {T: Pod, const C: usize, const R: usize} Matrix<T, C, R>: Pod;
    {T, const C: usize, const R: usize} Matrix<T, C, R>:
        From<[[T; R]; C]>, Index<usize, Output = [T; R]>, IndexMut<usize>;
    {T, const C: usize, const R: usize} [[T; R]; C]: From<Matrix<T, C, R>>;

    {T: Send, const N: usize} Vector<T, N>: Send;
    {T: Sync, const N: usize} Vector<T, N>: Sync;
    {T: Unpin, const N: usize} Vector<T, N>: Unpin;
    {T: UnwindSafe, const N: usize} Vector<T, N>: UnwindSafe;
    {T: RefUnwindSafe, const N: usize} Vector<T, N>: RefUnwindSafe;
    {T: Clone, const N: usize} Vector<T, N>: Clone;
    {T: Copy, const N: usize} Vector<T, N>: Copy;
    {T: Debug, const N: usize} Vector<T, N>: Debug;
    {T: PartialEq, const N: usize} Vector<T, N>: PartialEq;
    {T: Eq, const N: usize} Vector<T, N>: Eq;
    {T: Hash, const N: usize} Vector<T, N>: Hash;
    {T: Zeroable, const N: usize} Vector<T, N>: Zeroable, Default;
    {T: Pod, const N: usize} Vector<T, N>: Pod;
    {T, const N: usize} Vector<T, N>: From<[T; N]>, Index<usize, Output = T>, IndexMut<usize>;
    {T, const N: usize} [T; N]: From<Vector<T, N>>;
}

traits! {
    {const N: usize} Vector<u8, N>: Element;
    {const N: usize} Vector<i8, N>: Element;
    {const N: usize} Vector<u16, N>: Element;
    {const N: usize} Vector<i16, N>: Element;
    {const N: usize} Vector<u32, N>: Element;
    {const N: usize} Vector<i32, N>: Element;
    {const N: usize} Vector<u64, N>: Element;
    {const N: usize} Vector<i64, N>: Element;
    {const N: usize} Vector<f32, N>: Element;
    {const N: usize} Vector<f64, N>: Element;
    {const N: usize} Vector<half::f16, N>: Element;
}
