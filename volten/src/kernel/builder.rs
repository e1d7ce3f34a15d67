//! The public builder. It only collects: every check waits for the source.

use volten_compiler::interface::{ImageKind, Role};
use volten_compiler::{Data, Declaration, Kind, Language};
use volten_types::{Dimension, Format};

use super::{Kernel, unnamed};
use crate::cache::with_cache;
use crate::element::Element;
use crate::error::Result;

impl Kernel {
    /// Starts a short kernel or a value kernel, for which volten writes the bindings, the workgroup
    /// size and the bounds guard.
    ///
    /// ```
    /// # #[cfg(feature = "wgsl")] {
    /// use volten::{Gpu, Kernel, args};
    ///
    /// let double = Kernel::builder().each::<f32>("x").returns::<f32>().wgsl("return x * 2.0;")?;
    ///
    /// let gpu = Gpu::new()?;
    /// let x = gpu.upload(&[1.0f32, 2.0])?;
    /// assert_eq!(gpu.call::<f32>(&double, args! { x: &x })?.read()?, [2.0, 4.0]);
    /// # }
    /// # Ok::<(), volten::Error>(())
    /// ```
    pub fn builder() -> KernelBuilder {
        KernelBuilder { name: None, declared: Declaration::default() }
    }
}

/// Declares what a kernel takes and returns, and then compiles its source.
///
/// Source that has a `main` function is a *short kernel*. Any other source is the body of a *value
/// kernel*: statements that return this thread's element of the result, or that only write to
/// [`each_mut`](Self::each_mut) and [`output`](Self::output) buffers and to output images.
///
/// Besides the declared names, the source can use these. All but `in_range` are three `u32`s.
///
/// | Name | Meaning |
/// |---|---|
/// | `gid` | this thread's coordinates among all threads |
/// | `thread_count` | the number of threads on each axis |
/// | `NAME_shape` | the shape of the buffer or image `NAME`, with 1 for each axis that it lacks |
/// | `lid`, `wid`, `nwg` | short kernels: the coordinates in the workgroup, those of the workgroup, and the number of workgroups |
/// | `in_range` | short kernels: false in a surplus thread, which runs only if there are barriers |
#[derive(Clone, Debug)]
#[must_use = "a builder does nothing until it is given source"]
pub struct KernelBuilder {
    name: Option<String>,
    declared: Declaration,
}

impl KernelBuilder {
    /// Sets the name that errors and debugging tools show. The default is where it is given its
    /// source, as in `kernel (src/main.rs:12)`.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Declares a buffer that any thread may read anywhere. A read out of range returns zero.
    pub fn input<T: Element>(self, name: impl Into<String>) -> Self {
        self.with::<T>(name.into(), Kind::Input)
    }

    /// Declares a buffer that any thread may read, write and apply atomics to anywhere. A write out
    /// of range is dropped.
    pub fn output<T: Element>(self, name: impl Into<String>) -> Self {
        self.with::<T>(name.into(), Kind::Output)
    }

    /// Declares a buffer of which each thread gets a copy of its own element.
    pub fn each<T: Element>(self, name: impl Into<String>) -> Self {
        self.with::<T>(name.into(), Kind::Each)
    }

    /// Declares a buffer of which each thread updates its own element, by assigning to `name`.
    pub fn each_mut<T: Element>(self, name: impl Into<String>) -> Self {
        self.with::<T>(name.into(), Kind::EachMut)
    }

    /// Declares a value that each call passes, either itself or as a buffer of one element.
    pub fn scalar<T: Element>(self, name: impl Into<String>) -> Self {
        self.with::<T>(name.into(), Kind::Scalar)
    }

    /// Declares a value that is fixed now. It is a constant expression, which can size an array,
    /// unless it holds an infinity, a NaN, a subnormal float, -0 or, in WGSL, a 64-bit number.
    pub fn constant<T: Element>(self, name: impl Into<String>, value: T) -> Self {
        self.with::<T>(name.into(), Kind::Constant(bytemuck::bytes_of(&value).to_vec()))
    }

    /// Declares the type that a value kernel returns.
    ///
    /// `Gpu::call` makes the buffer for it. `Gpu::run` takes one as the argument `result`, with as
    /// many `_` added as it takes to differ from the declared names.
    pub fn returns<T: Element>(mut self) -> Self {
        self.declared.set_result(Data::of::<T>(T::LAYOUT));
        self
    }

    /// Declares a 2D image of any format but integers that any thread may read anywhere: by pixel, where a read
    /// out of range returns zero, or through a [`sampler`](Self::sampler).
    ///
    /// It is a `texture_2d<f32>` in WGSL and a `texture2D` in GLSL. [`dimension`](Self::dimension) and
    /// [`channel_type`](Self::channel_type) make it another.
    pub fn input_image(self, name: impl Into<String>) -> Self {
        self.with_image(name.into(), ImageKind::Sampled, Role::Whole)
    }

    /// Declares a sampler that each call passes: `textureSampleLevel(image, name, uv, 0.0)` in WGSL,
    /// and `texture(sampler2D(image, name), uv)` in GLSL.
    pub fn sampler(mut self, name: impl Into<String>) -> Self {
        self.declared.samplers.push(name.into());
        self
    }

