//! Patterns. One is first tested, and then bound where it is known to match.

use super::super::syntax::{Binary, Binding, Bound, Local, Member, Pattern};
use super::value::{Number, Place, Value};
use super::{Lowerer, Outcome, Stop, set};

/// An array of more elements gets a variable when it is bound, and not each time that it is indexed.
const MAX_LOOSE_ELEMENTS: usize = 8;

/// A pattern for part of a value, and that part.
type Parts = Vec<(&'static Pattern, Place)>;

impl Lowerer<'_, '_> {
    /// Whether `pattern` matches what is in `place`.
    pub(super) fn test(&mut self, pattern: &'static Pattern, place: &Place) -> Outcome<Number> {
        let plain = match *pattern {
            _ if is_irrefutable(pattern) => return Ok(self.bool(true)),
            Pattern::Bind(_, _, inner) => return self.test(inner, place),
            Pattern::Reference(inner) => {
                return self.dereference(place).and_then(|it| self.test(inner, &it));
            }
            Pattern::Or(cases, _) => {
                return cases.iter().try_fold(self.bool(false), |earlier, case| {
                    let matches = self.test(case, place)?;
                    Ok(self.arithmetic(Binary::BitOr, earlier, matches))
                });
            }
            _ => self.adjust(place.clone(), 0)?,
        };
        let (fits, fields) = match *pattern {
            Pattern::Is(bound) => return self.compare_with(Binary::Eq, &plain, Some(bound)),
            Pattern::Range(low, high, is_inclusive) => {
                let above = self.compare_with(Binary::Ge, &plain, low)?;
                let below = self.compare_with(
                    if is_inclusive { Binary::Le } else { Binary::Lt },
                    &plain,
                    high,
                )?;
                return Ok(self.arithmetic(Binary::BitAnd, above, below));
            }
            Pattern::Slice(before, rest, after) => {
                let (len, wanted) =
                    (self.len(&plain)?, self.uint((before.len() + after.len()) as u32));
                (
                    self.arithmetic(
                        if rest.is_some() { Binary::Ge } else { Binary::Eq },
                        len,
                        wanted,
                    ),
                    plain,
                )
            }
            _ => match self.variant_in(pattern, plain)? {
                Some(found) => found,
                None => return Ok(self.bool(false)),
            },
        };
        if sub_patterns(pattern).all(is_irrefutable) {
            return Ok(fits);
        }
        // The fields of another variant may refer to nothing.
        self.short_circuit(fits, true, &mut |this| {
            let parts = this.parts(pattern, &fields)?;
            parts.into_iter().try_fold(this.bool(true), |earlier, (pattern, place)| {
                let matches = this.test(pattern, &place)?;
                Ok(this.arithmetic(Binary::BitAnd, earlier, matches))
            })
        })
    }

    fn compare_with(&mut self, op: Binary, place: &Place, bound: Option<Bound>) -> Outcome<Number> {
        let value = self.load(place)?;
        let other = match bound {
            None => return Ok(self.bool(true)),
            Some(Bound::Item(site)) => self.item(site)?,
            Some(Bound::Literal(digits)) => {
                self.literal(digits, self.number(value.clone())?.kind)?.into()
            }
        };
        self.compare(op, value, other, true)
    }

    /// Whether `place` holds the variant that `pattern` names, and its fields. A struct is its own
    /// only variant. `None` if the variant is never made.
    fn variant_in(&mut self, pattern: &Pattern, place: Place) -> Outcome<Option<(Number, Place)>> {
        let (&Pattern::Fields(name, is_qualified, _), Some((tag, all))) =
            (pattern, self.alternatives(&place)?)
        else {
            return Ok(Some((self.bool(true), place)));
        };
        let wanted = self.tag(name);
        let is_only = all.len() == 1;
        match all.into_iter().find(|it| it.tag == wanted || name == "Self") {
            Some(found) if is_only => Ok(Some((self.bool(true), found.fields))),
            Some(found) => {
                let wanted = self.uint(wanted);
                Ok(Some((self.arithmetic(Binary::Eq, tag, wanted), found.fields)))
            }
            None if is_qualified => Ok(None),
            // It may be another name for a variant that is made.
            None => self.fail(format!(
                "a device cannot tell what `{name}` is; write its enum's name before it"
            )),
        }
    }

    fn parts(&mut self, pattern: &'static Pattern, place: &Place) -> Outcome<Parts> {
        let mut parts = Parts::new();
        if let Pattern::Fields(_, _, fields) = *pattern {
            for (member, pattern) in fields {
                let name = match *member {
                    Member::Named(name) => name,
                    Member::FromEnd(later) => {
                        self.field_names(place).into_iter().nth_back(later).unwrap_or_default()
                    }
                };
                parts.push((pattern, self.field(place, name)?));
            }
        } else if let Pattern::Slice(before, rest, after) = *pattern {
            let [zero, start, later] =
                [0, before.len(), after.len()].map(|it| self.uint(it as u32));
            let len = self.len(place)?;
            let end = self.arithmetic(Binary::Sub, len, later);
            for (first, patterns) in [(zero, before), (end, after)] {
                for (offset, pattern) in (0..).zip(patterns) {
                    let offset = self.uint(offset);
                    let index = self.arithmetic(Binary::Add, first, offset);
                    parts.push((pattern, self.element(place, index, false)?));
                }
            }
            if let Some(rest) = rest.filter(|rest| !matches!(rest, Pattern::Any)) {
                let len = self.arithmetic(Binary::Sub, end, start);
                parts.push((rest, self.slice(place, start, len)?));
            }
        }
        Ok(parts)
    }

    /// Binds the variables of a pattern that matches what is in `place`.
    pub(super) fn bind(&mut self, pattern: &'static Pattern, place: &Place) -> Outcome<()> {
        self.bind_as(pattern, place, false)
    }

    /// `is_borrowed` says that the way to `place` led through a reference that the pattern did not name.
    fn bind_as(
        &mut self,
        pattern: &'static Pattern,
        place: &Place,
        is_borrowed: bool,
    ) -> Outcome<()> {
        match *pattern {
            Pattern::Bind(local, binding, inner) => {
                let value = match binding {
                    Binding::Reference => Value::reference(place.clone()),
                    Binding::Plain if is_borrowed => Value::reference(place.clone()),
                    _ => self.load(place)?,
                };
                self.define(local, binding, value)?;
                self.bind_as(inner, place, is_borrowed)
            }
            Pattern::Reference(inner) => {
                self.dereference(place).and_then(|it| self.bind(inner, &it))
            }
            Pattern::Or(cases, locals @ [_, ..]) => {
                let values = self.labelled(&mut |this, done| {
                    for case in cases {
                        this.labelled(&mut |this, failed| {
                            this.test(case, place)
                                .and_then(|matches| this.require(matches, failed))?;
                            this.bind_as(case, place, is_borrowed)?;
                            let places: Vec<_> = locals
                                .iter()
                                .filter_map(|it| this.frame.locals[it.0].clone())
                                .collect();
                            let values = places
                                .iter()
                                .map(|it| this.load(it))
                                .collect::<Outcome<Vec<_>>>()?;
                            this.leave(done, Value::tuple(values))
                        })?;
                    }
                    Err(Stop::Diverged)
                })?;
                let Value::Record(values) = values else { return Err(Stop::Diverged) };
                let mut pairs = locals.iter().zip(&values.fields);
                pairs.try_for_each(|(&(local, binding), (_, value))| {
                    self.define(local, binding, value.clone())
                })
            }
            Pattern::Fields(..) | Pattern::Slice(..) => {
                let is_borrowed = is_borrowed || self.is_reference(place);
                let plain = self.adjust(place.clone(), 0)?;
                let (_, fields) = self.variant_in(pattern, plain)?.ok_or(Stop::Diverged)?;
                let parts = self.parts(pattern, &fields)?;
                parts
                    .into_iter()
                    .try_for_each(|(pattern, place)| self.bind_as(pattern, &place, is_borrowed))
            }
            _ => Ok(()),
        }
    }

    fn define(&mut self, local: Local, binding: Binding, value: Value) -> Outcome<()> {
        let place = match value {
            _ if binding == Binding::Mutable => self.variable(&value)?,
            Value::Array(ref values) if values.len() > MAX_LOOSE_ELEMENTS => {
                let place = self.spill(&value)?;
                if let Place::Cell(cell, _) = &place {
                    cell.fixed.get_or_init(|| value);
                }
                place
            }
            _ => Place::Value(value),
        };
        set(&mut self.frame.locals, local, Some(place));
        Ok(())
    }

    /// Makes the variables of a `let` that has no value yet.
    pub(super) fn declare(&mut self, pattern: &'static Pattern) {
        if let Pattern::Bind(local, ..) = *pattern {
            let place = Place::Cell(self.new_cell(), Vec::new());
            set(&mut self.frame.locals, local, Some(place));
        }
        sub_patterns(pattern).for_each(|pattern| self.declare(pattern));
    }
}

/// The patterns for the fields or the elements.
fn sub_patterns(pattern: &'static Pattern) -> impl Iterator<Item = &'static Pattern> {
    let (fields, [before, after]) = match *pattern {
        Pattern::Fields(_, _, fields) => (fields, [&[][..]; 2]),
        Pattern::Slice(before, _, after) => (&[][..], [before, after]),
        _ => (&[][..], [&[][..]; 2]),
    };
    fields.iter().map(|field| &field.1).chain(before).chain(after)
}

/// Whether it matches whatever its type is.
fn is_irrefutable(pattern: &'static Pattern) -> bool {
    match *pattern {
        Pattern::Any => true,
        Pattern::Bind(_, _, inner) | Pattern::Reference(inner) => is_irrefutable(inner),
        Pattern::Fields("", ..) => sub_patterns(pattern).all(is_irrefutable),
        _ => false,
    }
}
