//! Format 1: the order of each record's fields, and the tag of each variant.
//!
//! Nothing here may ever change its meaning. A new variant gets a new tag and a new format version.

use super::wire::{Reader, Wire, damaged};
use crate::Result;
use crate::kernel::Program;
use crate::kernel::interface::{
    Access, Block, BlockKind, Grid, Interface, Member, Role, Source, Storage,
};
use crate::types::{Field, Scalar, Type};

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
record!(Block { names, kind, size, members });
record!(Member { name, offset, ty, source, required });
record!(Field { name, offset, ty });

choice!(Binding { 1 => Buffer(buffer), 2 => Block(block), });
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
}

impl Wire for Interface {
    fn put(&self, out: &mut Vec<u8>) {
        let Self { buffers, blocks, workgroup_size, shared_bytes, features, grid, threads } = self;
        workgroup_size.iter().for_each(|size| size.put(out));
        shared_bytes.put(out);
        features.put(out);
        grid.put(out);
        threads.put(out);
        let buffers = buffers.iter().cloned().map(Binding::Buffer);
        buffers.chain(blocks.iter().cloned().map(Binding::Block)).collect::<Vec<_>>().put(out);
    }

    fn get(reader: &mut Reader<'_>) -> Result<Self> {
        let mut interface = Self {
            workgroup_size: [reader.get()?, reader.get()?, reader.get()?],
            shared_bytes: reader.get()?,
            features: reader.get()?,
            grid: reader.get()?,
            threads: reader.get()?,
            buffers: Vec::new(),
            blocks: Vec::new(),
        };
        for binding in reader.get::<Vec<Binding>>()? {
            match binding {
                Binding::Buffer(buffer) if interface.blocks.is_empty() => {
                    interface.buffers.push(buffer);
                }
                Binding::Buffer(_) => return Err(damaged("its bindings are out of order")),
                Binding::Block(block) => interface.blocks.push(block),
            }
        }
        Ok(interface)
    }
}