    /// Declares an image of `format` that any thread may read and write anywhere. Out of range a
    /// read returns zero and a write is dropped. With an sRGB format the kernel sees linear values.
    /// [`Format::R32U`] and [`Format::R32I`] take atomics.
    ///
    /// It is a `texture_storage_2d` in WGSL and an `image2D` in GLSL.
    pub fn output_image(self, name: impl Into<String>, format: Format) -> Self {
        self.with_image(name.into(), ImageKind::Storage(Some(format)), Role::Whole)
    }

    /// Declares a 2D image of any format but integers, of which each thread gets its own pixel as four floats.
    pub fn each_pixel(self, name: impl Into<String>) -> Self {
        self.with_image(name.into(), ImageKind::Sampled, Role::Each)
    }

    /// Makes a value kernel return four numbers, as this thread's pixel of an image of `format`.
    /// With an sRGB format they are linear values.
    ///
    /// `Gpu::call_image` makes the image. `Gpu::run` takes one under the name that
    /// [`returns`](Self::returns) uses for a buffer. A kernel has one result: the last declared.
    pub fn returns_image(mut self, format: Format) -> Self {
        self.declared.set_result_image(format);
        self
    }

    /// Makes the image `name`, which is declared before, layered or 3D. The image that the kernel returns is
    /// called `result`.
    ///
    /// Its type then ends in `2d_array` or `3d` in WGSL, and in `2DArray` or `3D` in GLSL. A thread's own pixel
    /// is the one at all three of its coordinates.
    pub fn dimension(mut self, name: &str, dimension: Dimension) -> Self {
        self.declared.set_dimension(name, dimension);
        self
    }

    /// Makes the [`input_image`](Self::input_image) or [`each_pixel`](Self::each_pixel) `name`, which is
    /// declared before, take images whose channels are read as `T`: `f32`, `u32` or `i32`.
    pub fn channel_type<T: Element>(mut self, name: &str) -> Self {
        self.declared.set_channel_type(name, &Data::of::<T>(T::LAYOUT));
        self
    }

    /// Declares the struct `T` in the shader although no argument has that type.
    pub fn declare<T: Element>(mut self) -> Self {
        self.declared.types.push(Data::of::<T>(T::LAYOUT));
        self
    }

    /// Adds functions, structs and constants in the kernel's language, which can use all that the
    /// kernel declares. A compile error in them has `name` as its file.
    pub fn helper(mut self, name: impl Into<String>, source: impl Into<String>) -> Self {
        let helper = (name.into(), source.into());
        if !self.declared.helpers.contains(&helper) {
            self.declared.helpers.push(helper);
        }
        self
    }

    /// Makes the shape of the buffer or image `name` the thread count of a call that sets none.
    pub fn threads(mut self, name: impl Into<String>) -> Self {
        self.declared.threads = Some(name.into());
        self
    }

    /// Sets the threads in a workgroup. The default is `[128, 1, 1]`, which every device allows, or
    /// `[16, 16, 1]` for a kernel with images, unless its threads follow a buffer alone.
    ///
    /// A device that allows fewer runs them in turn, unless they use barriers, shared memory or
    /// subgroups.
    pub fn workgroup_size(mut self, size: [u32; 3]) -> Self {
        self.declared.workgroup_size = Some(size);
        self
    }

    /// Compiles WGSL.
    ///
    /// # Errors
    ///
    /// [`Error::Compile`](crate::Error::Compile), with a line and column in `source` or in a helper;
    /// [`Error::InvalidKernel`](crate::Error::InvalidKernel) if the declarations contradict each
    /// other or the source; [`Error::UnsafeKernel`](crate::Error::UnsafeKernel) if it uses what cannot be
    /// guarded; [`Error::Limit`](crate::Error::Limit) if it has too many bindings or too large arrays.
    #[cfg(feature = "wgsl")]
    #[track_caller]
    pub fn wgsl(&self, source: &str) -> Result<Kernel> {
        self.compile(Language::Wgsl, source)
    }

    /// Compiles GLSL. The version is 460 unless the source has a `#version` line.
    ///
    /// # Errors
    ///
    /// [`Error::Compile`](crate::Error::Compile), with a line and column in `source` or in a helper;
    /// [`Error::InvalidKernel`](crate::Error::InvalidKernel) if the declarations contradict each
    /// other or the source; [`Error::UnsafeKernel`](crate::Error::UnsafeKernel) if it uses what cannot be
    /// guarded; [`Error::Limit`](crate::Error::Limit) if it has too many bindings or too large arrays.
    #[cfg(any(feature = "glsl", all(doc, docsrs)))]
    #[cfg_attr(docsrs, doc(cfg(feature = "glsl")))]
    #[track_caller]
    pub fn glsl(&self, source: &str) -> Result<Kernel> {
        self.compile(Language::Glsl, source)
    }

    #[track_caller]
    fn compile(&self, language: Language, source: &str) -> Result<Kernel> {
        unnamed::compile(|name| {
            let mut declared = self.declared.clone();
            declared.name = self.name.as_deref().unwrap_or(name).to_owned();
            with_cache(|cache| declared.compile(language, source, cache))
        })
    }

    fn with_image(mut self, name: String, kind: ImageKind, role: Role) -> Self {
        self.declared.add_image(name, kind, role);
        self
    }

    fn with<T: Element>(mut self, name: String, kind: Kind) -> Self {
        self.declared.add(name, kind, Data::of::<T>(T::LAYOUT));
        self
    }
}
