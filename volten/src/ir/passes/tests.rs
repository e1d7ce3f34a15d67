//! Each pass on its own, on graphs that a planner has recorded. No work runs.

#![allow(clippy::unwrap_used)] // A helper that fails should fail its test.

use std::sync::LazyLock;

use super::*;
use crate::ir::ResourceDesc;
use crate::ir::graph::Graph;
use crate::{DeviceInfo, Gpu, Handle, Kernel, Outputs, Plan, Planner, Recorder, Result, args};

type Words = Handle<u32>;

const LEN: usize = 256;

static DEVICE: LazyLock<DeviceInfo> = LazyLock::new(|| Gpu::devices().unwrap().remove(0));

fn value(
    name: &str,
    declare: impl Fn(crate::KernelBuilder) -> crate::KernelBuilder,
    body: &str,
) -> Kernel {
    declare(Kernel::builder().name(name)).returns::<u32>().wgsl(body).unwrap()
}

static MAP: LazyLock<Kernel> =
    LazyLock::new(|| value("map", |b| b.each::<u32>("x"), "return x + 1u;"));
static ZIP: LazyLock<Kernel> =
    LazyLock::new(|| value("zip", |b| b.each::<u32>("x").each::<u32>("y"), "return x + y;"));
static GATHER: LazyLock<Kernel> =
    LazyLock::new(|| value("gather", |b| b.input::<u32>("x"), "return x[0];"));
static BUMP: LazyLock<Kernel> = LazyLock::new(|| {
    Kernel::builder()
        .name("bump")
        .output::<u32>("x")
        .wgsl("fn main(gid: vec3u) { x[gid.x]++; }")
        .unwrap()
});

fn map(p: &Planner, x: &Words) -> Result<Words> {
    p.call(&MAP, args! { x: x })
}

fn zip(p: &Planner, x: &Words, y: &Words) -> Result<Words> {
    p.call(&ZIP, args! { x: x, y: y })
}

fn gather(p: &Planner, x: &Words) -> Result<Words> {
    p.call(&GATHER, args! { x: x })
}

/// The graph of a builder whose input has `len` elements.
fn graph_of<O: Outputs>(
    len: usize,
    builder: impl Fn(&Planner, Words) -> Result<O> + Send + Sync + 'static,
) -> Graph {
    let input = Form::Memory { shape: len.into(), desc: ResourceDesc::Bytes(len as u64 * 4) };
    Planner::build(&Plan::new(builder), &[input], (&DEVICE, Probes::default())).unwrap().graph
}

fn target(device: &DeviceInfo) -> Target<'_> {
    Target { device, probes: Probes::default(), budget: u64::MAX }
}

/// Fuses, and returns the number of kernels in each fused dispatch.
fn fused_sizes(graph: &mut Graph, target: Target<'_>, limit: u64) -> Vec<usize> {
    let mut sizes = std::collections::BTreeMap::new();
    for fate in fuse::fuse(graph, target, limit).iter().filter(|fate| fate.unfused.is_some()) {
        *sizes.entry(fate.position).or_default() += 1;
    }
    sizes.into_values().collect()
}

/// Each operation's name, and the number of buffers that it binds.
fn listing(graph: &Graph) -> Vec<String> {
    let name = |operation: &Operation| match operation {
        Operation::Dispatch { kernel, call } => {
            let stages = ["map", "zip", "gather", "bump"];
            format!(
                "{}/{}",
                stages.into_iter().find(|name| *name == kernel.name()).unwrap_or("fused"),
                call.buffers.len()
            )
        }
        Operation::Copy { .. } | Operation::Write { .. } => "copy".into(),
        Operation::Fill { .. } | Operation::Clear { .. } => "fill".into(),
    };
    graph.operations.iter().map(name).collect()
}

