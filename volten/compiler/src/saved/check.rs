//! What the rest of volten takes for granted of a kernel, checked for one that comes as bytes.
//!
//! This keeps the host from panicking. It cannot show that the code keeps to its interface.

use volten_types::Scalar;

use crate::interface::{
    Access, Block, BlockKind, Grid, ImageKind, ImageSlot, Interface, MAX_BUFFERS, MAX_IMAGES, Role,
    Shaped, Source, Storage,
};
use crate::program::Program;
use crate::types::Type;

type Verdict<T = ()> = Result<T, String>;

fn require(holds: bool, otherwise: &str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

pub(super) fn program(program: &Program) -> Verdict {
    let is_spirv = matches!(program.spirv[..], [rspirv::spirv::MAGIC_NUMBER, _, _, _, _, _, ..]);
    require(is_spirv, "its code is not SPIR-V")?;
    interface(&program.interface)
}

fn interface(interface: &Interface) -> Verdict {
    let Interface { buffers, blocks, images, samplers, workgroup_size, grid, threads, .. } =
        interface;
    require(!workgroup_size.contains(&0), "its workgroup has no threads")?;
    if let Grid::Linear { batch } = *grid {
        let covered = workgroup_size[0].checked_mul(batch);
        require(matches!(covered, Some(1..)), "its batch size is out of range")?;
        require(workgroup_size[1..] == [1, 1], "its threads are not in a row")?;
        require(images.is_empty(), "it has images, and its threads are in a row")?;
    }

    require(buffers.len() <= MAX_BUFFERS, "it has too many buffers")?;
    require(images.len().max(samplers.len()) <= MAX_IMAGES, "it has too many images or samplers")?;
    match *threads {
        Some(Shaped::Buffer(i)) => require(i < buffers.len(), "its thread count has no buffer")?,
        Some(Shaped::Image(i)) => require(i < images.len(), "its thread count has no image")?,
        None => {}
    }
    let roles = buffers.iter().map(|b| b.role).chain(images.iter().map(|image| image.role));
    require(roles.filter(|&role| role == Role::Result).count() <= 1, "it has several results")?;
    for (index, each) in images.iter().enumerate() {
        image(each).map_err(|fault| format!("its image {index} {fault}"))?;
    }
    require(samplers.iter().all(|sampler| !sampler.names.is_empty()), "a sampler has no name")?;
    for (index, each) in buffers.iter().enumerate() {
        buffer(each).map_err(|fault| format!("its buffer {index} {fault}"))?;
    }

    let mut all_but_last = blocks.iter().rev().skip(1);
    require(all_but_last.all(|b| b.kind == BlockKind::Uniform), "its push block is not last")?;
    for (index, each) in blocks.iter().enumerate() {
        block(each, buffers.len()).map_err(|fault| format!("its block {index} {fault}"))?;
    }
    Ok(())
}

fn buffer(buffer: &Storage) -> Verdict {
    require(!buffer.names.is_empty(), "has no name")?;
    let is_open = matches!(buffer.ty, Type::Array { len: None, .. });
    require(buffer.role == Role::Whole || is_open, "has no element for each thread")?;
    size(&buffer.ty, true).map(drop)
}

fn image(image: &ImageSlot) -> Verdict {
    require(!image.names.is_empty(), "has no name")?;
    match image.kind {
        ImageKind::Storage(_) => require(!image.is_filtered, "is a filtered storage image"),
        _ => require(image.access != Access::Write, "is sampled and written"),
    }?;
    let is_channel = match image.kind {
        ImageKind::Storage(Some(format)) => image.scalar == format.sampled_type(),
        _ => matches!(image.scalar, Scalar::F32 | Scalar::U32 | Scalar::I32),
    };
    require(is_channel, "has channels of a type that it cannot have")?;
    let has_format = matches!(image.kind, ImageKind::Storage(Some(_)));
    require(image.role != Role::Result || has_format, "is a result of no format")
}

fn block(block: &Block, buffers: usize) -> Verdict {
    let mut end = 0;
    for member in &block.members {
        let size = size(&member.ty, false)?;
        end = end.max(u64::from(member.offset) + size);
        if member.source != Source::Argument {
            require(member.offset % 4 == 0 && size >= 4, "has no room for what volten supplies")?;
        }
        if let Source::Shape(index) = member.source {
            require(index < buffers, "holds the shape of no buffer")?;
        }
    }
    require(end.next_multiple_of(4) == u64::from(block.size), "does not end with its members")
}

/// [`Type::size`], if the type is sound and that fits a `u32`. An open array may come only at the
/// end of a type, and only if it `may_be_open`.
fn size(ty: &Type, may_be_open: bool) -> Verdict<u64> {
    let spread = |count: u32, stride: u32, each: u64| {
        require(count > 0, "has an empty array")?;
        require(stride > 0 && u64::from(stride) >= each, "has elements that overlap")?;
        Ok::<_, String>(u64::from(count - 1) * u64::from(stride) + each)
    };
    let width = |len: u32| require((2..=4).contains(&len), "has a vector of no valid length");
    let size = match *ty {
        Type::Scalar(scalar) => scalar.size().into(),
        Type::Vector { scalar, len } => width(len).map(|()| (scalar.size() * len).into())?,
        Type::Matrix { scalar, columns, rows, stride, row_major } => {
            width(columns).and(width(rows))?;
            let (lines, len) = if row_major { (rows, columns) } else { (columns, rows) };
            spread(lines, stride, (scalar.size() * len).into())?
        }
        Type::Array { ref element, len, stride } => {
            require(len.is_some() || may_be_open, "has an open array where none can be")?;
            let size = spread(len.unwrap_or(1), stride, size(element, false)?)?;
            len.map_or(0, |_| size)
        }
        Type::Struct { ref fields, .. } => {
            let mut end = 0;
            for (index, field) in fields.iter().enumerate() {
                let size = size(&field.ty, may_be_open && index + 1 == fields.len())?;
                end = end.max(u64::from(field.offset) + size);
            }
            end
        }
    };
    require(size <= u32::MAX.into(), "is too large").map(|()| size)
}
