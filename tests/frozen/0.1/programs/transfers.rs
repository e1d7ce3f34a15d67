//! Pinned memory, snapshots and futures.

use std::time::Duration;

use volten::{Completion, HostBuffer, Readback};

use crate::support::{Outcome, gpu};

const LONG: Duration = Duration::from_secs(600);

#[test]
fn pinned_memory_goes_both_ways() -> Outcome {
    let gpu = gpu()?;
    let mut host: HostBuffer<u32> = gpu.host_buffer(2)?;
    assert_eq!((host.len(), host.is_empty(), host.as_slice()?), (2, false, &[0, 0][..]));
    host.as_mut_slice()?.copy_from_slice(&[1, 2]);
    let (mut whole, mut longer) = (gpu.zeros::<u32>(2)?, gpu.zeros::<u32>(4)?);
    whole.write_from_host(&host)?;
    longer.slice_mut(1..3).write_from_host(&host)?;

    longer.slice(2..).read_to_host(&mut host)?;
    assert_eq!(host.as_slice()?, [2, 0]);
    longer.slice_mut(..2).read_to_host(&mut host)?;
    assert_eq!(host.as_slice()?, [0, 1]);
    whole.read_to_host(&mut host)?;
    host.wait_later()?.wait()?;
    assert_eq!(host.as_slice()?, [1, 2]);
    Ok(())
}

#[test]
fn a_snapshot_keeps_the_contents_of_its_moment() -> Outcome {
    let gpu = gpu()?;
    let mut buffer = gpu.upload(&[1u32, 2])?;
    let whole: Readback<u32> = buffer.read_later()?;
    let (first, second) = (buffer.slice(..1).read_later()?, buffer.slice_mut(1..).read_later()?);
    buffer.fill(0)?;
    drop(buffer);
    assert_eq!(whole.wait()?, [1, 2]);
    assert!(whole.is_ready()?);
    assert_eq!(first.wait_timeout(LONG)?, [1]);
    assert_eq!(pollster::block_on(second)?, [2]);
    Ok(())
}

#[test]
fn the_end_of_queued_work_can_be_awaited() -> Outcome {
    let gpu = gpu()?;
    let mut buffer = gpu.zeros::<u32>(1 << 16)?;
    buffer.fill(3)?;
    gpu.flush()?;
    let done: Completion = gpu.wait_later()?;
    done.wait_timeout(LONG)?;
    assert!(done.is_ready()?);
    buffer.slice_mut(..1).fill(4)?;
    pollster::block_on(gpu.wait_later()?)?;
    assert_eq!(buffer.slice(..2).read()?, [4, 3]);
    Ok(())
}