#[test]
fn pruning_keeps_what_outputs_and_written_inputs_need() {
    let mut graph = graph_of(LEN, |p, mut x| {
        let unused = gather(p, &x)?;
        zip(p, &unused, &x)?;
        let mut overwritten = p.zeros::<u32>(LEN)?;
        p.run(&MAP, args! { x: &x, result: &mut overwritten })?;
        let mut half_overwritten = p.zeros::<u32>(LEN)?;
        p.run(&MAP, args! { x: &overwritten, result: &mut half_overwritten }.threads(LEN / 2))?;
        p.run(&BUMP, args! { x: &mut overwritten })?;
        p.run(&BUMP, args! { x: &mut x })?;
        Ok(half_overwritten)
    });
    assert_eq!(prune::prune(&mut graph), 4);
    assert_eq!(listing(&graph), ["map/2", "fill", "map/2", "bump/1"]);
}

#[test]
fn an_upload_that_nothing_changes_needs_no_copy() {
    let mut graph = graph_of(LEN, |p, _| {
        let mut early = p.zeros::<u32>(LEN)?;
        let (kept, mut changed) = (p.upload(&[1; LEN])?, p.upload(&[2; LEN])?);
        p.run(&BUMP, args! { x: &mut changed })?;
        p.copy(&kept, &mut early)?;
        zip(p, &zip(p, &kept, &changed)?, &early)
    });
    prune::prune(&mut graph);
    constants::use_in_place(&mut graph);
    assert_eq!(listing(&graph), ["copy", "bump/1", "copy", "zip/3", "zip/3"]);
}

#[track_caller]
fn assert_fuses(mut graph: Graph, sizes: &[usize], expected: &[&str]) {
    assert_eq!(fused_sizes(&mut graph, target(&DEVICE), u64::MAX), sizes);
    assert_eq!(listing(&graph), expected);
}

#[test]
fn chains_fan_in_and_diamonds_fuse() {
    assert_fuses(graph_of(LEN, |p, x| p.repeat(8, x, |x| map(p, x))), &[8], &["fused/2"]);
    assert_fuses(graph_of(LEN, |p, x| zip(p, &map(p, &x)?, &gather(p, &x)?)), &[3], &["fused/3"]);
    let diamond = graph_of(LEN, |p, x| {
        let top = map(p, &x)?;
        zip(p, &map(p, &top)?, &zip(p, &top, &x)?)
    });
    assert_fuses(diamond, &[4], &["fused/2"]);
    assert_fuses(graph_of(LEN, |p, x| p.repeat(40, x, |x| map(p, x))), &[8, 32], &["fused/2"; 2]);
}

#[test]
fn a_result_that_is_seen_otherwise_stays_stored() {
    assert_fuses(graph_of(LEN, |p, x| gather(p, &map(p, &x)?)), &[], &["map/2", "gather/2"]);
    let returned = graph_of(LEN, |p, x| map(p, &x).and_then(|y| Ok((map(p, &y)?, y))));
    assert_fuses(returned, &[2], &["fused/3"]);
    let two_groups = graph_of(LEN, |p, x| map(p, &x).and_then(|y| Ok((map(p, &y)?, map(p, &y)?))));
    assert_fuses(two_groups, &[2], &["fused/3", "map/2"]);
    let part = graph_of(LEN, |p, x| p.call::<u32>(&MAP, args! { x: map(p, &x)?.slice(..64) }));
    assert_fuses(part, &[], &["map/2"; 2]);
}

#[test]
fn siblings_fuse_where_that_saves_more_than_it_holds_back() {
    let siblings = |len| graph_of(len, |p, x| Ok((map(p, &x)?, map(p, &x)?, zip(p, &x, &x)?)));
    assert_fuses(siblings(1 << 16), &[3], &["fused/4"]);
    assert_fuses(siblings(LEN), &[], &["map/2", "map/2", "zip/3"]);
    let late = |len, waiting| {
        graph_of(len, move |p, x| {
            let mut slow = x.try_clone()?;
            (0..3).try_for_each(|_| p.run(&BUMP, args! { x: &mut slow }))?;
            let (first, second) = (map(p, &x)?, zip(p, &x, &slow)?);
            let next = (0..waiting).map(|_| gather(p, &first)).collect::<Result<Vec<_>>>()?;
            Ok((first, second, next))
        })
    };
    let sizes = |len, waiting| fused_sizes(&mut late(len, waiting), target(&DEVICE), u64::MAX);
    assert_eq!([sizes(1 << 16, 1), sizes(1 << 22, 1)], [vec![], vec![2]]);
    assert_eq!(sizes(1 << 16, 0), [2], "nothing waits for the first");
}

