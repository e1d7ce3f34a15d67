//! Variables that take their shape from what is stored in them.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op, StorageClass, Word};

use super::value::{Cell, Index, Number, Place, Record, Shape, U32, Value, Variant};
use super::{Lowerer, Outcome, Stop};
use crate::spirv::{id_operands, load};

/// An array of more copies of one value is filled by a loop.
const MAX_UNROLLED: usize = 16;

impl Cell {
    /// A cell for a part of this one. `len` makes it one for the elements of an array.
    pub(super) fn part(&self, len: Option<u32>) -> Rc<Self> {
        let dimensions = self.dimensions.iter().copied().chain(len).collect();
        let (class, made, shape) = (self.class, self.made, RefCell::new(Shape::Unknown));
        Rc::new(Self { class, dimensions, made, seen: 0.into(), shape, fixed: OnceCell::new() })
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn new_cell(&self) -> Rc<Cell> {
        self.new_cell_in(StorageClass::Function)
    }

    pub(super) fn new_cell_in(&self, class: StorageClass) -> Rc<Cell> {
        let shape = RefCell::new(Shape::Unknown);
        Rc::new(Cell {
            class,
            dimensions: Vec::new(),
            made: self.clock,
            seen: 0.into(),
            shape,
            fixed: OnceCell::new(),
        })
    }

    pub(super) fn local_variable(&mut self, ty: Word) -> Word {
        let class = StorageClass::Function;
        let (ty, id) = (self.code.pointer_type(class, ty), self.code.fresh_id());
        let variable = Instruction::new(Op::Variable, Some(ty), Some(id), vec![class.into()]);
        self.code.record(&variable);
        self.variables.push(variable);
        id
    }

    /// A new variable that holds `value`.
    pub(super) fn variable(&mut self, value: &Value) -> Outcome<Place> {
        let cell = self.new_cell();
        self.store_cell(&cell, &[], value)?;
        Ok(Place::Cell(cell, Vec::new()))
    }

    /// The shape of a cell, for code that will depend on it.
    pub(super) fn shape(&self, cell: &Cell) -> Shape {
        cell.seen.set(self.clock);
        cell.shape.borrow().clone()
    }

    pub(super) fn load_cell(&mut self, cell: &Cell, at: &[Index]) -> Outcome<Value> {
        self.tick()?;
        Ok(match self.shape(cell) {
            // Rust has no read of what is not yet written, so no thread comes here.
            Shape::Unknown => return Err(Stop::Diverged),
            Shape::Number(variable, kind) => {
                let pointer = self.pointer(variable, at);
                Number { id: load(self.code, pointer), kind }.into()
            }
            Shape::Record(Record { is_tuple, fields }) => {
                let fields = fields.iter().map(|(name, it)| Ok((*name, self.load_cell(it, at)?)));
                Value::Record(Rc::new(Record { is_tuple, fields: fields.collect::<Outcome<_>>()? }))
            }
            Shape::Array(len, element) => {
                let load = |index| {
                    let index = self.code.uint(index);
                    self.load_cell(&element, &self.extended(at, index))
                };
                Value::Array((0..len).map(load).collect::<Outcome<_>>()?)
            }
            Shape::Enum(tag, variants) => {
                let tag = self.load_tag(&tag, at, variants.iter().map(|it| it.tag))?;
                let load = |&Variant { tag, discriminant, ref fields }: &Variant<Rc<Cell>>| {
                    Ok(Variant { tag, discriminant, fields: self.load_cell(fields, at)? })
                };
                Value::Enum(tag, variants.iter().map(load).collect::<Outcome<_>>()?)
            }
            Shape::Reference(which, referents) => {
                let which = self.load_tag(&which, at, 0..referents.len() as u32)?;
                let load = |(place, cell): &(Option<Place>, Rc<Cell>)| {
                    Ok(match (place, self.load_cell(cell, at)?) {
                        (Some(place), Value::Record(indices)) => place.with_indices(&indices),
                        (_, value) => Place::Value(value),
                    })
                };
                let places: Rc<[_]> = referents.iter().map(load).collect::<Outcome<_>>()?;
                Value::reference(match &*places {
                    [only] => only.clone(),
                    _ => Place::Either(which, places),
                })
            }
            Shape::Fixed(value) => value,
        })
    }

    /// The number in `cell`, which is one of `values`.
    pub(super) fn load_tag(
        &mut self,
        cell: &Cell,
        at: &[Index],
        mut values: impl ExactSizeIterator<Item = u32>,
    ) -> Outcome<Number> {
        if let (1, Some(only)) = (values.len(), values.next()) {
            return Ok(self.uint(only));
        }
        let tag = self.load_cell(cell, at)?;
        self.number(tag)
    }

    pub(super) fn extended(&self, at: &[Index], index: Word) -> Vec<Index> {
        [at, &[Index::Element(index, self.position)]].concat()
    }

    pub(super) fn store_cell(&mut self, cell: &Cell, at: &[Index], value: &Value) -> Outcome<()> {
        self.tick()?;
        if matches!(*cell.shape.borrow(), Shape::Unknown) {
            *cell.shape.borrow_mut() = self.shape_for(cell, value)?;
        }
        let shape = cell.shape.borrow().clone();
        match (shape, value) {
            (Shape::Number(variable, kind), Value::Number(number)) if kind == number.kind => {
                let pointer = self.pointer(variable, at);
                self.code.effect(Op::Store, &[pointer, number.id]);
                Ok(())
            }
            (Shape::Record(cells), Value::Record(record)) => {
                record.fields.iter().try_for_each(|(name, value)| match cells.get(name) {
                    Some(cell) => self.store_cell(cell, at, value),
                    None => self.mismatch("a struct with the same fields"),
                })
            }
            (Shape::Array(len, element), Value::Array(values)) if len as usize == values.len() => {
                if values.len() > MAX_UNROLLED && values.iter().all(|it| it.is_same(&values[0])) {
                    let count = self.uint(len);
                    let mut fill = |this: &mut Self, index: Number, _| {
                        this.store_cell(&element, &this.extended(at, index.id), &values[0])
                    };
                    return self.count_up(count, &mut fill).map(drop);
                }
                (0..).zip(values.iter()).try_for_each(|(index, value)| {
                    let index = self.code.uint(index);
                    self.store_cell(&element, &self.extended(at, index), value)
                })
            }
            (Shape::Enum(tag, _), Value::Enum(number, variants)) => {
                self.store_cell(&tag, at, &(*number).into())?;
                variants.iter().try_for_each(|variant| {
                    let fields = self.cell_for_variant(cell, variant);
                    self.store_cell(&fields, at, &variant.fields)
                })
            }
            (Shape::Reference(which, _), Value::Reference(place)) => {
                let mut store = |this: &mut Self, place: &Place| {
                    let (index, referent) = this.cell_for_referent(cell, place);
                    let index = this.uint(index).into();
                    this.store_cell(&which, at, &index)?;
                    let value = if let Place::Value(it) = place { it } else { &place.indices() };
                    this.store_cell(&referent, at, value).map(|()| Value::unit())
                };
                self.dispatch(place, &mut store).map(drop)
            }
            (Shape::Fixed(Value::Function(old)), Value::Function(new)) if Rc::ptr_eq(&old, new) => {
                Ok(())
            }
            (Shape::Fixed(Value::Handle(old)), Value::Handle(new)) if old == *new => Ok(()),
            (Shape::Fixed(_), _) => self.fail(
                "a device cannot choose among functions, images or samplers as it runs; use each \
                 in a branch of its own",
            ),
            _ => self.mismatch("values of one type"),
        }
    }

    fn shape_for(&mut self, cell: &Cell, value: &Value) -> Outcome<Shape> {
        Ok(match value {
            Value::Number(Number { kind, .. }) => {
                let number = self.type_id(*kind);
                let ty = cell.dimensions.iter().rfold(number, |ty, &len| self.array_type(ty, len));
                let variable = match cell.class {
                    StorageClass::Function => self.local_variable(ty),
                    class => self.code.add_variable(class, ty),
                };
                Shape::Number(variable, *kind)
            }
            Value::Record(record) => {
                let fields = record.fields.iter().map(|it| (it.0, cell.part(None))).collect();
                Shape::Record(Record { is_tuple: record.is_tuple, fields })
            }
            Value::Array(values) => {
                Shape::Array(values.len() as u32, cell.part(Some(values.len() as u32)))
            }
            Value::Enum(..) => Shape::Enum(cell.part(None), Vec::new()),
            Value::Reference(_) => Shape::Reference(cell.part(None), Vec::new()),
            Value::Function(_) | Value::Handle(_) => Shape::Fixed(value.clone()),
            Value::Iterator(_) => {
                return self.fail(
                    "a device cannot keep an iterator in a `mut` variable, or choose one as it \
                     runs; use it where it is made",
                );
            }
        })
    }

    fn array_type(&mut self, element: Word, len: u32) -> Word {
        let len = self.code.uint(len);
        self.code.declare(Op::TypeArray, None, id_operands(&[element, len]))
    }

    fn cell_for_variant(&mut self, cell: &Cell, variant: &Variant<Value>) -> Rc<Cell> {
        let Shape::Enum(_, known) = &mut *cell.shape.borrow_mut() else { return cell.part(None) };
        let &Variant { tag, discriminant, .. } = variant;
        let index = known.iter().position(|it| it.tag == tag).unwrap_or_else(|| {
            self.growth.push([cell.made, cell.seen.get()]);
            known.push(Variant { tag, discriminant, fields: cell.part(None) });
            known.len() - 1
        });
        known[index].fields.clone()
    }

    fn cell_for_referent(&mut self, cell: &Cell, place: &Place) -> (u32, Rc<Cell>) {
        let Shape::Reference(_, known) = &mut *cell.shape.borrow_mut() else {
            return (0, cell.part(None));
        };
        let is_value = matches!(place, Place::Value(_));
        let is_like = |(other, cell): &(Option<Place>, Rc<Cell>)| match (other, place) {
            (Some(other), _) => other.is_like(place),
            // Arrays of two lengths can both stand for one slice.
            (None, Place::Value(Value::Array(values))) => {
                matches!(*cell.shape.borrow(), Shape::Array(len, _) if len as usize == values.len())
            }
            (None, _) => is_value,
        };
        let index = known.iter().position(is_like).unwrap_or_else(|| {
            self.growth.push([cell.made, cell.seen.get()]);
            known.push(((!is_value).then(|| place.clone()), cell.part(None)));
            known.len() - 1
        });
        (index as u32, known[index].1.clone())
    }

    /// A place for an array, which can be indexed as the code runs.
    pub(super) fn spill(&mut self, array: &Value) -> Outcome<Place> {
        let cell = self.new_cell_in(StorageClass::Private);
        if self.fill_table(&cell, &[array]) {
            Ok(Place::Cell(cell, Vec::new()))
        } else {
            self.variable(array)
        }
    }

    /// Makes `cell` start as `values`, one for each index into its dimensions, if they are constants.
    fn fill_table(&mut self, cell: &Cell, values: &[&Value]) -> bool {
        let shape = match values.first() {
            Some(Value::Number(Number { kind, .. })) => {
                let constant = |value: &&Value| match **value {
                    Value::Number(number) => self.known(number).map(|_| number.id),
                    _ => None,
                };
                let Some(mut ids) = values.iter().map(constant).collect::<Option<Vec<_>>>() else {
                    return false;
                };
                let mut ty = self.type_id(*kind);
                for &len in cell.dimensions.iter().rev() {
                    ty = self.array_type(ty, len);
                    let row =
                        |it| self.code.intern(Op::ConstantComposite, Some(ty), id_operands(it));
                    ids = ids.chunks(len as usize).map(row).collect();
                }
                let pointer = Some(self.code.pointer_type(cell.class, ty));
                let operands = [cell.class.into(), Operand::IdRef(ids[0])];
                Shape::Number(self.code.declare(Op::Variable, pointer, operands), *kind)
            }
            Some(Value::Record(first)) => {
                let mut fields = Vec::new();
                for &(name, _) in &first.fields {
                    let part = cell.part(None);
                    let column = values.iter().filter_map(|value| match value {
                        Value::Record(it) => it.get(name),
                        _ => None,
                    });
                    if !self.fill_table(&part, &column.collect::<Vec<_>>()) {
                        return false;
                    }
                    fields.push((name, part));
                }
                Shape::Record(Record { is_tuple: first.is_tuple, fields })
            }
            Some(Value::Array(first)) => {
                let rows = values.iter().map(|value| match value {
                    Value::Array(it) => &it[..],
                    _ => &[],
                });
                let all: Vec<_> = rows.flatten().collect();
                let part = cell.part(Some(first.len() as u32));
                if !self.fill_table(&part, &all) {
                    return false;
                }
                Shape::Array(first.len() as u32, part)
            }
            _ => return false,
        };
        *cell.shape.borrow_mut() = shape;
        true
    }
}

impl Place {
    /// Whether the two differ in their [`indices`](Self::indices) alone.
    fn is_like(&self, other: &Self) -> bool {
        let is_like = |(a, b): (&Index, &Index)| match (a, b) {
            (Index::Member(a), Index::Member(b)) => a == b,
            _ => matches!((a, b), (Index::Element(..), Index::Element(..))),
        };
        match (self, other) {
            (Self::Cell(a, _), Self::Cell(b, _)) => Rc::ptr_eq(a, b),
            (Self::Memory(a, here, ..), Self::Memory(b, there, ..)) => {
                a == b && here.len() == there.len() && here.iter().zip(there).all(is_like)
            }
            (Self::Slice(a, ..), Self::Slice(b, ..)) => a.is_like(b),
            _ => false,
        }
    }

    /// Visits what is computed as the code runs.
    fn each_index(&mut self, visit: &mut dyn FnMut(&mut Word)) {
        match self {
            Self::Cell(_, path) | Self::Memory(_, path, ..) => {
                for index in path {
                    if let Index::Element(id, _) = index {
                        visit(id);
                    }
                }
            }
            Self::Slice(base, start, len) => {
                Rc::make_mut(base).each_index(visit);
                [start, len].into_iter().for_each(visit);
            }
            Self::Value(_) | Self::Either(..) => {}
        }
    }

    fn indices(&self) -> Value {
        let mut ids = Vec::new();
        self.clone().each_index(&mut |&mut id| ids.push(Number { id, kind: U32 }.into()));
        Value::tuple(ids)
    }

    fn with_indices(&self, indices: &Record<Value>) -> Self {
        let (mut place, mut indices) = (self.clone(), indices.fields.iter());
        place.each_index(&mut |id| {
            if let Some((_, Value::Number(index))) = indices.next() {
                *id = index.id;
            }
        });
        place
    }
}
