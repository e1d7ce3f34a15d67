//! Levels of small dispatches that one workgroup runs, with its own barrier between them.

use volten_compiler::ADDRESS_ALIGNMENT;
use volten_compiler::sequence::Part;

use super::launch::Groups;
use super::operation::Operation;
use super::region::Region;

#[derive(Debug)]
pub(crate) struct Sequence {
    pub levels: usize,
    /// It lacks the address of its table.
    pub dispatch: Operation<'static>,
    /// For each operation, the index of its part.
    pub parts: Vec<u8>,
    pub row_bytes: usize,
}

impl Sequence {
    pub(crate) fn table_bytes(&self) -> usize {
        self.parts.len() * self.row_bytes
    }

    /// The table for its `operations`, unless one of their regions lacks an address that is aligned.
    pub(crate) fn table<'a>(
        &self,
        operations: impl Iterator<Item = &'a Operation<'static>>,
        address: &dyn Fn(Region) -> Option<u64>,
    ) -> Option<Vec<u8>> {
        let (mut table, mut entries) = (vec![0; self.table_bytes()], Vec::new());
        for ((operation, &index), row) in
            operations.zip(&self.parts).zip(table.chunks_mut(self.row_bytes))
        {
            let Operation::Dispatch { kernel, call } = operation else { return None };
            let Groups::Direct(groups) = call.launch.groups else { return None };
            let buffers = call.buffers.iter().zip(&kernel.params().extents);
            let buffers = buffers.map(|(view, extent)| view.as_ref().map(|it| extent.bound(it)));
            entries.clear();
            for region in buffers.chain(call.redirects.iter().map(|(_, it)| Some(it.in_words()))) {
                let start = region.map_or(Some(0), address);
                let start = start.filter(|it| it.is_multiple_of(ADDRESS_ALIGNMENT))?;
                entries.push([start, region.map_or(0, |it| it.bytes)]);
            }
            let part = Part::new(kernel.program(), call.redirected());
            part.write_row(row, (index.into(), groups), &entries, &call.data);
        }
        Some(table)
    }

    /// Its dispatch, for a table at this address.
    pub(crate) fn dispatch_at(&self, address: u64) -> Operation<'static> {
        let mut dispatch = self.dispatch.clone();
        if let Some(call) = dispatch.call_mut() {
            call.data[..8].copy_from_slice(&address.to_le_bytes());
        }
        dispatch
    }
}
