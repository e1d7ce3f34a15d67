//! A pipeline, with the buffer that belongs to its code.

use std::ops::Deref;
use std::sync::Arc;

use volten_sys::{Buffer, Descriptor, Device, Encoder, Location, Result};

/// It derefs to the Vulkan pipeline.
#[derive(Debug)]
pub(crate) struct Pipeline {
    raw: volten_sys::Pipeline,
    /// The constant tables that the code reads from its last binding. They never change, so they
    /// need no barrier.
    tables: Option<Buffer>,
    /// How many descriptors a dispatch supplies.
    pub(super) descriptors: usize,
}

impl Pipeline {
    /// `raw` has a last binding for `tables`, unless they are empty.
    pub(crate) fn new(
        device: &Arc<Device>,
        raw: volten_sys::Pipeline,
        tables: &[u32],
    ) -> Result<Self> {
        let upload = |bytes: &[u8]| -> Result<Buffer> {
            let new = |location| Buffer::new(device, bytes.len() as u64, location);
            // Even a small window onto the device's memory has room for tables.
            let buffer = new(Location::DeviceMapped).or_else(|_| new(Location::Upload))?;
            let start = buffer.mapped().expect("both kinds of memory are mapped");
            // SAFETY: the buffer is new, and has this many bytes.
            unsafe { start.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
            Ok(buffer)
        };
        let tables = (!tables.is_empty()).then(|| upload(bytemuck::cast_slice(tables)));
        let descriptors = raw.bindings().len() - usize::from(tables.is_some());
        Ok(Self { raw, tables: tables.transpose()?, descriptors })
    }

    /// # Safety
    ///
    /// As for [`Encoder::set_bindings`], with every descriptor but that of the tables.
    #[inline]
    pub(super) unsafe fn bind(
        &self,
        encoder: &mut Encoder<'_>,
        descriptors: &[Descriptor],
    ) -> Result<()> {
        let all;
        let descriptors = match &self.tables {
            None => descriptors,
            Some(tables) => {
                all = [descriptors, &[tables.span(0, tables.size()).into()]].concat();
                &all
            }
        };
        // SAFETY: the caller is responsible for its descriptors, and the tables live as long as `raw`.
        unsafe { encoder.set_bindings(&self.raw, descriptors) }
    }
}

impl Deref for Pipeline {
    type Target = volten_sys::Pipeline;

    fn deref(&self) -> &volten_sys::Pipeline {
        &self.raw
    }
}
