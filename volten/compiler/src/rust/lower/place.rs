//! Reading, writing and reaching into places.

use std::rc::Rc;

use volten_types::Form;

use super::super::syntax::Binary;
use super::value::{Index, Number, Place, Shape, U32, Value};
use super::{Lowerer, Outcome, Stop};

/// A variant that a place may hold.
pub(super) struct Alternative {
    pub tag: u32,
    pub fields: Place,
}

impl<'a, 'b> Lowerer<'a, 'b> {
    /// Applies `action` to the place that `place` turns out to be.
    pub(super) fn dispatch(
        &mut self,
        place: &Place,
        action: &mut dyn FnMut(&mut Self, &Place) -> Outcome<Value>,
    ) -> Outcome<Value> {
        let Place::Either(which, places) = place else { return action(self, place) };
        self.labelled(&mut |this, done| {
            for (index, place) in (0..).zip(places.iter()) {
                this.labelled(&mut |this, other| {
                    if index as usize + 1 < places.len() {
                        let index = this.uint(index);
                        let is_this = this.arithmetic(Binary::Eq, *which, index);
                        this.require(is_this, other)?;
                    }
                    let value = this.dispatch(place, action)?;
                    this.leave(done, value)
                })?;
            }
            Err(Stop::Diverged)
        })
    }

    /// The place that `project` finds in whichever place `place` is.
    fn project(
        &mut self,
        place: &Place,
        project: &mut dyn FnMut(&mut Self, &Place) -> Outcome<Place>,
    ) -> Outcome<Place> {
        if !matches!(place, Place::Either(..)) {
            return project(self, place);
        }
        let reference =
            self.dispatch(place, &mut |this, it| project(this, it).map(Value::reference));
        self.dereference(&Place::Value(reference?))
    }

    pub(super) fn load(&mut self, place: &Place) -> Outcome<Value> {
        match place {
            Place::Value(value) => Ok(value.clone()),
            Place::Cell(cell, at) => {
                cell.fixed.get().cloned().map_or_else(|| self.load_cell(cell, at), Ok)
            }
            Place::Memory(variable, path, Some(form), _) => {
                Ok(self.load_memory(*variable, path, form))
            }
            Place::Either(..) => self.dispatch(place, &mut Self::load),
            // A pattern has made an array of part of another.
            Place::Slice(_, _, len) if self.code.value(*len).is_some() => {
                let len = self.code.value(*len).unwrap_or(0);
                let load = |index| {
                    let index = self.uint(index as u32);
                    let element = self.element(place, index, false)?;
                    self.load(&element)
                };
                Ok(Value::Array((0..len).map(load).collect::<Outcome<_>>()?))
            }
            _ => self.fail("a device cannot copy, compare or print a whole slice; loop over it"),
        }
    }

    pub(super) fn store(&mut self, place: &Place, value: &Value) -> Outcome<()> {
        match (place, value) {
            (Place::Cell(cell, at), _) => self.store_cell(cell, at, value),
            (Place::Memory(variable, path, Some(form), _), _) => {
                self.store_memory(*variable, path, form, value)
            }
            (Place::Either(..), _) => {
                let mut store =
                    |this: &mut Self, it: &Place| this.store(it, value).map(|()| Value::unit());
                self.dispatch(place, &mut store).map(drop)
            }
            (Place::Slice(..), Value::Array(values)) => {
                (0..).zip(values.iter()).try_for_each(|(at, it)| {
                    let index = self.uint(at);
                    let element = self.element(place, index, false)?;
                    self.store(&element, it)
                })
            }
            _ => {
                self.fail("this changes a value that is not `mut`, or that a closure has captured")
            }
        }
    }

    /// How many references lead from `place` to something else.
    fn references(&self, place: &Place) -> usize {
        match place {
            Place::Value(Value::Reference(place)) => 1 + self.references(place),
            Place::Cell(cell, _) => match &*cell.shape.borrow() {
                Shape::Reference(_, referents) => match referents.first() {
                    Some((Some(place), _)) => 1 + self.references(place),
                    Some((None, cell)) => {
                        1 + self.references(&Place::Cell(cell.clone(), Vec::new()))
                    }
                    None => 1,
                },
                _ => 0,
            },
            Place::Either(_, places) => self.references(&places[0]),
            _ => 0,
        }
    }

    pub(super) fn is_reference(&self, place: &Place) -> bool {
        self.references(place) > 0
    }

    /// What the reference in `place` refers to.
    pub(super) fn dereference(&mut self, place: &Place) -> Outcome<Place> {
        match self.load(place)? {
            Value::Reference(place) => Ok(Rc::unwrap_or_clone(place)),
            _ => self.mismatch("a reference"),
        }
    }

