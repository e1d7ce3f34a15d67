//! Where the bytes of a type lie: as decorated in buffers and blocks, and by rule elsewhere.

use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use volten_types::Scalar;
use volten_types::sort::sort_by_key;

use super::{Editor, InstructionExt};
use crate::types::{Field, Type};

/// What naga puts before the name of a uniform type whose two-row matrices it has split up.
const SPLIT_PREFIX: &str = "std140_";

/// A scalar type as it is stored.
pub(super) fn scalar(editor: &Editor, ty: Word) -> Option<Scalar> {
    let def = editor.def(ty);
    Some(match (def.op(), def.word(0), def.word(1)) {
        (Op::TypeInt, 8, 0) => Scalar::U8,
        (Op::TypeInt, 8, _) => Scalar::I8,
        (Op::TypeInt, 16, 0) => Scalar::U16,
        (Op::TypeInt, 16, _) => Scalar::I16,
        (Op::TypeInt, 32, 0) | (Op::TypeBool, ..) => Scalar::U32,
        (Op::TypeInt, 32, _) => Scalar::I32,
        (Op::TypeInt, 64, 0) | (Op::TypePointer, ..) => Scalar::U64,
        (Op::TypeInt, 64, _) => Scalar::I64,
        (Op::TypeFloat, 16, _) => Scalar::F16,
        (Op::TypeFloat, 32, _) => Scalar::F32,
        (Op::TypeFloat, 64, _) => Scalar::F64,
        _ => return None,
    })
}

/// The decorated layout of `ty`, or what is wrong with it. Its size fits a `u32`.
pub(super) fn reflect(editor: &Editor, ty: Word) -> Result<Type, &'static str> {
    reflect_in(editor, ty, None)
}

/// `member` is the struct member that holds `ty`, which has the layout of any matrix in it.
fn reflect_in(
    editor: &Editor,
    ty: Word,
    member: Option<(Word, u32)>,
) -> Result<Type, &'static str> {
    const UNDECORATED: &str = "lacks an offset or a stride";
    const TOO_LARGE: &str = "is 4 GiB or larger";
    let def = editor.def(ty);
    let scalar =
        || scalar(editor, editor.scalar_type(ty)).ok_or("holds something other than numbers");
    let of_member =
        |which| member.and_then(|(ty, index)| editor.member_decoration(ty, index, which));
    let fits = |start: u64, size: u32| match start + u64::from(size) <= u64::from(u32::MAX - 3) {
        true => Ok(()),
        false => Err(TOO_LARGE),
    };
    Ok(match def.op() {
        Op::TypeVector => Type::Vector { scalar: scalar()?, len: def.word(1) },
        Op::TypeMatrix if editor.def(def.word(0)).op() == Op::TypeVector => {
            let stride = of_member(Decoration::MatrixStride).ok_or(UNDECORATED)?;
            fits(u64::from(stride) * 4, 32)?;
            let (columns, rows) = (def.word(1), editor.def(def.word(0)).word(1));
            let row_major = of_member(Decoration::RowMajor).is_some();
            Type::Matrix { scalar: scalar()?, columns, rows, stride, row_major }
        }
        Op::TypeArray | Op::TypeRuntimeArray => {
            let element = reflect_in(editor, def.word(0), member)?;
            let stride =
                editor.decoration(ty, Decoration::ArrayStride).filter(|&stride| stride > 0);
            let stride = stride.ok_or(UNDECORATED)?;
            let len = match editor.len(ty) {
                Some(len) => Some(u32::try_from(len).map_err(|_| TOO_LARGE)?),
                None if def.op() == Op::TypeRuntimeArray => None,
                None => return Err("has an array whose length is not a constant"),
            };
            fits(
                u64::from(len.unwrap_or(0).saturating_sub(1)) * u64::from(stride),
                element.size(),
            )?;
            Type::Array { element: Box::new(element), len, stride }
        }
        Op::TypeStruct => {
            let mut fields = Vec::new();
            for (index, part) in (0..).zip(def.ids()) {
                let offset =
                    editor.member_decoration(ty, index, Decoration::Offset).ok_or(UNDECORATED)?;
                let name = editor.member_name(ty, index).map_or(index.to_string(), str::to_owned);
                let ty = reflect_in(editor, part, Some((ty, index)))?;
                fits(offset.into(), ty.size())?;
                fields.push(Field { name, offset, ty });
            }
            let name = editor.name(ty).unwrap_or_default();
            match name.strip_prefix(SPLIT_PREFIX) {
                Some(name) => join_columns(name, fields),
                None => Type::Struct { name: name.to_owned(), fields },
            }
        }
        _ => Type::Scalar(scalar()?),
    })
}