#[test]
fn a_kernel_does_not_move_past_a_write_to_its_input() {
    let graph = graph_of(LEN, |p, mut x| {
        let before = map(p, &x)?;
        p.run(&BUMP, args! { x: &mut x })?;
        zip(p, &before, &map(p, &x)?)
    });
    assert_fuses(graph, &[2], &["map/2", "bump/1", "fused/3"]);
}

#[test]
fn fusion_stays_within_the_binding_limit() {
    let mut graph = graph_of(LEN, |p, x| p.repeat(12, x, |sum| zip(p, sum, &p.zeros(LEN)?)));
    let mut device = DEVICE.clone();
    device.limits.max_storage_buffers = 7;
    assert_eq!(fused_sizes(&mut graph, target(&device), u64::MAX), [4, 4, 4]);
    assert_eq!(listing(&graph).iter().filter(|name| *name == "fused/6").count(), 3);
}

#[test]
fn levels_follow_data_and_program_order_by_range() {
    let graph = graph_of(LEN, |p, mut x| {
        let a = gather(p, &gather(p, &x)?)?;
        let b = gather(p, &x)?;
        p.run(&BUMP, args! { x: x.slice_mut(..128) })?;
        p.run(&BUMP, args! { x: x.slice_mut(128..) })?;
        p.run(&BUMP, args! { x: x.slice_mut(64..192) })?;
        Ok((zip(p, &a, &b)?, gather(p, &x)?))
    });
    assert_eq!(levels::schedule(&graph, u64::MAX), [0, 1, 0, 1, 1, 2, 2, 3]);
}

#[test]
fn large_temporaries_are_not_all_born_at_once() {
    let steps = |len| {
        graph_of(len, move |p, x| {
            p.repeat(3, x, |x| {
                let mut next = p.zeros::<u32>(len)?;
                p.run(&MAP, args! { x: x, result: &mut next }).map(|()| next)
            })
        })
    };
    assert_eq!(levels::schedule(&steps(LEN), u64::MAX), [0, 1, 0, 2, 0, 3]);
    let mut large = steps(16 << 20);
    large.slots.iter_mut().skip(1).for_each(|slot| slot.kind = Kind::Temporary);
    assert_eq!(levels::schedule(&large, u64::MAX), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn temporaries_share_memory_when_their_lives_are_apart() {
    let graph = graph_of(LEN, |p, x| {
        let kept = gather(p, &x)?;
        zip(p, &p.repeat(4, gather(p, &kept)?, |x| gather(p, x))?, &kept)
    });
    let lives = memory::lifetimes(&graph, &levels::schedule(&graph, u64::MAX));
    let layout = share::lay_out(&graph, &lives, 0, u64::MAX);
    let places = layout.places.iter().flatten().map(|it| (it.memory, it.offset / 1024));
    assert_eq!(
        Vec::from_iter(places),
        [(0, 0), (2, 0), (2, 1), (1, 0), (2, 1), (1, 0), (2, 1), (1, 0)]
    );
    assert_eq!(layout.temporary_bytes, 2 * 1024);
}

#[test]
fn no_two_slots_that_are_alive_together_overlap() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let (mut graph, mut lives) = (Graph::default(), Vec::new());
        for index in 0..40 {
            let (kind, start) =
                (if index < 3 { Kind::Output(index) } else { Kind::Temporary }, rng.usize(..20));
            let bits = rng.u32(1..16);
            graph.add(ResourceDesc::Bytes(rng.u64(1..1 << bits)), kind);
            lives.push(Some(start..if index < 3 { 30 } else { start + rng.usize(1..8) }));
        }
        let most = rng.u64(1 << 15..1 << 17);
        let layout = share::lay_out(&graph, &lives, rng.u64(..1000), most);
        let slots =
            graph.slots.iter().zip(layout.places.iter().flatten()).zip(lives.into_iter().flatten());
        let slots = Vec::from_iter(slots.map(|((slot, at), life)| {
            (at.memory, at.offset..at.offset + slot.desc.padded().bytes(), life)
        }));
        for (index, (memory, bytes, life)) in slots.iter().enumerate() {
            let size = layout.memory[*memory].desc.padded().bytes();
            assert!(bytes.start % 256 == 0 && bytes.end <= size && size <= most);
            assert!(slots[..index].iter().all(|(other, theirs, when)| {
                other != memory
                    || theirs.end <= bytes.start
                    || bytes.end <= theirs.start
                    || when.end <= life.start
                    || life.end <= when.start
            }));
        }
    }
}

