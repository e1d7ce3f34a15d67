//! Where constant tables end up.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::{editor, glsl, validate, wgsl};
use crate::interface::Variant;
use crate::spirv::{Editor, InstructionExt};

/// The variables of a thread that are arrays.
fn arrays(editor: &Editor) -> usize {
    let variables = editor.module.all_inst_iter().filter(|inst| inst.op() == Op::Variable);
    variables.filter(|it| editor.def(editor.pointee(it.id())).op() == Op::TypeArray).count()
}

#[test]
fn a_table_is_one_variable_or_one_part_of_a_buffer() {
    let table: Vec<u32> = (100..164).collect();
    let list = format!("{table:?}").replace(['[', ']'], "");
    let body = "{ data[0] = T[data[1]] + T[data[2]] + other(data[3]); }";
    for program in [
        wgsl(&format!(
            "const T = array({list}); fn other(i: i32) -> i32 {{ return T[i]; }}
             @group(0) @binding(0) var<storage, read_write> data: array<i32>;
             @compute @workgroup_size(1) fn main() {body}"
        )),
        glsl(&format!(
            "const int T[] = int[]({list}); int other(int i) {{ return T[i]; }}
             buffer Data {{ int data[]; }}; void main() {body}"
        )),
    ] {
        assert_eq!(arrays(&editor(&program.spirv)), 1);
        let (code, words) =
            program.lower_with_table_buffer(Variant::default(), 16, &mut |_| 0).unwrap();
        validate(&code);
        let lowered = editor(&code);
        let buffers = lowered.variables(StorageClass::StorageBuffer).into_iter();
        let last = buffers.filter_map(|it| lowered.decoration(it, Decoration::Binding)).max();
        assert_eq!((arrays(&lowered), last, &words), (0, Some(1), &table));
    }
}
