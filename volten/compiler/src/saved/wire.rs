//! Numbers, strings and lists as bytes.
//!
//! Each value has one encoding. Reading allocates only for what it has read, and recurses only to
//! [`MAX_DEPTH`].

use crate::error::{Error, Result};

/// Deeper than the types of any shader, and shallow enough for any thread's stack.
const MAX_DEPTH: u32 = 256;

/// A value that the format can encode.
pub(super) trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    fn get(decoder: &mut Decoder<'_>) -> Result<Self>;
}

#[inline(never)]
pub(super) fn damaged(reason: impl Into<String>) -> Error {
    Error::Damaged { reason: reason.into() }
}

pub(super) struct Decoder<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    pub(super) fn get<T: Wire>(&mut self) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(damaged("its types nest too deeply"));
        }
        self.depth += 1;
        let value = T::get(self);
        self.depth -= 1;
        value
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(damaged(format!("{left} bytes follow its last part"))),
        }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..len).ok_or_else(|| damaged("a part of it runs past its end"))
    }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }

            fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
                Ok(Self::from_le(bytemuck::pod_read_unaligned(decoder.take(size_of::<Self>())?)))
            }
        }
    )*};
}

numbers!(u8, u32, u64);

/// A count or an index, as a `u32`. One that is too large is saved so that it cannot load.
impl Wire for usize {
    fn put(&self, out: &mut Vec<u8>) {
        u32::try_from(*self).unwrap_or(u32::MAX).put(out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        u32::get(decoder).map(|number| number as usize)
    }
}

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        u8::from(*self).put(out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        match u8::get(decoder)? {
            0 => Ok(false),
            1 => Ok(true),
            other => Err(damaged(format!("it has {other} for a flag"))),
        }
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        out.extend(self.as_bytes());
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        let len = usize::get(decoder)?;
        let text = str::from_utf8(decoder.take(len)?);
        text.map(str::to_owned).map_err(|_| damaged("one of its names is not UTF-8"))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.len().put(out);
        self.iter().for_each(|item| item.put(out));
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        let mut items = Self::new();
        for _ in 0..usize::get(decoder)? {
            items.push(T::get(decoder)?);
        }
        Ok(items)
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|value| value.put(out));
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        bool::get(decoder)?.then(|| T::get(decoder)).transpose()
    }
}

impl<T: Wire> Wire for Box<T> {
    fn put(&self, out: &mut Vec<u8>) {
        T::put(self, out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        T::get(decoder).map(Self::new)
    }
}
