//! The body: the order of each record's fields, and the tag of each variant.
//!
//! Nothing here may ever change its meaning. A new variant gets a new tag and a new format version. A kernel
//! is saved in the lowest [version] that has all its tags, so it has one encoding.

use volten_types::{Dimension, Feature, Format, Scalar};

use super::labels;
use super::wire::{Decoder, Wire, damaged};
use crate::error::Result;
use crate::interface::{
    Access, Block, BlockKind, Grid, ImageKind, ImageSlot, Interface, Member, Role, SamplerSlot,
    Shaped, Source, Storage,
};
use crate::program::Program;
use crate::types::{Field, Type};

/// A struct is its fields, in the order given.
macro_rules! record {
    ($ty:ident { $($field:ident),* }) => {
        impl Wire for $ty {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }

            fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
                Ok(Self { $($field: decoder.get()?),* })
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

            fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
                match u8::get(decoder)? {
                    $($tag => {
                        $(let $one = decoder.get()?;)?
                        $($(let $field = decoder.get()?;)*)?
                        Ok(Self::$variant $(($one))? $({ $($field),* })?)
                    })*
                    tag => Err(damaged(format!("it has {tag} as a tag of {}", stringify!($ty)))),
                }
            }
        }
    };
}

record!(Storage { names, ty, access, role, required });
record!(ImageSlot { names, kind, access, role, is_filtered, required, dimension, scalar });
record!(PlainImage { names, kind, access, role, is_filtered, required });
record!(SamplerSlot { names, required });
record!(Block { names, kind, size, members });
record!(Member { name, offset, ty, source, required });
record!(Field { name, offset, ty });

choice!(Binding {
    1 => Buffer(buffer), 2 => Block(block), 3 => PlainImage(image), 4 => Sampler(sampler),
    5 => Image(image),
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
choice!(Type {
    1 => Scalar(scalar),
    2 => Vector { scalar, len },
    3 => Matrix { scalar, columns, rows, stride, row_major },
    4 => Array { element, len, stride },
    5 => Struct { name, fields },
});

impl Wire for Program {
    fn put(&self, out: &mut Vec<u8>) {
        self.name.put(out);
        self.interface.put(out);
        self.spirv.put(out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        let (name, interface, spirv): (_, _, Vec<u32>) =
            (decoder.get()?, decoder.get()?, decoder.get()?);
        Ok(Self { linkage: labels::read(&spirv, &interface), name, interface, spirv })
    }
}

/// All that a kernel binds is one list, so that a new kind is one more tag.
enum Binding {
    Buffer(Storage),
    Block(Block),
    PlainImage(PlainImage),
    Sampler(SamplerSlot),
    /// Any image that is not plain.
    Image(ImageSlot),
}

/// A 2D image of floats, which is all that version 1 has.
struct PlainImage {
    names: Vec<String>,
    kind: ImageKind,
    access: Access,
    role: Role,
    is_filtered: bool,
    required: bool,
}

fn is_plain(image: &ImageSlot) -> bool {
    (image.dimension, image.scalar) == (Dimension::D2, Scalar::F32)
}

impl From<ImageSlot> for Binding {
    fn from(image: ImageSlot) -> Self {
        if !is_plain(&image) {
            return Self::Image(image);
        }
        let ImageSlot { names, kind, access, role, is_filtered, required, .. } = image;
        Self::PlainImage(PlainImage { names, kind, access, role, is_filtered, required })
    }
}

impl From<PlainImage> for ImageSlot {
    fn from(PlainImage { names, kind, access, role, is_filtered, required }: PlainImage) -> Self {
        let (dimension, scalar) = (Dimension::D2, Scalar::F32);
        Self { names, kind, dimension, scalar, access, role, is_filtered, required }
    }
}

/// The lowest version of the format that can hold `interface`.
pub(super) fn version(interface: &Interface) -> u32 {
    let is_later = |image: &ImageSlot| {
        !is_plain(image)
            || matches!(image.kind, ImageKind::Storage(Some(it)) if it > Format::Rgba32F)
    };
    let needs_2 = interface.images.iter().any(is_later)
        || interface.features.contains(Feature::CooperativeMatrixBf16);
    1 + u32::from(needs_2)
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
        bindings.extend(self.images.iter().cloned().map(Binding::from));
        bindings.extend(self.samplers.iter().cloned().map(Binding::Sampler));
        bindings.put(out);
    }

    fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
        let mut interface = Self {
            workgroup_size: [decoder.get()?, decoder.get()?, decoder.get()?],
            shared_bytes: decoder.get()?,
            features: decoder.get()?,
            grid: decoder.get()?,
            threads: match decoder.get()? {
                Threads::None => None,
                Threads::Buffer(index) => Some(Shaped::Buffer(index)),
                Threads::Image(index) => Some(Shaped::Image(index)),
            },
            buffers: Vec::new(),
            blocks: Vec::new(),
            images: Vec::new(),
            samplers: Vec::new(),
        };
        let bindings: Vec<Binding> = decoder.get()?;
        let place = |binding: &Binding| match binding {
            Binding::Buffer(_) => 0,
            Binding::Block(_) => 1,
            Binding::PlainImage(_) | Binding::Image(_) => 2,
            Binding::Sampler(_) => 3,
        };
        if !bindings.iter().is_sorted_by_key(place) {
            return Err(damaged("its bindings are out of order"));
        }
        for binding in bindings {
            match binding {
                Binding::Buffer(buffer) => interface.buffers.push(buffer),
                Binding::Block(block) => interface.blocks.push(block),
                Binding::PlainImage(image) => interface.images.push(image.into()),
                Binding::Image(image) if is_plain(&image) => {
                    return Err(damaged("a 2D image of floats has the tag of another"));
                }
                Binding::Image(image) => interface.images.push(image),
                Binding::Sampler(sampler) => interface.samplers.push(sampler),
            }
        }
        Ok(interface)
    }
}

/// An enum of volten-types is one byte: its variant's place in the list, from 1.
macro_rules! listed {
    ($ty:ident: $all:expr => [$($variant:ident),* $(,)?]) => {
        const _: () = {
            const LIST: &[$ty] = &[$($ty::$variant),*];
            // A variant that has no tag could not be loaded.
            assert!(LIST.len() == $all.len());

            impl Wire for $ty {
                fn put(&self, out: &mut Vec<u8>) {
                    out.push((1..).zip(LIST).find(|(_, it)| *it == self).map_or(0, |(tag, _)| tag));
                }

                fn get(decoder: &mut Decoder<'_>) -> Result<Self> {
                    let tag = u8::get(decoder)?;
                    let found = LIST.get(usize::from(tag).wrapping_sub(1)).copied();
                    found.ok_or_else(|| damaged(format!("it has {tag} as a tag of {}", stringify!($ty))))
                }
            }
        };
    };
}

listed!(Dimension: Dimension::ALL => [D2, D2Array, D3]);
listed!(Format: Format::all() => [
    Rgba8, Srgba8, R8, R32F, Rgba16F, Rgba32F, Rg8, Bgra8, Sbgra8, R16F, Rg16F, Rg32F,
    R8U, Rg8U, Rgba8U, R16U, Rg16U, Rgba16U, R32U, Rg32U, Rgba32U,
    R8I, Rg8I, Rgba8I, R16I, Rg16I, Rgba16I, R32I, Rg32I, Rgba32I,
]);
listed!(Scalar: Scalar::ALL => [U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]);