    /// Follows or takes references, as Rust does implicitly, until `place` holds this many.
    pub(super) fn adjust(&mut self, mut place: Place, references: usize) -> Outcome<Place> {
        for _ in references..self.references(&place) {
            place = self.dereference(&place)?;
        }
        for _ in self.references(&place)..references {
            place = Place::Value(Value::reference(place));
        }
        Ok(place)
    }

    /// `value`, or what it refers to through any number of references.
    pub(super) fn referent(&mut self, value: Value) -> Outcome<Value> {
        let place = self.adjust(Place::Value(value), 0)?;
        self.load(&place)
    }

    pub(super) fn field(&mut self, place: &Place, name: &str) -> Outcome<Place> {
        self.project(place, &mut |this, place| {
            let found = match place {
                Place::Value(Value::Record(record)) => record.get(name).cloned().map(Place::Value),
                Place::Cell(cell, at) => match &*cell.shape.borrow() {
                    Shape::Record(it) => it.get(name).map(|it| Place::Cell(it.clone(), at.clone())),
                    _ => None,
                },
                Place::Memory(variable, path, Some(Form::Wrapper(own, form)), _)
                    if *own == name =>
                {
                    Some(Place::Memory(*variable, path.clone(), Some(form), form))
                }
                Place::Memory(variable, path, Some(Form::Fields(fields)), _) => {
                    (0..).zip(*fields).find(|(_, field)| field.0 == name).map(|(at, (_, form))| {
                        let path = [path, &[Index::Member(at)][..]].concat();
                        Place::Memory(*variable, path, Some(form), form)
                    })
                }
                _ => None,
            };
            found.map_or_else(|| this.mismatch(&format!("a struct with the field `{name}`")), Ok)
        })
    }

