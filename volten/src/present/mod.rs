//! Shows an [`Image`] in a window, with no trip through the host.
//!
//! A kernel scales the image to the window and encodes it, and a copy takes that to a swapchain.

mod paint;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use raw_window_handle::{HandleError, HasDisplayHandle, HasWindowHandle};
use volten_sys::Swapchain;
use volten_sys::ash::vk::Handle;
use volten_types::Dimension;

use self::paint::paint;
use crate::error::{Error, Result, here};
use crate::interop::{lend_buffer, reclaim_buffer};
use crate::report::Caller;
use crate::resource::gpu::Gpu;
use crate::resource::image::Image;

/// How long a frame waits for the window system, which may take none while a window is hidden.
const PATIENCE: Duration = Duration::from_secs(1);

/// What an image's numbers mean. It makes no difference for an sRGB format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// Linear light, which is encoded for the screen.
    #[default]
    Linear,
    /// They are encoded already, as the bytes of a PNG file are.
    Srgb,
}

/// A window that shows images. `W` is any window of raw-window-handle 0.6, such as an `Arc` of winit's.
///
/// ```
/// use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
/// use volten::{Format, Gpu, present::Surface};
///
/// fn show_orange(window: impl HasDisplayHandle + HasWindowHandle) -> volten::Result<bool> {
///     let gpu = Gpu::builder().presentable(true).build()?;
///     let mut image = gpu.image(Format::Rgba16F, [800, 600])?;
///     image.fill([1.0, 0.2, 0.0, 1.0])?;
///     Surface::new(&gpu, window, [800, 600])?.present(&image)
/// }
/// ```
///
/// Dropping it waits for all work that its `Gpu` has submitted, with no timeout. So does the first frame after a change of
/// size or of vsync.
pub struct Surface<W> {
    // These two must go before the window.
    chain: Option<Swapchain>,
    raw: Option<Arc<volten_sys::Surface>>,
    gpu: Gpu,
    window: W,
    size: [u32; 2],
    vsync: bool,
    encoding: Encoding,
}

impl<W: HasDisplayHandle + HasWindowHandle> Surface<W> {
    /// Takes a window whose inside has `size` pixels. A window can have only one surface at a time.
    ///
    /// # Errors
    ///
    /// [`Error::Present`] if `gpu` is not [presentable](crate::GpuBuilder::presentable) or cannot reach that
    /// display, or the window has no handle now. Also if memory runs out.
    #[track_caller]
    pub fn new(gpu: &Gpu, window: W, size: [u32; 2]) -> Result<Self> {
        let (gpu, encoding) = (gpu.clone(), Encoding::default());
        let mut surface = Self { chain: None, raw: None, gpu, window, size, vsync: true, encoding };
        here(|| surface.connect().map_err(Failure::into_error))?;
        Ok(surface)
    }

    /// Queues `image` for the window, and submits all work so far. It is scaled to fit, keeps its proportions, and
    /// has black round it. A format of one channel is grey, and alpha is ignored.
    ///
    /// It waits only until the window can take another frame, which with vsync paces the caller. It returns false
    /// if the frame was dropped, since the window is minimised, has taken none for a second, or keeps changing size.
    ///
    /// # Errors
    ///
    /// [`Error::Present`] if the window is gone or has no handle now, and a later call then tries to connect again.
    /// [`Error::Image`] if `image` has integers, layers or depth, which a kernel must first turn into a picture.
    /// Also if `image` belongs to another `Gpu`, memory runs out or the device is lost.
    #[track_caller]
    pub fn present(&mut self, image: &Image) -> Result<bool> {
        use volten_sys::Error::{OutOfDate, SurfaceLost};
        here(|| {
            if image.format().is_integer() || image.desc().dimension() != Dimension::D2 {
                return Err(Error::image(format!(
                    "a window shows 2D images of floats, not {image:?}"
                )));
            }
            let mut attempt = || {
                self.attempt(image).inspect_err(|failure| match failure {
                    Failure::Window(SurfaceLost) => (self.chain, self.raw) = (None, None),
                    Failure::Window(_) => self.chain = None,
                    Failure::Other(_) => {}
                })
            };
            let outcome = match attempt() {
                Err(Failure::Window(OutOfDate | SurfaceLost)) => attempt(),
                other => other,
            };
            match outcome {
                Err(Failure::Window(OutOfDate)) => Ok(false),
                other => other.map_err(Failure::into_error),
            }
        })
    }

    fn connect(&mut self) -> Result<Arc<volten_sys::Surface>, Failure> {
        if let Some(raw) = &self.raw {
            return Ok(raw.clone());
        }
        let (display, window) =
            (self.window.display_handle()?.as_raw(), self.window.window_handle()?.as_raw());
        // SAFETY: the handles are valid while the window lives, and that is dropped after the surface.
        let raw =
            unsafe { volten_sys::Surface::new(self.gpu.context().device(), display, window) }?;
        Ok(self.raw.insert(raw).clone())
    }

    fn attempt(&mut self, image: &Image) -> Result<bool, Failure> {
        if self.size.contains(&0) {
            return Ok(false);
        }
        let raw = self.connect()?;
        // Not every driver reports a new size by itself.
        let size = raw.size(self.size)?;
        self.chain.take_if(|chain| chain.size() != size);
        if size.contains(&0) {
            return Ok(false);
        }
        let chain = match &mut self.chain {
            Some(chain) => chain,
            // SAFETY: the size is new and not empty, and the last swapchain is gone.
            none => none.insert(unsafe { Swapchain::new(&raw, size, self.vsync) }?),
        };
        let mut pixels = paint(&self.gpu, image, self.encoding, (size, chain.packing()))?;
        // SAFETY: it has a word for each pixel, and is reclaimed when the copy has been submitted. A swapchain
        // that fails is dropped.
        unsafe {
            let shown = chain.present(Handle::from_raw(lend_buffer(&mut pixels)?), PATIENCE);
            reclaim_buffer(&mut pixels);
            Ok(shown?)
        }
    }
}

impl<W> Surface<W> {
    /// Takes the window's new size. Call it on each change, since on Wayland a window has the size of its frames.
    /// While a side is 0, frames are dropped.
    pub fn resize(&mut self, size: [u32; 2]) {
        self.size = size;
    }

    /// Sets whether each frame waits for the screen's refresh, as it does at first. Some systems always wait.
    pub fn set_vsync(&mut self, on: bool) {
        self.chain.take_if(|_| on != self.vsync);
        self.vsync = on;
    }

    /// Sets what the numbers of later images mean.
    pub fn set_encoding(&mut self, encoding: Encoding) {
        self.encoding = encoding;
    }

    /// Its window.
    pub fn window(&self) -> &W {
        &self.window
    }
}

impl<W> fmt::Debug for Surface<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Surface")
            .field("size", &self.size)
            .field("vsync", &self.vsync)
            .finish_non_exhaustive()
    }
}

/// Why a frame was not shown.
enum Failure {
    /// After this the swapchain cannot be used.
    Window(volten_sys::Error),
    Other(Error),
}

impl Failure {
    fn into_error(self) -> Error {
        match self {
            Self::Window(error) => Error::from_sys(error),
            Self::Other(error) => error,
        }
    }
}

impl From<volten_sys::Error> for Failure {
    fn from(error: volten_sys::Error) -> Self {
        Self::Window(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<HandleError> for Failure {
    fn from(error: HandleError) -> Self {
        Self::Other(Error::Present {
            reason: format!("the window has no handle: {error}"),
            at: Caller::default(),
        })
    }
}
