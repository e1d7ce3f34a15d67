//! A kernel as a part of a sequence, and the rows of the table that call it.
//!
//! A row has four words for the part's index and its workgroups, four for the address and the size of each
//! buffer and then of each redirected member, and then each block.

use rspirv::spirv::{Op, StorageClass};
use volten_types::Feature;

use crate::interface::BlockKind;
use crate::program::Program;
use crate::spirv::{ADDRESS_ALIGNMENT, Editor, InstructionExt, parse};

/// The bytes of each entry of a row before its blocks.
pub(super) const ENTRY_BYTES: u32 = ADDRESS_ALIGNMENT as u32;

/// What decides whether a kernel can be part of a sequence, and whether that pays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traits {
    /// Whether its threads work together. The sequence must then have as many invocations as its workgroup,
    /// and a step only one workgroup.
    pub is_collective: bool,
    /// Whether a thread's code has a loop.
    pub has_loops: bool,
    /// The size of its code.
    pub instructions: usize,
}

impl Traits {
    /// It returns `None` if the program cannot be a part.
    pub fn of(program: &Program) -> Option<Self> {
        let interface = program.interface();
        let editor = Editor::new(parse(&program.spirv).ok()?, program.name());
        let has_pointers = [Feature::DeviceAddress, Feature::VariablePointersStorage]
            .into_iter()
            .any(|it| interface.features.contains(it));
        let can_be_part = editor.has_plain_memory_model()
            && editor.module.execution_modes.len() == 1
            && !has_pointers
            && !interface.has_images()
            && !program.probes().errors;
        // A batched map has only the loop over its batch.
        let is_batched = interface.grid.is_batched();
        can_be_part.then(|| Self {
            is_collective: editor.is_collective()
                || !editor.variables(StorageClass::Workgroup).is_empty()
                || interface.features.contains(Feature::Subgroup),
            has_loops: !is_batched && editor.code().any(|inst| inst.op() == Op::LoopMerge),
            instructions: editor.code().count(),
        })
    }
}

/// One way of calling a kernel that has [`Traits`].
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub(super) program: &'a Program,
    pub(super) redirected: u64,
}

/// Where a row has what one binding of a part stands for, in bytes.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Entry(u32),
    Block(u32),
}

impl<'a> Part<'a> {
    /// `redirected` is as in a [`Variant`](crate::interface::Variant).
    pub fn new(program: &'a Program, redirected: u64) -> Self {
        Self { program, redirected }
    }

    /// The invocations that a sequence needs to fetch its rows.
    pub fn least_invocations(self) -> u32 {
        self.block_offsets().next().unwrap_or(0) / 4
    }

    /// The size of its rows.
    pub fn row_bytes(self) -> u32 {
        self.block_offsets().last().unwrap_or(0)
    }

    /// Where each block starts, and where the last one ends.
    fn block_offsets(self) -> impl Iterator<Item = u32> {
        let interface = self.program.interface();
        let entries = 1 + interface.buffers.len() as u32 + self.redirected.count_ones();
        let sizes = interface.blocks.iter().map(|it| it.size.next_multiple_of(ENTRY_BYTES));
        sizes
            .chain([0])
            .scan(ENTRY_BYTES * entries, |end, size| Some(std::mem::replace(end, *end + size)))
    }

    /// The offset in a row of each binding of [`Program::for_addresses`].
    pub(super) fn places(self) -> Vec<Place> {
        let interface = self.program.interface();
        let mut entries = (1..).map(|index| Place::Entry(ENTRY_BYTES * index));
        let mut places: Vec<_> = entries.by_ref().take(interface.buffers.len()).collect();
        // The push block has a binding even if there is none.
        let uniforms = interface.blocks.iter().filter(|it| it.kind == BlockKind::Uniform).count();
        places.extend(self.block_offsets().take(uniforms + 1).map(Place::Block));
        places.extend(entries.take(self.redirected.count_ones() as usize));
        places
    }

    /// Writes a row for the part of this `index`. `buffers` has the address and the size in bytes of each
    /// buffer and then of each redirected member, and `blocks` the bytes of all blocks in a row.
    ///
    /// The address of a buffer that the code uses must be a multiple of [`ADDRESS_ALIGNMENT`], and its open
    /// array must have an element.
    ///
    /// # Panics
    ///
    /// If `row` or `blocks` is too short.
    pub fn write_row(
        self,
        row: &mut [u8],
        (index, [x, y, z]): (u32, [u32; 3]),
        buffers: &[[u64; 2]],
        mut blocks: &[u8],
    ) {
        let head = [index, x, y, z].into_iter().flat_map(u32::to_le_bytes);
        let entries = head.chain(buffers.iter().flatten().flat_map(|it| it.to_le_bytes()));
        row.iter_mut().zip(entries).for_each(|(to, byte)| *to = byte);
        for (block, offset) in self.program.interface().blocks.iter().zip(self.block_offsets()) {
            let bytes;
            (bytes, blocks) = blocks.split_at(block.size as usize);
            row[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        }
    }
}