#[test]
fn fusion_keeps_within_a_limit_on_memory() {
    let sums = || graph_of(LEN, |p, x| p.repeat(12, x, |sum| zip(p, sum, &p.zeros(LEN)?)));
    assert_eq!(memory::eager_peak(&sums()), 3 * 1024);
    for (buffers, sizes) in [(3, &[2][..]), (5, &[3, 3, 3, 3]), (13, &[12])] {
        let mut graph = sums();
        assert_eq!(fused_sizes(&mut graph, target(&DEVICE), buffers * 1024), sizes);
        assert!(memory::peak(&graph, &Vec::from_iter(0..graph.operations.len())) <= buffers * 1024);
    }
}

#[test]
fn fusion_leaves_a_binding_for_checked_mode() {
    let mut device = DEVICE.clone();
    device.limits.max_storage_buffers = 7;
    let mut graph = graph_of(LEN, |p, x| p.repeat(12, x, |sum| zip(p, sum, &p.zeros(LEN)?)));
    let checked = Target { probes: Probes::new(false, true), ..target(&device) };
    assert_eq!(fused_sizes(&mut graph, checked, u64::MAX), [3; 4]);
}

#[test]
fn more_threads_than_a_word_counts_run_in_parts() {
    let (mut device, len) = (DEVICE.clone(), 5 << 30);
    device.limits.max_buffer_bytes = u64::MAX;
    let input = Form::Memory { shape: len.into(), desc: ResourceDesc::Bytes(len as u64 * 4) };
    let graph =
        Planner::build(&Plan::new(|p, x| map(p, &x)), &[input], (&device, Probes::default()))
            .unwrap()
            .graph;
    let mut done = 0;
    for operation in &graph.operations {
        let Operation::Dispatch { call, .. } = operation else { panic!("{operation:?}") };
        let bytes = 4 * call.launch.shape().count() as u64;
        assert!(call.buffers.iter().flatten().all(|it| it.region.range() == (done..done + bytes)));
        done += bytes;
    }
    assert_eq!(done, 4 * len as u64);
}

#[test]
fn each_level_gets_one_narrow_barrier() {
    let graph = graph_of(LEN, |p, x| {
        let mut counts = p.zeros::<u32>(LEN)?;
        p.run(&BUMP, args! { x: &mut counts })?;
        gather(p, &zip(p, &counts, &gather(p, &x)?)?)?.slice(..1).to_buffer()
    });
    let script = compile(graph, Vec::new(), target(&DEVICE));
    let barriers: Vec<_> = script
        .levels
        .iter()
        .map(|level| format!("{:?} {:?}", level.barrier.before, level.barrier.after))
        .collect();
    assert_eq!(
        barriers,
        [
            "{} {}",
            "{Transfer} {Compute}",
            "{Compute} {Compute}",
            "{Compute} {Compute}",
            "{Compute} {Transfer}"
        ]
    );
}
