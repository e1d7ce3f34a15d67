//! Moves constant tables to a storage buffer.
//!
//! There the numbers lie in a row, each in one word or in two, so reading them needs no device feature.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, Op, StorageClass, Word};
use rustc_hash::FxHashMap;

use super::super::harden::at_most;
use super::super::tables::{find, replace_loads};
use super::super::{Code, Editor, InstructionExt, bind, id_operands};

/// The words of the largest table that is moved.
const MAX_TABLE_WORDS: u32 = 1 << 20;

/// The smallest storage range that Vulkan allows, in words.
const MAX_WORDS: usize = 1 << 25;

/// Returns the contents of the buffer, which is at `binding` unless they are empty.
pub(super) fn move_to_buffer(editor: &mut Editor, most_kept: u32, binding: u32) -> Vec<u32> {
    let (mut tables, mut contents) = (find(editor), Vec::new());
    let (mut starts, mut by_words) = (FxHashMap::default(), FxHashMap::default());
    tables.retain(|&variable, &mut constant| {
        let ty = editor.pointee(variable);
        let Some(len) =
            words_in(editor, ty).filter(|&len| len > most_kept && len <= MAX_TABLE_WORDS)
        else {
            return false;
        };
        let mut words = Vec::with_capacity(len as usize);
        flatten(editor, ty, constant, &mut words);
        if contents.len() + words.len() > MAX_WORDS {
            return false;
        }
        let start = by_words.entry(words).or_insert_with_key(|words| {
            contents.extend_from_slice(words);
            (contents.len() - words.len()) as u32
        });
        starts.insert(variable, *start);
        true
    });
    if tables.is_empty() {
        return contents;
    }

    let buffer = declare(editor, contents.len() as u32, binding);
    replace_loads(editor, &tables, |code, path, load| {
        let loaded = load.ty();
        let (uint, mut ty) = (code.uint_type(32), code.pointee(path.root));
        let mut address = code.uint(starts[&path.root]);
        for &index in &path.indices {
            let part = code.part(ty, index);
            let offset = if code.def(ty).op() == Op::TypeStruct {
                let before = code.parts(ty).take(code.value(index).unwrap_or(0) as usize);
                let words = before.filter_map(|member| words_in(code, member)).sum();
                code.uint(words)
            } else {
                let stride = words_in(code, part).unwrap_or(0);
                let factors = [at_most(code, index, u32::MAX), code.uint(stride)];
                code.emit(Op::IMul, uint, &factors)
            };
            (address, ty) = (code.emit(Op::IAdd, uint, &[address, offset]), part);
        }
        Reader { buffer, address, read: 0 }.value(code, loaded)
    });
    contents
}

fn declare(editor: &mut Editor, words: u32, binding: u32) -> Word {
    let operands = [editor.uint_type(32), editor.uint(words)];
    let array = editor.declare(Op::TypeArray, None, id_operands(&operands));
    editor.decorate(array, Decoration::ArrayStride, Some(4));
    let block = editor.declare(Op::TypeStruct, None, id_operands(&[array]));
    editor.decorate(block, Decoration::Block, None);
    editor.decorate_member(block, 0, Decoration::Offset, Some(0));
    let buffer = editor.add_variable(StorageClass::StorageBuffer, block);
    editor.decorate(buffer, Decoration::NonWritable, None);
    bind(editor, buffer, binding);
    buffer
}

/// `None` if the type holds more than numbers and truth values, or is empty or huge.
fn words_in(editor: &Editor, ty: Word) -> Option<u32> {
    let words = match editor.def(ty).op() {
        Op::TypeBool => 1,
        Op::TypeInt | Op::TypeFloat => editor.width(ty)?.div_ceil(32),
        Op::TypeStruct => {
            editor.parts(ty).try_fold(0u32, |sum, part| sum.checked_add(words_in(editor, part)?))?
        }
        _ => {
            let len = u32::try_from(editor.len(ty)?).ok()?;
            len.checked_mul(words_in(editor, editor.def(ty).word(0))?)?
        }
    };
    (words > 0).then_some(words)
}

/// The type of each member, element or component.
fn part_types(editor: &Editor, ty: Word) -> Vec<Word> {
    let parts: Vec<_> = editor.parts(ty).collect();
    parts.into_iter().cycle().take(editor.len(ty).unwrap_or(0) as usize).collect()
}

/// A null constant has no operands, and so is zero throughout.
fn flatten(editor: &Editor, ty: Word, constant: Word, words: &mut Vec<u32>) {
    if editor.len(ty).is_none() {
        let bits = editor.value(constant).unwrap_or(0);
        words.push(bits as u32);
        words.extend((editor.width(ty) == Some(64)).then_some((bits >> 32) as u32));
    }
    for (index, part) in part_types(editor, ty).into_iter().enumerate() {
        flatten(editor, part, editor.def(constant).word(index), words);
    }
}

/// Loads words from `address` on. `read` is how many it has loaded.
struct Reader {
    buffer: Word,
    address: Word,
    read: u32,
}

impl Reader {
    fn value(&mut self, code: &mut Code<'_>, ty: Word) -> Word {
        if code.len(ty).is_some() {
            let parts = part_types(code, ty).into_iter().map(|part| self.value(code, part));
            let parts: Vec<_> = parts.collect();
            return code.emit(Op::CompositeConstruct, ty, &parts);
        }
        let (word, uint) = (self.word(code), code.uint_type(32));
        match code.width(ty) {
            None => {
                let zero = code.uint(0);
                code.emit(Op::INotEqual, ty, &[word, zero])
            }
            Some(64) => {
                let (high, pair) = (self.word(code), code.vector_type(uint, 2));
                let pair = code.emit(Op::CompositeConstruct, pair, &[word, high]);
                code.emit(Op::Bitcast, ty, &[pair])
            }
            Some(bits @ (8 | 16)) => {
                let packed = code.vector_type(ty, 32 / bits);
                let packed = Operand::IdRef(code.emit(Op::Bitcast, packed, &[word]));
                code.emit_with(Op::CompositeExtract, ty, [packed, Operand::LiteralBit32(0)])
            }
            _ if ty == uint => word,
            _ => code.emit(Op::Bitcast, ty, &[word]),
        }
    }

    fn word(&mut self, code: &mut Code<'_>) -> Word {
        let (uint, offset) = (code.uint_type(32), code.uint(self.read));
        self.read += 1;
        let index = code.emit(Op::IAdd, uint, &[self.address, offset]);
        let pointer = code.word_pointer(self.buffer, index);
        code.emit(Op::Load, uint, &[pointer])
    }
}
