//! Lets temporaries that are never alive in the same level share memory.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Range;

use volten_types::sort::sort_by_key;

use crate::ir::graph::{Graph, Kind};
use crate::ir::region::ResourceDesc;
use crate::ir::script::{JobBlock, Place};

/// For each slot that an operation binds, the levels from its first use to its last.
pub(super) fn lifetimes(graph: &Graph, schedule: &[usize]) -> Vec<Option<Range<usize>>> {
    let mut lives = vec![None::<Range<usize>>; graph.slots.len()];
    for (operation, &level) in graph.operations.iter().zip(schedule) {
        operation.uses(|region, _| {
            let life = lives[region.memory.index()].get_or_insert(level..level + 1);
            *life = life.start.min(level)..life.end.max(level + 1);
        });
    }
    lives
}

/// The place of each slot, and the blocks among those places. Constants move out of the graph.
pub(super) fn place(graph: &mut Graph, schedule: &[usize]) -> (Vec<Place>, Vec<JobBlock>) {
    let (mut places, mut blocks) = (vec![Place::Nowhere; graph.slots.len()], Vec::new());
    let (lives, mut temporaries) = (lifetimes(graph, schedule), Vec::new());
    for (index, (slot, life)) in graph.slots.iter_mut().zip(lives).enumerate() {
        let desc = slot.desc.padded();
        match (&mut slot.kind, life) {
            (Kind::Outside(port), _) => places[index] = Place::Outside(*port),
            (_, None) => {}
            (Kind::Temporary, Some(life)) => temporaries.push((life, desc, index)),
            (Kind::Constant(contents), Some(_)) => {
                places[index] = Place::Block(blocks.len());
                blocks.push(JobBlock { desc, contents: Some(std::mem::take(contents)) });
            }
        }
    }

    sort_by_key(&mut temporaries, |(life, desc, _)| (life.start, Reverse(desc.bytes())));
    // An image takes turns only with images of its format and size.
    let key = |desc: ResourceDesc, block: usize| (desc.image(), desc.bytes(), block);
    let (mut free, mut busy) = (BTreeSet::new(), BinaryHeap::<Reverse<(usize, usize)>>::new());
    for (life, desc, slot) in temporaries {
        while let Some(&Reverse((_, block))) =
            busy.peek().filter(|Reverse((end, _))| *end <= life.start)
        {
            busy.pop();
            free.insert(key(blocks[block].desc, block));
        }
        // The snuggest block that is large enough, else the largest that is not, which then grows.
        // A far larger one is left for a temporary that needs it.
        let at = |bytes| (desc.image(), bytes, 0);
        let larger = free.range(key(desc, 0)..at(desc.bytes().saturating_mul(4))).next();
        let block = match larger.or_else(|| free.range(at(0)..key(desc, 0)).next_back()).copied() {
            Some(found) => {
                free.remove(&found);
                found.2
            }
            None => {
                blocks.push(JobBlock { desc, contents: None });
                blocks.len() - 1
            }
        };
        if desc.bytes() > blocks[block].desc.bytes() {
            blocks[block].desc = desc;
        }
        busy.push(Reverse((life.end, block)));
        places[slot] = Place::Block(block);
    }
    (places, blocks)
}
