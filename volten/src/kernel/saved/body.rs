//! Format 1: the order of each record's fields, and the tag of each variant.
//!
//! Nothing here may ever change its meaning. A new variant gets a new tag and a new format version.

use super::wire::{Reader, Wire, damaged};
use crate::kernel::Program;
use crate::kernel::interface::{
    Access, Block, BlockKind, Grid, ImageKind, ImageSlot, Interface, Member, Role, SamplerSlot,
    Shaped, Source, Storage,
};
use crate::types::{Field, Scalar, Type};
use crate::{Format, Result};

/// A struct is its fields, in the order given.
macro_rules! record {
    ($ty:ident { $($field:ident),* }) => {
        impl Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn get(reader: &mut Reader<'_>) -> Result<Self> {
                Ok(Self { $($field: reader.get()?),* })
            }
        }
    };
}

/// An enum is the byte given for its variant, then that variant's fields in the order given.
macro_rules! choice {
    ($ty:ident { $($tag:literal => $variant:ident $(($one:ident))? $({ $($field:ident),* })?,)* }) => {
        impl Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                match self {$(
                    Self::$variant $(($one))? $({ $($field),* })? => {
                        out.push($tag);
                        $($one.put(out);)?
                        $($($field.put(out);)*)?
                    }
                )*}
            }

            fn get(reader: &mut Reader<'_>) -> Result<Self> {
                match u8::get(reader)? {
                    $($tag => {
                        $(let $one = reader.get()?;)?
                        $($(let $field = reader.get()?;)*)?
                        Ok(Self::$variant $(($one))? $({ $($field),* })?)
                    })*
                    tag => Err(damaged(format!("it has {tag} as a tag of {}", stringify!($ty)))),
                }
            }
        }
    };
}

record!(Program { name, interface, spirv });
record!(Storage { names, ty, access, role, required });
record!(ImageSlot { names, kind, access, role, is_filtered, required });
record!(SamplerSlot { names, required });
record!(Block { names, kind, size, members });
record!(Member { name, offset, ty, source, required });
record!(Field { name, offset, ty });

choice!(Binding {
    1 => Buffer(buffer), 2 => Block(block), 3 => Image(image), 4 => Sampler(sampler),
});
choice!(Threads { 0 => None, 1 => Buffer(index), 2 => Image(index), });
choice!(ImageKind { 1 => Storage(format), 2 => Sampled, 3 => Combined, });
choice!(Access { 1 => None, 2 => Read, 3 => Write, });
choice!(Role { 1 => Whole, 2 => Each, 3 => Result, });
choice!(BlockKind { 1 => Uniform, 2 => Push, });
choice!(Grid { 1 => Unguarded, 2 => Tiled, 3 => Linear { batch }, });
choice!(Source {
    1 => Argument, 2 => Threads, 3 => Groups, 4 => FirstGroup, 5 => Shape(buffer), 6 => Batch,
});
choice!(Scalar {
    1 => U8, 2 => I8, 3 => U16, 4 => I16, 5 => U32, 6 => I32, 7 => U64, 8 => I64,
    9 => F16, 10 => F32, 11 => F64,
});
choice!(Type {
    1 => Scalar(scalar),
    2 => Vector { scalar, len },
    3 => Matrix { scalar, columns, rows, stride, row_major },
    4 => Array { element, len, stride },
    5 => Struct { name, fields },
});

/// All that a kernel binds is one list, so that a new kind is one more tag.
enum Binding {
    Buffer(Storage),
    Block(Block),
    Image(ImageSlot),
    Sampler(SamplerSlot),
}

/// [`Interface::threads`], under one tag.
enum Threads {
    None,
    Buffer(usize),
    Image(usize),
}

impl Wire for Interface {
    fn put(&self, out: &mut Vec<u8>) {
        self.workgroup_size.iter().for_each(|size| size.put(out));
        self.shared_bytes.put(out);
        self.features.put(out);
        self.grid.put(out);
        match self.threads {
            None => Threads::None.put(out),
            Some(Shaped::Buffer(index)) => Threads::Buffer(index).put(out),
            Some(Shaped::Image(index)) => Threads::Image(index).put(out),
        }
        let mut bindings: Vec<_> = self.buffers.iter().cloned().map(Binding::Buffer).collect();
        bindings.extend(self.blocks.iter().cloned().map(Binding::Block));
        bindings.extend(self.images.iter().cloned().map(Binding::Image));
        bindings.extend(self.samplers.iter().cloned().map(Binding::Sampler));
        bindings.put(out);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self> {
        let mut interface = Self {
            workgroup_size: [reader.get()?, reader.get()?, reader.get()?],
            shared_bytes: reader.get()?,
            features: reader.get()?,
            grid: reader.get()?,
            threads: match reader.get()? {
                Threads::None => None,
                Threads::Buffer(index) => Some(Shaped::Buffer(index)),
                Threads::Image(index) => Some(Shaped::Image(index)),
            },
            buffers: Vec::new(),
            blocks: Vec::new(),
            images: Vec::new(),
            samplers: Vec::new(),
        };
        let bindings: Vec<Binding> = reader.get()?;
        let place = |binding: &Binding| match binding {
            Binding::Buffer(_) => 0,
            Binding::Block(_) => 1,
            Binding::Image(_) => 2,
            Binding::Sampler(_) => 3,
        };
        if !bindings.iter().is_sorted_by_key(place) {
            return Err(damaged("its bindings are out of order"));
        }
        for binding in bindings {
            match binding {
                Binding::Buffer(buffer) => interface.buffers.push(buffer),
                Binding::Block(block) => interface.blocks.push(block),
                Binding::Image(image) => interface.images.push(image),
                Binding::Sampler(sampler) => interface.samplers.push(sampler),
            }
        }
        Ok(interface)
    }
}

/// A format's tag is its place here, from 1.
const FORMATS: [Format; 6] =
    [Format::Rgba8, Format::Srgba8, Format::R8, Format::R32F, Format::Rgba16F, Format::Rgba32F];

// A format that has no tag could not be loaded.
const _: () = assert!(FORMATS.len() == Format::ALL.len());

impl Wire for Format {
    fn put(&self, out: &mut Vec<u8>) {
        out.push((1..).zip(FORMATS).find(|(_, format)| format == self).map_or(0, |(tag, _)| tag));
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self> {
        let tag = u8::get(reader)?;
        let format = FORMATS.get(usize::from(tag).wrapping_sub(1)).copied();
        format.ok_or_else(|| damaged(format!("it has {tag} as a tag of Format")))
    }
}
