//! Loads and stores in a [`Parameter::Items`](super::super::Parameter::Items).
//!
//! Its value is a tree: a buffer is a handle, a counter is its first number, and a mapped one is a struct
//! of a `source` and a `function`.

use rspirv::spirv::Word;
use volten_types::Form;

use super::super::element::Element;

use super::super::syntax::Binary;
use super::memory::{assemble, flatten};
use super::value::{Number, Value};
use super::{Lowerer, Outcome};
use crate::interface::{Access, Role};
use crate::link::{declare_buffer, pointer, store, take_apart};
use crate::program::Port;
use crate::spirv::load;
use crate::spirv::marks::Mark;

/// A buffer of items.
#[derive(Clone, Copy)]
pub(super) struct Column {
    /// Its variables, which take one item at a time and four. A driver does not join loads by itself.
    views: [Word; 2],
    form: &'static Form,
}

impl Lowerer<'_, '_> {
    /// The tree for the buffer of this index.
    pub(super) fn column(&mut self, index: usize, element: &Element, is_written: bool) -> Value {
        let (role, access) =
            if is_written { (Role::Result, Access::Write) } else { (Role::Each, Access::Read) };
        let storage = element.data.storage(String::new(), role, access);
        let views = [1, 4].map(|lanes| declare_buffer(self.code, index, &storage, lanes));
        self.ports.extend(views.map(|view| (view, Port::Buffer(index))));
        self.columns.push(Column { views, form: element.form });
        Value::Handle(views[0])
    }

    /// A pointer to a group of `len` items in the buffer `handle`, and their form.
    fn group(&mut self, handle: Word, index: Number, len: usize) -> Outcome<(Word, &'static Form)> {
        let Some(&Column { views, form }) = self.columns.iter().find(|it| it.views[0] == handle)
        else {
            return self.mismatch("a buffer");
        };
        let path = [self.code.uint(0), index.id];
        let pointer = pointer(self.code, views[usize::from(len > 1)], &path);
        self.code.mark(pointer, Mark::InRange);
        Ok((pointer, form))
    }

    /// The `N` items from `N` times `index`.
    pub(super) fn get<const N: usize>(
        &mut self,
        items: Value,
        index: &Value,
    ) -> Outcome<Vec<Value>> {
        let (items, index) = (self.referent(items)?, self.number(index.clone())?);
        self.load_items(&items, index, N)
    }

    fn load_items(&mut self, items: &Value, index: Number, len: usize) -> Outcome<Vec<Value>> {
        match items {
            &Value::Handle(handle) => {
                let (pointer, form) = self.group(handle, index, len)?;
                let group = load(self.code, pointer);
                let ids = take_apart(self.code, group).into_iter();
                let mut numbers = ids.map(|id| Number { id, kind: self.kind_of(id) });
                Ok((0..len).map(|_| assemble(form, &mut numbers)).collect())
            }
            &Value::Number(start) => {
                let step = self.uint(len as u32);
                let skipped = self.arithmetic(Binary::Mul, index, step);
                let first = self.arithmetic(Binary::Add, start, skipped);
                let item = |at| {
                    let at = self.uint(at);
                    self.arithmetic(Binary::Add, first, at).into()
                };
                Ok((0..len as u32).map(item).collect())
            }
            Value::Record(record) => match (record.get("source"), record.get("function")) {
                (Some(source), Some(function)) => {
                    let sources = self.load_items(source, index, len)?.into_iter();
                    sources.map(|it| self.call(function, vec![it])).collect()
                }
                _ => {
                    let columns = record.fields.iter().map(|it| self.load_items(&it.1, index, len));
                    let columns = columns.collect::<Outcome<Vec<_>>>()?;
                    let row = |at: usize| Value::tuple(columns.iter().map(|it| it[at].clone()));
                    Ok((0..len).map(row).collect())
                }
            },
            _ => self.mismatch("items"),
        }
    }

    /// Stores `values`, from their number times `index`.
    pub(super) fn set(&mut self, items: Value, index: &Value, values: &[Value]) -> Outcome<Value> {
        match self.referent(items)? {
            Value::Handle(handle) => {
                let (pointer, form) =
                    self.group(handle, self.number(index.clone())?, values.len())?;
                let mut ids = Vec::new();
                if values.iter().try_for_each(|it| flatten(form, it, &mut ids)).is_none() {
                    return self.mismatch("a value of the element type");
                }
                store(self.code, pointer, &ids);
            }
            Value::Record(record) => {
                for (name, column) in &record.fields {
                    let fields = values.iter().filter_map(|value| match value {
                        Value::Record(row) => row.get(name).cloned(),
                        _ => None,
                    });
                    self.set(column.clone(), index, &fields.collect::<Vec<_>>())?;
                }
            }
            _ => return self.mismatch("a buffer"),
        }
        Ok(Value::unit())
    }
}
