//! The bytes of a kernel, for serde to carry.

use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use volten_compiler::MAX_SAVED_BYTES;

use super::Kernel;
use crate::error::Result;

/// The bytes of [`Kernel::to_bytes`], as a field of anything that serde reads or writes.
///
/// They are inert: deserialising is safe and checks only their length, and [`load`](Self::load) is
/// `unsafe`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct SavedKernel(Vec<u8>);

impl SavedKernel {
    /// Saves `kernel`.
    pub fn new(kernel: &Kernel) -> Self {
        Self(kernel.to_bytes())
    }

    /// The bytes, as [`Kernel::from_bytes`] takes them.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Loads the kernel.
    ///
    /// # Errors
    /// [`Error::Damaged`](crate::Error::Damaged) if the bytes are cut short, changed, or not a
    /// saved kernel; [`Error::LaterFormat`](crate::Error::LaterFormat) if only a later release can
    /// read them; [`Error::Limit`](crate::Error::Limit) if there are more than 64 MiB.
    ///
    /// # Safety
    /// The bytes must come from [`Kernel::to_bytes`], so you must trust whoever wrote what was
    /// deserialised. Forged bytes can hold code that reaches outside its buffers.
    #[track_caller]
    pub unsafe fn load(&self) -> Result<Kernel> {
        // SAFETY: the caller makes the same promise.
        unsafe { Kernel::from_bytes(&self.0) }
    }
}

impl fmt::Debug for SavedKernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SavedKernel({} bytes)", self.0.len())
    }
}

impl Serialize for SavedKernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for SavedKernel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_byte_buf(Bytes).map(Self)
    }
}

/// Takes bytes from a binary format, and a list of numbers from one such as JSON.
struct Bytes;

impl Bytes {
    fn check<E: de::Error>(len: usize) -> Result<(), E> {
        if len as u64 > MAX_SAVED_BYTES { Err(E::invalid_length(len, &Self)) } else { Ok(()) }
    }
}

impl<'de> Visitor<'de> for Bytes {
    type Value = Vec<u8>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a saved kernel of at most {MAX_SAVED_BYTES} bytes")
    }

    fn visit_bytes<E: de::Error>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
        Self::check(bytes.len()).map(|()| bytes.to_vec())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<u8>, A::Error> {
        let mut bytes = Vec::new();
        while let Some(byte) = list.next_element()? {
            bytes.push(byte);
            Self::check(bytes.len())?;
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use de::value::{BytesDeserializer, Error};

    use super::*;

    #[test]
    fn a_binary_format_gives_bytes_up_to_the_limit() {
        let read = |bytes| SavedKernel::deserialize(BytesDeserializer::<Error>::new(bytes));
        assert_eq!(read(b"\0\xff").unwrap().as_bytes(), b"\0\xff");
        let absurd = vec![0; MAX_SAVED_BYTES as usize + 1];
        assert!(read(&absurd).unwrap_err().to_string().contains("at most"));
    }
}