/// Undoes naga's splitting of a matrix `m` into the members `m_col0`, `m_col1` and so on, and of
/// a matrix that is no member into a struct of `col0`, `col1` and so on.
fn join_columns(name: &str, split: Vec<Field>) -> Type {
    let mut fields = Vec::<Field>::new();
    let mut rest = &split[..];
    while let [first, ..] = rest {
        let mut field = first.clone();
        let mut taken = 1;
        if let (Some(stem), &Type::Vector { scalar, len: 2 }) =
            (first.name.strip_suffix("col0"), &first.ty)
        {
            let stride = 2 * scalar.size();
            let is_column = |&(column, field): &(u32, &Field)| {
                (&field.name, &field.ty) == (&format!("{stem}col{column}"), &first.ty)
                    && field.offset.checked_sub(first.offset) == Some(column * stride)
            };
            if let columns @ 2.. = (0..4).zip(rest).take_while(is_column).count() as u32 {
                field.ty = Type::Matrix { scalar, columns, rows: 2, stride, row_major: false };
                if stem.is_empty() && columns as usize == split.len() {
                    return field.ty;
                }
                field.name = stem.strip_suffix('_').unwrap_or(stem).to_owned();
                taken = columns as usize;
            }
        }
        fields.push(field);
        rest = &rest[taken..];
    }
    Type::Struct { name: name.to_owned(), fields }
}

/// A set of rules for offsets and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rules {
    /// std430 with relaxed vectors, which every device takes.
    Standard,
    /// Each number is aligned to its own size.
    Scalar,
}

impl Rules {
    fn alignment(self, ty: &Type) -> u32 {
        let vector = |scalar: Scalar, len: u32| match self {
            Self::Standard => scalar.size() * len.next_power_of_two(),
            Self::Scalar => scalar.size(),
        };
        match *ty {
            Type::Scalar(scalar) => scalar.size(),
            Type::Vector { scalar, len } => vector(scalar, len),
            Type::Matrix { scalar, columns, rows, row_major, .. } => {
                vector(scalar, if row_major { columns } else { rows })
            }
            Type::Array { ref element, .. } => self.alignment(element),
            Type::Struct { ref fields, .. } => {
                fields.iter().map(|field| self.alignment(&field.ty)).max().unwrap_or(1)
            }
        }
    }

    /// Whether a block of type `ty` keeps these rules.
    pub(super) fn allow(self, ty: &Type) -> bool {
        self.allow_at(ty, 1)
    }

    /// `starts` has a bit for each offset, modulo 16, at which a `ty` lies.
    fn allow_at(self, ty: &Type, starts: u16) -> bool {
        match *ty {
            Type::Scalar(_) => true,
            Type::Vector { .. } => {
                let straddles = |at: u32| starts >> at & 1 == 1 && at + ty.size() > 16;
                self == Self::Scalar || !(1..16).any(straddles)
            }
            Type::Matrix { scalar, columns, rows, stride, row_major } => {
                let line = scalar.size() * if row_major { columns } else { rows };
                stride % self.alignment(ty) == 0 && stride >= line
            }
            Type::Array { ref element, len, stride } => {
                let shifts = (0..len.unwrap_or(16).min(16)).map(|index| index * (stride % 16));
                let starts = shifts.fold(0, |all, shift| all | starts.rotate_left(shift));
                stride % self.alignment(ty) == 0
                    && stride >= element.size()
                    && self.allow_at(element, starts)
            }
            Type::Struct { ref fields, .. } => {
                let mut fields: Vec<&Field> = fields.iter().collect();
                sort_by_key(&mut fields, |field| field.offset);
                let mut free = 0;
                fields.into_iter().all(|&Field { offset, ref ty, .. }| {
                    let is_number = matches!(ty, Type::Scalar(_) | Type::Vector { .. });
                    let alignment = if is_number { Self::Scalar } else { self }.alignment(ty);
                    let is_placed = offset % alignment == 0 && u64::from(offset) >= free;
                    free = match ty {
                        Type::Array { len: None, .. } => u64::MAX,
                        _ => u64::from(offset + ty.size()).next_multiple_of(alignment.into()),
                    };
                    is_placed && self.allow_at(ty, starts.rotate_left(offset))
                })
            }
        }
    }
}

/// The size and alignment of a type that has no decorated layout, by the rules of std430, which
/// bound what a driver may use. Sizes saturate.
pub(super) fn footprint(editor: &Editor, ty: Word) -> (u64, u64) {
    let def = editor.def(ty);
    let len = editor.len(ty).unwrap_or(1);
    match def.op() {
        Op::TypeVector => {
            let (size, _) = footprint(editor, def.word(0));
            (size.saturating_mul(len), size.clamp(1, 8) * len.next_power_of_two())
        }
        Op::TypeMatrix | Op::TypeArray => {
            let (size, alignment) = footprint(editor, def.word(0));
            (align(size, alignment).saturating_mul(len), alignment)
        }
        Op::TypeStruct => {
            let (size, alignment) = in_a_row(editor, def.ids());
            (align(size, alignment), alignment)
        }
        _ => {
            let size = scalar(editor, ty).map_or(4, Scalar::size).into();
            (size, size)
        }
    }
}

fn in_a_row(editor: &Editor, types: impl Iterator<Item = Word>) -> (u64, u64) {
    types.map(|ty| footprint(editor, ty)).fold((0, 1), |(end, most), (size, alignment)| {
        (align(end, alignment).saturating_add(size), most.max(alignment))
    })
}

fn align(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// The shared memory that the module's variables take.
pub(crate) fn shared_bytes(editor: &Editor) -> u64 {
    let variables = editor.variables(StorageClass::Workgroup);
    in_a_row(editor, variables.into_iter().map(|variable| editor.pointee(variable))).0
}
