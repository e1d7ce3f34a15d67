//! The first use of a Rust kernel in a process, up to its hardened SPIR-V.

mod rover;

use std::time::{Duration, Instant};

use anyhow::Result;
use volten::Gpu;

use self::rover::{SIDE, roam};
use super::random;
use crate::child::Child;
use crate::contender::compare;
use crate::target::Bound::AtMost;
use crate::target::Target::Milliseconds;
use crate::{Bench, Contender, Race};

pub(super) const CHILD: Child = Child { name: "lower", part: "a second kernel like it", work };

pub(super) fn lower(_: &Bench) -> Result<Race<'_>> {
    let own = Contender::self_checking("volten", || CHILD.spawn(|command| command));
    let work = "a new process turns a Rust kernel of 100 lines into SPIR-V";
    Ok(Race::new(work, [own], [Milliseconds(AtMost(2.0))]).slow())
}

fn work() -> Result<[Duration; 2]> {
    let start = Instant::now();
    roam::<40>::kernel()?;
    let first = start.elapsed();
    roam::<41>::kernel()?;
    let times = [first, start.elapsed() - first];

    let (gpu, seeds, map) = (Gpu::new()?, random(256), random((SIDE * SIDE) as usize));
    let found = roam::<40>::call(&gpu, &gpu.upload(&seeds)?, &gpu.upload(&map)?)?.read()?;
    compare(&found, &seeds.iter().map(|&seed| roam::<40>(seed, &map)).collect::<Vec<_>>())?;
    Ok(times)
}