    /// The names of the fields of a tuple or a struct.
    pub(super) fn field_names(&self, place: &Place) -> Vec<&'static str> {
        fn names<T>(fields: &[(&'static str, T)]) -> Vec<&'static str> {
            fields.iter().map(|field| field.0).collect()
        }
        match place {
            Place::Value(Value::Record(record)) => names(&record.fields),
            Place::Cell(cell, _) => match &*cell.shape.borrow() {
                Shape::Record(record) => names(&record.fields),
                _ => Vec::new(),
            },
            Place::Memory(_, _, Some(Form::Fields(fields)), _) => names(fields),
            Place::Memory(_, _, Some(Form::Wrapper(name, _)), _) => vec![name],
            Place::Either(_, places) => self.field_names(&places[0]),
            _ => Vec::new(),
        }
    }

    /// The tag of an enum and its variants, or `None` for any other value.
    pub(super) fn alternatives(
        &mut self,
        place: &Place,
    ) -> Outcome<Option<(Number, Vec<Alternative>)>> {
        Ok(match place {
            Place::Value(Value::Enum(tag, variants)) => {
                let each = variants.iter().map(|it| (it.tag, Place::Value(it.fields.clone())));
                Some((*tag, each.map(|(tag, fields)| Alternative { tag, fields }).collect()))
            }
            Place::Cell(cell, at) => match self.shape(cell) {
                Shape::Enum(tag, variants) => {
                    let tag = self.load_tag(&tag, at, variants.iter().map(|it| it.tag))?;
                    let each =
                        variants.into_iter().map(|it| (it.tag, Place::Cell(it.fields, at.clone())));
                    Some((tag, each.map(|(tag, fields)| Alternative { tag, fields }).collect()))
                }
                _ => None,
            },
            Place::Either(..) => {
                // An enum of references to the fields.
                let borrowed = self.dispatch(place, &mut |this, place| {
                    let Some((tag, all)) = this.alternatives(place)? else {
                        return Ok(Value::unit());
                    };
                    let borrow = |Alternative { tag, fields }| super::value::Variant {
                        tag,
                        discriminant: None,
                        fields: Value::reference(fields),
                    };
                    Ok(Value::Enum(tag, all.into_iter().map(borrow).collect()))
                })?;
                let Some((tag, mut all)) = self.alternatives(&Place::Value(borrowed))? else {
                    return Ok(None);
                };
                for alternative in &mut all {
                    alternative.fields = self.dereference(&alternative.fields)?;
                }
                Some((tag, all))
            }
            _ => None,
        })
    }

    pub(super) fn len(&mut self, place: &Place) -> Outcome<Number> {
        let len = match place {
            Place::Value(Value::Array(values)) => Some(values.len() as u32),
            Place::Cell(cell, _) => match *cell.shape.borrow() {
                Shape::Array(len, _) => Some(len),
                _ => None,
            },
            Place::Memory(_, _, Some(Form::Array(_, len)), _) => Some(*len),
            Place::Memory(variable, _, None, _) => return Ok(self.open_len(*variable)),
            Place::Slice(_, _, len) => return Ok(Number::uint(*len)),
            Place::Either(..) => {
                let len = self.dispatch(place, &mut |this, it| this.len(it).map(Value::from))?;
                return self.number(len);
            }
            _ => None,
        };
        len.map(|len| self.uint(len)).map_or_else(|| self.mismatch("an array or a slice"), Ok)
    }

    /// An element of an array or a slice. Hardening bounds the index by the whole array or buffer, and
    /// if `is_checked` it is held to a slice's own length as well.
    pub(super) fn element(
        &mut self,
        place: &Place,
        index: Number,
        is_checked: bool,
    ) -> Outcome<Place> {
        if let (Place::Cell(cell, _), Some(index)) = (place, self.known(index))
            && let Some(Value::Array(values)) = cell.fixed.get()
            && let Some(value) = values.get(index as usize)
        {
            return Ok(Place::Value(value.clone()));
        }
        self.project(place, &mut |this, place| match place {
            Place::Value(array @ Value::Array(values)) => {
                match this.known(index).and_then(|index| values.get(index as usize)) {
                    Some(value) => Ok(Place::Value(value.clone())),
                    None => {
                        let array = this.spill(array)?;
                        this.element(&array, index, false)
                    }
                }
            }
            Place::Cell(cell, at) => match this.shape(cell) {
                Shape::Array(0, _) => this.panic("index out of bounds: the len is 0".into(), &[]),
                Shape::Array(_, element) => Ok(Place::Cell(element, this.extended(at, index.id))),
                _ => this.mismatch("an array or a slice"),
            },
            Place::Memory(variable, path, None, form) if this.copied.contains(variable) => {
                Ok(Place::Value(this.load_memory(*variable, &this.extended(path, index.id), form)))
            }
            Place::Memory(variable, path, None, form)
            | Place::Memory(variable, path, Some(Form::Array(form, _)), _) => {
                Ok(Place::Memory(*variable, this.extended(path, index.id), Some(form), form))
            }
            Place::Slice(base, start, len) => {
                let mut at = this.arithmetic(Binary::Add, Number::uint(*start), index);
                if is_checked {
                    let (len, nowhere) = (Number::uint(*len), this.constant(U32, u64::MAX));
                    let is_inside = this.arithmetic(Binary::Lt, index, len);
                    let message = "index out of bounds: the len is {} but the index is {}";
                    this.assert(is_inside, message.into(), &[len, index]);
                    at = this.select(is_inside, at, nowhere);
                }
                this.element(base, at, false)
            }
            _ => this.mismatch("an array or a slice"),
        })
    }

    /// `len` elements of an array or a slice from `start`, which all exist.
    pub(super) fn slice(&mut self, place: &Place, start: Number, len: Number) -> Outcome<Place> {
        self.project(place, &mut |this, place| {
            Ok(match place {
                Place::Value(array) => Place::Slice(Rc::new(this.spill(array)?), start.id, len.id),
                Place::Slice(base, first, _) => {
                    let start = this.arithmetic(Binary::Add, Number::uint(*first), start);
                    Place::Slice(base.clone(), start.id, len.id)
                }
                _ => Place::Slice(Rc::new(place.clone()), start.id, len.id),
            })
        })
    }

    /// `place[index]`, for a number or a range. A range is cut to the elements that exist.
    pub(super) fn index(&mut self, place: &Place, index: Value) -> Outcome<Place> {
        let Value::Record(range) = index else {
            let index = self.number(index)?;
            return self.element(place, index, true);
        };
        let bound = |name| range.get(name).cloned().map(|it| self.number(it)).transpose();
        let (start, end, last) = (bound("start")?, bound("end")?, bound("last")?);
        let (len, zero, one) = (self.len(place)?, self.uint(0), self.uint(1));
        let after = last.map(|last| self.arithmetic(Binary::Add, last, one));
        let (start, end) = (start.unwrap_or(zero), end.or(after).unwrap_or(len));
        let tests = [(start, end), (end, len)].map(|(a, b)| self.arithmetic(Binary::Le, a, b));
        let fits = self.arithmetic(Binary::BitAnd, tests[0], tests[1]);
        let message = "the range {}..{} is out of bounds for a slice of length {}";
        self.assert(fits, message.into(), &[start, end, len]);
        let end = self.least(end, len);
        let start = self.least(start, end);
        let len = self.arithmetic(Binary::Sub, end, start);
        self.slice(place, start, len)
    }
}
