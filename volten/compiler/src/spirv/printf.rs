//! Turns the instructions of `NonSemantic.DebugPrintf` into [`Mark::Log`]s, and checks every log.

use rspirv::dr::Operand;
use rspirv::spirv::Op;

use super::debug_buffer::{MAX_VALUE_WORDS, ValueType, widen};
use super::marks::{MAX_TEXT_BYTES, Mark};
use super::{Editor, InstructionExt};
use crate::error::Result;

/// The instruction set. [`parse`](super::parse()) puts each message in place of its id.
pub(super) const PRINTF: &str = "NonSemantic.DebugPrintf";

pub(super) fn to_marks(editor: &mut Editor) -> Result<()> {
    if editor.module.ext_inst_imports.iter().all(|set| set.text(0) != PRINTF) {
        return Ok(());
    }
    let mut outcome = Ok(());
    editor.rewrite(|code, inst| {
        if inst.op() != Op::ExtInst || code.def(inst.word(0)).text(0) != PRINTF {
            return code.push(inst);
        }
        let (message, values) = (inst.text(2), inst.ids().skip(1));
        let shapes = inst.ids().skip(1).map(|value| ValueType::of(code, code.type_of(value)));
        let checked = match inst.operands.get(2) {
            Some(Operand::LiteralString(_)) => check(message, shapes),
            _ => Err("a log statement has no message; give it a string first".to_owned()),
        };
        match checked {
            Ok(()) => {
                // A module that only stores narrow numbers may not pass them to a function.
                let values: Vec<_> = values.map(|value| widen(code, value)).collect();
                code.call_mark(Mark::Log(message), &values);
            }
            Err(reason) => outcome = Err(code.invalid(reason)),
        }
    });
    outcome
}

/// Says why a statement does not fit a record. A value with no shape is no scalar or vector.
pub(crate) fn check(
    message: &str,
    shapes: impl Iterator<Item = Option<ValueType>>,
) -> Result<(), String> {
    let problem = match shapes.map(|shape| Some(shape?.words())).sum::<Option<u32>>() {
        _ if message.len() > MAX_TEXT_BYTES => {
            format!("is over {MAX_TEXT_BYTES} bytes long; shorten it")
        }
        None => "has a value that is no scalar or vector; log its parts".to_owned(),
        Some(words) if words > MAX_VALUE_WORDS => format!(
            "has {words} numbers, counting those of 64 bits twice, and a record holds \
             {MAX_VALUE_WORDS}; split it"
        ),
        Some(_) => return Ok(()),
    };
    Err(format!("the log statement {:?} {problem}", message.chars().take(40).collect::<String>()))
}
