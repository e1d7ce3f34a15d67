//! The calls that take a [`closure!`](crate::closure).

use super::Gpu;
use crate::element::Element;
use crate::error::Result;
use crate::resource::buffer::Buffer;
use crate::resource::recorder::Recorder;
use crate::resource::typed::call::Closure;
use crate::resource::typed::elements::Elements;
use crate::resource::typed::map::Extent;

impl Gpu {
    /// A new buffer of what a [`closure!`](crate::closure) returns for each element of a buffer, of a
    /// tuple of buffers, or of other [`Elements`]. If the input is a [`Counted`](crate::Counted), so
    /// is the result.
    ///
    /// ```
    /// # use volten::closure;
    /// # let gpu = volten::Gpu::new()?;
    /// let (x, y, k) = (gpu.upload(&[1.0f32, 2.0])?, gpu.upload(&[0.5f32, 0.5])?, 10.0);
    /// assert_eq!(gpu.map((&x, &y), closure!(|(x, y)| k * x + y))?.read()?, [10.5, 20.5]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the buffers differ in shape, the device cannot run the closure, or memory runs out.
    #[inline]
    #[track_caller]
    pub fn map<'a, I: Elements<Self>, T: Element>(
        &self,
        inputs: I,
        closure: impl Closure<'a, (I::Item,), T, Self>,
    ) -> Result<I::Output<T>> {
        Recorder::map(self, inputs, closure)
    }

    /// Changes each element of a buffer in place. In a tuple, the closure changes those that are `&mut`.
    ///
    /// ```
    /// # use volten::closure;
    /// # let gpu = volten::Gpu::new()?;
    /// let (mut totals, gains) = (gpu.upload(&[1u32, 2])?, gpu.upload(&[10u32, 20])?);
    /// gpu.update((&mut totals, &gains), closure!(|(total, gain)| *total += gain))?;
    /// assert_eq!(totals.read()?, [11, 22]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the buffers differ in shape, the device cannot run the closure, or memory runs out.
    #[inline]
    #[track_caller]
    pub fn update<'a, I: Elements<Self>>(
        &self,
        buffers: I,
        closure: impl Closure<'a, (I::Item,), (), Self>,
    ) -> Result<()> {
        Recorder::update(self, buffers, closure)
    }

    /// A new buffer of this shape, of what a closure returns for each index, or for each `[x, y]` or
    /// `[x, y, z]` if the shape is such an array.
    ///
    /// ```
    /// # use volten::closure;
    /// # let gpu = volten::Gpu::new()?;
    /// let table = gpu.generate([3, 2], closure!(|[x, y]| (x + 10 * y) as u32))?;
    /// assert_eq!(table.read()?, [0, 1, 2, 10, 11, 12]);
    /// # Ok::<(), volten::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the shape has over `u32::MAX` elements, the device cannot run the closure, or memory runs out.
    #[inline]
    #[track_caller]
    pub fn generate<'a, E: Extent, T: Element>(
        &self,
        shape: E,
        closure: impl Closure<'a, (E::Index,), T, Self>,
    ) -> Result<Buffer<T, Self>> {
        Recorder::generate(self, shape, closure)
    }
}
