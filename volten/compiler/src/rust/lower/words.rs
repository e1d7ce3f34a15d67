//! The bits of any value, as 32-bit words. A narrow number takes one, and a long one two, low word first.

use rspirv::spirv::Op;

use super::super::syntax::Binary;
use super::value::{BOOL, Kind, Number, U32, Value, unsigned, width};
use super::{Lowerer, Outcome};
use crate::link::take_apart;

impl Lowerer<'_, '_> {
    /// The words come in the order of the first value's fields.
    pub(super) fn zip_words(&mut self, values: &[Value], function: &Value) -> Outcome<Value> {
        self.lanes(values, &mut |this, numbers| {
            let [first, second] = [numbers[0], numbers[1]].map(|it| this.words_of(it));
            let mut words = Vec::new();
            for (a, b) in first.into_iter().zip(second) {
                let word = this.call(function, vec![a.into(), b.into()])?;
                words.push(this.number(word)?);
            }
            Ok(this.made_of(&words, numbers[0].kind).into())
        })
    }

    fn words_of(&mut self, number: Number) -> Vec<Number> {
        match width(number.kind) {
            1 => vec![self.cast(number, U32)],
            64 => {
                let pair = self.vector_type(U32, 2);
                let pair = self.code.emit(Op::Bitcast, pair, &[number.id]);
                take_apart(self.code, pair).into_iter().map(Number::uint).collect()
            }
            _ => {
                let bits = self.bitcast(number, unsigned(number.kind));
                vec![self.cast(bits, U32)]
            }
        }
    }

    fn made_of(&mut self, words: &[Number], kind: Kind) -> Number {
        match *words {
            [low, high] => {
                let pair = self.vector_type(U32, 2);
                let id = self.code.emit(Op::CompositeConstruct, pair, &[low.id, high.id]);
                self.emit(Op::Bitcast, kind, &[Number::uint(id)])
            }
            _ if kind == BOOL => {
                let zero = self.uint(0);
                self.arithmetic(Binary::Ne, words[0], zero)
            }
            _ => {
                let bits = self.cast(words[0], unsigned(kind));
                self.bitcast(bits, kind)
            }
        }
    }
}
