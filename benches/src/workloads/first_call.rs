//! The first call of each built-in algorithm, in a new process with no cache of volten's or the driver's.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use half::f16;
use volten::algo::{self, Axis, Fft, Order};
use volten::{Buffer, Gpu, closure};

use crate::child::Child;
use crate::sweep::{Case, Worst};
use crate::target::Bound::AtMost;
use crate::{Bench, Contender, Race};

pub(super) const CHILD: Child = Child { name: "first_call", part: "on the host", work: child };

/// Holds the name of a child's built-in.
const BUILT_IN: &str = "VOLTEN_BENCH_BUILT_IN";
const SIDE: usize = 1024;

/// What the calls take: `SIDE` × `SIDE` of each, or as many in a row.
struct Inputs {
    words: Buffer<u32>,
    longs: Buffer<u64>,
    floats: Buffer<f32>,
    halves: Buffer<f16>,
    complex: Buffer<[f32; 2]>,
}

type BuiltIn = (&'static str, fn(&Gpu, &mut Inputs) -> volten::Result<()>);

const BUILT_INS: &[BuiltIn] = &[
    ("sum", |gpu, it| algo::sum(gpu, &it.floats).map(drop)),
    ("argmax", |gpu, it| algo::argmax(gpu, &it.floats).map(drop)),
    ("inclusive_scan", |gpu, it| algo::inclusive_scan(gpu, &it.words).map(drop)),
    ("select", |gpu, it| algo::select(gpu, &it.words, &it.words).map(drop)),
    ("histogram", |gpu, it| algo::histogram(gpu, &it.floats, 256, 0.0..1.0).map(drop)),
    ("sort", |gpu, it| algo::sort(gpu, &mut it.words, Order::Ascending)),
    ("sort_pairs", |gpu, it| algo::sort_pairs(gpu, &mut it.longs, &mut it.words, Order::Ascending)),
    ("transpose", |gpu, it| algo::transpose(gpu, &it.floats).map(drop)),
    ("random_normal", |gpu, _| algo::random_normal(gpu, 1, SIDE).map(drop)),
    ("filter", |gpu, it| algo::filter(gpu, &it.words, closure!(|x| x > 1)).map(drop)),
    ("reduce_along", |gpu, it| {
        algo::reduce_along(gpu, &it.floats, Axis::Y, 0.0, closure!(|a, b| a + b)).map(drop)
    }),
    ("reduce_by_key", |gpu, it| {
        algo::reduce_by_key(gpu, &it.words, &it.words, 0, closure!(|a, b| a + b)).map(drop)
    }),
    ("reduce_segments", |gpu, it| {
        algo::reduce_segments(gpu, &it.words, &it.words, 0, closure!(|a, b| a + b)).map(drop)
    }),
    ("argsort", |gpu, it| algo::argsort(gpu, &it.words, Order::Ascending).map(drop)),
    ("top_k", |gpu, it| algo::top_k(gpu, &it.words, 100, Order::Descending).map(drop)),
    ("matmul in f32", |gpu, it| algo::matmul(gpu, &it.floats, &it.floats).map(drop)),
    ("matmul in f16", |gpu, it| algo::matmul(gpu, &it.halves, &it.halves).map(drop)),
    ("matmul of a vector", |gpu, it| {
        algo::matmul(gpu, it.floats.slice(..SIDE), &it.floats).map(drop)
    }),
    ("gemm_map", |gpu, it| {
        algo::gemm_map(gpu, &it.halves, &it.halves, closure!(|sum, _| f16::from_f32(sum))).map(drop)
    }),
    ("fft of a plane", |gpu, it| algo::fft(gpu, &it.complex, Fft::forward([SIDE; 2])).map(drop)),
    ("fft of a prime", |gpu, it| {
        algo::fft(gpu, it.complex.slice(..1009), Fft::forward(1009)).map(drop)
    }),
    ("fft of a long prime", |gpu, it| {
        algo::fft(gpu, it.complex.slice(..100_003), Fft::forward(100_003)).map(drop)
    }),
];

pub(super) fn first_call(bench: &Bench) -> Result<Race<'_>> {
    let case = |&(name, _): &BuiltIn| -> Case<'_> {
        let spawn = move || {
            CHILD.spawn(|command| {
                super::startup::without_driver_cache(
                    command.env(BUILT_IN, name).env("VOLTEN_CACHE", "off"),
                )
            })
        };
        Box::new(
            move || Ok(Race::new(name, [Contender::self_checking("volten", spawn)], []).slow()),
        )
    };
    let built_ins = &BUILT_INS[..if bench.is_small() { 1 } else { BUILT_INS.len() }];
    let work = format!(
        "the geometric mean of the first calls of {} built-ins, with empty caches",
        built_ins.len()
    );
    Ok(Race::sweep(work, built_ins.iter().map(case), [], Worst::Milliseconds(AtMost(500.0))))
}

/// The time until the device is done, and until the call returns. The other workloads check the results.
fn child() -> Result<[Duration; 2]> {
    let (gpu, name, len) = (Gpu::new()?, std::env::var(BUILT_IN)?, SIDE * SIDE);
    let (_, call) = BUILT_INS.iter().find(|it| it.0 == name).context("no such built-in")?;
    let mut inputs = Inputs {
        words: gpu.upload(&Vec::from_iter(0..len as u32))?,
        longs: gpu.upload(&Vec::from_iter(0..len as u64))?,
        floats: gpu.upload(&vec![1.0; len])?.with_shape([SIDE; 2])?,
        halves: gpu.upload(&vec![f16::ONE; len])?.with_shape([SIDE; 2])?,
        complex: gpu.upload(&vec![[1.0; 2]; len])?,
    };
    gpu.wait()?;
    let start = Instant::now();
    call(&gpu, &mut inputs)?;
    let returned = start.elapsed();
    gpu.wait()?;
    Ok([start.elapsed(), returned])
}
