//! Words → module, with the checks of structure that the passes rely on.
//!
//! In a parsed module each id is defined once. It is defined before its use, except where SPIR-V
//! allows otherwise (labels, functions, phis, forward pointers), so following definitions always
//! ends. Types are shallow and small enough to walk by recursion. Source text, line numbers and
//! non-semantic instructions are gone; names and log statements stay.

use std::fmt::Display;

use rspirv::binary::{Consumer, ParseAction, parse_words};
use rspirv::dr::{Instruction, Loader, Module, ModuleHeader, Operand};
use rspirv::spirv::{MAGIC_NUMBER, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::marks::MAX_TEXT_BYTES;
use super::printf::PRINTF;
use super::{InstructionExt, Walkable};
use crate::error::{Error, Result};

/// The extension with which GLSL can write any instruction. Where a module says that its source
/// used it, that becomes an `OpExtension`, which outlives linking and which `prepare` takes out.
pub(crate) const INTRINSICS: &str = "GL_EXT_spirv_intrinsics";

const HEADER_WORDS: usize = 5;
/// SPIR-V's universal limit on ids.
const MAX_BOUND: Word = 0x3f_ffff;
const MAX_TYPE_DEPTH: u32 = 64;
/// The most members that a type may have, counted through all its levels.
const MAX_TYPE_NODES: u32 = 1 << 16;

/// Parses a module, in either byte order.
pub(crate) fn parse(words: &[u32]) -> Result<Module> {
    let words: Vec<u32> = match words.first() {
        Some(&MAGIC_NUMBER) => words.to_vec(),
        Some(magic) if magic.swap_bytes() == MAGIC_NUMBER => {
            words.iter().map(|word| word.swap_bytes()).collect()
        }
        _ => return Err(damaged("it does not start with SPIR-V's magic number")),
    };
    let mut reader = Parser::default();
    let words = sift(&words, &mut reader)?;
    parse_words(&words, &mut reader).map_err(damaged)?;
    let mut module = reader.loader.module();
    module.execution_modes.extend(reader.modes);
    check(&module)?;
    Ok(module)
}

fn damaged(reason: impl Display) -> Error {
    Error::Damaged { reason: format!("the SPIR-V is malformed: {reason}") }
}

/// Checks the framing, which rspirv takes on trust, and drops debug text. rspirv misreads the
/// operands of `OpSpecConstantOp`, so each becomes the instruction that it wraps. `reader` is told
/// their ids, and the strings.
fn sift(words: &[u32], reader: &mut Parser) -> Result<Vec<u32>> {
    let cut_short = || damaged("it is cut short");
    let (header, mut rest) = words.split_at_checked(HEADER_WORDS).ok_or_else(cut_short)?;
    let [_, minor, major, _] = header[1].to_le_bytes();
    if major != 1 || minor > 6 {
        return Err(damaged(format!("its version is {major}.{minor}, and not 1.0 to 1.6")));
    }
    let mut kept = header.to_vec();
    while let Some(&first) = rest.first() {
        let count = (first >> 16).max(1);
        let (words, after) = rest.split_at_checked(count as usize).ok_or_else(cut_short)?;
        rest = after;
        match (Op::from_u32(first & 0xffff), words) {
            (Some(Op::String), &[_, id, ref text @ ..]) => {
                let bytes = text.iter().flat_map(|word| word.to_le_bytes());
                let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
                reader.strings.insert(id, String::from_utf8_lossy(&bytes).into());
            }
            (Some(Op::Source | Op::SourceContinued | Op::String | Op::ModuleProcessed), _)
            | (Some(Op::Line | Op::NoLine | Op::Nop), _)
            | (Some(Op::DecorateString | Op::MemberDecorateString), _) => {}
            (Some(Op::SpecConstantOp), &[_, ty, id, op, ref operands @ ..])
                if op <= 0xffff && op != Op::SpecConstantOp as u32 =>
            {
                reader.constant_ops.insert(id);
                kept.extend([(count - 1) << 16 | op, ty, id].iter().chain(operands));
            }
            (Some(Op::SpecConstantOp), _) => return Err(damaged("a constant has no operation")),
            (Some(Op::DecorationGroup), _) => {
                return Err(damaged(
                    "it has decoration groups; run spirv-opt --flatten-decorations",
                ));
            }
            _ => kept.extend(words),
        }
    }
    Ok(kept)
}

/// rspirv's loader, taught the instructions that it has no place for.
#[derive(Default)]
struct Parser {
    loader: Loader,
    constant_ops: FxHashSet<Word>,
    /// Non-semantic instruction sets and their instructions.
    ignored: FxHashSet<Word>,
    modes: Vec<Instruction>,
    strings: FxHashMap<Word, String>,
    /// The imports of [`PRINTF`].
    printf: FxHashSet<Word>,
}

impl Consumer for Parser {
    fn initialize(&mut self) -> ParseAction {
        self.loader.initialize()
    }

    fn finalize(&mut self) -> ParseAction {
        self.loader.finalize()
    }

    fn consume_header(&mut self, header: ModuleHeader) -> ParseAction {
        self.loader.consume_header(header)
    }

    fn consume_instruction(&mut self, mut inst: Instruction) -> ParseAction {
        let is_debug_set =
            |name: &str| name.starts_with("NonSemantic.") || name.contains("DebugInfo");
        match inst.op() {
            Op::ExecutionModeId => self.modes.push(inst),
            Op::SourceExtension if inst.text(0) == INTRINSICS => {
                inst.set_op(Op::Extension);
                return self.loader.consume_instruction(inst);
            }
            Op::SourceExtension => {}
            Op::ExtInstImport if inst.text(0) == PRINTF => {
                self.printf.extend(inst.result_id);
                return self.loader.consume_instruction(inst);
            }
            Op::ExtInst if self.printf.contains(&inst.word(0)) => {
                if let Some(message) = self.strings.get(&inst.word(2)).filter(|_| inst.word(2) != 0)
                {
                    // One byte over the limit is enough for the error.
                    let within = message.char_indices().take_while(|&(at, _)| at <= MAX_TEXT_BYTES);
                    inst.operands[2] = within.map(|(_, c)| c).collect::<String>().into();
                }
                return self.loader.consume_instruction(inst);
            }
            Op::ExtInstImport if is_debug_set(inst.text(0)) => self.ignored.extend(inst.result_id),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if self.ignored.contains(&inst.word(0)) => {
            }
            op if self.constant_ops.contains(&inst.id()) => {
                inst.operands.insert(0, Operand::LiteralSpecConstantOpInteger(op));
                inst.set_op(Op::SpecConstantOp);
                return self.loader.consume_instruction(inst);
            }
            _ => return self.loader.consume_instruction(inst),
        }
        ParseAction::Continue
    }
}

fn check(module: &Module) -> Result<()> {
    let bound = module.header.as_ref().map_or(0, |header| header.bound);
    if bound > MAX_BOUND || module.memory_model.is_none() {
        return Err(damaged("its header or memory model is missing or wrong"));
    }
    let mut ops = FxHashMap::default();
    for inst in module.walk() {
        if let Some(id) = inst.result_id
            && (id == 0 || id >= bound || ops.insert(id, inst.op()).is_some())
        {
            return Err(damaged(format!("id {id} is out of range or defined twice")));
        }
    }
    let mut known: FxHashSet<Word> = module.ext_inst_imports.iter().map(|set| set.id()).collect();
    let code = module.functions.iter().flat_map(Walkable::walk);
    for inst in module.types_global_values.iter().chain(code) {
        let is_global = inst.op().is_type() || inst.op().is_constant();
        for id in inst.result_type.into_iter().chain(inst.ids()) {
            let may_follow = match (inst.op(), ops.get(&id)) {
                (Op::TypeForwardPointer, Some(Op::TypePointer)) => known.insert(id),
                (_, Some(Op::Label | Op::Function)) => !is_global,
                (op, defined) => op == Op::Phi && defined.is_some(),
            };
            if !may_follow && !known.contains(&id) {
                let is_special = |op: &Op| {
                    matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
                        || matches!(op, Op::SpecConstantComposite | Op::SpecConstantOp)
                };
                let advice = match ops.values().any(is_special) {
                    true => {
                        ". glslang does that for some expressions of specialisation constants, such \
                         as one that indexes a constant vector; copy them to variables first"
                    }
                    false => "",
                };
                return Err(damaged(format!("id {id} is used before it is defined{advice}")));
            }
        }
        if inst.result_type.is_some_and(|ty| !ops.get(&ty).is_some_and(|op| op.is_type())) {
            return Err(damaged(format!("the type of id {} is not a type", inst.id())));
        }
        known.extend(inst.result_id);
    }
    if module.functions.iter().any(|function| function.blocks.is_empty()) {
        return Err(damaged("a function has no body; link the module first"));
    }
    check_types(module)
}

fn check_types(module: &Module) -> Result<()> {
    // The depth and node count of each type. A pointer is a leaf.
    let mut sizes = FxHashMap::<Word, (u32, u32)>::default();
    for inst in module.types_global_values.iter().filter(|inst| inst.op().is_type()) {
        let (mut depth, mut nodes) = (1, 1u32);
        if inst.op() != Op::TypePointer {
            for &(part_depth, part_nodes) in inst.ids().filter_map(|id| sizes.get(&id)) {
                depth = depth.max(part_depth + 1);
                nodes = nodes.saturating_add(part_nodes);
            }
        }
        if depth > MAX_TYPE_DEPTH || nodes > MAX_TYPE_NODES {
            return Err(damaged(format!(
                "a type is over {MAX_TYPE_DEPTH} levels deep or has over {MAX_TYPE_NODES} members"
            )));
        }
        let is_sound = match inst.op() {
            Op::TypeInt | Op::TypeFloat => matches!(inst.word(0), 8 | 16 | 32 | 64),
            Op::TypeVector | Op::TypeMatrix => matches!(inst.word(1), 2..=4),
            _ => true,
        };
        if !is_sound {
            return Err(damaged(format!("type {} has a size that Vulkan lacks", inst.id())));
        }
        sizes.insert(inst.id(), (depth, nodes));
    }
    Ok(())
}
