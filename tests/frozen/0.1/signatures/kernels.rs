//! Kernels and shaders.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;

use serde::{Deserialize, Serialize};
use volten::{
    Element, Format, Kernel, KernelBuilder, Result, SavedKernel, Shader, ShaderConstant,
    ShaderDefine,
};

signatures! {
    {X: Into<String>} KernelBuilder::name: fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::input::<T>: fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::output::<T>: fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::each::<T>: fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::each_mut::<T>:
        fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::scalar::<T>: fn(KernelBuilder, X) -> KernelBuilder;
    {T: Element, X: Into<String>} KernelBuilder::constant::<T>:
        fn(KernelBuilder, X, T) -> KernelBuilder;
    {T: Element} KernelBuilder::returns::<T>: fn(KernelBuilder) -> KernelBuilder;
    {X: Into<String>} KernelBuilder::input_image: fn(KernelBuilder, X) -> KernelBuilder;
    {X: Into<String>} KernelBuilder::sampler: fn(KernelBuilder, X) -> KernelBuilder;
    {X: Into<String>} KernelBuilder::output_image: fn(KernelBuilder, X, Format) -> KernelBuilder;
    {X: Into<String>} KernelBuilder::each_pixel: fn(KernelBuilder, X) -> KernelBuilder;
    KernelBuilder::returns_image: fn(KernelBuilder, Format) -> KernelBuilder;
    {T: Element} KernelBuilder::declare::<T>: fn(KernelBuilder) -> KernelBuilder;
    {X: Into<String>, Y: Into<String>} KernelBuilder::helper:
        fn(KernelBuilder, X, Y) -> KernelBuilder;
    {X: Into<String>} KernelBuilder::threads: fn(KernelBuilder, X) -> KernelBuilder;
    KernelBuilder::workgroup_size: fn(KernelBuilder, [u32; 3]) -> KernelBuilder;
    KernelBuilder::wgsl: fn(&KernelBuilder, &str) -> Result<Kernel>;
    KernelBuilder::glsl: fn(&KernelBuilder, &str) -> Result<Kernel>;

    SavedKernel::new: fn(&Kernel) -> SavedKernel;
    SavedKernel::as_bytes: fn(&SavedKernel) -> &[u8];
    SavedKernel::load: unsafe fn(&SavedKernel) -> Result<Kernel>;

    Kernel::builder: fn() -> KernelBuilder;
    Kernel::to_bytes: fn(&Kernel) -> Vec<u8>;
    Kernel::from_bytes: unsafe fn(&[u8]) -> Result<Kernel>;
    Kernel::wgsl: fn(&str) -> Result<Kernel>;
    Kernel::glsl: fn(&str) -> Result<Kernel>;
    Kernel::from_spirv: unsafe fn(&[u32]) -> Result<Kernel>;
    Kernel::name: fn(&Kernel) -> &str;

    {X: Into<String>} Shader::wgsl: fn(X) -> Shader;
    {X: Into<String>} Shader::glsl: fn(X) -> Shader;
    {X: AsRef<Path>} Shader::from_file: fn(X) -> Shader;
    {X: Into<Vec<u32>>} Shader::spirv: unsafe fn(X) -> Shader;
    {X: Into<String>} Shader::name: fn(Shader, X) -> Shader;
    {X: Into<String>} Shader::entry_point: fn(Shader, X) -> Shader;
    {X: Into<String>, Y: Into<ShaderDefine>} Shader::define: fn(Shader, X, Y) -> Shader;
    {X: AsRef<Path>} Shader::include_dir: fn(Shader, X) -> Shader;
    {X: AsRef<str>, Y: Into<String>} Shader::include: fn(Shader, X, Y) -> Shader;
    {X: Display, Y: Into<ShaderConstant>} Shader::constant: fn(Shader, X, Y) -> Shader;
    Shader::unchecked: unsafe fn(Shader) -> Shader;
    Shader::compile: fn(&Shader) -> Result<Kernel>;
}

traits! {
    KernelBuilder: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug;

    SavedKernel: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, PartialEq, Eq, Hash, Debug,
        Serialize;
    {'de} SavedKernel: Deserialize<'de>;

    Kernel: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug;

    Shader: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug;

    ShaderConstant: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Copy, Debug, From<bool>,
        From<u8>, From<u16>, From<u32>, From<u64>, From<i8>, From<i16>, From<i32>, From<i64>,
        From<usize>, From<isize>, From<f32>, From<f64>;

    ShaderDefine: Send, Sync, Unpin, UnwindSafe, RefUnwindSafe, Clone, Debug, From<String>,
        From<u8>, From<i8>, From<u16>, From<i16>, From<u32>, From<i32>, From<u64>, From<i64>,
        From<usize>, From<isize>, From<f32>, From<f64>;
    {'a} ShaderDefine: From<&'a str>, From<&'a String>;
}
